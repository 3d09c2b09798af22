#include "spectral/chebyshev.hpp"

#include <cmath>

#include "runtime/random.hpp"
#include "runtime/simd.hpp"

namespace hyperpart {
namespace {

constexpr std::size_t kCacheBytes = 4 << 20;

using HalfLanes [[gnu::vector_size(16)]] = float;

struct alignas(64) TwoLanes {
  Lanes low, high;
  TwoLanes operator*(float x) const { return {low * x, high * x}; }
  void operator+=(const TwoLanes& other) { low += other.low, high += other.high; }
};

// A row's upper 16 bits (bfloat16). Once a block outgrows the cache, half the size gathers twice
// as fast, and the rounding averages out over a node's links.
template <class Row>
struct alignas(sizeof(Row) / 2) Rounded {
  static constexpr int kCount = sizeof(Row) / sizeof(float);
  std::uint16_t halves[kCount];

  Rounded() = default;
  explicit Rounded(const Row& row) {
    std::uint32_t bits[kCount];
    std::memcpy(bits, &row, sizeof row);
    for (int i = 0; i < kCount; ++i) halves[i] = std::uint16_t((bits[i] + 0x8000) >> 16);
  }
  explicit operator Row() const {
    if constexpr (kCount == 4) {
      return widened<HalfLanes>(halves);
    } else if constexpr (kCount == 8) {
      return widened<Lanes>(halves);
    } else {
      return {widened<Lanes>(halves), widened<Lanes>(halves + kLanes)};
    }
  }
  template <class Floats>
  static Floats widened(const std::uint16_t* from) {
    using Words = decltype(Floats{} < 0);
    if constexpr (sizeof(Floats) == 16) {
      return Floats(Words{from[0], from[1], from[2], from[3]} << 16);
    } else {
      return Floats(Words{from[0], from[1], from[2], from[3], from[4], from[5], from[6], from[7]}
                    << 16);
    }
  }
};

// Filters the block one Row of columns at a time, gathering from a compact copy of those columns.
template <class Row, class Stored>
class Filter {
 public:
  Filter(const Context& context, const Walk& walk, float tau, Offset width)
      : context_(context),
        walk_(walk),
        tau_(tau),
        stride_(width * sizeof(float) / sizeof(Row)),
        sums_(context, walk.links.large.count),
        copy_(context, nodes()),
        next_copy_(context, nodes()) {
    for (float degree : walk.degrees) volume_ += degree + tau;
  }

  void run(Block& block, Buffer<float>& image, float low, float high, int steps) {
    const float centre = (high + low) / 2, radius = (high - low) / 2;
    // Dividing by the polynomial's value at the far end of [-1, 1] keeps the block in range.
    const float far = (1 + std::abs(centre)) / radius;
    for (Offset column = 0; column < stride_; ++column) {
      Row* x = reinterpret_cast<Row*>(block.vectors.data()) + column;
      Row* y = reinterpret_cast<Row*>(image.data()) + column;
      Means means = shift(x, Row{});
      float ratio = 0;
      for (int done = 0; done < steps; ++done) {
        const float next = done ? 1 / (2 * far - ratio) : 1 / far;
        const float a = (done ? 2 : 1) * next / radius;
        means = step(x, means, y, a, -a * centre, -next * ratio);
        ratio = next;
        std::swap(x, y);
      }
      step(x, shift(x, means.stationary * -1.f), y, 1, 0, 0);
    }
    if (steps % 2) std::swap(block.vectors, image);
  }

 private:
  // Each column's plain mean, and its mean under the walk's stationary distribution.
  struct alignas(64) Means {
    Row plain, stationary;
  };

  Offset nodes() const { return walk_.links.nodes; }

  // x ← x + offset. Returns the means of x.
  Means shift(Row* x, const Row& offset) {
    std::vector<Means> parts(chunk_count(nodes(), kGrain / 8));
    vector_for(context_, nodes(), kGrain / 8, [&](Chunk c) {
      for (Offset i = c.begin; i < c.end; ++i) {
        x[i * stride_] += offset;
        record(parts[c.index], i, x[i * stride_]);
      }
    });
    return finish(parts);
  }

  // y ← a·Px + b·x + c·y. Returns the means of y.
  Means step(const Row* x, const Means& means, Row* y, float a, float b, float c) {
    const Row jump = means.plain * tau_, constant = means.stationary * -a;
    std::vector<Means> parts(chunk_count(nodes(), walk_.links.grain()));
    walk_.links.template multiply<Row>(context_, copy_.data(), sums_.data(),
                                       [&, a, b, c](Chunk chunk, Offset i, Row row) {
                                         row += jump;
                                         row = row * (a / (walk_.degrees[i] + tau_));
                                         row += constant;
                                         row += x[i * stride_] * b;
                                         if (c != 0) row += y[i * stride_] * c;
                                         record(parts[chunk.index], i, y[i * stride_] = row);
                                       });
    return finish(parts);
  }

  void record(Means& sum, Offset i, const Row& row) const {
    next_copy_[i] = Stored(row);
    sum.plain += row;
    sum.stationary += row * (walk_.degrees[i] + tau_);
  }

