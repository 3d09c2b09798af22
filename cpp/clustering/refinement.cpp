// A node reads its pairs and triples straight from its neighbours' labels. A larger edge is
// summarised once, as what it says of each cluster, and all its pins read that.
#include "clustering/refinement.hpp"

#include <cmath>

#include "runtime/random.hpp"

namespace hyperpart {
namespace {

constexpr Offset kListed = 32;   // clusters that a sparse summary tells apart; it pools the others
constexpr Offset kMaxRow = 256;  // clusters up to which a summary can be a dense row
constexpr float kSettled = 1e-3f;  // the share of the nodes that may still move in the last sweep

// Averaged over α, the next pin's odds for a cluster are still 1 + pull × r / s.
float mean_pull(Lanes posterior, float drawn) {
  const Lanes fresh = posterior / (1 + kPulls * drawn);
  return total(fresh * kPulls) / total(fresh);
}

class Weigher {
 public:
  Weigher(const Context& context, const Urn& urn, const Affinity<float>& links, double worth,
          std::span<const Index> labels, Index k)
      : fit(context, urn, labels, k),
        links_(links),
        edges_(urn.edges),
        worth_(float(worth)),
        width_(whole_lanes(k)),
        terms_(k),
        pairs_(Buffer<Index>::filled(context, edges_.nodes,
                                     links.merged || edges_.order == 2 ? kMaxNodes : 0)),
        summaries_(context, links.large.count) {
    const Offset small = edges_.count - links.large.count;
    expect(links.nodes == edges_.nodes && small >= 0 &&
               links.large.pins.size() == (links.large.count ? edges_.pins.size() : 0),
           "the links are those of other edges");
    for (Offset e = 0; !links.merged && edges_.order != 2 && e < small && edges_.size(e) == 2;
         ++e) {
      for (Index i : edges_[e]) ++pairs_[i];
    }
    Offset rows = 0, entries = 0;
    for (Offset g = 0; g < links.large.count; ++g) {
      const Offset size = links.large.size(g);
      const bool dense = width_ <= kMaxRow && width_ <= 2 * size;
      summaries_[g] = {dense ? rows : entries,
                       dense ? kDense : 0,
                       float(edges_.weight(small + g)),
                       float(1 / links.large.weight(g)),
                       0,
                       0};
      (dense ? rows : entries) += dense ? 2 * width_ : std::min(size, kListed);
    }
    rows_ = Buffer<float>(context, rows), entries_ = Buffer<Entry>(context, entries);
    stale_ = Buffer<bool>::filled(context, links.large.count, true);
    awake = Buffer<bool>::filled(context, edges_.nodes, true);
  }

  // Brings the terms of each cluster, and the summaries that are stale, up to date.
  void refresh() {
    pair_pull_ = mean_pull(fit.prior_of(links_.merged ? edges_.size(edges_.count / 2) : 2), 1);
    split_pull_ = mean_pull(fit.prior_of(3) / (1 + kPulls), 2);
    vector_for(fit.context, terms_.size(), kGrain / 16, [&](Chunk c) {
      for (Offset a = c.begin; a < c.end; ++a)
        terms_[a] = terms_of(fit.clusters[a], 0, fit.clusters[a].inverse_share);
    });
    vector_for(fit.context, summaries_.size(), edges_.grain() / 8 + 1, [&](Chunk c) {
      for (Offset g = c.begin; g < c.end; ++g) {
        if (std::exchange(stale_[g], false)) summarise(g, fit.scratch[c]);
      }
    });
  }

  // Calls take(node, tally, its log₂ odds for a cluster) for the nodes that wanted(node) accepts.
  // The tally has touched its own cluster and those that its edges list. Any other cluster of its
  // component has its share of the nodes as its odds.
  template <class Wanted, class Take>
  void for_nodes(const Wanted& wanted, const Take& take) {
    vector_for(fit.context, edges_.nodes, links_.grain() / 4 + 1, [&](Chunk c) {
      Tally& tally = fit.scratch[c].pins;
      for (Index i = Index(c.begin); i < c.end; ++i) {
        if (!wanted(i)) continue;
        const Index own = fit.labels[i];
        const float log_prior = weigh(i, tally);
        take(i, tally, [&](Index a) {
          return worth_ * tally[a] + (a == own ? log_prior : terms_[a].log_prior);
        });
        tally.clear();
      }
    });
  }

