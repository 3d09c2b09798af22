// Tables of the combinations of clusters that small edges join.
#pragma once

#include "clustering/clusters.hpp"

namespace hyperpart {

// For each size from 2 to `largest`, a k × … × k table of the weight of edges with those labels.
Buffer<double> count_combinations(const Context& context, const Edges& edges,
                                  std::span<const Index> labels, Index k, int largest);

// Where each size's table starts; the total length is last.
std::vector<Offset> table_starts(Offset k, int largest);

}  // namespace hyperpart