  Means finish(const std::vector<Means>& parts) {
    std::swap(copy_, next_copy_);
    Means means = {};
    for (const Means& part : parts) {
      means.plain += part.plain * (1.f / nodes());
      means.stationary += part.stationary * float(1 / volume_);
    }
    return means;
  }

  const Context& context_;
  const Walk& walk_;
  float tau_;
  double volume_ = 0;
  Offset stride_;
  Buffer<Stored> sums_, copy_, next_copy_;
};

// In double, since the filter leaves the vectors nearly parallel.
Buffer<double> gram_of(const Context& context, const Walk& walk, float tau, const float* x,
                       const float* y, Offset width) {
  using Quad [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;
  constexpr Offset kBatch = 64;
  const Offset n = walk.links.nodes, side = 2 * width;
  const Offset grain = std::max<Offset>(chunk_count(n, 32), 8 * kBatch);
  const auto parts = Buffer<double>::filled(context, chunk_count(n, grain) * side * side, 0);
  vector_for(context, n, grain, [&](Chunk c) {
    double* gram = &parts[c.index * side * side];
    std::vector<double> rows(kBatch * side);
    for (Offset first = c.begin; first < c.end; first += kBatch) {
      context.check();
      const Offset batch = std::min(kBatch, c.end - first);
      for (Offset r = 0, i = first; r < batch; ++r, ++i) {
        const double root = std::sqrt(walk.degrees[i] + tau);
        for (Offset j = 0; j < width; ++j) rows[r * side + j] = root * x[i * width + j];
        for (Offset j = 0; j < width; ++j) rows[r * side + width + j] = root * y[i * width + j];
      }
      for (Offset a = 0; a < side; a += 4) {
        for (Offset b = a / 8 * 8; b < side; b += 8) {
          Quad sums[4][2] = {};
          for (const double* row = rows.data(); row != rows.data() + batch * side; row += side) {
            for (int s = 0; s < 8; ++s)
              sums[s / 2][s % 2] += row[a + s / 2] * reinterpret_cast<const Quad*>(row + b)[s % 2];
          }
          for (int s = 0; s < 8; ++s)
            reinterpret_cast<Quad*>(gram + (a + s / 2) * side + b)[s % 2] += sums[s / 2][s % 2];
        }
      }
    }
  });
  const auto gram = Buffer<double>::filled(context, side * side, 0);
  for (Offset i = 0; i < parts.size(); ++i) gram[i % gram.size()] += parts[i];
  for (Offset i = 0; i < side; ++i) {
    for (Offset j = 0; j < i; ++j) gram[i * side + j] = gram[j * side + i];
  }
  return gram;
}

}  // namespace

Walk::Walk(const Context& context, const Edges& groups, bool merge)
    : links(context, groups, merge), degrees(context, groups.nodes) {
  if (links.entries.empty() && !links.large.count) {
    for (Offset i = 0; i < links.nodes; ++i)
      degrees[i] = float(links.starts[i + 1] - links.starts[i]);
    return;
  }
  const auto ones = Buffer<float>::filled(context, links.nodes, 1);
  const Buffer<float> sums(context, links.large.count);
  links.multiply<float>(context, ones.data(), sums.data(),
                        [&](Chunk, Offset i, float sum) { degrees[i] = std::max(sum, 0.f); });
}

Block filter(const Context& context, const Walk& walk, float tau, std::span<const float> start,
             Offset width, float low, float high, int steps, std::uint64_t seed) {
  expect(width == 4 || width == 8 || (width > 0 && width <= 4096 && width % 16 == 0),
         "no block has that width");
  const Offset size = walk.links.nodes * width;
  expect(start.empty() || std::ssize(start) == size, "the block needs a row for each node");
  expect(steps >= 0, "the degree cannot be negative");
  context.require(8.0 * size, "the block of eigenvectors");
  Block block{start.empty() ? Buffer<float>(context, size) : Buffer<float>::copy_of(context, start),
              {}};
  vector_for(context, start.empty() ? size : 0, kGrain, [&](Chunk c) {
    Random random(seed, c.index);
    for (Offset i = c.begin; i < c.end; ++i)
      block.vectors[i] = float(std::int32_t(random.next())) * 0x1p-31f;
  });
  Buffer<float> image(context, size);
  const auto run = [&]<class Row>(std::type_identity<Row>) {
    const Offset rows = walk.links.nodes + walk.links.large.count;
    if (rows * sizeof(Row) > kCacheBytes && walk.links.nodes > kGrain) {
      Filter<Row, Rounded<Row>>(context, walk, tau, width).run(block, image, low, high, steps);
    } else {
      Filter<Row, Row>(context, walk, tau, width).run(block, image, low, high, steps);
    }
  };
  if (width == 4) run(std::type_identity<HalfLanes>{});
  if (width == 8) run(std::type_identity<Lanes>{});
  if (width >= 16) run(std::type_identity<TwoLanes>{});
  block.gram = gram_of(context, walk, tau, block.vectors.data(), image.data(), width);
  return block;
}

}  // namespace hyperpart
