// How many bits two rows share, for each instruction set. A row is a whole number of blocks.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "runtime/context.hpp"

namespace hyperpart {

constexpr Offset kBlockWords = 64;
constexpr Offset kMaxWords = 12 * kBlockWords;  // a call; the narrow counters below rely on it

[[gnu::always_inline]] inline Offset shared_bits_plain(const std::uint64_t* a,
                                                       const std::uint64_t* b, Offset words) {
  Offset count = 0;
  for (Offset w = 0; w < words; ++w) count += __builtin_popcountll(a[w] & b[w]);
  return count;
}

inline Offset shared_bits_baseline(const std::uint64_t* a, const std::uint64_t* b, Offset words) {
  return shared_bits_plain(a, b, words);
}

#if defined(__x86_64__)

// The compiler turns the plain loop into vpopcntq.
[[gnu::target("avx512f,avx512vpopcntdq")]] inline Offset shared_bits_avx512(const std::uint64_t* a,
                                                                            const std::uint64_t* b,
                                                                            Offset words) {
  return shared_bits_plain(a, b, words);
}

[[gnu::target("avx2")]] inline __m256i bits_per_byte(__m256i x) {
  const __m256i table =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  const __m256i nibble = _mm256_set1_epi8(15);
  return _mm256_add_epi8(_mm256_shuffle_epi8(table, x & nibble),
                         _mm256_shuffle_epi8(table, _mm256_srli_epi16(x, 4) & nibble));
}

// Two bits of one weight in each position, as one of them and their XOR.
struct BitPair {
  __m256i one, odd;
};

// Adds four bits into `sum`, and returns the two carries: 8 operations where two full adders take
// 10 (Demenkov et al. 2010).
[[gnu::target("avx2")]] inline BitPair add_pairs(__m256i& sum, BitPair x, BitPair y) {
  const __m256i mixed = x.odd | (x.one ^ sum), partial = x.odd ^ sum;
  sum = partial ^ y.odd;
  return {mixed ^ partial, mixed ^ (~y.odd & (y.one ^ partial))};
}

// AVX2 has no popcount, so a tree of adders leaves one vector in 16 to count (Harley and Seal).
[[gnu::target("avx2")]] inline Offset shared_bits_avx2(const std::uint64_t* a,
                                                       const std::uint64_t* b, Offset words) {
  __m256i ones = {}, twos = {}, fours = {}, eights = {}, sixteens_per_byte = {};
  for (Offset w = 0; w < words; w += kBlockWords) {
    const auto *x = reinterpret_cast<const __m256i*>(a + w),
               *y = reinterpret_cast<const __m256i*>(b + w);
    BitPair four[2];
    for (BitPair& carries : four) {
      BitPair two[2];
      for (BitPair& each : two) {
        const __m256i first = x[0] & y[0], third = x[2] & y[2];
        each = add_pairs(ones, {first, first ^ (x[1] & y[1])}, {third, third ^ (x[3] & y[3])});
        x += 4, y += 4;
      }
      carries = add_pairs(twos, two[0], two[1]);
    }
    const auto [one, odd] = add_pairs(fours, four[0], four[1]);
    sixteens_per_byte =
        _mm256_add_epi8(sixteens_per_byte, bits_per_byte((odd & eights) | (~odd & one)));
    eights ^= odd;
  }
  const __m256i rest = bits_per_byte(ones) + (bits_per_byte(twos) << 1) +
                       (bits_per_byte(fours) << 2) + (bits_per_byte(eights) << 3);
  const __m256i sums =
      (_mm256_sad_epu8(sixteens_per_byte, __m256i{}) << 4) + _mm256_sad_epu8(rest, __m256i{});
  return sums[0] + sums[1] + sums[2] + sums[3];
}

#elif defined(__aarch64__)

inline Offset shared_bits_neon(const std::uint64_t* a, const std::uint64_t* b, Offset words) {
  uint16x8_t sums = vdupq_n_u16(0);
  constexpr Offset kRun = 32;  // words whose counts fit a byte
  for (Offset w = 0; w < words; w += kRun) {
    uint8x16_t bytes = vdupq_n_u8(0);
    for (Offset i = w; i < w + kRun; i += 2) {
      const uint64x2_t both = vandq_u64(vld1q_u64(a + i), vld1q_u64(b + i));
      bytes = vaddq_u8(bytes, vcntq_u8(vreinterpretq_u8_u64(both)));
    }
    sums = vpadalq_u8(sums, bytes);
  }
  return vaddlvq_u16(sums);
}

#endif

inline auto shared_bits_for([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::avx512) return &shared_bits_avx512;
  if (isa == Isa::avx2) return &shared_bits_avx2;
#elif defined(__aarch64__)
  if (isa == Isa::neon) return &shared_bits_neon;
#endif
  return &shared_bits_baseline;
}

}  // namespace hyperpart
