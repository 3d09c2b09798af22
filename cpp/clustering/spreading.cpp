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
    Buffer<Lanes> x = Buffer<Lanes>::filled(context, n, Lanes{}), next(context, n);
    for (int step = 0; step <= steps; ++step, std::swap(x, next)) {
      walk.links.multiply<Lanes>(context, x.data(), sums.data(), [&](Chunk, Offset i, Lanes row) {
        row *= damping / walk.degrees[i];
        if (known[i] >= 0) {
          const IntLanes is_own = IntLanes{0, 1, 2, 3, 4, 5, 6, 7} + first == known[i];
          row += ((is_own ? Lanes{} + 1 : Lanes{}) - load(&shares[first]) / mass) /
                 std::sqrt(walk.degrees[i]);
        }
        next[i] = row;
        for (int lane = 0; step == steps && lane < kLanes; ++lane) {
          if (row[lane] > best[i]) best[i] = row[lane], labels[i] = first + lane;
        }
      });
    }
  }
  return labels;
}

}  // namespace hyperpart
