// SplitMix64 (Steele, Lea and Flood 2014): one word of state, so every chunk can have a stream.
#pragma once

#include <cstdint>

namespace hyperpart {

inline std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(mix(mix(seed + kStep) + stream)) {}

  std::uint64_t next() { return mix(state_ += kStep); }
  double uniform() { return double(next() >> 11) * 0x1p-53; }  // in [0, 1)
  std::uint64_t below(std::uint64_t bound) { return (__uint128_t(next()) * bound) >> 64; }

  template <class T>
  void shuffle(T* items, std::int64_t count) {
    for (std::int64_t i = count; i > 1; --i) {
      const std::uint64_t j = below(i);
      const T last = items[i - 1];
      items[i - 1] = items[j];
      items[j] = last;
    }
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;
  std::uint64_t state_;
};

}  // namespace hyperpart
