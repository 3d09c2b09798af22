// Each possible edge has a bit, in lexicographic order, and the edges are read back from the bits.
#include <numeric>

#include "hypergraph/rows.hpp"
#include "runtime/counters.hpp"

namespace hyperpart {
namespace {

constexpr int kMaxOrder = 8;

// An edge's rank is the sum of one term for each pin (the combinatorial number system).
class EdgeRanks {
 public:
  EdgeRanks(Index n, int order) : n_(n), order_(order), terms_(Offset(n) * order) {
    std::vector<std::uint32_t> later(n, 1);  // C(n − 1 − node, pins from here on), modulo 2³²
    for (int place = order - 1; place >= 0; --place) {
      count = 0;
      for (Index node = n - 1; node >= 0; --node) count += std::exchange(later[node], count);
      for (Index node = 0; node < n; ++node)
        terms_[place * n + node] = (place ? 0 : count - 1) - later[node];
    }
  }

  std::uint32_t term(int place, std::uint32_t node) const { return terms_[place * n_ + int(node)]; }

  // Finds the first edge that shares all but its last pin with the edge of that rank.
  std::uint32_t seek(std::uint32_t rank, Index* edge) const {
    for (int place = 0; place + 1 < order_; ++place) {
      Index low = place ? edge[place - 1] + 1 : 0, high = n_ - order_ + place;
      while (low < high) {
        const Index middle = high - (high - low) / 2;
        first_with(edge, place, middle) <= rank ? low = middle : high = middle - 1;
      }
      edge[place] = low;
    }
    return first_with(edge, order_ - 2, edge[order_ - 2]);
  }

  // Steps to the next such first edge, which must exist.
  void advance(Index* edge) const {
    int place = order_ - 2;
    while (edge[place] == n_ - order_ + place) --place;
    std::iota(edge + place, edge + order_, edge[place] + 1);
  }

  std::uint32_t count;

 private:
  std::uint32_t first_with(Index* edge, int place, Index node) const {
    std::iota(edge + place, edge + order_, node);
    std::uint32_t rank = 0;
    for (int j = 0; j < order_; ++j) rank += term(j, edge[j]);
    return rank;
  }

  Index n_;
  int order_;
  std::vector<std::uint32_t> terms_;
};

}  // namespace

std::optional<Edges> dense_edges(const Context& context, const Rows& rows,
                                 std::span<const double> weights) {
  const Offset count = rows.count();
  double possible = 1;
  for (int j = 0; j < rows.order; ++j) possible *= std::max(rows.nodes - j, 0) / (j + 1.0);
  if (rows.order < 2 || rows.order > kMaxOrder || count < 1024 || possible < double(count) ||
      possible > std::min(32.0 * count, 4e9))
    return std::nullopt;
  const EdgeRanks ranks(rows.nodes, rows.order);
  const auto for_ranks = [&](Chunk c, const auto& take) {
    return rows.for_keys<std::uint32_t>(
        c.begin, c.end,
        [&](std::uint32_t rank, int place, std::uint32_t pin) {
          return rank + ranks.term(place, pin);
        },
        take);
  };

  // Bits are added, so a repeat carries and fewer are set.
  Counters<std::uint32_t> marks(context, chunk_count(ranks.count, 64) * 2, 8 * count);
  vector_for(context, count, kGrain, [&](Chunk c) {
    for_ranks(c, [&](Offset, auto batch) {
      for (auto rank : batch) __builtin_prefetch(marks.of(c) + rank / 32, 1);
      marks.update(c, [=](auto add) {
        for (auto rank : batch) add(rank / 32, 1u << rank % 32);
      });
    });
  });
  const Buffer<std::uint32_t> words = marks.copies[0], before(context, words.size());
  constexpr Offset kWords = kGrain / 8;
  std::vector<Offset> starts(chunk_count(words.size(), kWords) + 1);
  vector_for(context, words.size(), kWords, [&](Chunk c) {
    for (const auto& copy : std::span(marks.copies).subspan(1)) {
      for (Offset w = c.begin; w < c.end; ++w) words[w] += copy[w];
    }
    std::uint32_t sum = 0;
    for (Offset w = c.begin; w < c.end; ++w) before[w] = sum, sum += std::popcount(words[w]);
    starts[c.index + 1] = sum;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() != count) return std::nullopt;

  Edges edges{rows.nodes, count, rows.order, {}, {context, count * rows.order, "the hypergraph"},
              {},         {}};
  vector_for(context, words.size(), kWords, [&](Chunk c) {
    with_small_size(rows.order, [&, n = rows.nodes](auto size) {
      Index edge[kMaxOrder] = {}, *out = &edges.pins[starts[c.index] * size];
      Offset first = ranks.seek(std::uint32_t(32 * c.begin), edge);
      Offset shift = edge[size - 1] - first;  // from a rank to its last pin
      for (Offset w = c.begin; w < c.end; w += 2) {
        for (auto bits = words[w] | std::uint64_t(words[w + 1]) << 32; bits; bits &= bits - 1) {
          const Offset rank = 32 * w + std::countr_zero(bits);
          while (rank + shift >= n) ranks.advance(edge), shift += edge[size - 1] - n;
          for (int j = 0; j + 1 < size; ++j) *out++ = edge[j];
          *out++ = Index(rank + shift);
        }
      }
    });
  });
  if (std::ranges::all_of(weights, [](double weight) { return weight == 1; })) return edges;
  edges.weights = Buffer<double>(context, count);
  vector_for(context, count, kGrain, [&](Chunk c) {
    for_ranks(c, [&](Offset first, auto batch) {
      double* places[Rows::kBatch];
      for (std::size_t e = 0; e < batch.size(); ++e) {
        const std::uint32_t w = batch[e] / 32, lower = words[w] & ((1u << batch[e] % 32) - 1);
        places[e] = &edges.weights[starts[w / kWords] + before[w] + std::popcount(lower)];
        __builtin_prefetch(places[e], 1);
      }
      for (std::size_t e = 0; e < batch.size(); ++e) *places[e] = weights[first + e];
    });
  });
  return edges;
}

}  // namespace hyperpart
