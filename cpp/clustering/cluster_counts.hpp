// How a labelling divides each edge.
#pragma once

#include "clustering/clusters.hpp"

namespace hyperpart {

// Which of the nodes that are `asked` about share no edge with another of their cluster.
Buffer<bool> without_neighbour_in_cluster(const Context& context, const Edges& edges,
                                          std::span<const Index> labels,
                                          std::span<const bool> asked);

// Each node's links within its cluster, in the clique expansion with weights w / (size − 1). Then
// the weight of the edges that lie in several clusters, and Σ w (clusters − 1).
Buffer<double> links_inside(const Context& context, const Edges& edges,
                            std::span<const Index> labels);

// Two labels for each list of pins: its commonest, and another that is as common or else the same.
// Lower labels win ties. A repeated pin counts once, and a negative pin or label not at all.
Buffer<Index> commonest_labels(const Context& context, std::span<const Index> pins,
                               std::span<const Offset> offsets, std::span<const Index> labels);

}  // namespace hyperpart
