#include "walk.hpp"

#include <cmath>

#include "lanes.hpp"

namespace hyperpart {
namespace {

using HalfRow [[gnu::vector_size(16)]] = float;

struct alignas(64) DoubleRow {
  Lanes low, high;
  DoubleRow operator*(float x) const { return {low * x, high * x}; }
  void operator+=(const DoubleRow& other) { low += other.low, high += other.high; }
};

template <class Row>
class Filter {
 public:
  Filter(const Context& context, const Walk& walk, float tau, Offset width)
      : context_(context),
        walk_(walk),
        tau_(tau),
        stride_(width * sizeof(float) / sizeof(Row)),
        sums_(context, walk.links.large.count) {
    for (float degree : walk.degrees) volume_ += degree + tau;
  }

  // Each column's plain mean, and its mean under the walk's stationary distribution.
  struct alignas(64) Means {
    Row plain, stationary;
  };

  Means means_of(const Row* x) const {
    std::vector<Means> parts(chunk_count(nodes(), kGrain / 8));
    vector_for(context_, nodes(), kGrain / 8, [&](Chunk c) {
      Means sum = {};
      for (Offset i = c.begin; i < c.end; ++i) count(sum, i, x[i * stride_]);
      parts[c.index] = sum;
    });
    return merged(parts);
  }

  // y ← a·Px + b·x + c·y, for one Row of columns. Returns the means of y.
  Means step(const Row* x, Means means, Row* y, float a, float b, float c) const {
    const Row jump = means.plain * tau_, constant = means.stationary * -a;
    std::vector<Means> parts(chunk_count(nodes(), walk_.links.grain()));
    walk_.links.multiply(context_, x, stride_, sums_.data(),
                         [&, a, b, c](Chunk chunk, Offset i, Row row) {
                           row += jump;
                           row = row * (a / (walk_.degrees[i] + tau_));
                           row += constant;
                           row += x[i * stride_] * b;
                           if (c != 0) row += y[i * stride_] * c;
                           y[i * stride_] = row;
                           count(parts[chunk.index], i, row);
                         });
    return merged(parts);
  }

  void run(Block& block, Buffer<float>& image, float low, float high, int steps) const {
    const float centre = (high + low) / 2, radius = (high - low) / 2;
    // Dividing by the polynomial's value at the far end of [-1, 1] keeps the block in range.
    const float far = (1 + std::abs(centre)) / radius;
    for (Offset column = 0; column < stride_; ++column) {
      Row* x = reinterpret_cast<Row*>(block.vectors.data()) + column;
      Row* y = reinterpret_cast<Row*>(image.data()) + column;
      Means means = means_of(x);
      float ratio = 0;
      for (int done = 0; done < steps; ++done) {
        const float next = done ? 1 / (2 * far - ratio) : 1 / far;
        const float a = (done ? 2 : 1) * next / radius;
        means = step(x, means, y, a, -a * centre, -next * ratio);
        ratio = next;
        std::swap(x, y);
      }
      vector_for(context_, nodes(), kGrain, [&](Chunk c) {
        for (Offset i = c.begin; i < c.end; ++i) x[i * stride_] += means.stationary * -1.f;
      });
      means.plain += means.stationary * -1.f;
      step(x, Means{means.plain, Row{}}, y, 1, 0, 0);
    }
    if (steps % 2) std::swap(block.vectors, image);
  }

 private:
  Offset nodes() const { return walk_.links.nodes; }

  void count(Means& sum, Offset i, const Row& row) const {
    sum.plain += row;
    sum.stationary += row * (walk_.degrees[i] + tau_);
  }

  Means merged(const std::vector<Means>& parts) const {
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
  Buffer<Row> sums_;
};

// In double, since the filter leaves the vectors nearly parallel. Only the upper triangle is whole.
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
  return gram;
}

}  // namespace

Walk::Walk(const Context& context, const Edges& groups)
    : links(context, groups), degrees(context, groups.nodes) {
  if (links.entries.empty() && !links.large.count) {
    for (Offset i = 0; i < links.nodes; ++i)
      degrees[i] = float(links.starts[i + 1] - links.starts[i]);
    return;
  }
  const auto ones = Buffer<float>::filled(context, links.nodes, 1);
  const Buffer<float> sums(context, links.large.count);
  links.multiply(context, ones.data(), 1, sums.data(),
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
  if (width == 4) {
    Filter<HalfRow>(context, walk, tau, width).run(block, image, low, high, steps);
  } else if (width == 8) {
    Filter<Lanes>(context, walk, tau, width).run(block, image, low, high, steps);
  } else {
    Filter<DoubleRow>(context, walk, tau, width).run(block, image, low, high, steps);
  }
  block.gram = gram_of(context, walk, tau, block.vectors.data(), image.data(), width);
  return block;
}

}  // namespace hyperpart
