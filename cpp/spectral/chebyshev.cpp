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
  TwoLanes operator+(const TwoLanes& other) const { return {low + other.low, high + other.high}; }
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
    if constexpr (kCount == 16) {
      narrow(row.low, halves), narrow(row.high, halves + kLanes);
    } else if constexpr (kCount == 4) {
      narrow(__builtin_shufflevector(row, row, 0, 1, 2, 3, 0, 1, 2, 3), halves, 4);
    } else {
      narrow(row, halves);
    }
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
  static void narrow(Lanes floats, std::uint16_t* to, int count = kLanes) {
    const auto upper = __builtin_convertvector((BitLanes(floats) + 0x8000) >> 16, ShortLanes);
    std::memcpy(to, &upper, count * sizeof *to);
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

  void run(Block& block, float low, float high, int steps, bool has_image) {
    const float centre = (high + low) / 2, radius = (high - low) / 2;
    // Dividing by the polynomial's value at the far end of [-1, 1] keeps the block in range.
    const float far = (1 + std::abs(centre)) / radius;
    for (Offset column = 0; column < stride_; ++column) {
      Row* x = reinterpret_cast<Row*>(block.vectors.data()) + column;
      Row* y = reinterpret_cast<Row*>(block.image.data()) + column;
      Means means = assign(x, [=](Offset at) { return x[at]; });
      float ratio = 0;
      for (int done = 0; done < steps; ++done) {
        const float next = done ? 1 / (2 * far - ratio) : 1 / far;
        const float a = (done ? 2 : 1) * next / radius;
        means = done || !has_image
                    ? step(x, means, y, a, -a * centre, -next * ratio)
                    : assign(y, [=](Offset at) { return y[at] * a + x[at] * (-a * centre); });
        ratio = next;
        std::swap(x, y);
      }
      const Row offset = means.stationary * -1.f;
      step(x, assign(x, [=](Offset at) { return x[at] + offset; }), y, 1, 0, 0);
    }
    if (steps % 2) std::swap(block.vectors, block.image);
  }

 private:
  // Each column's plain mean, and its mean under the walk's stationary distribution.
  struct alignas(64) Means {
    Row plain, stationary;
  };

  Offset nodes() const { return walk_.links.nodes; }

  // Sets each row of x, and returns their means.
  template <class RowAt>
  Means assign(Row* x, const RowAt& row_at) {
    std::vector<Means> parts(chunk_count(nodes(), kGrain / 8));
    vector_for(context_, nodes(), kGrain / 8, [&](Chunk c) {
      for (Offset i = c.begin; i < c.end; ++i)
        record(parts[c.index], i, x[i * stride_] = row_at(i * stride_));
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

template <class Row>
void rotate_rows(const Context& context, const Buffer<float>& rows, Offset width,
                 const std::vector<float>& rotation) {
  const Offset n = rows.size() / width;
  const auto turn = Buffer<float>::copy_of(context, rotation);  // aligned for a Row
  vector_for(context, n, grain_for(n, double(rows.size()) * width / 16), [&](Chunk c) {
    constexpr Offset kCount = sizeof(Row) / sizeof(float);
    const Offset stride = width / kCount;
    const Row* turns = reinterpret_cast<const Row*>(turn.data());
    const Buffer<Row> turned(context, stride);
    for (Offset i = c.begin; i < c.end; ++i) {
      for (Offset part = 0; part < stride; ++part) {
        Row sum = {};
        for (Offset first = 0; first < width; first += kCount) {
          for (Offset j = first; j < first + kCount; ++j)
            sum += turns[j * stride + part] * rows[i * width + j];
        }
        (stride == 1 ? reinterpret_cast<Row*>(rows.data())[i] : turned[part]) = sum;
      }
      if (stride > 1) std::memcpy(&rows[i * width], turned.data(), width * sizeof(float));
    }
  });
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

Block::Block(const Context& context, const Walk& walk, float tau, Offset width, std::uint64_t seed)
    : walk(walk), tau(tau), width(width) {
  expect(width == 4 || width == 8 || (width > 0 && width <= 4096 && width % 16 == 0),
         "no block has that width");
  const Offset size = walk.links.nodes * width;
  context.require(8.0 * size, "the block of eigenvectors");
  vectors = Buffer<float>(context, size);
  vector_for(context, size, kGrain, [&](Chunk c) {
    Random random(seed, c.index);
    for (Offset i = c.begin; i < c.end; ++i)
      vectors[i] = float(std::int32_t(random.next())) * 0x1p-31f;
  });
}

RitzPairs Block::filter(const Context& context, float low, float high, int steps, int sign) {
  expect(steps >= 0 && walk.links.nodes > 1, "a filter needs a degree and two nodes");
  const bool has_image = !image.empty();
  if (!has_image) image = Buffer<float>(context, vectors.size());
  const auto run = [&]<class Row>(std::type_identity<Row>) {
    const Offset n = walk.links.nodes;
    if ((n + walk.links.large.count) * sizeof(Row) > kCacheBytes && n > kGrain) {
      Filter<Row, Rounded<Row>>(context, walk, tau, width).run(*this, low, high, steps, has_image);
    } else {
      Filter<Row, Row>(context, walk, tau, width).run(*this, low, high, steps, has_image);
    }
    const auto gram = gram_of(context, walk, tau, vectors.data(), image.data(), width);
    const RitzPairs pairs = ritz_pairs(context, gram, width, std::min(width, n - 1), sign);
    for (const auto& rows : {vectors, image})
      rotate_rows<Row>(context, rows, width, pairs.rotation);
    return pairs;
  };
  if (width == 4) return run(std::type_identity<HalfLanes>{});
  if (width == 8) return run(std::type_identity<Lanes>{});
  return run(std::type_identity<TwoLanes>{});
}

Buffer<float> embedding(const Context& context, std::span<const float> vectors, Offset width,
                        Offset k, float constant, bool unit) {
  expect(k >= 1 && k <= width + 1 && width >= 1 && constant > 0, "the block has too few vectors");
  const Offset n = vectors.size() / width;
  const Buffer<float> rows(context, n * k, "the embedding");
  vector_for(context, n, grain_for(n, double(n) * k), [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      const float* from = &vectors[i * width];
      float square = constant * constant;
      for (Offset j = 0; j + 1 < k; ++j) square += from[j] * from[j];
      const float scale = unit ? 1 / std::sqrt(square) : 1;
      rows[i * k] = constant * scale;
      for (Offset j = 0; j + 1 < k; ++j) rows[i * k + j + 1] = from[j] * scale;
    }
  });
  return rows;
}

}  // namespace hyperpart
