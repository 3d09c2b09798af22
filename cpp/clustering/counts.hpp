// Kernels that read a labelling: the counts that its score needs, and a vote of the neighbours.
#pragma once

#include <bit>

#include "spectral/chebyshev.hpp"

namespace hyperpart {

inline void expect_labels(std::span<const Index> labels, Offset nodes, Offset k) {
  expect(k >= 1 && k <= nodes && std::ssize(labels) == nodes, "each node needs one of k labels");
  const auto [low, high] = std::ranges::minmax(labels);
  expect(low >= 0 && high < k, "labels must lie in 0..k-1");
}

// Sums by cluster that are cheap to clear, for any number of clusters.
class Tally {
 public:
  explicit Tally(Offset clusters) : sums_(clusters), touched_(clusters + 1) {}

  void add(Index cluster, float weight) {
    const float before = sums_[cluster];
    touched_[size_] = cluster;
    size_ += std::bit_cast<std::uint32_t>(before) == 0;
    sums_[cluster] =
        before + (weight > 1e-30f ? weight : 1e-30f);  // never 0, which means untouched
  }
  float operator[](Index cluster) const { return sums_[cluster]; }
  std::span<const Index> touched() const { return {touched_.data(), size_}; }
  void clear() {
    for (Index cluster : touched()) sums_[cluster] = 0;
    size_ = 0;
  }

 private:
  std::vector<float> sums_;
  std::vector<Index> touched_;
  std::size_t size_ = 0;
};

// Entry starts[a] + c is the weight of the edges with more than c pins in cluster a. The last
// stretch, from starts[k], ignores clusters: it is the weight of the edges with more than c pins.
struct RepeatCounts {
  Buffer<Offset> starts;
  Buffer<double> counts;
};
RepeatCounts count_repeats(const Context& context, const Edges& edges,
                           std::span<const Index> labels, Index k);

// For each size from 2 to `largest`, a k × … × k table of the weight of edges with those labels.
Buffer<double> count_combinations(const Context& context, const Edges& edges,
                                  std::span<const Index> labels, Index k, int largest);

// Where each size's table starts; the total length is last.
std::vector<Offset> table_starts(Offset k, int largest);

struct Vote {
  Buffer<Index> labels;
  Buffer<double> confidence;
};

// A node's log-likelihood for cluster a is prior[a] + gain[a] × its links to a. `terms` holds those
// two rows.
Vote vote(const Context& context, const Walk& walk, std::span<const Index> labels, Index k,
          std::span<const double> terms);

}  // namespace hyperpart
