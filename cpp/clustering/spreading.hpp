// Label spreading (Zhou et al. 2004), measured from what chance would bring each class.
#pragma once

#include "spectral/chebyshev.hpp"

namespace hyperpart {

// Sums (damping × P)^t Y for t up to `steps`, where P is the walk and Y[i, a] = ([known[i] = a] −
// a's share) / √degree at the nodes with known[i] >= 0. Returns each node's largest column, or -1
// where none is positive.
Buffer<Index> spread_labels(const Context& context, const Walk& walk, std::span<const Index> known,
                            Index k, float damping, int steps);

}  // namespace hyperpart
