// W for dense input: each node has a bit for every possible face, and W[i, j] is the popcount of
// two rows' AND. It costs n²/2 × C(n, m−1) bit operations, hundreds of them in a cycle.
#include "cooccurrence/cooccurrence.hpp"
#include "cooccurrence/popcount.hpp"
#include "cooccurrence/symmetric_tiles.hpp"

namespace hyperpart {
namespace {

constexpr Offset kBand = 8;  // nodes whose faces start on a byte of their own

// Unlike a char, it aliases nothing, so a store forces no reloads.
using Byte = char8_t;

// Numbers the faces: by lowest node, then by the combinatorial rank of the others.
class FaceRanks {
 public:
  FaceRanks(const Context& context, Offset n, Offset face_size) : n_(n), base_(n + 1) {
    context.require(8.0 * n * face_size, "ranking the faces");
    binomials_.resize(n * face_size);
    std::fill_n(binomials_.begin(), n, 1);
    for (Offset r = 1; r < face_size; ++r) {
      for (Offset x = 1; x < n; ++x) {
        binomials_[r * n + x] = std::min(kCap, binomial(x - 1, r - 1) + binomial(x - 1, r));
      }
    }
    for (Offset lowest = 0; lowest < n; ++lowest) {
      const Offset end = std::min(kCap, base_[lowest] + binomial(n - 1 - lowest, face_size - 1));
      base_[lowest + 1] = (lowest + 1) % kBand ? end : chunk_count(end, 8) * 8;
    }
  }

  Offset count() const { return base_.back(); }

  template <class Size>
  Offset without(const Index* edge, Size size, int skipped) const {
    const Index lowest = edge[skipped == 0];
    Offset rank = base_[lowest];
    for (int r = 1; r < size - 1; ++r) {
      const Offset above = edge[r + (r >= skipped)] - lowest - 1;
      rank += r == 1 ? above : binomial(above, r);
    }
    return rank;
  }

 private:
  static constexpr Offset kCap = Offset(1) << 56;  // more than any memory, so never a true rank
  Offset binomial(Offset x, Offset r) const { return binomials_[r * n_ + x]; }
  Offset n_;
  std::vector<Offset> base_, binomials_;
};

// Edges are sorted, so each chunk has those of one band of lowest nodes. It writes to that band's
// rows from its own faces on, and to its faces in later rows. So no two threads write to one byte.
void set_bits(const Context& context, const Edges& edges, const FaceRanks& ranks, Byte* rows,
              Offset row_bytes) {
  const auto first_edge_from = [&](Offset node) {
    Offset low = 0, high = edges.count;
    while (low < high) {
      const Offset middle = (low + high) / 2;
      if (edges[middle][0] < node)
        low = middle + 1;
      else
        high = middle;
    }
    return low;
  };
  vector_for(context, edges.nodes, kBand, [&](Chunk c) {
    for (Offset e = first_edge_from(c.begin), end = first_edge_from(c.end); e < end; e += kGrain) {
      context.check();
      for_edges(edges, e, std::min(end, e + kGrain),
                [=, &ranks, pins = edges.pins.data()](Offset, Offset first, auto size) {
                  for (int j = 0; j < size; ++j) {
                    const std::uint64_t rank = ranks.without(pins + first, size, j);
                    rows[pins[first + j] * row_bytes + rank / 8] |= Byte(1 << rank % 8);
                  }
                });
    }
  });
}

}  // namespace

Buffer<double> cooccurrence_by_bits(const Context& context, const Edges& edges, double scale) {
  expect(edges.order > 1 && edges.plain(), "bit rows need unweighted edges of one size");
  const Offset n = edges.nodes;
  const FaceRanks ranks(context, n, edges.order - 1);
  const Offset words = chunk_count(ranks.count(), 64 * kBlockWords) * kBlockWords;
  const Offset stride = words + 8;  // an odd number of cache lines, so rows spread over the sets
  context.require(8.0 * n * (double(stride) + n), "W and its bit rows");
  const auto rows = Buffer<std::uint64_t>::filled(context, n * stride, 0);
  set_bits(context, edges, ranks, reinterpret_cast<Byte*>(rows.data()), 8 * stride);

  const Buffer<double> matrix = zero_matrix(context, n);
  const auto shared_bits = shared_bits_for(active_isa());
  constexpr Offset kHeld = 4;  // rows kept in the first-level cache while the others stream past
  for_upper_tiles(context, n, 32, [&](Tile tile) {
    for (Offset w = 0; w < words; w += kMaxWords) {
      context.check();
      for (Offset top = tile.top; top < tile.bottom; top += kHeld) {
        for (Offset j = tile.left; j < tile.right; ++j) {
          for (Offset i = top; i < std::min({top + kHeld, tile.bottom, j + 1}); ++i) {
            matrix[i * n + j] += shared_bits(&rows[i * stride + w], &rows[j * stride + w],
                                             std::min(kMaxWords, words - w));
          }
        }
      }
    }
  });
  mirror(context, matrix.data(), n, scale, {});
  return matrix;
}

}  // namespace hyperpart
