// Sums by key, in a fixed order on any number of threads.
#pragma once

#include <bit>
#include <utility>

#include "runtime/buffer.hpp"

namespace hyperpart {

// A table of `length` sums, to which add(table, begin, end) contributes a range of items that in
// all cost `work`. It is kept in as many parts as that work allows, and those are added in order.
template <class Add>
Buffer<double> sum_in_parts(const Context& context, Offset items, Offset work, Offset length,
                            const Add& add, const Offset* starts = nullptr) {
  const Offset parts =
      std::bit_floor(std::clamp<std::uint64_t>(work / (2 * length + kGrain / 4), 1, 256));
  const Offset stride = length + 8, step = 16 * grain_for(items, work);
  const Buffer<double> sums(context, parts * stride);
  const Grain grain(chunk_count(items, parts) + 1, starts);
  vector_for(context, items, grain, [&](Chunk c) {
    std::fill_n(&sums[c.index * stride], length, 0);
    for (Offset begin = c.begin; begin < c.end; begin += step) {
      context.check();
      add(&sums[c.index * stride], begin, std::min(c.end, begin + step));
    }
  });
  const Buffer<double> table(context, length);
  vector_for(context, length, kGrain / 4, [&](Chunk c) {
    std::fill(&table[c.begin], &table[c.begin] + (c.end - c.begin), 0);
    for (Offset part = 0; part < chunk_count(items, grain); ++part) {
      for (Offset i = c.begin; i < c.end; ++i) table[i] += sums[part * stride + i];
    }
  });
  return table;
}

// A few sums at a time, for keys in 0..keys-1. It is a hash table that grows with the sums and not
// with the keys, so it stays in the cache and each thread can have one. Few keys never collide.
template <class T>
class Tally {
 public:
  explicit Tally(Offset keys) : keys_(keys) {}

  // Call while it is empty.
  void reserve(Offset sums) {
    if (sums <= room_) return;
    const Offset size = std::bit_ceil(std::uint64_t(std::min(keys_, std::max(kSlots, 4 * sums))));
    slots_.assign(size, {}), used_.resize(size + 1);
    mask_ = size - 1, room_ = size < keys_ ? size / 4 : Offset(1) << 62;
    scatter_ = size < keys_ ? 0x9e3779b1 : 0;
  }

  T& operator[](Index key) {
    std::uint64_t at = (key + (std::uint64_t(key) * scatter_ >> 22)) & mask_;
    while (std::min<std::uint32_t>(slots_[at].key ^ key, ~slots_[at].key)) at = (at + 1) & mask_;
    used_[size_] = std::uint32_t(at);
    size_ += std::exchange(slots_[at].key, key) < 0;
    return slots_[at].sum;
  }

  Offset size() const { return size_; }

  // Calls take(key, sum) in the order of first use, or of `sort`, and leaves it empty.
  template <class Take>
  void drain(const Take& take) {
    for (std::uint32_t at : std::span(used_.data(), std::exchange(size_, 0))) {
      const Slot slot = std::exchange(slots_[at], {});
      take(slot.key, slot.sum);
    }
  }

  void sort() {
    if (scatter_ || 32 * size_ < keys_) {
      std::ranges::sort(used_.begin(), used_.begin() + size_, {},
                        [&](auto at) { return slots_[at].key; });
    } else {  // reading most keys off in order is cheaper
      for (Offset at = 0, found = 0; found < size_; ++at)
        used_[found] = std::uint32_t(at), found += slots_[at].key >= 0;
    }
  }

 private:
  static constexpr Offset kSlots = 2048;
  struct Slot {
    Index key = -1;
    T sum{};
  };
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> used_;
  Offset keys_, size_ = 0, room_ = -1;
  std::uint64_t mask_ = 0, scatter_ = 0;
};

// Scratch space for each thread, made when the thread first asks for it.
template <class T>
class PerThread {
 public:
  PerThread(const Context& context, Offset size) : items_(context.threads()), size_(size) {}
  T& operator[](Chunk chunk) {
    if (!items_[chunk.thread]) items_[chunk.thread] = std::make_unique<Padded>(T(size_));
    return items_[chunk.thread]->item;
  }

 private:
  struct alignas(128) Padded {
    explicit Padded(T item) : item(std::move(item)) {}
    T item;
  };
  std::vector<std::unique_ptr<Padded>> items_;
  Offset size_;
};

}  // namespace hyperpart
