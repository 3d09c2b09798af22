// A dense symmetric matrix is computed above its diagonal, in square tiles, and then mirrored.
#pragma once

#include "runtime/buffer.hpp"

namespace hyperpart {

inline Buffer<double> zero_matrix(const Context& context, Offset n) {
  return Buffer<double>::filled(context, n * n, 0, "the dense matrix W");
}

struct Tile {
  Offset top, bottom, left, right;
};

// Calls body(tile) for each tile that reaches the diagonal or lies above it.
template <class Body>
void for_upper_tiles(const Context& context, Offset n, Offset side, const Body& body) {
  const Offset tiles = chunk_count(n, side);
  vector_for(context, tiles * tiles, 1, [&](Chunk c) {
    const Offset top = c.index % tiles * side, left = c.index / tiles * side;
    if (top <= left) body(Tile{top, std::min(n, top + side), left, std::min(n, left + side)});
  });
}

// Scales the upper triangle and copies it below. An empty `diagonal` keeps the one that is there.
inline void mirror(const Context& context, double* matrix, Offset n, double scale,
                   std::span<const double> diagonal) {
  for_upper_tiles(context, n, 256, [=](Tile tile) {
    for (Offset i = tile.top; i < tile.bottom; ++i) {
      for (Offset j = std::max(i, tile.left); j < tile.right; ++j) matrix[i * n + j] *= scale;
    }
    for (Offset j = tile.left; j < tile.right; ++j) {
      for (Offset i = tile.top; i < std::min(j, tile.bottom); ++i)
        matrix[j * n + i] = matrix[i * n + j];
    }
  });
  for (Offset i = 0; i < std::ssize(diagonal); ++i) matrix[i * n + i] = diagonal[i];
}

}  // namespace hyperpart
