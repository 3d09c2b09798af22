#include "vision/gaussians.hpp"

#include <cmath>

namespace hyperpart {
namespace {

// Nats behind the best cluster. Even a far point then adds less than rounding to a covariance.
constexpr double kNegligible = 40;
constexpr Offset kTile = 16;  // points side by side, so that the loops over them vectorise

}  // namespace

Responsibilities share_points(const Context& context, std::span<const double> points, Offset dims,
                              std::span<const double> whiteners, std::span<const double> costs) {
  const Offset k = costs.size(), side = dims + 1;
  expect(k > 0 && dims > 0 && double(whiteners.size()) == double(k) * side * dims,
         "each cluster needs a whitener and a cost");
  const Offset count = points.size() / dims;
  Responsibilities result{{context, count * k, "the points' shares"},
                          Buffer<double>::filled(context, k * side * side, 0)};

  const Offset tiles = chunk_count(count, kTile);
  vector_for(context, tiles, grain_for(tiles, double(tiles) * whiteners.size()), [&](Chunk chunk) {
    std::vector<double> tile(dims * kTile);
    for (Offset first = chunk.begin * kTile; first < chunk.end * kTile; first += kTile) {
      const Offset size = std::min(kTile, count - first);
      for (Offset i = 0; i < size; ++i) {
        for (Offset d = 0; d < dims; ++d) tile[d * kTile + i] = points[(first + i) * dims + d];
      }
      double* shares = &result.shares[first * k];
      for (Offset c = 0; c < k; ++c) {
        double squares[kTile] = {};
        for (Offset axis = 0; axis < dims; ++axis) {
          const double* weights = &whiteners[c * side * dims + axis];
          double white[kTile];
          std::fill_n(white, kTile, weights[0]);
          for (Offset d = 0; d < dims; ++d) {
#pragma omp simd
            for (Offset i = 0; i < kTile; ++i) {
              white[i] += weights[(d + 1) * dims] * tile[d * kTile + i];
            }
          }
          for (Offset i = 0; i < kTile; ++i) squares[i] += white[i] * white[i];
        }
        for (Offset i = 0; i < size; ++i) shares[i * k + c] = squares[i] / 2 + costs[c];
      }
      for (double* row = shares; row < shares + size * k; row += k) {
        const double least = *std::min_element(row, row + k);
        double sum = 0;
        for (Offset c = 0; c < k; ++c) {
          sum += row[c] = row[c] - least < kNegligible ? std::exp(least - row[c]) : 0;
        }
        for (Offset c = 0; c < k; ++c) row[c] /= sum;
      }
    }
  });

  vector_for(context, k, grain_for(k, double(count) * side * side / 4), [&](Chunk chunk) {
    for (Offset c = chunk.begin; c < chunk.end; ++c) {
      double* moments = &result.moments[c * side * side];
      for (Offset i = 0; i < count; ++i) {
        if (i % 1024 == 0) context.check(double(c) / k);
        const double share = result.shares[i * k + c], *x = &points[i * dims];
        if (share == 0) continue;
        for (Offset a = 0; a < side; ++a) {
          const double weight = a ? share * x[a - 1] : share;
          moments[a * side] += weight;
#pragma omp simd
          for (Offset d = 0; d < dims; ++d) moments[a * side + 1 + d] += weight * x[d];
        }
      }
    }
  });
  return result;
}

}  // namespace hyperpart
