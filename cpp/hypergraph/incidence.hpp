// From edges to nodes: each node's list of whatever its pins carry, in edge order. Kernels gather
// along these lists, so no two threads ever add to one node and sums have a fixed order.
#pragma once

#include "hypergraph/edges.hpp"
#include "runtime/sort.hpp"

namespace hyperpart {

// emit(begin, end, sink) calls sink(record) for the pins of those edges. A record has a `node`, and
// adds length(record) entries to that node's list. Once allocate(total) has made room,
// write(record, position) stores them. Returns where each node's list starts.
template <class Record, class Emit, class Length, class Allocate, class Write>
Buffer<Offset> gather_by_node(const Context& context, const Edges& edges, const Emit& emit,
                              const Length& length, const Allocate& allocate, const Write& write) {
  const Offset n = edges.nodes;
  const int shift = bits_for(n) - bucket_bits(edges.pins.size(), bits_for(n));
  const auto buckets = distribute<Record>(
      context, edges.count, edges.pins.size(), (n >> shift) + 1,
      [&emit, shift](Offset begin, Offset end, auto sink) {
        emit(begin, end, [=](const Record& record) { sink(record.node >> shift, record); });
      },
      edges.offsets.data());
  // starts[node + 1] counts the node's entries, then walks from its list's start to its end.
  const auto starts = Buffer<Offset>::filled(context, n + 1, 0);
  const auto bucket_starts = chunk_starts(context, buckets.count(), 1, [&](Chunk c) {
    for (const Record& record : buckets[c.index]) starts[record.node + 1] += length(record);
    Offset sum = 0;
    for (Offset node = c.begin << shift; node < std::min(n, c.end << shift); ++node) {
      sum += std::exchange(starts[node + 1], sum);
    }
    return sum;
  });
  allocate(bucket_starts.back());
  // In batches, so that the records and the lists are never both whole in memory.
  const Offset batch = std::max<Offset>(buckets.count() / 16, 8 * context.threads());
  for (Offset first = 0; first < buckets.count(); first += batch) {
    buckets.records.discard(buckets.starts[first]);
    const Offset count = std::min(batch, buckets.count() - first);
    parallel_for(context, count, edges.pins.size() < 4 * kGrain ? count : 1, [&](Chunk c) {
      for (Offset b = first + c.begin; b < first + c.end; ++b) {
        for (Offset node = b << shift; node < std::min(n, (b + 1) << shift); ++node) {
          starts[node + 1] += bucket_starts[b];
        }
        for (const Record& record : buckets[b]) {
          Offset& next = starts[record.node + 1];
          write(record, std::exchange(next, next + length(record)));
        }
      }
    });
  }
  return starts;
}

struct Incidence {
  Buffer<Offset> starts;
  Buffer<std::uint32_t> items;

  std::span<const std::uint32_t> operator[](Offset node) const {
    return {items.data() + starts[node], items.data() + starts[node + 1]};
  }
};

// Each node's item_of(edge, pin's position).
template <class ItemOf>
Incidence incidence(const Context& context, const Edges& edges, const ItemOf& item_of) {
  struct Record {
    Index node;
    std::uint32_t item;
  };
  Incidence result;
  result.starts = gather_by_node<Record>(
      context, edges,
      [&](Offset begin, Offset end, auto sink) {
        for_edges(edges, begin, end, [&](Offset e, Offset first, auto size) {
          for (Offset p = first; p < first + size; ++p) {
            sink(Record{edges.pins[p], std::uint32_t(item_of(e, p))});
          }
        });
      },
      [](const Record&) { return 1; },
      [&](Offset total) { result.items = Buffer<std::uint32_t>(context, total); },
      [&](const Record& record, Offset at) { result.items[at] = record.item; });
  return result;
}

}  // namespace hyperpart
