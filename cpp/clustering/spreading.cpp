#include "clustering/spreading.hpp"

#include <cmath>

#include "runtime/simd.hpp"

namespace hyperpart {

Buffer<Index> spread_labels(const Context& context, const Walk& walk, std::span<const Index> known,
                            Index k, float damping, int steps) {
  const Offset n = walk.links.nodes;
  expect(std::ssize(known) == n && k >= 1 && k <= n, "each node needs one of k labels, or -1");
  std::vector<float> shares(whole_lanes(k));
  float mass = 0;
  for (Offset i = 0; i < n; ++i) {
    expect(known[i] < k, "labels must lie below k");
    if (known[i] >= 0)
      shares[known[i]] += std::sqrt(walk.degrees[i]), mass += std::sqrt(walk.degrees[i]);
  }
  const auto labels = Buffer<Index>::filled(context, n, -1);
  const auto best = Buffer<float>::filled(context, n, 0);
  const Buffer<Lanes> sums(context, walk.links.large.count);
  for (Index first = 0; first < k; first += kLanes) {
    Buffer<Lanes> x(context, n), next(context, n);
    const auto source = [&](Offset i) {
      if (known[i] < 0) return Lanes{};
      const Lanes own = where(kLaneNumbers + first == known[i], 1);
      return (own - load(&shares[first]) / mass) / std::sqrt(walk.degrees[i]);
    };
    vector_for(context, n, kGrain, [&](Chunk c) {
      for (Offset i = c.begin; i < c.end; ++i) x[i] = source(i);
    });
    for (int step = 1; step <= steps; ++step, std::swap(x, next)) {
      walk.links.multiply<Lanes>(context, x.data(), sums.data(), [&](Chunk, Offset i, Lanes row) {
        row = row * (damping / walk.degrees[i]) + source(i);
        if (step < steps) {
          next[i] = row;
        } else if (const float top = largest(row); top > best[i]) {
          const Lanes lane =
              row == top ? __builtin_convertvector(-kLaneNumbers, Lanes) : Lanes{} - kLanes;
          best[i] = top, labels[i] = first - Index(largest(lane));
        }
      });
    }
  }
  return labels;
}

}  // namespace hyperpart
