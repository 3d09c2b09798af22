// What the kernels that read labels share.
#pragma once

#include <bit>

#include "hypergraph/edges.hpp"

namespace hyperpart {

inline void expect_labels(std::span<const Index> labels, Offset nodes, Offset k) {
  expect(k >= 1 && k <= nodes && std::ssize(labels) == nodes, "each node needs one of k labels");
  std::uint32_t beyond = 0;
  for (Index label : labels) beyond |= label | (std::uint32_t(k) - 1 - label);
  expect(!(beyond >> 31), "labels must lie in 0..k-1");
}

// Edges of 2, of 3 to 4, of 5 to 8, … pins have parameters of their own.
constexpr int kSizeClasses = 32;
inline int size_class(Offset size) { return std::bit_width(std::uint64_t(size - 1) | 1) - 1; }

}  // namespace hyperpart
