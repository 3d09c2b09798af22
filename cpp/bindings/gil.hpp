// Giving up the GIL and taking it back. A daemon thread that asks for it during shutdown sleeps.
#pragma once

#include <pybind11/pybind11.h>

#include <utility>

namespace hyperpart {
namespace gil {

inline thread_local PyThreadState* released = nullptr;

inline void release() { released = PyEval_SaveThread(); }
inline void take() { PyEval_RestoreThread(std::exchange(released, nullptr)); }

}  // namespace gil

template <class Kernel>
auto without_gil(const Kernel& kernel) {
  struct Released {
    Released() { gil::release(); }
    ~Released() { gil::take(); }
  } released;
  return kernel();
}

// Calls Python from the thread that called the kernel, whether or not it has the GIL.
template <class Callback>
void with_gil(const Callback& callback) {
  if (!gil::released) return callback();
  struct Taken {
    Taken() { gil::take(); }
    ~Taken() { gil::release(); }
  } taken;
  callback();
}

}  // namespace hyperpart
