// Belief propagation under a degree-corrected model of edges, one synchronous sweep at a time.
// There are three models of the clusters that an edge's members come from:
//   urn      each member draws the clusters already drawn more readily; O(k) a pin
//   mixture  the edge has a hidden type t, one for each cluster and one more, and draws cluster a
//            with odds mixing[t, a] against chance; O(k²) a pin
//   table    any odds for each combination of clusters, such as parity; O(k^size) an edge
#pragma once

#include "hypergraph/incidence.hpp"

namespace hyperpart {

constexpr Index kMaxBeliefClusters = 127;
constexpr int kSizeClasses = 32;  // ⌊log₂(size − 1)⌋

// A sweep reads odds in this layout, and returns expected counts in it. `width` is k + 1 rounded up
// to whole lanes; the padding is zero.
struct ModelLayout {
  Offset width;
  Offset mixing() const { return 0; }              // width × width
  Offset shares() const { return width * width; }  // of types, kSizeClasses × width
  Offset prior() const { return shares() + kSizeClasses * width; }  // of clusters, width
  Offset volumes() const { return prior() + width; }   // the clusters' shares of the pins
  Offset tables() const { return volumes() + width; }  // as count_combinations lays them out
};

class Beliefs {
 public:
  // Weight 1 counts as `worth` observations. Each node starts out giving its label the probability
  // `trust`, beyond chance.
  Beliefs(const Context& context, const Edges& edges, double worth, std::span<const Index> labels,
          Index k, int table_size, float trust);

  struct Sweep {
    Buffer<double> counts;
    double
        evidence;   // Bethe's estimate of the log-likelihood over chance, in nats, before the sweep
    double change;  // the mean total variation of a node's marginal
  };
  // Edges up to `table_size` use tables. The others use the urn if `concentration` is positive,
  // and the mixture if not.
  Sweep sweep(const Context& context, std::span<const float> model, float concentration);

  Offset width() const { return layout_.width; }
  const Buffer<float>& marginals() const { return marginals_; }  // nodes × width

 private:
  template <class Vectors>
  Sweep sweep_with(const Context& context, Vectors vectors, const float* model,
                   float concentration);

  template <class Vectors>
  void gather_messages(const Context& context, Vectors vectors, const float* log_prior);
  template <class Vectors>
  void settle_nodes(const Context& context, Vectors vectors, const float* shares, Sweep& sweep);

  bool first_sweep_ = true;
  double node_evidence_ = 0;  // of the state that the next sweep starts from
  Edges edges_;
  Index k_;
  int table_size_;
  ModelLayout layout_;
  std::vector<Offset> table_starts_;
  Incidence pins_of_;
  Buffer<double> degrees_;
  Buffer<std::int16_t> messages_;  // edge to node, per pin: log₂ odds, in fixed point
  Buffer<float> totals_;           // per node: log₂ of its prior and all its messages
  Buffer<float> marginals_;
  Buffer<float> pin_weights_;  // empty means 1
};

}  // namespace hyperpart