  // The probability of log₂ odds `x`, among the odds that for_nodes gives; `top` is their largest.
  template <class Odds>
  float probability(Index i, Tally& tally, const Odds& odds, float x, float top) const {
    const auto relative = [&](float x) {
      return x - top < -24 ? 0 : exp2(Lanes{} + std::min(x - top, 60.f))[0];
    };
    const double nodes = fit.urn.component_sizes[fit.urn.components[i]];
    double unlisted = nodes;
    float sum = 0;
    for (Index a : tally.touched()) sum += relative(odds(a)), unlisted -= fit.clusters[a].size;
    return relative(x) / (sum + float(unlisted / nodes) * relative(0));
  }

  // Wakes the neighbours of a node that moved. Those in large edges wake as these are summarised.
  void disturb(Index i) {
    for (Offset at = links_.starts[i]; at < links_.starts[i + 1]; ++at) {
      const Offset j = links_.columns[at];
      __atomic_store_n(j < links_.nodes ? &awake[j] : &stale_[j - links_.nodes], true,
                       __ATOMIC_RELAXED);
    }
  }

  UrnFit fit;
  Buffer<bool> awake;

 private:
  static constexpr Index kDense = -1;
  // log₂ odds from a neighbour in this cluster, by a pair or a triple, and from the cluster's size.
  struct Terms {
    float pair, triple[2], log_prior;  // triple[1] if the other neighbour is in it too
  };
  struct Summary {
    Offset start;
    Index count;  // of its entries; or kDense, for a row of terms and a row of pins
    float weight, value_scale, pull, pooled;
  };
  struct Entry {
    Index cluster;
    float term, pins;
  };

  Terms terms_of(const UrnFit::Cluster& cluster, Index left_out, float inverse_share) const {
    const float joint_pull =
        mean_pull(fit.prior_of(3) * (1 + kPulls * inverse_share) / (1 + kPulls), 2);
    const float size =
        float((cluster.size - left_out + 1e-9) / fit.urn.component_sizes[cluster.component]);
    const Lanes logs = log2(Lanes{1 + pair_pull_ * inverse_share, 1 + split_pull_ * inverse_share,
                                  1 + 2 * joint_pull * inverse_share, size, 1, 1, 1, 1});
    return {
        logs[0] / float(std::max<Offset>(edges_.order - 1, 1)), {logs[1], logs[2] / 2}, logs[3]};
  }

  void summarise(Offset g, UrnFit::Counts& counts) {
    const Offset e = edges_.count - summaries_.size() + g;
    Summary& summary = summaries_[g];
    Lanes odds = fit.log_odds(e, counts, [](Index, Lanes) {});
    fit.posterior(e, odds);
    const float pull = summary.pull =
        mean_pull(odds, counts.all * (1 - 1.f / float(edges_.size(e))));
    const auto density = [&](Index a) { return counts.pins[a] * fit.clusters[a].inverse_share; };
    auto listed = counts.pins.touched();
    if (summary.count == kDense) {
      float* row = &rows_[summary.start];
      std::fill_n(row, 2 * width_, 0);
      for (Index a : listed) row[a] = density(a), row[width_ + a] = counts.pins[a];
      for (Offset a = 0; a < width_; a += kLanes) store(row + a, log2(1 + pull * load(row + a)));
    } else {
      summary.pooled = 0;
      if (std::ssize(listed) > kListed) {
        std::ranges::nth_element(listed, listed.begin() + kListed, std::greater{}, density);
        float pins = counts.all, share = 1;
        for (Index a : listed = listed.first(kListed))
          pins -= counts.pins[a], share -= 1 / fit.clusters[a].inverse_share;
        summary.pooled = std::log2(1 + pull * std::max(pins, 0.f) / std::max(share, 1e-6f));
      }
      summary.count = Index(listed.size());
      Entry* entry = &entries_[summary.start];
      for (Index a : listed)
        *entry++ = {a, log2(Lanes{} + (1 + pull * density(a)))[0] - summary.pooled, counts.pins[a]};
    }
    counts.pins.clear();
    for (Index i : edges_[e]) {
      if (!__atomic_load_n(&awake[i], __ATOMIC_RELAXED))
        __atomic_store_n(&awake[i], true, __ATOMIC_RELAXED);
    }
  }

