// A list of node sets in flat arrays: a hypergraph's edges, or the completions of its faces.
#pragma once

#include <utility>

#include "runtime/sums.hpp"

namespace hyperpart {

constexpr Offset kMaxNodes = (Offset(1) << 31) - 1;
constexpr Offset kMaxEdges = (Offset(1) << 32) - 1;

struct Edges {
  Index nodes = 0;
  Offset count = 0;
  Offset order = 0;        // the size of every edge, or 0 where sizes differ
  Buffer<Offset> offsets;  // only where sizes differ
  Buffer<Index> pins;      // ascending within an edge
  Buffer<double> weights;  // per edge; empty means 1
  Buffer<double> values;   // per pin, such as a count; empty means 1

  Offset start(Offset e) const { return order ? e * order : offsets[e]; }
  Offset size(Offset e) const { return order ? order : offsets[e + 1] - offsets[e]; }
  std::span<const Index> operator[](Offset e) const {
    return {pins.data() + start(e), std::size_t(size(e))};
  }
  double weight(Offset e) const { return weights.empty() ? 1 : weights[e]; }
  double value(Offset pin) const { return values.empty() ? 1 : values[pin]; }
  bool plain() const { return weights.empty() && values.empty(); }
  // For loops over the edges that cost `steps` for each pin.
  Grain grain(double steps = 1) const {
    return order || !count ? grain_for(count, steps * pins.size())
                           : Grain::of_work(count, offsets.data(), steps);
  }

  // The edges from `first` on, sharing these arrays. All or none, where sizes are equal.
  Edges from(Offset first) const {
    Edges rest = *this;
    rest.count -= first;
    rest.offsets = offsets.from(first);
    rest.weights = weights.from(first);
    return rest;
  }
};

// Calls body(e, first pin's position, size) for a range of edges, unrolled for small equal sizes.
template <class Body>
void for_edges(const Edges& edges, Offset begin, Offset end, const Body& body) {
  if (edges.order == 2 || edges.order == 3 || edges.order == 4) {
    return with_small_size(edges.order, [&](auto size) {
      for (Offset e = begin; e < end; ++e) body(e, e * size, size);
    });
  }
  for (Offset e = begin; e < end; ++e) body(e, edges.start(e), edges.size(e));
}

template <class Add>
Buffer<double> sum_over_edges(const Context& context, const Edges& edges, Offset length,
                              const Add& add) {
  return sum_in_parts(context, edges.count, edges.pins.size(), length, add, edges.offsets.data());
}

// Where a new edge's pins and values go. Both are null while measuring.
struct Slot {
  Index* pins = nullptr;
  double* values = nullptr;
};

// Builds edges in order from parts: fill(part, add) calls add(size, weight) for each edge of the
// part, and fills the slot that comes back. It runs twice, first to measure.
template <class Fill>
Edges assemble_edges(const Context& context, Index nodes, Offset parts, const Fill& fill,
                     bool with_values = false) {
  struct Extent {
    Offset edges = 0, pins = 0, smallest = kMaxNodes, largest = 0;
    bool weighted = false;
  };
  std::vector<Extent> extents(parts);
  parallel_for(context, parts, 1, [&](Chunk c) {
    Extent x;
    fill(c.index, [&x](Offset size, double weight) {
      x = {x.edges + 1, x.pins + size, std::min(x.smallest, size), std::max(x.largest, size),
           bool(x.weighted | (weight != 1))};
      return Slot{};
    });
    extents[c.index] = x;
  });
  Extent all;
  for (Extent& part : extents) {
    const Extent x = std::exchange(part, all);
    all = {all.edges + x.edges, all.pins + x.pins, std::min(all.smallest, x.smallest),
           std::max(all.largest, x.largest), all.weighted || x.weighted};
  }
  expect(all.edges <= kMaxEdges, "a hypergraph can have at most 4,294,967,295 edges");
  Edges edges;
  edges.nodes = nodes;
  edges.count = all.edges;
  edges.order = all.smallest == all.largest ? all.largest : 0;
  edges.pins = Buffer<Index>(context, all.pins, "the hypergraph");
  if (all.weighted) edges.weights = Buffer<double>(context, all.edges);
  if (with_values) edges.values = Buffer<double>(context, all.pins);
  if (!edges.order) {
    edges.offsets = Buffer<Offset>(context, all.edges + 1);
    edges.offsets[all.edges] = all.pins;
  }
  vector_for(context, parts, 1, [&](Chunk c) {
    Offset e = extents[c.index].edges, pin = extents[c.index].pins;
    Offset* offsets = edges.offsets.data();
    double* weights = edges.weights.data();
    Index* pins = edges.pins.data();
    double* values = edges.values.data();
    fill(c.index, [&](Offset size, double weight) {
      if (offsets) offsets[e] = pin;
      if (weights) weights[e] = weight;
      ++e;
      const Offset first = std::exchange(pin, pin + size);
      return Slot{pins + first, values ? values + first : nullptr};
    });
  });
  return edges;
}

// The sorted distinct ids, and each id's place among them. Where ids are already those places,
// and 32-bit, `pins` is left empty.
struct IndexedNodes {
  Buffer<std::int64_t> nodes;
  Buffer<Index> pins;
};
template <class Id>
IndexedNodes index_nodes(const Context& context, std::span<const Id> ids);

// Edges as sets in one fixed order, with repeats merged and empty ones dropped. Edges of one size
// come in lexicographic order. `offsets` is empty if all have `order` pins; `weights` may be empty.
// So may `values`; if not, a repeated pin adds its value, and edges merge only if their values
// agree.
Edges canonical_edges(const Context& context, Index nodes, std::span<const Index> pins,
                      Offset order, std::span<const Offset> offsets,
                      std::span<const double> weights, std::span<const double> values = {});

// The edges, in their order, that still have a weight and two or more pins when cut down to the
// nodes with place[node] >= 0. Nodes are renumbered to those places, which must ascend.
Edges select_edges(const Context& context, const Edges& edges, std::span<const Index> place);

// Each node's component, numbered by first appearance; -1 if no edge links it to another node.
Buffer<Index> components(const Context& context, const Edges& edges);

// Each node's sum of weight × value over its pins.
Buffer<double> degrees(const Context& context, const Edges& edges);

}  // namespace hyperpart
