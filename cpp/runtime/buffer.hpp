// An uninitialised array, charged to the memory budget. Copies share it.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <span>

#include "runtime/parallel.hpp"

namespace hyperpart {

constexpr std::size_t kHugePage = 2 << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

inline std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory;
  std::shared_ptr<void> owner;
  // Large arrays come straight from the system, since malloc would keep them after their use.
  if (std::size_t room = bytes + kHugePage; bytes >= 4 * kHugePage && !kSanitized) {
    memory = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    owner.reset(memory, [room](void* start) { munmap(start, room); });
    std::align(kHugePage, bytes, memory, room);
  } else {
    if (posix_memalign(&memory, bytes < kHugePage ? 64 : kHugePage, bytes)) throw std::bad_alloc();
    owner.reset(memory, std::free);
  }
#ifdef MADV_HUGEPAGE
  // Huge pages make first touches and random access several times cheaper.
  if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return {owner, memory};
}

template <class T>
class Buffer {
 public:
  Buffer() = default;

  Buffer(const Context& context, Offset size, const char* what = "working space") : size_(size) {
    expect(size >= 0, "an array cannot have a negative size");
    context.require(double(size) * sizeof(T), what);

    data_ = std::static_pointer_cast<T>(allocate(std::max<std::size_t>(size * sizeof(T), 1)));
  }

  static Buffer filled(const Context& context, Offset size, T value,
                       const char* what = "working space") {
    Buffer buffer(context, size, what);
    parallel_for(context, size, (2 << 20) / sizeof(T), [&](Chunk c) {
      std::fill(buffer.data() + c.begin, buffer.data() + c.end, value);
    });
    return buffer;
  }

  static Buffer copy_of(const Context& context, std::span<const T> source) {
    if (source.empty()) return {};
    Buffer buffer(context, source.size());
    parallel_for(context, source.size(), 8 * kGrain, [&](Chunk c) {
      std::copy(source.begin() + c.begin, source.begin() + c.end, buffer.data() + c.begin);
    });
    return buffer;
  }

  T* data() const { return data_.get(); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](Offset i) const { return data()[i]; }
  Offset size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Buffer from(Offset first) const {
    Buffer rest;
    rest.size_ = std::max<Offset>(0, size_ - first);
    if (rest.size_) rest.data_ = std::shared_ptr<T>(data_, data() + first);
    return rest;
  }
  // Gives the first `count` items' memory back early; they must not be read again.
  void discard(Offset count) const {
    const std::size_t bytes = count * sizeof(T) / kHugePage * kHugePage;
    if (bytes) madvise(data(), bytes, MADV_DONTNEED);
  }
  void shrink(Offset size) { size_ = std::min(size, size_); }

 private:
  std::shared_ptr<T> data_;
  Offset size_ = 0;
};

}  // namespace hyperpart
