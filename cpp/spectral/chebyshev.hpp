// A block of vectors under the regularised random walk of an affinity matrix. The walk also jumps
// anywhere with weight τ (Amini et al. 2013), and its constant eigenvector is taken out.
//
// A node's row of the block shares a cache line, so one pass over the links moves 8 or 16 vectors
// for the price of one.
#pragma once

#include "spectral/affinity.hpp"
#include "spectral/rayleigh_ritz.hpp"

namespace hyperpart {

struct Walk {
  Walk(const Context& context, const Edges& groups, bool merge);

  Affinity<float> links;
  Buffer<float> degrees;
};

// Starts at random. The width is 4, 8 or a multiple of 16.
struct Block {
  Block(const Context& context, const Walk& walk, float tau, Offset width, std::uint64_t seed);

  // Applies the Chebyshev polynomial of degree `steps` that is small on [low, high], and turns the
  // vectors into the Ritz vectors of sign × P.
  RitzPairs filter(const Context& context, float low, float high, int steps, int sign);

  Walk walk;
  float tau;
  Offset width;
  Buffer<float> vectors, image;  // X, and after any filter PX: nodes × width
};

// Rows of `constant` and then the first k − 1 of a block's vectors, scaled to length 1 if `unit`.
Buffer<float> embedding(const Context& context, std::span<const float> vectors, Offset width,
                        Offset k, float constant, bool unit);

}  // namespace hyperpart
