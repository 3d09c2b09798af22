// Columns of the unfolded affinity tensor for points near flats. A face is dim + 1 points, which
// span a flat; a further point completes it with a weight that falls with its distance from it.
// Faces fill the vector lanes, and the cost is points × faces × dim × coordinates.
#pragma once

#include "spectral/kmeans.hpp"

namespace hyperpart {

// The points × faces matrix exp(−d² / s), where s is the point's own `rank`-th smallest d²,
// counted from 0. A face's own points get 0. `faces` has `face_size` points to a row, and a
// multiple of 32 rows. Coordinates should be of order 1.
Buffer<float> flat_affinities(const Context& context, Points points, std::span<const Index> faces,
                              Offset face_size, Offset rank);

}  // namespace hyperpart
