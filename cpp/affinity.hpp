// The matrix Σ weight × v vᵀ over groups, without its diagonal, in memory linear in the pins.
// Groups are edges for the clique operators, and faces for W.
//
// It is a sparse matrix whose columns are the nodes, then the large groups. Small groups are
// spelled out as pairs; a large one is summed once for each product, and its members read that sum.
#pragma once

#include "edges.hpp"
#include "random.hpp"

namespace hyperpart {

template <class Real>
struct Affinity {
  Affinity(const Context& context, const Edges& groups);

  Index nodes;
  Buffer<Offset> starts;
  Buffer<std::uint32_t> columns;  // padded at the end, for prefetching
  Buffer<Real> entries;           // empty means 1
  Edges large;
  Buffer<Real> own;  // what a node reads of itself through its large groups

  static constexpr Offset kLookAhead = 32;

  Real entry(Offset at) const { return entries.empty() ? 1 : entries[at]; }
  Offset grain(Offset width = 1) const {
    return grain_for(nodes, double(starts[nodes]) * std::max<Offset>(1, width / 16));
  }

  // Calls take(j, entry) along row i. Of a large group, at most `most` members stand for all, and
  // fewer if the node has many groups.
  template <class Take>
  void for_neighbours(Offset i, Offset most, const Take& take) const {
    if (!large.count && entries.empty()) {
      for (Offset at = starts[i], end = starts[i + 1]; at < end; ++at)
        take(Index(columns[at]), Real(1));
      return;
    }
    most = std::clamp<Offset>(5 * most / (starts[i + 1] - starts[i] + 1), most / 4, most);
    for (Offset at = starts[i]; at < starts[i + 1]; ++at) {
      const Offset g = Offset(columns[at]) - nodes;
      if (g < 0) {
        take(Index(columns[at]), entry(at));
        continue;
      }
      if (const Offset ahead = Offset(columns[at + 8]) - nodes; ahead >= 0)
        __builtin_prefetch(large[ahead].data());
      const auto group = large[g];
      if (std::ssize(group) <= most + 1) {
        for (Index j : group)
          if (j != i) take(j, entry(at));
        continue;
      }
      const Real share = entry(at) * Real(group.size() - 1) / most;
      Random random(at);
      for (Offset drawn = 0; drawn < most; ++drawn) {
        const Index j = group[random.below(group.size() - 1)];
        take(j == i ? group.back() : j, share);
      }
    }
  }

  // Multiplies the columns of x that one Row holds; x has `stride` Rows for each node. Calls
  // take(chunk, node, row of the product). `sums` needs a Row for each large group.
  template <class Row, class Take>
  void multiply(const Context& context, const Row* x, Offset stride, Row* sums,
                const Take& take) const {
    vector_for(context, large.count, large.grain(), [&](Chunk c) {
      const Index* pins = large.pins.data();
      const Offset last = large.pins.size() - 1;
      for (Offset g = c.begin; g < c.end; ++g) {
        Row sum = {};
        for (Offset p = large.start(g), end = large.start(g + 1); p < end; ++p) {
          __builtin_prefetch(x + pins[std::min(last, p + kLookAhead)] * stride);
          sum += x[pins[p] * stride] * Real(large.value(p));
        }
        sums[g] = sum;
      }
    });
    const auto gather = [&](const auto& row_at) {
      vector_for(context, nodes, grain(), [&](Chunk c) {
        const std::uint32_t* column = columns.data();
        const Real* factor = entries.data();
        for (Offset i = c.begin; i < c.end; ++i) {
          Row even = {}, odd = {};
          const auto add_row = [&](auto weighted) {
            const auto add = [&](Row& sum, Offset at) {
              __builtin_prefetch(row_at(column[at + kLookAhead]));
              if (weighted)
                sum += *row_at(column[at]) * factor[at];
              else
                sum += *row_at(column[at]);
            };
            Offset at = starts[i];
            for (const Offset end = starts[i + 1] - 1; at < end; at += 2)
              add(even, at), add(odd, at + 1);
            if (at < starts[i + 1]) add(even, at);
          };
          if (factor)
            add_row(std::true_type{});
          else
            add_row(std::false_type{});
          if (large.count) odd += x[i * stride] * -own[i];
          even += odd;
          take(c, i, even);
        }
      });
    };
    if (!large.count) return gather([=](Offset j) { return x + j * stride; });
    gather([=, n = Offset(nodes)](Offset j) { return j < n ? x + j * stride : sums + (j - n); });
  }
};

Buffer<double> product(const Context& context, const Affinity<double>& affinity,
                       std::span<const double> x);

}  // namespace hyperpart
