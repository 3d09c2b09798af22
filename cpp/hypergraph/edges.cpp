// Whole-hypergraph passes: selection, components and degrees.
#include "hypergraph/edges.hpp"

#include <numeric>

#include "runtime/counters.hpp"

namespace hyperpart {
namespace {

// Union-find that threads share. A root is always its set's lowest node, so any order of unions
// ends in the same state.
class DisjointSets {
 public:
  DisjointSets(const Context& context, Index nodes) : parent_(context, nodes) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  Index find(Index node) const {
    for (Index up = parent(node), above; (above = parent(up)) != up; node = up, up = above) {
      __atomic_store_n(&parent_[node], above, __ATOMIC_RELAXED);
    }
    Index root = parent(node);
    while (parent(root) != root) root = parent(root);
    return root;
  }

  // Whether they were apart.
  bool unite(Index a, Index b) const {
    if (parent(a) == parent(b)) return false;
    while ((a = find(a)) != (b = find(b))) {
      if (a < b) std::swap(a, b);
      if (__sync_bool_compare_and_swap(&parent_[a], a, b)) return true;
    }
    return false;
  }

 private:
  Index parent(Index node) const { return __atomic_load_n(&parent_[node], __ATOMIC_RELAXED); }
  Buffer<Index> parent_;
};

}  // namespace

Edges select_edges(const Context& context, const Edges& edges, std::span<const Index> place) {
  expect(std::ssize(place) == edges.nodes, "each node needs one place");
  Index nodes = 0;
  for (Index p : place) expect(p < 0 || p == nodes++, "places must count up from 0");
  const Grain grain = edges.grain();
  return assemble_edges(
      context, nodes, chunk_count(edges.count, grain),
      [&](Offset part, auto add) {
        const Offset begin = grain.begin(part, edges.count),
                     end = grain.begin(part + 1, edges.count);
        for_edges(edges, begin, end, [&](Offset e, Offset first, auto size) {
          Offset kept = 0;
          for (Offset j = 0; j < size; ++j) kept += place[edges.pins[first + j]] >= 0;
          if (kept < 2 || edges.weight(e) == 0) return;
          auto [pins, values] = add(kept, edges.weight(e));
          for (Offset p = first; pins && p < first + size; ++p) {
            if (place[edges.pins[p]] < 0) continue;
            *pins++ = place[edges.pins[p]];
            if (values) *values++ = edges.values[p];
          }
        });
      },
      !edges.values.empty());
}

Buffer<Index> components(const Context& context, const Edges& edges) {
  const DisjointSets sets(context, edges.nodes);
  std::atomic<Offset> apart = edges.nodes;
  parallel_for(context, edges.count, edges.grain(), [&](Chunk c) {
    if (apart == 1) return;
    Offset joined = 0;
    for_edges(edges, c.begin, c.end, [&](Offset e, Offset first, auto size) {
      if (edges.weight(e) == 0) return;
      for (Offset j = 1; j < size; ++j)
        joined += sets.unite(edges.pins[first], edges.pins[first + j]);
    });
    apart -= joined;
  });
  if (apart == 1 && edges.nodes > 1) return Buffer<Index>::filled(context, edges.nodes, 0);
  const auto label = Buffer<Index>::filled(context, edges.nodes, -1);
  for (Index node = 0; node < edges.nodes; ++node) {
    const Index root = sets.find(node);
    if (root != node) label[node] = label[root] = root;
  }
  for (Index node = 0, next = 0; node < edges.nodes; ++node) {
    if (label[node] >= 0) label[node] = label[node] == node ? next++ : label[label[node]];
  }
  return label;
}

Buffer<double> degrees(const Context& context, const Edges& edges) {
  if (edges.plain()) {  // sorted edges add to one node again and again, which integers do sooner
    const Counters<std::uint32_t> counts(context, edges.nodes, edges.pins.size());
    if (std::ssize(counts.copies) == context.threads()) {
      parallel_for(context, edges.count, edges.grain(), [&](Chunk c) {
        std::uint32_t* own = counts.of(c);
        for (Offset p = edges.start(c.begin), end = edges.start(c.end); p < end; ++p)
          ++own[edges.pins[p]];
      });
      const auto sums = Buffer<double>::filled(context, edges.nodes, 0);
      vector_for(context, edges.nodes, kGrain, [&](Chunk c) {
        for (const auto& copy : counts.copies) {
          for (Offset i = c.begin; i < c.end; ++i) sums[i] += copy[i];
        }
      });
      return sums;
    }
  }
  return sum_over_edges(context, edges, edges.nodes, [&](double* sum, Offset begin, Offset end) {
    for_edges(edges, begin, end, [&](Offset e, Offset first, auto size) {
      const double weight = edges.weight(e);
      for (Offset p = first; p < first + size; ++p) sum[edges.pins[p]] += weight * edges.value(p);
    });
  });
}

}  // namespace hyperpart
