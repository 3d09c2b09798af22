// What the kernels that read labels share.
#pragma once

#include <bit>

#include "hypergraph/edges.hpp"

namespace hyperpart {

inline void expect_labels(std::span<const Index> labels, Offset nodes, Offset k) {
  expect(k >= 1 && k <= nodes && std::ssize(labels) == nodes, "each node needs one of k labels");
  const auto [low, high] = std::ranges::minmax(labels);
  expect(low >= 0 && high < k, "labels must lie in 0..k-1");
}

// Edges of 2, of 3 to 4, of 5 to 8, … pins have parameters of their own.
constexpr int kSizeClasses = 32;
inline int size_class(Offset size) { return std::bit_width(std::uint64_t(size - 1) | 1) - 1; }

// Sums by cluster that are cheap to clear, for any number of clusters.
class Tally {
 public:
  explicit Tally(Offset clusters) : sums_(clusters), touched_(clusters + 1) {}

  void add(Index cluster, float weight) {
    const float before = sums_[cluster];
    touched_[size_] = cluster;
    size_ += std::bit_cast<std::uint32_t>(before) == 0;
    const float after = before + weight;
    sums_[cluster] = after == 0 ? 1e-30f : after;  // 0 means untouched
  }
  float operator[](Index cluster) const { return sums_[cluster]; }
  std::span<Index> touched() { return {touched_.data(), size_}; }
  void clear() {
    for (Index cluster : touched()) sums_[cluster] = 0;
    size_ = 0;
  }

 private:
  std::vector<float> sums_;
  std::vector<Index> touched_;
  std::size_t size_ = 0;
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

// Whether each node shares an edge with another of its cluster.
inline Buffer<bool> has_neighbour_in_cluster(const Context& context, const Edges& edges,
                                             std::span<const Index> labels) {
  expect_labels(labels, edges.nodes, edges.nodes);
  const auto found = Buffer<bool>::filled(context, edges.nodes, false);
  PerThread<Tally> tallies(context, std::ranges::max(labels) + 1);
  parallel_for(context, edges.count, edges.grain(), [&](Chunk c) {
    Tally& tally = tallies[c];
    const auto known = [&](Index i) { return __atomic_load_n(&found[i], __ATOMIC_RELAXED); };
    for (Offset e = c.begin; e < c.end; ++e) {
      if (std::ranges::all_of(edges[e], known)) continue;
      for (Index i : edges[e]) tally.add(labels[i], 1);
      for (Index i : edges[e]) {
        if (tally[labels[i]] > 1) __atomic_store_n(&found[i], true, __ATOMIC_RELAXED);
      }
      tally.clear();
    }
  });
  return found;
}

}  // namespace hyperpart