  // Sums the node's terms by cluster, with itself left out. Returns its own cluster's log₂ prior.
  float weigh(Index i, Tally& tally) const {
    const Index *labels = fit.labels.data(), own = labels[i];
    const UrnFit::Cluster& home = fit.clusters[own];
    const double volume = fit.urn.component_volumes[home.component];
    const float inverse_share =
        float(volume / std::max(home.volume - fit.urn.degrees[i], 1e-9 * volume));
    const Terms own_terms = terms_of(home, 1, inverse_share);
    const auto terms = [&](Index a) -> const Terms& { return a == own ? own_terms : terms_[a]; };
    const std::uint32_t *columns = links_.columns.data(), n = links_.nodes;
    Offset at = links_.starts[i];
    const Offset end = links_.starts[i + 1];
    const auto prefetch = [&](Offset at) {
      __builtin_prefetch(labels + std::min(columns[at + 48], n));
    };
    tally.add(own, 0);
    for (const Offset last = std::min(end, at + pairs_[i]); at < last && columns[at] < n; ++at) {
      prefetch(at);
      tally.add(labels[columns[at]], links_.entry(at) * terms(labels[columns[at]]).pair);
    }
    for (; at + 1 < end && columns[at + 1] < n; at += 2) {
      prefetch(at), prefetch(at + 1);
      const Index a = labels[columns[at]], b = labels[columns[at + 1]];
      const float weight = links_.entry(at) * (edges_.order ? 1 : 2);
      tally.add(a, weight * terms(a).triple[a == b]),
          tally.add(b, weight * terms(b).triple[a == b]);
    }
    if (at < end) weigh_large(at, end, own, inverse_share, tally);
    return own_terms.log_prior;
  }

  void weigh_large(Offset at, Offset end, Index own, float inverse_share, Tally& tally) const {
    const std::uint32_t* columns = links_.columns.data();
    const Offset n = links_.nodes, width = width_ <= kMaxRow ? width_ : 0;
    float row[kMaxRow], weights[kLanes], pulled[kLanes], own_sum = 0;
    bool dense = false;
    // The own cluster's terms differ for each node, and their logarithms are taken eight at a time.
    for (int lane = 0; at < end; ++at) {
      if (const Offset g = columns[at + 8] - n; g >= 0) __builtin_prefetch(&summaries_[g]);
      if (const Offset g = columns[at + 4] - n; g >= 0) {
        const Summary& next = summaries_[g];
        __builtin_prefetch(next.count == kDense ? (void*)&rows_[next.start]
                                                : &entries_[next.start]);
      }
      const Summary& edge = summaries_[std::max<Offset>(columns[at] - n, 0)];
      const float x = edges_.values.empty() ? 1 : links_.entry(at) * edge.value_scale;
      const float weight = edge.weight * x;
      float pins = 0;
      if (edge.count == kDense) {
        if (!std::exchange(dense, true)) std::fill_n(row, width, 0);
        const float* terms = &rows_[edge.start];
        for (Offset a = 0; a < width; a += kLanes)
          store(row + a, load(row + a) + weight * load(terms + a));
        pins = terms[width + own];
      } else {
        for (const Entry& entry : std::span(&entries_[edge.start], edge.count)) {
          const bool is_own = entry.cluster == own;
          tally.add(entry.cluster, is_own ? 0 : weight * entry.term);
          pins += is_own ? entry.pins : 0;
        }
        own_sum -= pins > 0 ? weight * edge.pooled : 0;
      }
      weights[lane] = weight, pulled[lane] = edge.pull * std::max(pins - x, 0.f);
      if (++lane < kLanes && at + 1 < end) continue;
      for (; lane < kLanes; ++lane) weights[lane] = pulled[lane] = 0;
      own_sum += total(load(weights) * log2(1 + load(pulled) * inverse_share));
      lane = 0;
    }
    tally.add(own, own_sum);
    for (Index a = 0; dense && a < std::ssize(terms_); ++a) {
      if (row[a] > 0 && a != own) tally.add(a, row[a]);
    }
  }

