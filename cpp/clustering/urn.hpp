// The like-node model. An edge draws its pins from a Pólya urn: after J pins, r of them in cluster
// a, the next lies in a with probability (α s[a] + r) / (α + J), where s[a] is a's share of the
// volume. Each edge has its own concentration α from a grid of eight, one for each SIMD lane, under
// a prior that is fitted for each size class. _model/urn.py has the equations.
#pragma once

#include <array>

#include "clustering/clusters.hpp"
#include "runtime/simd.hpp"

namespace hyperpart {

// 1 / α, from edges that lie within one cluster to edges that ignore the clusters.
constexpr Lanes kInverseAlphas = {64, 4, 1, 1.f / 4, 1.f / 16, 1.f / 64, 1.f / 256, 0};

// Edges that all link something, smallest first, with what does not depend on the labels.
struct Urn {
  Urn(const Context& context, const Edges& edges, std::span<const Index> components);

  Edges edges;
  Buffer<Index> components;
  Buffer<double> degrees;
  std::vector<double> component_volumes, component_sizes;
};

// What a labelling achieves in one component, in nats and in units of volume.
struct Score {
  double gain = 0, cost = 0, entropy = 0;
  double cut = 0, cut_by_chance = 0;  // of the clique expansion
};

// A labelling under the model. Chance draws an edge's pins from the edge's own component, so shares
// are of the component, and no cluster may span two.
class UrnFit {
 public:
  struct Cluster {
    double volume = 0;
    Index size = 0, component = 0;
    float inverse_share = 0;
    // What a pin uses up of the cluster, and of the component. Both are 0 if pins have values.
    float inverse_size = 0, use = 0;
  };
  // One edge's sums by cluster: of its pins, or of their values and those squared.
  struct Counts {
    explicit Counts(Offset k) : pins(k), values(k) {}
    std::vector<Index> table;
    Tally<Index> pins;
    Tally<std::pair<float, float>> values;
  };

  // The prior is fitted on about so many edges, evenly spaced.
  static constexpr Offset kFitted = 8192;
  UrnFit(const Context& context, const Urn& urn, std::span<const Index> labels, Index k,
         Offset fitted = kFitted);

  // The shares stay as they were until `update_shares`.
  void move(Index node, Index to);
  void update_shares();
  void fit_prior(int steps);
  std::vector<Score> scores() const;

  // log₂ of the edge's odds against chance, for each α. Calls take(cluster, its pins' value).
  template <class Take>
  Lanes log_odds(Offset e, Counts& counts, const Take& take) const {
    const Edges& edges = urn.edges;
    const Offset first = edges.start(e), size = edges.size(e);
    if (size <= kShort && edges.values.empty()) return short_log_odds(edges[e], counts.pins, take);
    Lanes sum = {};
    float all = 0, all_squares = 0, used = 0;
    const auto add = [&](Index a, float r, float squares) {
      const Cluster& cluster = clusters[a];
      all += r, all_squares += squares, used += r * cluster.use;
      if (const float unit = squares / r; r > unit * 1.0001f)
        sum += unit * rise(r / unit, unit * cluster.inverse_share, cluster.inverse_size);
      take(a, r);
    };
    if (const Index k = Index(clusters.size()); edges.values.empty() && k <= 2 * size) {
      // A plain table counts three times as fast as a tally, but has to be read whole.
      counts.table.resize(k);
      for (Index i : edges[e]) ++counts.table[labels[i]];
      for (Index a = 0; a < k; ++a) {
        if (const Index r = std::exchange(counts.table[a], 0)) add(a, float(r), float(r));
      }
    } else if (edges.values.empty()) {
      counts.pins.reserve(size);
      for (Index i : edges[e]) ++counts.pins[labels[i]];
      counts.pins.drain([&](Index a, Index r) { add(a, float(r), float(r)); });
    } else {
      counts.values.reserve(size);
      for (Offset p = first; p < first + size; ++p) {
        auto& [r, squares] = counts.values[labels[edges.pins[p]]];
        const float x = float(edges.values[p]);
        r += x, squares += x * x;
      }
      counts.values.drain([&](Index a, auto sums) { add(a, sums.first, sums.second); });
    }
    const float unit = all_squares / all;
    return sum - unit * rise(all / unit, unit, used / all);
  }

