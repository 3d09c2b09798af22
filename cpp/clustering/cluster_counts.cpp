#include "clustering/cluster_counts.hpp"

namespace hyperpart {

Buffer<bool> without_neighbour_in_cluster(const Context& context, const Edges& edges,
                                          std::span<const Index> labels,
                                          std::span<const bool> asked) {
  expect_labels(labels, edges.nodes, edges.nodes);
  expect(asked.size() == labels.size(), "each node is asked about or not");
  const auto alone = Buffer<bool>::copy_of(context, asked);
  const auto is_alone = [flags = alone.data()](Index i) {
    return __atomic_load_n(flags + i, __ATOMIC_RELAXED);
  };
  PerThread<Tally<Index>> tallies(context, edges.nodes);
  parallel_for(context, edges.count, edges.grain(), [&](Chunk c) {
    Tally<Index>& tally = tallies[c];
    for_edges(edges, c.begin, c.end, [&](Offset e, Offset first, auto size) {
      int any = 0;
      for (Offset j = 0; j < size; ++j) any |= is_alone(edges.pins[first + j]);
      if (!any || !edges.weight(e)) return;
      tally.reserve(size);
      for (Index i : edges[e]) ++tally[labels[i]];
      for (Index i : edges[e]) {
        if (int(tally[labels[i]] > 1) & int(is_alone(i)))
          __atomic_store_n(&alone[i], false, __ATOMIC_RELAXED);
      }
      tally.drain([](Index, Index) {});
    });
  });
  return alone;
}

Buffer<double> links_inside(const Context& context, const Edges& edges,
                            std::span<const Index> labels) {
  expect_labels(labels, edges.nodes, edges.nodes);
  const Offset n = edges.nodes;
  return sum_over_edges(context, edges, n + 2, [&](double* sums, Offset begin, Offset end) {
    Tally<Index> tally(n);
    for (Offset e = begin; e < end; ++e) {
      if (edges.size(e) < 2) continue;
      const double weight = edges.weight(e), link = weight / double(edges.size(e) - 1);
      tally.reserve(edges.size(e));
      for (Index i : edges[e]) ++tally[labels[i]];
      for (Index i : edges[e]) sums[i] += link * (tally[labels[i]] - 1);
      sums[n] += weight * (tally.size() > 1), sums[n + 1] += weight * double(tally.size() - 1);
      tally.drain([](Index, Index) {});
    }
  });
}

Buffer<Index> commonest_labels(const Context& context, std::span<const Index> pins,
                               std::span<const Offset> offsets, std::span<const Index> labels) {
  expect(!offsets.empty() && offsets.front() == 0 && offsets.back() == std::ssize(pins) &&
             std::ranges::is_sorted(offsets),
         "offsets must rise from 0 to the number of pins");
  const Offset count = offsets.size() - 1, n = labels.size();
  expect(std::ranges::all_of(labels, [n](Index a) { return a < n; }), "labels must lie below n");
  const Buffer<Index> found(context, 2 * count);
  parallel_for(context, count, Grain::of_work(count, offsets.data()), [&](Chunk c) {
    Tally<Index> seen(n), tally(n);
    for (Offset e = c.begin; e < c.end; ++e) {
      const auto edge = pins.subspan(offsets[e], offsets[e + 1] - offsets[e]);
      const bool distinct = std::ranges::adjacent_find(edge, std::greater_equal{}) == edge.end();
      seen.reserve(edge.size()), tally.reserve(edge.size());
      for (Index i : edge) {
        expect(i < n, "a pin lies outside the nodes");
        if (i >= 0 && labels[i] >= 0 && (distinct || !seen[i]++)) ++tally[labels[i]];
      }
      seen.drain([](Index, Index) {});
      Offset first = 0, second = 0;  // the count, above the label's complement
      tally.drain([&](Index a, Index r) {
        const Offset packed = Offset(r) << 32 | (kMaxNodes - a);
        second = std::max(second, std::min(first, packed)), first = std::max(first, packed);
      });
      const auto label = [](Offset packed) { return packed ? Index(~packed & kMaxNodes) : -1; };
      found[2 * e] = label(first),
                found[2 * e + 1] = label(first >> 32 == second >> 32 ? second : first);
    }
  });
  return found;
}

}  // namespace hyperpart
