// Dense sums of v vᵀ over groups. A group of c nodes costs c²/2 scattered additions by pairs, or
// c n / 2 vector multiply-adds by panels.
#include <numeric>

#include "cooccurrence/cooccurrence.hpp"
#include "cooccurrence/symmetric_tiles.hpp"
#include "runtime/sort.hpp"

namespace hyperpart {

namespace {

// A pin, and how many follow it in its group.
struct Tail {
  std::uint64_t pin : 40, length : 24;
};
struct WeightedTail : Tail {
  double weight;
};

// Pins are first sorted into blocks of rows that fit the cache, so the additions never miss it.
template <class Record>
void add_pairs(const Context& context, const Edges& groups, double* matrix) {
  constexpr bool kWeighted = std::is_same_v<Record, WeightedTail>;
  const Offset n = groups.nodes;
  const Index* pins = groups.pins.data();
  const double* values = groups.values.data();
  // About 256 KiB a block, within 64 to 2,048 blocks.
  const int shift = std::max({0, bits_for(n) - 11, std::min(15 - bits_for(n), bits_for(n) - 6)});
  const auto blocks = distribute<Record>(
      context, groups.count, groups.pins.size(), chunk_count(n, 1 << shift),
      [&groups, pins, shift](Offset begin, Offset end, auto sink) {
        for_edges(groups, begin, end, [&](Offset g, Offset first, auto size) {
          for (Offset j = 0; j + 1 < size; ++j) {
            Record record;
            record.pin = first + j, record.length = size - 1 - j;
            if constexpr (kWeighted) record.weight = groups.weight(g) * groups.value(first + j);
            sink(pins[first + j] >> shift, record);
          }
        });
      },
      groups.offsets.data());
  parallel_for(context, blocks.count(), 1, [&](Chunk c) {
    std::fill(matrix + (c.begin << shift) * n, matrix + std::min(n, c.end << shift) * n, 0);
    const auto block = blocks[c.index];
    for (Offset r = 0, size = block.size(); r < size; ++r) {
      if (r % 4096 == 4095) context.check();
      if (r + 16 < size) {
        const Offset ahead = block[r + 16].pin;
        __builtin_prefetch(pins + ahead);
        __builtin_prefetch(pins + ahead + block[r + 16].length);
        if (values) __builtin_prefetch(values + ahead + 1);
      }
      const Offset own = block[r].pin, last = own + block[r].length;
      double* row = matrix + pins[own] * n;
      for (Offset p = own + 1; p <= last; ++p) {
        if constexpr (kWeighted)
          row[pins[p]] += block[r].weight * (values ? values[p] : 1);
        else
          row[pins[p]] += 1;
      }
    }
  });
}

constexpr Offset kDepth = 96, kStrip = 32, kBand = 256;

// For each node, which of kDepth groups hold it, and with what value.
struct Panel {
  void fill(const Edges& groups, Offset first) {
    const Offset last = std::min(groups.count, first + kDepth);
    const Offset begin = groups.start(first), end = groups.start(last);
    starts.assign(groups.nodes + 2, 0), places.resize(end - begin), values.resize(end - begin);
    for (Offset p = begin; p < end; ++p) ++starts[groups.pins[p] + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (Offset g = first; g < last; ++g) {
      for (Offset p = groups.start(g), stop = groups.start(g + 1); p < stop; ++p) {
        const Index at = starts[groups.pins[p] + 1]++;
        places[at] = std::uint16_t((g - first) * kStrip), values[at] = groups.value(p);
      }
    }
  }

  std::vector<Index> starts;
  std::vector<std::uint16_t> places;
  std::vector<double> values;
};

template <int kWidth>
void add_tile(std::span<const Panel> panels, Tile tile, double* matrix, Offset n) {
  typedef double Vector [[gnu::vector_size(8 * kWidth), gnu::may_alias]];
  constexpr int kVectors = kStrip / kWidth;
  alignas(64) double dense[kDepth * kStrip], sums[kBand][kStrip];
  std::fill_n(sums[0], kBand * kStrip, 0);
  for (const auto& [starts, places, values] : panels) {
    std::ranges::fill(dense, 0);
    for (Offset j = tile.left; j < tile.right; ++j) {
      for (Index at = starts[j]; at < starts[j + 1]; ++at)
        dense[places[at] + j - tile.left] = values[at];
    }
    for (Offset i = tile.top; i < tile.bottom; ++i) {
      Vector row[kVectors] = {};
      for (Offset at = starts[i], end = starts[i + 1]; at < end; ++at) {
        const Vector* group = reinterpret_cast<const Vector*>(dense + places[at]);
        for (int v = 0; v < kVectors; ++v) row[v] += values[at] * group[v];
      }
      for (int v = 0; v < kVectors; ++v) reinterpret_cast<Vector*>(sums[i - tile.top])[v] += row[v];
    }
  }
  for (Offset i = tile.top; i < tile.bottom; ++i) {
    for (Offset j = tile.left; j < tile.right; ++j)
      matrix[i * n + j] += sums[i - tile.top][j - tile.left];
  }
}

#ifdef __x86_64__
[[gnu::target("avx512f,fma"), gnu::flatten]] void add_tile_avx512(std::span<const Panel> panels,
                                                                  Tile tile, double* matrix,
                                                                  Offset n) {
  add_tile<8>(panels, tile, matrix, n);
}
#endif

}  // namespace

Buffer<double> gram_by_pairs(const Context& context, const Edges& groups, double scale,
                             std::span<const double> diagonal) {
  const Offset n = groups.nodes;
  expect(std::ssize(diagonal) == n, "each node needs a diagonal entry");
  if (groups.plain() && n <= 1024) return count_pairs(context, groups, scale, diagonal);
  context.require(8.0 * n * n + 8.0 * groups.pins.size(), "the dense matrix W");
  const Buffer<double> matrix(context, n * n);
  (groups.plain() ? add_pairs<Tail> : add_pairs<WeightedTail>)(context, groups, matrix.data());
  mirror(context, matrix.data(), n, scale, diagonal);
  return matrix;
}

// Groups are taken in panels of a few dozen. Each strip of columns spreads its part of a panel into
// a dense array that fits the L1 cache, and each row adds up the groups that hold its node.
Buffer<double> gram_by_panels(const Context& context, const Edges& groups, double scale,
                              std::span<const double> diagonal) {
  const Offset n = groups.nodes;
  expect(std::ssize(diagonal) == n, "each node needs a diagonal entry");
  expect(groups.weights.empty() && n < 1 << 24, "panels take no weight for a whole group");
  const Buffer<double> matrix = zero_matrix(context, n);
  std::vector<Panel> panels(64);
  for (Offset first = 0; first < groups.count; first += kDepth * std::ssize(panels)) {
    panels.resize(std::min<Offset>(std::ssize(panels), chunk_count(groups.count - first, kDepth)));
    parallel_for(context, panels.size(), 1,
                 [&](Chunk c) { panels[c.index].fill(groups, first + kDepth * c.index); });
    const Offset strips = chunk_count(n, kStrip), bands = chunk_count(n, kBand);
    parallel_for(context, strips * bands, 1, [&](Chunk c) {
      const Offset left = (strips - 1 - c.index % strips) * kStrip, top = c.index / strips * kBand;
      const Offset right = std::min(n, left + kStrip);
      const Tile tile{top, std::min(right, top + kBand), left, right};
      if (top >= right) return;
#ifdef __x86_64__
      if (active_isa() == Isa::avx512) return add_tile_avx512(panels, tile, matrix.data(), n);
#endif
      vector_for(context, 1, 1, [&](Chunk) { add_tile<4>(panels, tile, matrix.data(), n); });
    });
  }
  mirror(context, matrix.data(), n, scale, diagonal);
  return matrix;
}

}  // namespace hyperpart
