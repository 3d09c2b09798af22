// Parallel loops over fixed chunks. A chunk never depends on the thread count, so sums and random
// streams that belong to chunks are the same on any machine.
#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "runtime/context.hpp"

namespace hyperpart {

constexpr Offset kGrain = 1 << 15;  // cheap items a chunk: about 100 µs of work

inline Offset chunk_count(Offset items, Offset grain) { return (items + grain - 1) / grain; }

// A chunk size for `items` that together cost `work` cheap steps.
inline Offset grain_for(Offset items, double work) {
  return Offset(std::clamp(kGrain * double(items) / std::max(work, 1.0), 1.0, double(kGrain)));
}

struct Chunk {
  Offset begin, end, index;
  int thread;  // for scratch space only: no result may depend on it
};

template <class Body>
void parallel_for(const Context& context, Offset items, Offset grain, const Body& body) {
  context.run(chunk_count(items, grain), [&](Offset index, int thread) {
    body(Chunk{index * grain, std::min(items, (index + 1) * grain), index, thread});
  });
}

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void run_avx2(const Body& body,
                                                                        Chunk chunk) {
  body(chunk);
}
#endif

// parallel_for, with the body and all that it calls compiled once for each instruction set.
template <class Body>
void vector_for(const Context& context, Offset items, Offset grain, const Body& body) {
  parallel_for(context, items, grain, [&](Chunk chunk) {
#ifdef __x86_64__
    if (active_isa() >= Isa::avx2) return run_avx2(body, chunk);
#endif
    body(chunk);
  });
}

// Where each chunk's output starts, given how much size_of(chunk) says it has; the total is last.
template <class SizeOf>
std::vector<Offset> chunk_starts(const Context& context, Offset items, Offset grain,
                                 const SizeOf& size_of) {
  std::vector<Offset> starts(chunk_count(items, grain) + 1);
  parallel_for(context, items, grain, [&](Chunk c) { starts[c.index + 1] = size_of(c); });
  for (std::size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
  return starts;
}

// Calls body(size) with the size as a constant where it is 2, 3 or 4, so that its loops unroll.
template <class Body>
void with_small_size(Offset size, const Body& body) {
  if (size == 2) return body(std::integral_constant<int, 2>{});
  if (size == 3) return body(std::integral_constant<int, 3>{});
  if (size == 4) return body(std::integral_constant<int, 4>{});
  body(size);
}

}  // namespace hyperpart
