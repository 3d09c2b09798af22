// Raw edges of one size, each sorted and turned into a number.
#pragma once

#include <optional>

#include "hypergraph/edges.hpp"

namespace hyperpart {

// Short edges go through a network without branches: shuffled pins defeat prediction.
template <class Size>
void sort_pins(std::uint32_t* pins, Size size) {
  if (size > 16) return std::is_sorted(pins, pins + size) ? void() : std::sort(pins, pins + size);
  for (int i = 1; i < size; ++i) {
    std::uint32_t moving = pins[i];
    for (int j = i; j > 0; --j) {
      const std::uint32_t other = pins[j - 1], lower = other < moving ? other : moving;
      pins[j] = other ^ moving ^ lower;  // a max beside the min would compile to a branch
      moving = lower;
    }
    pins[0] = moving;
  }
}

struct Rows {
  static constexpr int kBatch = 256;
  Index nodes;
  std::span<const Index> pins;
  int order;  // at most 64

  Offset count() const { return pins.size() / order; }

  // Folds key = extend(key, place, pin) over each sorted row, and calls take(first row, keys) in
  // batches, so that the folding vectorises. False if a row repeats a node or names none.
  template <class Key, class Extend, class Take>
  bool for_keys(Offset begin, Offset end, const Extend& extend, const Take& take) const {
    std::uint32_t bad = 0;
    with_small_size(order, [&, limit = std::uint32_t(nodes)](auto size) {
      constexpr bool kUnrolled = sizeof(size) == 1;
      Key keys[kBatch];
      std::uint32_t columns[kUnrolled ? 4 : 64][kBatch], row[kUnrolled ? 4 : 64] = {};
      for (Offset first = begin; first < end; first += kBatch) {
        const Index* rows = pins.data() + first * size;
        const int batch = int(std::min<Offset>(kBatch, end - first));
        std::uint32_t faults = 0;
        for (int e = 0; e < batch; ++e) {
          for (int j = 0; j < size; ++j) row[j] = rows[e * size + j];
          sort_pins(row, size);
          faults |= row[size - 1] >= limit;
          for (int j = 1; j < size; ++j) faults |= row[j] == row[j - 1];
          for (int j = 0; j < size; ++j) columns[j][e] = row[j];
        }
        if ((bad = faults)) return;
        for (int e = 0; e < batch; ++e) {
          keys[e] = 0;
          for (int j = 0; j < size; ++j) keys[e] = extend(keys[e], j, columns[j][e]);
        }
        take(first, std::span<const Key>(keys, batch));
      }
    });
    return !bad;
  }
};

// Canonical form without a sort. Nothing unless the rows are distinct and hold a good share of all
// possible edges.
std::optional<Edges> dense_edges(const Context& context, const Rows& rows,
                                 std::span<const double> weights);

}  // namespace hyperpart
