// Exact nearest neighbours by comparing all pairs, for a few thousand points in any dimension.
#pragma once

#include "buffer.hpp"

namespace hyperpart {

// For each point its `wanted` nearest others, nearest first.
Buffer<Index> nearest_neighbours(const Context& context, std::span<const double> points,
                                 Offset dims, Offset wanted);

}  // namespace hyperpart
