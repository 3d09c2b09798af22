#include "clustering/counts.hpp"

#include <cmath>

namespace hyperpart {

RepeatCounts count_repeats(const Context& context, const Edges& edges,
                           std::span<const Index> labels, Index k) {
  expect_labels(labels, edges.nodes, k);
  Offset largest = edges.order;
  for (Offset e = 0; !edges.order && e < edges.count; ++e)
    largest = std::max(largest, edges.size(e));
  const auto starts = Buffer<Offset>::filled(context, k + 2, 0);
  for (Index label : labels) ++starts[label + 1];
  starts[k + 1] = largest;
  for (Index a = 0; a <= k; ++a) starts[a + 1] = starts[a] + std::min(largest, starts[a + 1]);
  const auto add = [&](double* counts, Offset begin, Offset end) {
    std::vector<Index> seen(edges.order && edges.order <= 4 ? 0 : k);
    for_edges(edges, begin, end, [&](Offset e, Offset first, auto size) {
      const double weight = edges.weight(e);
      const Index* pins = &edges.pins[first];
      if (size <= 4) {
        Index of[4];
        for (int j = 0; j < size; ++j) {
          of[j] = labels[pins[j]];
          int earlier = 0;
          for (int i = 0; i < j; ++i) earlier += of[i] == of[j];
          counts[starts[of[j]] + earlier] += weight;
        }
      } else {
        for (Offset j = 0; j < size; ++j)
          counts[starts[labels[pins[j]]] + seen[labels[pins[j]]]++] += weight;
        for (Offset j = 0; j < size; ++j) seen[labels[pins[j]]] = 0;
      }
      counts[starts[k] + size - 1] += weight;
    });
  };
  const Buffer<double> counts = sum_over_edges(context, edges, starts[k + 1], add);
  for (Offset at = starts[k + 1] - 2; at >= starts[k]; --at) counts[at] += counts[at + 1];
  return {starts, counts};
}

std::vector<Offset> table_starts(Offset k, int largest) {
  expect(k >= 1 && largest >= 0 && largest <= 16 && std::pow(k, largest) <= 1 << 24,
         "the tables are too large");
  std::vector<Offset> starts(3);
  for (Offset size = 2, cells = k * k; size <= largest; ++size, cells *= k)
    starts.push_back(starts.back() + cells);
  return starts;
}

Buffer<double> count_combinations(const Context& context, const Edges& edges,
                                  std::span<const Index> labels, Index k, int largest) {
  expect_labels(labels, edges.nodes, k);
  const std::vector<Offset> starts = table_starts(k, largest);
  return sum_over_edges(context, edges, starts.back(),
                        [&](double* tables, Offset begin, Offset end) {
                          for_edges(edges, begin, end, [&](Offset e, Offset first, auto size) {
                            if (size < 2 || size > largest) return;
                            Offset cell = 0;
                            for (Offset j = 0; j < size; ++j)
                              cell = cell * k + labels[edges.pins[first + j]];
                            tables[starts[size] + cell] += edges.weight(e);
                          });
                        });
}

Vote vote(const Context& context, const Walk& walk, std::span<const Index> labels, Index k,
          std::span<const double> terms) {
  constexpr Offset kVoters = 32;  // from one large edge
  constexpr double kCertain = 9;  // nats
  const Offset n = walk.links.nodes;
  expect_labels(labels, n, k);
  expect(std::ssize(terms) == 2 * Offset(k), "each cluster needs two terms");
  const double *prior = terms.data(), *gain = prior + k;
  const double most_gain = *std::max_element(gain, gain + k);
  std::vector<double> share(k);
  for (Index a = 0; a < k; ++a) share[a] = std::exp(prior[a]);

  const Vote result{Buffer<Index>(context, n), Buffer<double>(context, n)};
  vector_for(context, n, std::max<Offset>(walk.links.grain(), k / 16), [&](Chunk c) {
    Tally tally(k);
    for (Offset i = c.begin; i < c.end; ++i) {
      // Most nodes would stay even if all their other links led to one cluster.
      const Index own = labels[i];
      float inside = 0;
      walk.links.for_neighbours(
          i, kVoters, [&](Index j, float weight) { inside += weight * float(labels[j] == own); });
      if (prior[own] + gain[own] * inside - most_gain * (walk.degrees[i] - inside) > kCertain) {
        result.labels[i] = own;
        result.confidence[i] = 1;
        continue;
      }
      tally.add(own, 0);
      walk.links.for_neighbours(i, kVoters,
                                [&](Index j, float weight) { tally.add(labels[j], weight); });
      const auto likelihood = [&](Index a) { return prior[a] + gain[a] * tally[a]; };
      Index best = own;
      double top = likelihood(best), unseen = 1, sum = 0;
      for (Index a : tally.touched()) {
        if (likelihood(a) > top) top = likelihood(best = a);
        unseen -= share[a];
      }
      const auto odds = [top](double x) { return x - top < -16 ? 0 : std::exp(float(x - top)); };
      for (Index a : tally.touched()) sum += odds(likelihood(a));
      result.labels[i] = best;
      result.confidence[i] = 1 / (sum + std::max(unseen, 0.0) * odds(0));
      tally.clear();
    }
  });
  return result;
}

}  // namespace hyperpart
