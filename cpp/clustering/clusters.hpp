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
  std::atomic<Offset> missing = edges.nodes;
  const auto known = [&](Index i) { return __atomic_load_n(&found[i], __ATOMIC_RELAXED); };
  parallel_for(context, edges.count, edges.grain(), [&](Chunk c) {
    if (!missing) return;
    Tally<Index>& tally = tallies[c];
    Offset added = 0;
    for_edges(edges, c.begin, c.end, [&](Offset e, Offset first, auto size) {
      const Index* edge = &edges.pins[first];
      bool all_known = true;
      for (Offset j = 0; j < size; ++j) all_known &= known(edge[j]);
      if (all_known || !edges.weight(e)) return;
      tally.reserve(size);
      for (Index i : edges[e]) ++tally[labels[i]];
      for (Index i : edges[e]) {
        if ((tally[labels[i]] > 1) & !known(i))
          added += !__atomic_exchange_n(&found[i], true, __ATOMIC_RELAXED);
      }
      tally.drain([](Index, Index) {});
    });
    missing -= added;
  });
  return found;
}

}  // namespace hyperpart
