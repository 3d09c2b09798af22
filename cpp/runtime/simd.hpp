// Eight floats as one value, in whatever vector registers the instruction set has.
#pragma once

#include "runtime/parallel.hpp"

namespace hyperpart {

constexpr int kLanes = 8;
constexpr float kLog2E = 1.44269504f;
using Lanes [[gnu::vector_size(4 * kLanes)]] = float;
using IntLanes [[gnu::vector_size(4 * kLanes)]] = std::int32_t;
using ShortLanes [[gnu::vector_size(2 * kLanes)]] = std::int16_t;
using BitLanes [[gnu::vector_size(4 * kLanes)]] = std::uint32_t;

constexpr IntLanes kLaneNumbers = {0, 1, 2, 3, 4, 5, 6, 7};

inline Offset whole_lanes(Offset count) { return chunk_count(count, kLanes) * kLanes; }

inline Lanes load(const float* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}
inline void store(float* to, Lanes lanes) { std::memcpy(to, &lanes, sizeof lanes); }

inline Lanes where(IntLanes mask, float x) { return Lanes(mask & IntLanes(x - Lanes{})); }
inline Lanes larger(Lanes a, Lanes b) { return a > b ? a : b; }
inline Lanes at_least(Lanes a, float floor) { return larger(a, Lanes{} + floor); }

// Combines all lanes, and leaves the result in each.
template <class Combine>
Lanes across(Lanes x, const Combine& combine) {
  x = combine(x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
  x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
  return combine(x, __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6));
}
inline float total(Lanes x) { return across(x, std::plus{})[0]; }
inline float largest(Lanes x) {
  return across(x, [](Lanes a, Lanes b) { return larger(a, b); })[0];
}

// 2^x for x below 127, within 1e-5; never below 2^-60, so that products stay normal.
inline Lanes exp2(Lanes x) {
  constexpr float kRound = 0x1.8p23f;
  x = at_least(x, -60);
  const Lanes shifted = x + kRound, t = (x - (shifted - kRound)) * 0.69314718f;
  const Lanes power = Lanes(((BitLanes(shifted) + 127) & 0xff) << 23);
  return power * (1 + t * (1 + t * (1.f / 2 + t * (1.f / 6 + t * (1.f / 24 + t * (1.f / 120))))));
}

// For positive x, within 1e-6, by a polynomial fitted to atanh.
inline Lanes log2(Lanes x) {
  const IntLanes exponent = IntLanes(BitLanes(x) - 0x3f3504f3) >> 23;  // leaves √½ ≤ mantissa < √2
  const Lanes mantissa = Lanes(BitLanes(x) - (BitLanes(exponent) << 23));
  const Lanes s = (mantissa - 1) / (mantissa + 1), square = s * s;
  return __builtin_convertvector(exponent, Lanes) +
         s * (2.8853901f + square * (0.9616650f + square * 0.5929788f));
}

inline Lanes exp(Lanes x) { return exp2(x * kLog2E); }
inline Lanes log(Lanes x) { return log2(x) * 0.69314718f; }

}  // namespace hyperpart
