// Whole numbers that threads add to in any order. Each thread has a copy of its own where a budget
// of bytes allows, and otherwise several share one.
#pragma once

#include "runtime/buffer.hpp"

namespace hyperpart {

template <class T>
class Counters {
 public:
  Counters(const Context& context, Offset size, Offset budget) {
    const Offset count = std::clamp<Offset>(budget / (sizeof(T) * size + 1), 1, context.threads());
    for (Offset copy = 0; copy < count; ++copy)
      copies.push_back(Buffer<T>::filled(context, size, 0));
    shared_ = count < context.threads();
  }

  T* of(Chunk chunk) const { return copies[chunk.thread % copies.size()].data(); }

  // Calls body(add), where add(place, amount) returns the new sum in this thread's copy.
  template <class Body>
  void update(Chunk chunk, const Body& body) const {
    T* counts = of(chunk);
    if (!shared_)
      return body([counts](Offset place, T amount) -> T { return counts[place] += amount; });
    body([counts](Offset place, T amount) -> T {
      return __atomic_add_fetch(counts + place, amount, __ATOMIC_RELAXED);
    });
  }

  std::vector<Buffer<T>> copies;

 private:
  bool shared_;
};

}  // namespace hyperpart
