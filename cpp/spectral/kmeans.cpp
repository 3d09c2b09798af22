#include "spectral/kmeans.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "runtime/random.hpp"
#include "runtime/simd.hpp"

namespace hyperpart {
namespace {

constexpr double kSettled = 1e-4;  // a pass that gains less than this share of the inertia is last

using Centres = std::vector<float>;  // k rows

template <class Term>
float sum_over(Offset dims, const Term& term) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Offset d = 0; d < dims; ++d) sum += term(d);
  return sum;
}

float dot(const float* a, const float* b, Offset dims) {
  return sum_over(dims, [=](Offset d) { return a[d] * b[d]; });
}

float squared_distance(const float* a, const float* b, Offset dims) {
  return sum_over(dims, [=](Offset d) { return (a[d] - b[d]) * (a[d] - b[d]); });
}

template <class Body>
void for_points(const Context& context, Points points, const Body& body) {
  vector_for(context, points.count, 4 * kGrain / (points.dims + 8) + 1, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) body(i);
  });
}

// Takes the point farthest from the span of those taken so far: eigenvectors place clusters along
// orthogonal directions, so this meets each of them once.
Centres pivoted_start(const Context& context, Points points, Index k) {
  const Offset dims = points.dims;
  Centres centres, basis;
  std::vector<float> residual(points.count);
  for_points(context, points, [&](Offset i) { residual[i] = dot(points[i], points[i], dims); });
  for (Index taken = 0; taken < k; ++taken) {
    const float* pivot =
        points[std::max_element(residual.begin(), residual.end()) - residual.begin()];
    centres.insert(centres.end(), pivot, pivot + dims);
    basis.insert(basis.end(), pivot, pivot + dims);
    float* axis = &basis[taken * dims];
    for (const float* earlier = basis.data(); earlier != axis; earlier += dims) {
      const float overlap = dot(axis, earlier, dims);
      for (Offset d = 0; d < dims; ++d) axis[d] -= overlap * earlier[d];
    }
    const float length = std::sqrt(dot(axis, axis, dims));
    for (Offset d = 0; d < dims; ++d) axis[d] = length > 0 ? axis[d] / length : 0;
    for_points(context, points, [&](Offset i) {
      const float along = dot(points[i], axis, dims);
      residual[i] -= along * along;
    });
  }
  return centres;
}

Centres greedy_start(const Context& context, Points points, Index k, Random random) {
  Centres centres;
  std::vector<float> nearest(points.count, std::numeric_limits<float>::max());
  std::vector<float> trial(points.count), best(points.count);
  std::vector<double> cumulative(points.count);
  for (Index taken = 0; taken < k; ++taken) {
    double sum = 0, least = 0;
    for (Offset i = 0; i < points.count; ++i) cumulative[i] = sum += nearest[i];
    const float* chosen = nullptr;
    for (int tries = taken ? 2 + int(std::log(k)) : 1; tries > 0; --tries) {
      const auto drawn =
          std::upper_bound(cumulative.begin(), cumulative.end() - 1, random.uniform() * sum);
      const float* centre = points[drawn - cumulative.begin()];
      for_points(context, points, [&](Offset i) {
        trial[i] = std::min(nearest[i], squared_distance(points[i], centre, points.dims));
      });
      const double inertia = sum_over(points.count, [&](Offset i) { return trial[i]; });
      if (!chosen || inertia < least) least = inertia, chosen = centre, best.swap(trial);
    }
    centres.insert(centres.end(), chosen, chosen + points.dims);
    nearest.swap(best);
  }
  return centres;
}

struct Clustering {
  Centres centres;
  Buffer<Index> labels;
  double inertia = std::numeric_limits<double>::infinity();
};

// Gives each empty cluster the point that lies farthest from a centre that can spare it.
void fill_empty_clusters(Points points, Index k, const Clustering& state) {
  std::vector<Offset> sizes(k);
  for (Index label : state.labels) ++sizes[label];
  std::vector<std::pair<float, Offset>> farthest;
  for (Offset i = 0; i < points.count; ++i) {
    const float distance =
        squared_distance(points[i], &state.centres[state.labels[i] * points.dims], points.dims);
    farthest.emplace_back(distance == distance ? -distance : 0, i);
  }
  std::sort(farthest.begin(), farthest.end());
  auto next = farthest.begin();
  for (Index cluster = 0; cluster < k; ++cluster) {
    if (sizes[cluster]) continue;
    while (sizes[state.labels[next->second]] < 2) ++next;
    --sizes[state.labels[next->second]];
    ++sizes[state.labels[next->second] = cluster];
  }
}