  // Turns log₂ odds into the posterior of α, and returns log₂ of the mean odds.
  float posterior(Offset e, Lanes& odds) const {
    const float top = largest(odds);
    odds = exp2(odds - top) * prior_of(urn.edges.size(e));
    const float sum = total(odds);
    odds *= 1 / sum;
    return top + log2(Lanes{} + sum)[0];
  }

  Lanes prior_of(Offset size) const { return load(&prior[size_class(size) * kLanes]); }

  const Context& context;
  const Urn& urn;
  Buffer<Index> labels;
  std::vector<Cluster> clusters;
  std::array<float, kSizeClasses * kLanes> prior;
  mutable PerThread<Counts> scratch;

 private:
  Offset fitted_;
  static constexpr Offset kShort = 12;  // pins for which chance's product fits a float

  // The urn's own product, a pin at a time and with no branch. The last 1 / α is 0, so its lane
  // holds the denominators.
  template <class Take>
  Lanes short_log_odds(std::span<const Index> edge, Tally<Index>& pins, const Take& take) const {
    Lanes product = Lanes{} + 1, by_chance = product;
    IntLanes exponent = {};
    float used = 0;
    pins.reserve(kShort);
    for (Index i : edge) {
      const Cluster& cluster = clusters[labels[i]];
      const Lanes slope = kInverseAlphas * cluster.inverse_share - cluster.inverse_size;
      const IntLanes bits = IntLanes(product * (1 + float(pins[labels[i]]++) * slope));
      exponent += (bits >> 23) - 127, product = Lanes((bits & 0x7fffff) | 0x3f800000);
      used += cluster.use;
    }
    const Lanes slope = kInverseAlphas - used / float(edge.size());
    for (int j = 1; j < std::ssize(edge); ++j) by_chance *= 1 + float(j) * slope;
    pins.drain([&](Index a, Index r) { take(a, float(r)); });
    const Lanes sum = log2(product / by_chance) + __builtin_convertvector(exponent, Lanes);
    return sum - sum[kLanes - 1];
  }

  // Σ over r < count of log₂(1 + scale × r / (α (1 − use × r))), at the same cost for any count.
  static Lanes rise(float count, float scale, float use) {
    const Lanes slope = kInverseAlphas * scale - use;
    const auto factor = [&](float r) { return at_least(1 + r * slope, 1e-9f); };
    Lanes sum;
    if (count <= 2) {
      sum = (count - 1) * log2(factor(count / 2));
    } else if (count <= 3) {
      sum = count == 3 ? log2(factor(1) * factor(2))
                       : log2(factor(1)) + (count - 2) * log2(factor((count + 1) / 2));
    } else {
      // The terms between the first and the last are an integral, by Euler and Maclaurin.
      const Lanes low = factor(1.5f), high = factor(count - 1.5f), ratio = high / low;
      const Lanes mean = ratio == 1 ? Lanes{} : log2(ratio) * ratio / (ratio - 1) - kLog2E;
      sum = log2(factor(1) * factor(count - 1)) + (count - 3) * (log2(low) + mean) +
            kLog2E / 24 * slope * (ratio - 1) / high;
    }
    return sum - sum[kLanes - 1];
  }

  // Edges of one small size have few combinations of labels, and one edge can stand for each.
  struct Representative {
    Offset edge;
    double weight;
  };
  bool has_few_combinations() const;
  std::vector<Representative> representatives(Offset stride) const;
};

}  // namespace hyperpart
