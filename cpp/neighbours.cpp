#include "neighbours.hpp"

#include <limits>

namespace hyperpart {

Buffer<Index> nearest_neighbours(const Context& context, std::span<const double> points,
                                 Offset dims, Offset wanted) {
  expect(dims > 0, "points need coordinates");
  const Offset count = points.size() / dims;
  expect(count <= std::numeric_limits<Index>::max(), "there are too many points");
  expect(wanted > 0 && wanted < count, "ask for fewer neighbours than there are points");
  Buffer<Index> neighbours(context, count * wanted, "the neighbours");
  Buffer<double> columns(context, count * dims);
  for (Offset at = 0; at < columns.size(); ++at)
    columns[at] = points[at % count * dims + at / count];
  const auto wrap = [count](Offset j) { return j < count ? j : j - count; };
  vector_for(context, count, grain_for(count, double(count) * points.size() / 4), [&](Chunk c) {
    std::vector<double> all(count), distances(wanted);
    for (Offset i = c.begin; i < c.end; ++i) {
      std::fill(all.begin(), all.end(), 0);
      for (const double* x = columns.begin(); x < columns.end(); x += count) {
        const double own = x[i];
        for (Offset j = 0; j < count; ++j) all[j] += (x[j] - own) * (x[j] - own);
      }
      Index* nearest = &neighbours[i * wanted];
      Offset found = 0;
      // Outward from i: near points tend to have near indices, so few displace one already found.
      for (Index step = 1; step < count; ++step) {
        const Index j = step % 2 ? wrap(i + (step + 1) / 2) : wrap(i + count - step / 2);
        const double distance = all[j];
        if (found == wanted && distance >= distances.back()) continue;
        Offset place = found < wanted ? found++ : wanted - 1;
        for (; place > 0 && distances[place - 1] > distance; --place) {
          distances[place] = distances[place - 1], nearest[place] = nearest[place - 1];
        }
        distances[place] = distance, nearest[place] = j;
      }
    }
  });
  return neighbours;
}

}  // namespace hyperpart
