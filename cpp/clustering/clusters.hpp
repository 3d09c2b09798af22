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

// Whether each node shares an edge with another of its cluster.
inline Buffer<bool> has_neighbour_in_cluster(const Context& context, const Edges& edges,
                                             std::span<const Index> labels) {
  expect_labels(labels, edges.nodes, edges.nodes);
  const auto found = Buffer<bool>::filled(context, edges.nodes, false);
  PerThread<Tally<Index>> tallies(context, edges.nodes);
  const auto known = [&](Index i) { return __atomic_load_n(&found[i], __ATOMIC_RELAXED); };
  parallel_for(context, edges.count, edges.grain(), [&](Chunk c) {
    Tally<Index>& tally = tallies[c];
    for (Offset e = c.begin; e < c.end; ++e) {
      if (std::ranges::all_of(edges[e], known)) continue;
      tally.reserve(edges.size(e));
      for (Index i : edges[e]) ++tally[labels[i]];
      for (Index i : edges[e]) {
        if (tally[labels[i]] > 1) __atomic_store_n(&found[i], true, __ATOMIC_RELAXED);
      }
      tally.drain([](Index, Index) {});
    }
  });
  return found;
}

}  // namespace hyperpart
