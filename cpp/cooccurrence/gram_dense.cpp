// Dense sums of v vᵀ over groups. A group of c nodes costs c²/2 scattered additions by pairs, or
// n²/2 vector multiply-adds by panels.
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

// Pins are first dealt to blocks of rows that fit the cache, so the additions never miss it.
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

}  // namespace

Buffer<double> gram_by_pairs(const Context& context, const Edges& groups, double scale,
                             std::span<const double> diagonal) {
  const Offset n = groups.nodes;
  expect(std::ssize(diagonal) == n, "each node needs a diagonal entry");
  context.require(8.0 * n * n + 8.0 * groups.pins.size(), "the dense matrix W");
  const Buffer<double> matrix(context, n * n);
  (groups.plain() ? add_pairs<Tail> : add_pairs<WeightedTail>)(context, groups, matrix.data());
  mirror(context, matrix.data(), n, scale, diagonal);
  return matrix;
}

// Groups are spread into a dense panel, a few hundred at a time, in strips of 8 nodes.
Buffer<double> gram_by_panels(const Context& context, const Edges& groups, double scale,
                              std::span<const double> diagonal) {
  const Offset n = groups.nodes;
  expect(std::ssize(diagonal) == n, "each node needs a diagonal entry");
  expect(groups.weights.empty(), "panels take no weight for a whole group");
  constexpr Offset kDepth = 256, kStrip = 8;
  using Quad [[gnu::vector_size(32), gnu::may_alias]] = double;
  const Buffer<double> matrix = zero_matrix(context, n);
  const Offset strips = chunk_count(n, kStrip), strip_size = kDepth * kStrip + 8;
  const Buffer<double> panel(context, strips * strip_size);
  for (Offset first = 0; first < groups.count; first += kDepth) {
    const Offset depth = std::min(kDepth, groups.count - first);
    parallel_for(context, depth, 32, [&](Chunk c) {
      for (Offset s = 0; s < strips; ++s) {
        std::fill_n(&panel[s * strip_size + c.begin * kStrip], (c.end - c.begin) * kStrip, 0);
      }
      for (Offset g = c.begin; g < c.end; ++g) {
        for (Offset p = groups.start(first + g); p < groups.start(first + g + 1); ++p) {
          const std::uint32_t node = groups.pins[p];
          panel[node / kStrip * strip_size + g * kStrip + node % kStrip] = groups.value(p);
        }
      }
    });
    for_upper_tiles(context, n, 64, [&](Tile tile) {
      for (Offset j = tile.left; j < tile.right; j += kStrip) {
        for (Offset i = tile.top; i < std::min(tile.bottom, j + kStrip); i += 4) {
          const double* rows = &panel[i / kStrip * strip_size + i % kStrip];
          const Quad* columns = reinterpret_cast<const Quad*>(&panel[j / kStrip * strip_size]);
          Quad sums[4][2] = {};
          for (Offset g = 0; g < depth; ++g) {
            for (int r = 0; r < 4; ++r) {
              sums[r][0] += rows[g * kStrip + r] * columns[2 * g];
              sums[r][1] += rows[g * kStrip + r] * columns[2 * g + 1];
            }
          }
          double block[4][kStrip];
          std::memcpy(block, sums, sizeof block);
          for (Offset r = 0; r < std::min<Offset>(4, n - i); ++r) {
            for (Offset s = 0; s < std::min(kStrip, n - j); ++s)
              matrix[(i + r) * n + j + s] += block[r][s];
          }
        }
      }
    });
  }
  mirror(context, matrix.data(), n, scale, diagonal);
  return matrix;
}

}  // namespace hyperpart
