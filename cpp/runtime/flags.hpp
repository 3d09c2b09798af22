// Flags that threads set in any order, as bits. A copy for each keeps them off each other's lines.
#pragma once

#include <bit>

#include "runtime/counters.hpp"

namespace hyperpart {

class Flags {
 public:
  Flags(const Context& context, Offset size, Offset budget)
      : words_(context, chunk_count(size, 64), budget) {}

  // Whether this thread knows that it is set.
  bool has(Chunk chunk, Offset i) const {
    return __atomic_load_n(words_.of(chunk) + i / 64, __ATOMIC_RELAXED) >> i % 64 & 1;
  }
  void set(Chunk chunk, Offset i) const {
    __atomic_fetch_or(words_.of(chunk) + i / 64, std::uint64_t(1) << i % 64, __ATOMIC_RELAXED);
  }

  // Between loops, tells each thread what the others have set, and counts it.
  Offset pool() const {
    Offset count = 0;
    for (Offset w = 0; w < words_.copies[0].size(); ++w) {
      std::uint64_t word = 0;
      for (const auto& copy : words_.copies) word |= copy[w];
      for (const auto& copy : words_.copies) copy[w] = word;
      count += std::popcount(word);
    }
    return count;
  }

 private:
  Counters<std::uint64_t> words_;
};

}  // namespace hyperpart
