// One radix sort by edge, where a counting sort would miss the cache on every pin.
#include "hypergraph/long_table.hpp"

#include "runtime/sort.hpp"

namespace hyperpart {

GroupedPins group_pins(const Context& context, std::span<const Index> pins,
                       std::span<const Index> edge_of, Index edges) {
  expect(pins.size() == edge_of.size() && edges >= 0, "each pin needs one edge");
  const Offset count = std::ssize(pins);
  const auto emit = [&](Offset begin, Offset end, auto sink) {
    for (Offset i = begin; i < end; ++i) {
      expect(edge_of[i] >= 0 && edge_of[i] < edges, "a pin lies outside the edges");
      sink(std::uint64_t(edge_of[i]) << 32 | std::uint32_t(pins[i]));
    }
  };
  const int high = 32 + std::max(1, bits_for(edges));
  const auto keys =
      sort_records<std::uint64_t>(context, count, count, 32, high, emit, [](Offset, auto) {
      }).records;
  GroupedPins grouped{{context, count, "the hypergraph"}, {context, Offset(edges) + 1}};
  parallel_for(context, count + 1, kGrain, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      const Offset edge = i < count ? Offset(keys[i] >> 32) : edges;
      for (Offset e = i ? (keys[i - 1] >> 32) + 1 : 0; e <= edge; ++e) grouped.offsets[e] = i;
      if (i < count) grouped.pins[i] = Index(keys[i]);
    }
  });
  return grouped;
}

}  // namespace hyperpart
