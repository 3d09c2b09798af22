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
constexpr Lanes kPulls = {64, 4, 1, 1.f / 4, 1.f / 16, 1.f / 64, 1.f / 256, 0};

// Edges that all link something, smallest first, with what does not depend on the labels.
struct Urn {
  Urn(const Context& context, const Edges& edges, std::span<const Index> components);

  Edges edges;
  Buffer<Index> components;
  Buffer<double> degrees;
  std::vector<double> component_volumes, component_sizes;
};

// A labelling under the model. Chance draws an edge's pins from the edge's own component, so shares
// are of the component, and no cluster may span two.
class UrnFit {
 public:
  struct Cluster {
    double volume = 0;
    Index size = 0, component = 0;
    float inverse_share = 0;
    float inverse_size = 0;  // what a pin uses up of the cluster; 0 where pins have values
  };
  // One edge's sums by cluster, of its pins' values and of their squares.
  struct Counts {
    explicit Counts(Offset k) : pins(k), squares(k) {}
    Tally pins;
    std::vector<float> squares;
    float all = 0;
  };

  UrnFit(const Context& context, const Urn& urn, std::span<const Index> labels, Index k);

  void move(Index node, Index to);
  void fit_prior(int steps);
  // Each cluster's part of the log-likelihood ratio, in nats.
  Buffer<double> gains() const;

  // log₂ of the edge's odds against chance, for each α. Fills `counts`, which the caller clears,
  // and calls part(cluster, log₂ odds) for each cluster with several pins.
  template <class Part>
  Lanes log_odds(Offset e, Counts& counts, const Part& part) const {
    const Edges& edges = urn.edges;
    const Offset first = edges.start(e), size = edges.size(e);
    float all = float(size), squares = all, used = 0;
    if (edges.values.empty()) {
      for (Index i : edges[e]) counts.pins.add(labels[i], 1);
    } else {
      all = squares = 0;
      for (Offset p = first; p < first + size; ++p) {
        const float x = float(edges.values[p]);
        counts.pins.add(labels[edges.pins[p]], x);
        counts.squares[labels[edges.pins[p]]] += x * x;
        all += x, squares += x * x;
      }
    }
    Lanes sum = {};
    for (Index a : counts.pins.touched()) {
      const Cluster& cluster = clusters[a];
      const float r = counts.pins[a];
      const float unit = edges.values.empty() ? 1 : std::exchange(counts.squares[a], 0) / r;
      used += r * cluster.inverse_size / cluster.inverse_share;
      if (r <= unit * 1.0001f) continue;
      const Lanes odds = unit * rise(r / unit, unit * cluster.inverse_share, cluster.inverse_size);
      sum += odds;
      part(a, odds);
    }
    counts.all = all;
    const float unit = squares / all;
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
  // Σ over r < count of log₂(1 + pull × scale × r / (1 − use × r)). The last pull is 0, so its lane
  // holds the denominators. Products stand in for logarithms, with their exponents set aside.
  static Lanes rise(float count, float scale, float use) {
    const Lanes slope = kPulls * scale - use;
    const auto factor = [&](float r) { return at_least(1 + r * slope, 1e-9f); };
    const Index whole = Index(count);
    Lanes product = Lanes{} + 1;
    IntLanes exponent = {};
    Index r = 1;
    for (; r + 1 < whole; r += 2) {
      const IntLanes bits = IntLanes(product * (factor(float(r)) * factor(float(r + 1))));
      exponent += (bits >> 23) - 127;
      product = Lanes((bits & 0x7fffff) | 0x3f800000);
    }
    if (r < whole) product *= factor(float(r));
    Lanes sum = log2(product) + __builtin_convertvector(exponent, Lanes);
    if (const float rest = count - float(whole); rest > 0)
      sum += rest * log2(factor(float(whole) - (1 - rest) / 2));
    return sum - sum[kLanes - 1];
  }

  // Edges of one small size have few combinations of labels, and one edge can stand for each.
  struct Representative {
    Offset edge;
    double weight;
  };
  bool has_few_combinations() const;
  std::vector<Representative> representatives(Offset stride) const;

  void update(Cluster& cluster) const;
};

}  // namespace hyperpart
