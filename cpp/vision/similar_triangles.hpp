// Columns of the unfolded affinity tensor for matching. A node is a candidate pair (source point,
// target point). A face is three of them: two triangles, and so an affine map. A fourth pair
// completes the face if the map carries its source point onto its target point.
//
// Completions are found nearest first, and each updates the map and its 2 × 2 residual covariance
// by recursive least squares. That follows parallax, which moves points far but along one
// direction. Eight faces share a vector.
#pragma once

#include "spectral/kmeans.hpp"

namespace hyperpart {

constexpr Offset kMaxPatch = 20;

struct MatchPrior {
  float noise;        // the residual expected before any is seen, in source units
  float stretch;      // the usual (a − b) / (a + b), for a map's singular values a and b
  float max_stretch;  // faces beyond this are skipped
};

struct CompletedFaces {
  Buffer<float> evidence;  // patches × keep, as log odds, descending; −inf where there are fewer
  Buffer<Index> partners;  // patches × keep × patch size: a target point, or −1
};

// A patch is `patch_size` source points, of which the first three are an anticlockwise triangle.
// `target` has the columns x, y and the log density of target points there, and `near` has a row
// of neighbours for each. A patch is tried on each target point with each two of its first `sides`
// neighbours, is completed among all of them, and keeps its `keep` best faces.
CompletedFaces complete_faces(const Context& context, Points source, Points target,
                              std::span<const Index> patches, Offset patch_size,
                              std::span<const Index> near, Offset sides, Offset keep,
                              MatchPrior prior);

}  // namespace hyperpart
