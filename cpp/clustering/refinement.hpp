// Each node's cluster probabilities under the urn, given the labels of all the others.
//
// `links` lists the urn's edges, with each weight divided by the size less one unless all sizes are
// equal. If it is merged, an edge is read as its pairs, which understates what it says. An edge of
// weight 1 counts as `worth` observations.
#pragma once

#include "clustering/urn.hpp"
#include "spectral/affinity.hpp"

namespace hyperpart {

struct Refined {
  Buffer<Index> labels;
  Buffer<double> confidence;  // if asked for: the label's probability, when it was last chosen
};
// Moves nodes to their likeliest cluster, a random half of them at a time. Clusters that empty
// are dropped. Nodes that are `held`, which may be empty, stay.
Refined refine(const Context& context, const Urn& urn, const Affinity<float>& links, double worth,
               std::span<const Index> labels, Index k, int sweeps, std::uint64_t seed,
               std::span<const bool> held, bool with_confidence);

struct Conditionals {
  Buffer<Index> likeliest;  // nodes × kLanes, the best first and k for none; only with `list`
  Buffer<double> own;       // the probability of the node's present label
};
Conditionals conditionals(const Context& context, const Urn& urn, const Affinity<float>& links,
                          double worth, std::span<const Index> labels, Index k, bool list);

}  // namespace hyperpart
