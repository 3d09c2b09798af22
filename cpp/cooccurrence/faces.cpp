// Groups pins by face with one radix sort. A face's key is its nodes where they fit 64 bits, and
// otherwise a sum of node hashes, which costs O(size) an edge and is verified.
#include "cooccurrence/cooccurrence.hpp"
#include "runtime/random.hpp"
#include "runtime/sort.hpp"

namespace hyperpart {
namespace {

// Makes one group of each run of equal `face_of`, if it is longer than 1.
template <class Record, class FaceOf, class Add>
Faces collect(const Context& context, const Edges& edges, const Buckets<Record>& sorted,
              const FaceOf& face_of, const Add& add_run) {
  Faces faces;
  const auto fill = [&](Offset b, auto add) {
    const auto bucket = sorted[b];
    for (const Record *first = bucket.data(), *end = first + bucket.size(), *last; first != end;
         first = last) {
      for (last = first + 1; last != end && face_of(*last) == face_of(*first);) ++last;
      if (last - first > 1) add_run(std::span(first, last), add);
    }
  };
  faces.shared = assemble_edges(context, edges.nodes, sorted.count(), fill, !edges.plain());
  faces.distinct = edges.pins.size() - faces.shared.pins.size() + faces.shared.count;
  return faces;
}

// The record is the face, then the completing node.
Faces group_packed(const Context& context, const Edges& edges, int bits, double weight) {
  const auto emit = [&, bits](Offset begin, Offset end, auto sink) {
    for_edges(edges, begin, end, [&](Offset, Offset first, auto size) {
      const Index* edge = &edges.pins[first];
      packed_faces(edge, size, bits,
                   [&](int j, std::uint64_t key) { sink(key << bits | edge[j]); });
    });
  };
  const auto sorted = sort_records<std::uint64_t>(context, edges.count, edges.pins.size(), bits,
                                                  edges.order * bits, emit, [](Offset, auto) {});
  const std::uint64_t mask = (std::uint64_t(1) << bits) - 1;
  return collect(
      context, edges, sorted, [bits](std::uint64_t record) { return record >> bits; },
      [=](auto run, auto add) {
        if (Index* out = add(run.size(), weight).pins) {
          for (std::uint64_t record : run) *out++ = Index(record & mask);
        }
      });
}

// A record's item is the edge, then the place in it of the completing pin.
constexpr int kPlaceBits = 31;
Offset edge_of(const Keyed& record) { return record.item >> kPlaceBits; }
Offset place_of(const Keyed& record) { return record.item & ((Offset(1) << kPlaceBits) - 1); }

Offset compare_faces(const Edges& edges, const Keyed& a, const Keyed& b) {
  const auto x = edges[edge_of(a)], y = edges[edge_of(b)];
  if (x.size() != y.size()) return std::ssize(x) - std::ssize(y);
  for (Offset i = 0; i + 1 < std::ssize(x); ++i) {
    const Offset gap = x[i + (i >= place_of(a))] - y[i + (i >= place_of(b))];
    if (gap) return gap;
  }
  return 0;
}

// Renumbers a sorted bucket so that equal keys mean equal faces.
void separate_collisions(const Context& context, const Edges& edges, std::span<Keyed> bucket) {
  std::uint64_t face = 0;
  Offset compared = 0;
  const auto differ = [&](const Keyed& a, const Keyed& b) {
    if (++compared % 1024 == 0) context.check();
    return compare_faces(edges, a, b) != 0;
  };
  for (auto first = bucket.begin(), last = first; first != bucket.end(); first = last) {
    while (last != bucket.end() && last->key == first->key) ++last;
    const bool collided = std::adjacent_find(first, last, differ) != last;
    if (collided) {
      std::stable_sort(first, last,
                       [&](auto& a, auto& b) { return compare_faces(edges, a, b) < 0; });
    }
    for (auto at = first; at != last; ++at) {
      face += at == first || (collided && differ(at[-1], *at));
      at->key = face;
    }
  }
}

}  // namespace

Faces group_faces(const Context& context, const Edges& edges,
                  std::span<const double> weight_by_size, int hash_bits) {
  expect(hash_bits >= 1 && hash_bits <= 64, "a hash has 1 to 64 bits");
  const auto face_weight = [&](Offset size) {
    expect(weight_by_size.empty() || size < std::ssize(weight_by_size), "a size has no weight");
    return weight_by_size.empty() ? 1 : weight_by_size[size];
  };
  const int bits = std::max(1, bits_for(edges.nodes));
  const bool packs = edges.order > 1 && (edges.order - 1) * bits <= hash_bits;
  if (packs && edges.plain() && edges.order * bits <= 64) {
    return group_packed(context, edges, bits, face_weight(edges.order));
  }
  const auto emit = [&, bits](Offset begin, Offset end, auto sink) {
    for_edges(edges, begin, end, [&](Offset e, Offset first, auto size) {
      const Index* edge = &edges.pins[first];
      const auto take = [&](Offset j, std::uint64_t key) { sink(Keyed{key, e << kPlaceBits | j}); };
      if (packs) return packed_faces(edge, size, bits, take);
      std::uint64_t sum = 0;
      for (Offset j = 0; j < size; ++j) sum += mix(edge[j] + 1u);
      for (Offset j = 0; j < size; ++j) take(j, (sum - mix(edge[j] + 1u)) >> (64 - hash_bits));
    });
  };
  const auto sorted = sort_records<Keyed>(
      context, edges.count, edges.pins.size(), 0, packs ? (edges.order - 1) * bits : hash_bits,
      emit,
      [&](Offset, std::span<Keyed> bucket) {
        if (!packs) separate_collisions(context, edges, bucket);
      },
      edges.offsets.data());
  return collect(
      context, edges, sorted, [](const Keyed& record) { return record.key; },
      [&](auto run, auto add) {
        Slot slot = add(run.size(), face_weight(edges.size(edge_of(run[0]))));
        if (!slot.pins) return;
        for (const Keyed& record : run) {
          if (&record + 16 < sorted.records.end()) {
            const Offset ahead = edge_of((&record)[16]);
            if (edges.order) __builtin_prefetch(&edges.pins[ahead * edges.order]);
            if (!edges.weights.empty()) __builtin_prefetch(&edges.weights[ahead]);
          }
          *slot.pins++ = edges[edge_of(record)][place_of(record)];
          if (slot.values) *slot.values++ = edges.weight(edge_of(record));
        }
      });
}

}  // namespace hyperpart
