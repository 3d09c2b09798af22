// Belief propagation, one synchronous sweep at a time. A node weighs only its kLanes likeliest
// clusters, with the others pooled, so a pin costs the same for any k. _model/beliefs.py has the
// equations of the two models of an edge: copies of a latent cluster, and a table of combinations.
#pragma once

#include "clustering/clusters.hpp"
#include "hypergraph/incidence.hpp"
#include "runtime/simd.hpp"

namespace hyperpart {

class Beliefs {
 public:
  // `candidates` and `start` are nodes × kLanes. A candidate of k is none, or in the last lane all
  // the other clusters. With k ≤ kLanes, lane a must hold cluster a or none.
  Beliefs(const Context& context, const Edges& edges, double worth, Index k,
          std::span<const Index> candidates, std::span<const float> start);

  // What the copy model says of one cluster, for edges of one size class.
  struct Latent {
    float chance;      // that an edge has it as its latent cluster
    float background;  // the cluster's odds as the source of a pin that is not a copy
    float any;         // the sum of `chance` over the component
    float purity;      // the chance that a pin copies its edge's latent cluster
  };
  struct EdgeSums {
    // In the copy model, for each size class: k pins by the edge's latent cluster, k pins by any
    // one cluster of the edge's component, all pins of edges with a latent cluster, and the copies.
    // With tables, each cell's edges.
    Buffer<double> counts;
    double evidence;  // Bethe's estimate of the log-likelihood ratio in nats, before this update
  };
  EdgeSums update_by_copies(const Context& context, std::span<const float> shares,
                            std::span<const Latent> latents);
  EdgeSums update_by_tables(const Context& context, std::span<const float> odds, int largest);

  // Sums each node's messages. `reaction[a]` × its degree² × its belief in a undoes its own part in
  // a's share. Returns each cluster's size and volume, then the mean change of a node's beliefs.
  Buffer<double> update_nodes(const Context& context, std::span<const float> priors,
                              std::span<const float> reaction);

  const Buffer<float>& marginals() const { return marginals_; }

 private:
  template <class Model>
  EdgeSums update_edges(const Context& context, Offset length, const Model& model);

  Edges edges_;
  float worth_;
  Index k_;
  Incidence pins_of_;
  Buffer<Index> candidates_;
  Buffer<float> totals_, marginals_;  // log₂ of a node's prior and all its messages; its beliefs
  Buffer<float> pin_weights_;         // empty means 1
  Buffer<std::int16_t> messages_;     // edge to node: log₂ odds, in fixed point
  double node_evidence_ = 0;
  float damping_ = 0;
};

}  // namespace hyperpart
