#include "clustering/tables.hpp"

#include <cmath>

namespace hyperpart {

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

}  // namespace hyperpart
