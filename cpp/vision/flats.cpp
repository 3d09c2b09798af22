#include "vision/flats.hpp"

#include <cmath>
#include <limits>

#include "runtime/simd.hpp"

namespace hyperpart {
namespace {

constexpr int kGroup = 4 * kLanes;   // faces side by side: four sums hide the latency of each
constexpr float kRounding = 1e-11f;  // a squared length below this is float32 rounding
constexpr float kNegligible = 16;    // exp(−16) is lost in a float32 sum
constexpr float kFar = std::numeric_limits<float>::max();

// Takes from `vector` its parts along `count` orthonormal axes, and gives its squared length.
void reject(float* __restrict vector, const float* axes, Offset count, Offset dims,
            float* __restrict length) {
  const Offset stride = dims * kGroup;
  const auto dot = [&](const float* other, float* result) {
    Lanes sums[kGroup / kLanes] = {};
    for (Offset d = 0; d < stride; d += kGroup) {
      for (int i = 0; i < kGroup; i += kLanes) {
        sums[i / kLanes] += load(vector + d + i) * load(other + d + i);
      }
    }
    for (int i = 0; i < kGroup; i += kLanes) store(result + i, sums[i / kLanes]);
  };
  for (const float* axis = axes; axis < axes + count * stride; axis += stride) {
    float along[kGroup];
    dot(axis, along);
    for (Offset d = 0; d < stride; d += kGroup) {
      for (int i = 0; i < kGroup; i += kLanes) {
        store(vector + d + i, load(vector + d + i) - load(along + i) * load(axis + d + i));
      }
    }
  }
  dot(vector, length);
}

// For each group of kGroup faces: an origin, then orthonormal axes. A degenerate axis is zero.
Buffer<float> frames_of(const Context& context, Points points, std::span<const Index> faces,
                        Offset size) {
  const Offset count = faces.size() / size, stride = points.dims * kGroup;
  const Offset groups = count / kGroup;
  Buffer<float> frames(context, groups * size * stride, "the faces' axes");
  vector_for(context, groups, grain_for(groups, double(frames.size()) * size), [&](Chunk c) {
    for (Offset group = c.begin; group < c.end; ++group) {
      float* origin = &frames[group * size * stride];
      for (Offset corner = 0; corner < size; ++corner) {
        float* axis = origin + corner * stride;
        for (Offset at = 0; at < stride; ++at) {
          const Offset face = group * kGroup + at % kGroup;
          axis[at] = points[faces[face * size + corner]][at / kGroup] - (corner ? origin[at] : 0);
        }
        if (corner == 0) continue;
        float length[kGroup];
        reject(axis, origin + stride, corner - 1, points.dims, length);  // twice, for orthogonality
        reject(axis, origin + stride, corner - 1, points.dims, length);
        for (Offset at = 0; at < stride; ++at) {
          const float squared = length[at % kGroup];
          axis[at] = squared > kRounding ? axis[at] / std::sqrt(squared) : 0;
        }
      }
    }
  });
  return frames;
}

// The rank-th smallest of `values`. Each of rank + 1 runs has a minimum, and the largest of those
// bounds the answer, so selection sees only the few values below it.
float order_statistic(const float* values, Offset count, Offset rank, float* scratch) {
  const Offset run = count / (rank + 1);
  float bound = 0;
  for (const float* from = values; from < values + run * (rank + 1); from += run) {
    float least = kFar;
#pragma omp simd reduction(min : least)
    for (Offset i = 0; i < run; ++i) least = from[i] < least ? from[i] : least;
    bound = std::max(bound, least);
  }
  Offset kept = 0;
  for (Offset i = 0; i < count; ++i) {
    scratch[kept] = values[i];
    kept += values[i] <= bound;
  }
  std::nth_element(scratch, scratch + rank, scratch + kept);
  return scratch[rank];
}

}  // namespace

Buffer<float> flat_affinities(const Context& context, Points points, std::span<const Index> faces,
                              Offset face_size, Offset rank) {
  expect(face_size > 0 && points.dims > 0, "faces and points cannot be empty");
  const Offset count = faces.size() / face_size, stride = points.dims * kGroup;
  expect(count % kGroup == 0, "faces must come in groups of 32");
  expect(rank >= 0 && rank < count, "the rank must be below the number of faces");
  for (Index point : faces) expect(point >= 0 && point < points.count, "a face names no point");

  const Buffer<float> frames = frames_of(context, points, faces, face_size);
  Buffer<float> affinities(context, points.count * count, "the affinities");
  const Offset grain = grain_for(points.count, double(points.count) * frames.size() / 32);
  vector_for(context, points.count, grain, [&](Chunk c) {
    std::vector<float> offset(stride);
    for (Offset face = 0; face < count; face += kGroup) {
      const float* origin = &frames[face * face_size * points.dims];
      for (Offset i = c.begin; i < c.end; ++i) {
        for (Offset at = 0; at < stride; at += kLanes) {
          store(&offset[at], points[i][at / kGroup] - load(origin + at));
        }
        float* distances = &affinities[i * count + face];
        reject(offset.data(), origin + stride, face_size - 1, points.dims, distances);
        for (int f = 0; f < kGroup; ++f) distances[f] = distances[f] < kFar ? distances[f] : kFar;
      }
    }
  });
  for (Offset pin = 0; pin < count * face_size; ++pin) {
    affinities[faces[pin] * count + pin / face_size] = kFar;
  }
  vector_for(context, points.count, grain_for(points.count, affinities.size()), [&](Chunk c) {
    std::vector<float> scratch(count);
    for (Offset i = c.begin; i < c.end; ++i) {
      float* row = &affinities[i * count];
      const float scale = std::max(order_statistic(row, count, rank, scratch.data()), kRounding);
      const float limit = std::min(kNegligible * scale, kFar);
      for (Offset face = 0; face < count; face += kLanes) {
        const Lanes squares = load(row + face);
        store(row + face, squares < limit ? exp(squares * (-1 / scale)) : Lanes{});
      }
    }
  });
  return affinities;
}

}  // namespace hyperpart
