// Dense matrices of unweighted input, whose entries are counts and can be added in any order.
#include <numeric>

#include "cooccurrence/cooccurrence.hpp"
#include "cooccurrence/symmetric_tiles.hpp"
#include "runtime/counters.hpp"
#include "runtime/sort.hpp"

namespace hyperpart {
namespace {

// The upper triangle in one byte an entry, so that far more of it stays in the cache.
class PairCounts {
 public:
  PairCounts(const Context& context, const Edges& edges)
      : n_(edges.nodes),
        bytes_(context, row_start(n_ - 1) + n_, 4 * edges.pins.size()),
        carries_(context.threads()) {}

  // Row i holds column j ≥ i at row_start(i) + j. A group may hold a node twice.
  Offset row_start(Offset i) const { return i * (2 * n_ - i - 1) / 2; }
  const char8_t* of(Chunk chunk) const { return bytes_.of(chunk); }

  // Calls body(count), where count(place) adds 1.
  template <class Body>
  void update(Chunk chunk, const Body& body) {
    bytes_.update(chunk, [&](auto add) {
      body([add, &carries = carries_[chunk.thread]](std::uint32_t place) {
        if (!add(place, 1)) [[unlikely]]
          carries.push_back(place);
      });
    });
  }

  Buffer<double> matrix(const Context& context, double scale, std::span<const double> diagonal) {
    parallel_for(context, carries_.size(), n_ < 100 ? carries_.size() : 1, [&](Chunk c) {
      for (Offset t = c.begin; t < c.end; ++t) std::ranges::sort(carries_[t]);
    });
    const Buffer<double> matrix(context, n_ * n_, "the dense matrix W");
    vector_for(context, n_, grain_for(n_, double(n_) * n_ / 16), [&, n = n_](Chunk c) {
      for (Offset i = c.begin; i < c.end; ++i) {
        double* row = &matrix[i * n];
        const Offset start = row_start(i);
        std::fill(row + i, row + n, 0);
        for (const auto& copy : bytes_.copies) {
          for (Offset j = i + 1; j < n; ++j) row[j] += std::uint8_t(copy[start + j]);
        }
        for (const auto& carries : carries_) {
          for (auto at = std::ranges::upper_bound(carries, start + i);
               at != carries.end() && *at < start + n; ++at)
            row[*at - start] += 256;
        }
      }
    });
    mirror(context, matrix.data(), n_, scale, diagonal);
    return matrix;
  }

 private:
  Offset n_;
  Counters<char8_t> bytes_;  // unlike a char, it aliases nothing
  std::vector<std::vector<std::uint32_t>> carries_;
};

}  // namespace

Buffer<double> count_pairs(const Context& context, const Edges& groups, double scale,
                           std::span<const double> diagonal) {
  PairCounts pairs(context, groups);
  vector_for(context, groups.count, groups.grain(), [&](Chunk c) {
    pairs.update(c, [&](auto add) {
      for_edges(groups, c.begin, c.end, [&](Offset, Offset first, auto size) {
        const Index* pins = &groups.pins[first];
        for (Offset a = 0; a + 1 < size; ++a) {
          const Offset row = pairs.row_start(pins[a]);
          for (Offset b = a + 1; b < size; ++b) add(std::uint32_t(row + pins[b]));
        }
      });
    });
  });
  return pairs.matrix(context, scale, diagonal);
}

// Where a face has only a few completions, loops over them would be mispredicted. So each sorted
// record is paired with the next, then those that matched with the one after that, and so on.
Buffer<double> cooccurrence_by_counts(const Context& context, const Edges& edges, double scale,
                                      std::span<const double> diagonal) {
  const Offset n = edges.nodes;
  const int bits = std::max(1, bits_for(n));
  expect(edges.order > 1 && edges.plain() && edges.order * bits <= 43 && n <= 1 << 16,
         "counting needs unweighted edges of one size that fit 43 bits");
  expect(std::ssize(diagonal) == n, "each node needs a diagonal entry");
  context.require(9.0 * n * n, "the dense matrix W");
  // A record is the face and then the completing node, less the bits that its bucket stands for.
  const int all = int(edges.order) * bits;
  const int kept = std::min(32, all - bucket_bits(edges.pins.size(), all - bits));
  auto buckets = distribute<std::uint32_t>(
      context, edges.count, edges.pins.size(), Offset(1) << (all - kept),
      [&edges, bits, kept](Offset begin, Offset end, auto sink) {
        for_edges(edges, begin, end,
                  [=, pins = edges.pins.data()](Offset, Offset first, auto size) {
                    packed_faces(pins + first, size, bits, [=](int j, std::uint64_t face) {
                      const std::uint64_t record = face << bits | pins[first + j];
                      sink(record >> kept, std::uint32_t(record));
                    });
                  });
      });
  PairCounts pairs(context, edges);
  PerThread<std::vector<std::uint32_t>> scratch(context, 0);
  vector_for(context, buckets.count(), 1, [&](Chunk c) {
    const Offset size = buckets[c.index].size();
    std::uint32_t *records = buckets[c.index].data(), mask = (1u << bits) - 1;
    if (std::ssize(scratch[c]) < size) scratch[c].resize(size);
    sort_bucket(context, records, scratch[c].data(), size, bits, kept);
    constexpr Offset kBatch = 1024, kAhead = 48;
    std::uint32_t matching[kBatch], places[kBatch + kAhead] = {};
    for (Offset first = 0; first < size; first += kBatch) {
      const std::uint32_t* record = records + first;
      Offset count = std::min(kBatch, size - first);
      std::iota(matching, matching + count, 0);
      for (Offset step = 1; count; ++step) {
        if (step % 256 == 1) context.check();
        count -= first + matching[count - 1] + step >= size;
        Offset found = 0;
        for (std::uint32_t at : std::span(matching, count))
          matching[found] = at, found += (record[at] ^ record[at + step]) <= mask;
        count = found;
        for (Offset i = 0; i < count; ++i) {
          places[i] = std::uint32_t(pairs.row_start(record[matching[i]] & mask) +
                                    (record[matching[i] + step] & mask));
        }
        pairs.update(c, [&, counts = pairs.of(c)](auto add) {
          for (Offset i = 0; i < std::min(count, kAhead); ++i)
            __builtin_prefetch(counts + places[i], 1);
          for (Offset i = 0; i < count; ++i)
            __builtin_prefetch(counts + places[i + kAhead], 1), add(places[i]);
        });
      }
    }
  });
  buckets = {};
  return pairs.matrix(context, scale, diagonal);
}

}  // namespace hyperpart
