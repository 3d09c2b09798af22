// Clusters where eigenvectors localise, as on sparse real data: contract by modularity moves
// (Blondel et al. 2008), merge the smallest group into its densest neighbour until k remain, then
// undo the contractions, moving nodes at each level.
#pragma once

#include "spectral/chebyshev.hpp"

namespace hyperpart {

// runs × nodes labels, each run with exactly k clusters. With k = 0 nothing is merged or split, and
// modularity decides their number.
Buffer<Index> multilevel(const Context& context, const Walk& walk, Index k, int runs,
                         std::uint64_t seed);

}  // namespace hyperpart
