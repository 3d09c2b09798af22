// Lloyd's k-means, vectorised across centres, from a pivoted-QR start or greedy k-means++ starts.
#pragma once

#include "runtime/buffer.hpp"

namespace hyperpart {

struct Points {
  const float* data;
  Offset count, dims;
  const float* operator[](Offset i) const { return data + i * dims; }
};

// Each of the k clusters gets a point. Centres are found on `sample` from `starts` starts of at
// most `passes` passes; the best then labels all the points.
Buffer<Index> kmeans(const Context& context, Points points, Points sample, Index k, int starts,
                     int passes, std::uint64_t seed);

}  // namespace hyperpart
