// Dense sums of v vᵀ over groups. A group of c nodes costs c²/2 scattered additions by pairs, or
// n²/2 vector multiply-adds by panels.
#include "cooccurrence.hpp"
#include "sort.hpp"
#include "triangle.hpp"

namespace hyperpart {

// Pins are first dealt to blocks of rows that fit the cache, so the additions never miss it.
Buffer<double> gram_by_pairs(const Context& context, const Edges& groups, double scale,
                             std::span<const double> diagonal) {
  const Offset n = groups.nodes;
  expect(std::ssize(diagonal) == n, "each node needs a diagonal entry");
  context.require(8.0 * n * n + 8.0 * groups.pins.size(), "the dense matrix W");
  const Buffer<double> matrix = zero_matrix(context, n);
  struct Record {
    std::uint32_t group, place;
  };
  // About 256 KiB a block, within 64 to 2,048 blocks.
  const int rows_shift =
      std::max({0, bits_for(n) - 11, std::min(15 - bits_for(n), bits_for(n) - 6)});
  const auto blocks = distribute<Record>(
      context, groups.count, groups.pins.size(), (n >> rows_shift) + 1,
      [&, rows_shift](Offset begin, Offset end, auto sink) {
        for_edges(groups, begin, end, [&](Offset g, Offset first, auto size) {
          for (Offset j = 0; j + 1 < size; ++j) {
            sink(groups.pins[first + j] >> rows_shift, Record{std::uint32_t(g), std::uint32_t(j)});
          }
        });
      });
  vector_for(context, blocks.count(), 1, [&](Chunk c) {
    const auto block = blocks[c.index];
    const Index* pins = groups.pins.data();
    const double* values = groups.values.data();
    for (Offset r = 0, size = block.size(); r < size; ++r) {
      if (r % 4096 == 4095) context.check();
      if (r + 32 < size) {
        if (!groups.order) __builtin_prefetch(&groups.offsets[block[r + 32].group]);
        const Offset ahead = groups.start(block[r + 16].group) + block[r + 16].place;
        __builtin_prefetch(pins + ahead);
        if (values) __builtin_prefetch(values + ahead);
      }
      const Offset g = block[r].group, own = groups.start(g) + block[r].place,
                   end = groups.start(g + 1);
      double* row = matrix.data() + pins[own] * n;
      const double left = groups.weight(g) * groups.value(own);
      if (values) {
        for (Offset p = own + 1; p < end; ++p) row[pins[p]] += left * values[p];
      } else {
        for (Offset p = own + 1; p < end; ++p) row[pins[p]] += left;
      }
    }
  });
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
