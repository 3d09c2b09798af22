// A block of vectors under the regularised random walk of an affinity matrix. The walk also jumps
// anywhere with weight τ (Amini et al. 2013), and its constant eigenvector is taken out.
//
// A node's row of the block shares a cache line, so one pass over the links moves 8 or 16 vectors
// for the price of one.
#pragma once

#include "spectral/affinity.hpp"

namespace hyperpart {

struct Walk {
  Walk(const Context& context, const Edges& groups, bool merge);

  Affinity<float> links;
  Buffer<float> degrees;
};

struct Block {
  Buffer<float> vectors;  // nodes × width
  Buffer<double> gram;    // of [X, PX] in the inner product of the degrees: 2 width × 2 width
};

// Applies the Chebyshev polynomial of degree `steps` that is small on [low, high], to `start`, or
// to a random block if that is empty. The width is 4, 8 or a multiple of 16.
Block filter(const Context& context, const Walk& walk, float tau, std::span<const float> start,
             Offset width, float low, float high, int steps, std::uint64_t seed);

}  // namespace hyperpart