  const Affinity<float>& links_;
  const Edges& edges_;
  float worth_;
  Offset width_;
  float pair_pull_ = 0, split_pull_ = 0;  // the second of a triple whose other two pins differ
  std::vector<Terms> terms_;
  Buffer<Index> pairs_;  // a node's links are its pairs, its triples, then its large edges
  Buffer<Summary> summaries_;
  Buffer<float> rows_;
  Buffer<Entry> entries_;
  Buffer<bool> stale_;
};

}  // namespace

Refined refine(const Context& context, const Urn& urn, const Affinity<float>& links, double worth,
               std::span<const Index> given, Index k, int sweeps, std::uint64_t seed) {
  Weigher weigher(context, urn, links, worth, given, k);
  const Buffer<Index>& labels = weigher.fit.labels;
  const auto wanted = Buffer<Index>::copy_of(context, given);
  const auto confidence = Buffer<double>::filled(context, labels.size(), 0);
  const auto choose = [&](Index i, Tally& tally, const auto& odds) {
    weigher.awake[i] = false;
    float top = -INFINITY;
    for (Index a : tally.touched()) {
      if (odds(a) > top) top = odds(a), wanted[i] = a;
    }
    confidence[i] = weigher.probability(i, tally, odds, top, top);
  };
  std::vector<Index> moved;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const std::uint64_t salt = Random(seed, sweep).next();
    Offset moves = 0;
    for (std::uint64_t half : {0, 1}) {
      weigher.refresh();
      weigher.for_nodes([&](Index i) { return weigher.awake[i] && mix(salt + i) % 2 == half; },
                        choose);
      moved.clear();
      for (Index i = 0; i < labels.size(); ++i) {
        if (wanted[i] != labels[i]) weigher.fit.move(i, wanted[i]), moved.push_back(i);
      }
      parallel_for(context, moved.size(), links.grain(), [&](Chunk c) {
        for (Offset at = c.begin; at < c.end; ++at) weigher.disturb(moved[at]);
      });
      moves += moved.size();
    }
    if (moves <= kSettled * labels.size()) break;
    if (moves > 20 * kSettled * labels.size() && sweep + 1 < sweeps) weigher.fit.fit_prior(4);
  }
  // A node that the others have left alone has no cluster to stay in.
  const auto alone = [&](Index i) { return weigher.fit.clusters[labels[i]].size == 1; };
  if (std::ranges::count(weigher.fit.clusters, 1, &UrnFit::Cluster::size)) {
    weigher.refresh();
    weigher.for_nodes(alone, choose);
    for (Index i = 0; i < labels.size(); ++i) {
      if (alone(i) && weigher.fit.clusters[wanted[i]].size) weigher.fit.move(i, wanted[i]);
    }
  }
  return {labels, confidence};
}

Conditionals conditionals(const Context& context, const Urn& urn, const Affinity<float>& links,
                          double worth, std::span<const Index> labels, Index k) {
  Weigher weigher(context, urn, links, worth, labels, k);
  const Offset n = labels.size();
  const Conditionals result{Buffer<Index>::filled(context, k > kLanes ? n * kLanes : 0, k),
                            Buffer<double>(context, n)};
  weigher.refresh();
  weigher.for_nodes([](Index) { return true; },
                    [&](Index i, Tally& tally, const auto& odds) {
                      const auto found = tally.touched();
                      float top = -INFINITY;
                      for (Index a : found) top = std::max(top, odds(a));
                      result.own[i] = weigher.probability(i, tally, odds, odds(labels[i]), top);
                      if (k <= kLanes) return;
                      std::ranges::partial_sort_copy(
                          found, std::span(&result.likeliest[i * Offset(kLanes)], kLanes),
                          std::greater{}, odds, odds);
                    });
  return result;
}

}  // namespace hyperpart