Clustering lloyd(const Context& context, Points points, Index k, Centres centres, int passes) {
  const Offset dims = points.dims, padded = whole_lanes(k), stride = k * (dims + 1) + 1;
  const Offset grain = std::max<Offset>({chunk_count(points.count, 64), 2048, 8 * Offset(k)});
  Clustering state{std::move(centres), Buffer<Index>(context, points.count)};
  std::vector<float> columns(dims * padded), offsets(padded, std::numeric_limits<float>::max());
  const Buffer<double> sums(context, chunk_count(points.count, grain) * stride);
  const auto accumulate = [&](double* sum, Offset i) {
    double* row = sum + state.labels[i] * (dims + 1);
    for (Offset d = 0; d < dims; ++d) row[d] += points[i][d];
    row[dims] += 1;
  };
  for (int pass = 0; pass < passes; ++pass) {
    for (Index a = 0; a < k; ++a) {
      const float* centre = &state.centres[a * dims];
      offsets[a] = dot(centre, centre, dims);
      for (Offset d = 0; d < dims; ++d) columns[d * padded + a] = -2 * centre[d];
    }
    vector_for(context, points.count, grain, [&](Chunk c) {
      double* sum = &sums[c.index * stride];
      std::fill_n(sum, stride, 0);
      std::vector<float> costs(padded);
      double inertia = 0;
      for (Offset i = c.begin; i < c.end; ++i) {
        if (i % 1024 == 1023) context.check();
        for (Offset a = 0; a < padded; a += kLanes) {
          Lanes even = load(&offsets[a]), odd = {};
          Offset d = 0;
          for (; d + 1 < dims; d += 2) {
            even += points[i][d] * load(&columns[d * padded + a]);
            odd += points[i][d + 1] * load(&columns[(d + 1) * padded + a]);
          }
          if (d < dims) even += points[i][d] * load(&columns[d * padded + a]);
          store(&costs[a], even + odd);
        }
        Index label = 0;
        float least = costs[0];
        for (Index a = 1; a < k; ++a) {
          label += (a - label) * (costs[a] < least);
          least = std::min(least, costs[a]);
        }
        state.labels[i] = label;
        inertia += least + dot(points[i], points[i], dims);
        accumulate(sum, i);
      }
      sum[stride - 1] = inertia;
    });
    for (Offset i = stride; i < sums.size(); ++i) sums[i % stride] += sums[i];
    const double before = std::exchange(state.inertia, sums[stride - 1]);
    bool empty = false;
    for (Index a = 0; a < k; ++a) empty |= sums[a * (dims + 1) + dims] == 0;
    if (empty) {
      fill_empty_clusters(points, k, state);
      std::fill_n(sums.data(), stride, 0);
      for (Offset i = 0; i < points.count; ++i) accumulate(sums.data(), i);
    }
    for (Index a = 0; a < k; ++a) {
      const double* row = &sums[a * (dims + 1)];
      for (Offset d = 0; d < dims; ++d) state.centres[a * dims + d] = float(row[d] / row[dims]);
    }
    if (before - state.inertia <= kSettled * std::abs(state.inertia)) break;
  }
  return state;
}

}  // namespace

Buffer<Index> kmeans(const Context& context, Points points, Points sample, Index k, int starts,
                     int passes, std::uint64_t seed) {
  expect(k >= 1 && k <= std::min(points.count, sample.count),
         "k must lie between 1 and the number of points");
  expect(points.dims >= 1 && points.dims == sample.dims, "the sample must match the points");
  expect(starts >= 1 && starts <= 1000 && passes >= 1, "k-means needs a start and a pass");
  std::vector<Clustering> tries(starts);
  // With more threads than starts, each start's own loops share them. The answer is the same.
  parallel_for(context, starts, context.threads() > starts && sample.count > kGrain ? starts : 1,
               [&](Chunk c) {
                 for (Offset start = c.begin; start < c.end; ++start) {
                   Centres centres = start ? greedy_start(context, sample, k, Random(seed, start))
                                           : pivoted_start(context, sample, k);
                   tries[start] = lloyd(context, sample, k, std::move(centres), passes);
                 }
               });
  const Clustering& best = *std::ranges::min_element(tries, {}, &Clustering::inertia);
  if (points.data == sample.data && points.count == sample.count) return best.labels;
  return lloyd(context, points, k, best.centres, 1).labels;
}

}  // namespace hyperpart
