// The matrix Σ weight × v vᵀ over groups, without its diagonal, in memory linear in the pins.
// Groups are edges for the clique operators, and faces for W.
//
// It is a sparse matrix whose columns are the nodes, then the large groups. Small groups are
// spelled out as pairs; a large one is summed once for each product, and its members read that sum.
#pragma once

#include "hypergraph/edges.hpp"

namespace hyperpart {

template <class Real>
struct Affinity {
  // With `merge`, repeated pairs are summed where that shortens the rows.
  Affinity(const Context& context, const Edges& groups, bool merge);

  Index nodes;
  bool merged = false;
  Buffer<Offset> starts;
  Buffer<std::uint32_t> columns;  // padded at the end, for prefetching
  Buffer<Real> entries;           // empty means 1
  Buffer<Index> pairs;            // where sizes differ, a row's pairs come first; how many it has
  Edges large;
  Buffer<Real> own;  // what a node reads of itself through its large groups

  static constexpr Offset kLookAhead = 64;

  Real entry(Offset at) const { return entries.empty() ? 1 : entries[at]; }
  Grain grain(double steps = 1) const { return Grain::of_work(nodes, starts.data(), steps); }

  // Multiplies the vectors that one Row holds, and calls take(chunk, node, row of the product).
  // A Stored converts to and from a Row. `sums` needs one for each large group.
  template <class Row, class Stored, class Take>
  void multiply(const Context& context, const Stored* x, Stored* sums, const Take& take) const {
    vector_for(context, large.count, large.grain(), [&](Chunk c) {
      const Index* pins = large.pins.data();
      const Offset last = large.pins.size() - 1;
      for (Offset g = c.begin; g < c.end; ++g) {
        Row sum = {};
        for (Offset p = large.start(g), end = large.start(g + 1); p < end; ++p) {
          __builtin_prefetch(x + pins[std::min(last, p + kLookAhead)]);
          sum += Row(x[pins[p]]) * Real(large.value(p));
        }
        sums[g] = Stored(sum);
      }
    });
    vector_for(context, nodes, grain(), [&](Chunk c) {
      const std::uint32_t* column = columns.data();
      const Real* factor = entries.data();
      for (Offset i = c.begin; i < c.end; ++i) {
        Row even = {}, odd = {};
        const auto add_row = [&](const auto& add) {
          Offset at = starts[i];
          for (const Offset end = starts[i + 1] - 1; at < end; at += 2)
            add(even, at), add(odd, at + 1);
          if (at < starts[i + 1]) add(even, at);
        };
        if (!factor && !large.count) {
          add_row([=](Row& sum, Offset at) {
            __builtin_prefetch(x + column[at + kLookAhead]);
            sum += Row(x[column[at]]);
          });
        } else {
          const auto row_at = [=, n = Offset(nodes)](Offset j) {
            return j < n ? x + j : sums + (j - n);
          };
          add_row([=](Row& sum, Offset at) {
            __builtin_prefetch(row_at(column[at + kLookAhead]));
            sum += Row(*row_at(column[at])) * (factor ? factor[at] : 1);
          });
          if (large.count) odd += Row(x[i]) * -own[i];
        }
        even += odd;
        take(c, i, even);
      }
    });
  }
};

Buffer<double> product(const Context& context, const Affinity<double>& affinity,
                       std::span<const double> x);

}  // namespace hyperpart
