#include "spectral/affinity.hpp"

#include "cooccurrence/cooccurrence.hpp"
#include "hypergraph/incidence.hpp"

namespace hyperpart {
namespace {

constexpr Offset kSmall = 3;  // up to this size, pairs cost no more reads than a group's sum
constexpr std::uint32_t kNone = ~0u;

// Where pairs repeat, summing them once shortens every product.
bool pairs_repeat(const Edges& groups) {
  const double pins = groups.pins.size();
  if (double(groups.nodes) * groups.nodes > 2 * pins) return false;
  double pairs = double(groups.order) * pins;
  for (Offset g = 0; !groups.order && g < groups.count; ++g)
    pairs += double(groups.size(g)) * groups.size(g);
  return pairs < 64 * pins;
}

template <class Real>
void allocate(const Context& context, Affinity<Real>& affinity, Offset total, bool weighted) {
  affinity.columns = Buffer<std::uint32_t>(context, total + affinity.kLookAhead, "the operator");
  std::fill_n(&affinity.columns[total], affinity.kLookAhead, 0);
  if (weighted) affinity.entries = Buffer<Real>(context, total, "the operator");
}

template <class Real>
void merge_pairs(const Context& context, const Edges& groups, Affinity<Real>& affinity) {
  const std::vector<double> zeros(groups.nodes);
  const Buffer<double> dense = gram_by_pairs(context, groups, 1, zeros);
  const SparseMatrix sparse = compress(context, dense, groups.nodes);
  affinity.starts = sparse.offsets;
  allocate(context, affinity, sparse.columns.size(), true);
  std::ranges::copy(sparse.columns, affinity.columns.begin());
  std::ranges::copy(sparse.values, affinity.entries.begin());
}

struct Link {
  Index node;
  std::uint32_t first, second;
};
template <class Real>
struct WeightedLink : Link {
  Real weight;
};

template <class Record, class Real>
void list_links(const Context& context, const Edges& groups, Affinity<Real>& affinity) {
  constexpr bool kWeighted = !std::is_same_v<Record, Link>;
  // Small groups come first in a hypergraph. Elsewhere they may lie between large ones, which only
  // wastes a sum. Two columns cannot share a weight where pins have values, so all are then large.
  const Offset small = groups.values.empty() ? kSmall : 0;
  Offset first_large = groups.order > small ? 0 : groups.order ? groups.count : 0;
  while (first_large < groups.count && groups.size(first_large) <= small) ++first_large;
  expect(groups.nodes + groups.count - first_large < kNone, "too many nodes and edges together");

  const auto emit = [&](Offset begin, Offset end, auto sink) {
    for_edges(groups, begin, end, [&](Offset g, Offset first, auto size) {
      const Index* pin = &groups.pins[first];
      const auto link = [&](Offset j, std::uint32_t a, std::uint32_t b) {
        if constexpr (kWeighted) {
          sink(Record{{pin[j], a, b}, Real(groups.weight(g) * groups.value(first + j))});
        } else {
          sink(Record{pin[j], a, b});
        }
      };
      if (size > small) {
        for (Offset j = 0; j < size; ++j) link(j, groups.nodes + g - first_large, kNone);
      } else if (size == 3) {
        link(0, pin[1], pin[2]), link(1, pin[0], pin[2]), link(2, pin[0], pin[1]);
      } else if (size == 2) {
        link(0, pin[1], kNone), link(1, pin[0], kNone);
      }
    });
  };
  if (!groups.order) affinity.pairs = Buffer<Index>::filled(context, groups.nodes, 0);
  affinity.starts = gather_by_node<Record>(
      context, groups, emit, [](const Link& link) { return 1 + (link.second != kNone); },
      [&](Offset total) { allocate(context, affinity, total, kWeighted); },
      [&](const Record& link, Offset at) {
        const Offset last = at + (link.second != kNone);
        affinity.columns[last] = link.second;
        affinity.columns[at] = link.first;
        if (!groups.order)
          affinity.pairs[link.node] += (last == at) & (Offset(link.first) < groups.nodes);
        if constexpr (kWeighted) affinity.entries[at] = affinity.entries[last] = link.weight;
      });
  if (first_large == groups.count) return;

  affinity.large = groups.from(first_large);
  affinity.own = Buffer<Real>(context, groups.nodes);
  parallel_for(context, groups.nodes, affinity.grain(), [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      double own = 0;
      for (Offset at = affinity.starts[i]; at < affinity.starts[i + 1]; ++at) {
        const Offset g = Offset(affinity.columns[at]) - groups.nodes;
        if (g < 0) continue;
        // An entry is weight × value, and the node is in the sum with its value once more.
        const double entry = affinity.entry(at);
        own +=
            groups.values.empty() || entry == 0 ? entry : entry * entry / affinity.large.weight(g);
      }
      affinity.own[i] = Real(own);
    }
  });
}

}  // namespace

template <class Real>
Affinity<Real>::Affinity(const Context& context, const Edges& groups, bool merge)
    : nodes(groups.nodes) {
  if (merge && pairs_repeat(groups)) {
    merge_pairs(context, groups, *this);
    merged = true;
  } else if (groups.plain()) {
    list_links<Link>(context, groups, *this);
  } else {
    list_links<WeightedLink<Real>>(context, groups, *this);
  }
}

template struct Affinity<float>;
template struct Affinity<double>;

Buffer<double> product(const Context& context, const Affinity<double>& affinity,
                       std::span<const double> x) {
  expect(std::ssize(x) == affinity.nodes, "the vector needs one entry for each node");
  const Buffer<double> y(context, affinity.nodes), sums(context, affinity.large.count);
  affinity.multiply<double>(context, x.data(), sums.data(),
                            [&](Chunk, Offset i, double sum) { y[i] = sum; });
  return y;
}

}  // namespace hyperpart
