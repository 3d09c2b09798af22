// One pass of EM for a mixture of Gaussians. Moments are summed only where a share is not
// negligible, which for flat clusters is about once a point.
#pragma once

#include "runtime/buffer.hpp"

namespace hyperpart {

struct Responsibilities {
  Buffer<double> shares;   // points × clusters; each row sums to 1
  Buffer<double> moments;  // clusters × (dims + 1)²: the sum of share · [1, x] [1, x]ᵀ
};

// Cluster c costs ‖[1, x] · whiteners[c]‖² / 2 + costs[c] nats; a whitener is (dims + 1) × dims.
Responsibilities share_points(const Context& context, std::span<const double> points, Offset dims,
                              std::span<const double> whiteners, std::span<const double> costs);

}  // namespace hyperpart
