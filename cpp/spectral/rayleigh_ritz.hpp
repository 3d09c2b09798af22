// The best eigenpairs within a block's span. The matrices are small, and solving them here keeps
// the default's labels independent of BLAS and its threads.
#pragma once

#include <span>

#include "runtime/context.hpp"

namespace hyperpart {

struct RitzPairs {
  std::vector<double> values, residuals;  // of sign × P, descending
  std::vector<float> rotation;            // width × width; its columns combine those of X
};

// `gram` is that of [X, PX]. Only the `count` strongest directions of X are kept.
RitzPairs ritz_pairs(const Context& context, std::span<const double> gram, Offset width,
                     Offset count, int sign);

}  // namespace hyperpart
