// A node reads its pairs and triples straight from its neighbours' labels. A larger edge is
// summarised once, as what it says of each cluster, and all its pins read that.
#include "clustering/refinement.hpp"

#include <cmath>
#include <numeric>

#include "runtime/random.hpp"

namespace hyperpart {
namespace {

constexpr Offset kListed = 32;   // clusters that a sparse summary tells apart; it pools the others
constexpr Offset kMaxRow = 256;  // clusters up to which a summary can be a dense row
constexpr Offset kMaxCounted = 24;  // clusters up to which small edges are counted in registers
constexpr float kSettled = 1e-3f;   // the share of the nodes that may still move in the last sweep
constexpr Offset kLargeEdges = 16;  // pins on average
constexpr Offset kFittedForMoves = UrnFit::kFitted / 4;  // they need a rougher prior than scores
constexpr float kNever = -1e30f;
constexpr Offset kCacheBytes = 1 << 20;

// Averaged over α, the next pin's odds for a cluster are 1 + p r / s. This is p, the mean 1 / α.
float mean_inverse_alpha(Lanes posterior, float drawn) {
  const Lanes fresh = posterior / (1 + kInverseAlphas * drawn);
  return total(fresh * kInverseAlphas) / total(fresh);
}

// A node's log₂ odds for its own cluster and those that its edges list. Any other cluster of its
// component has its share of the nodes as its odds.
struct Odds {
  explicit Odds(Offset k) : sums(k) {}

  struct Choice {
    Offset place;
    float bits;
  };
  Choice best() const {
    Lanes top = Lanes{} + kNever;
    for (Offset at = 0; at < count; at += kLanes) top = larger(top, load(&bits[at]));
    const float most = largest(top);
    return {bits[own] == most ? own : std::ranges::find(bits, most) - bits.begin(), most};
  }

  float probability(Offset place, float most) const {
    Lanes sum = {};
    for (Offset at = 0; at < count; at += kLanes) sum += exp2(load(&bits[at]) - most);
    const Lanes odds = exp2(Lanes{bits[place] - most, std::min(-most, 60.f)});
    return std::min(odds[0] / (total(sum) + std::max(unlisted, 0.f) * odds[1]), 1.f);
  }

  std::vector<Index> clusters;
  std::vector<float> bits;  // padded to whole lanes
  Offset count = 0, own = 0;
  float unlisted = 0;  // share of the nodes

  Tally<float> sums;
  std::vector<Index> nodes;
  std::vector<std::pair<Index, float>> listed;
};

class Weigher {
 public:
  Weigher(const Context& context, const Urn& urn, const Affinity<float>& links, double worth,
          std::span<const Index> labels, Index k)
      : fit(context, urn, labels, k, kFittedForMoves),
        links_(links),
        edges_(urn.edges),
        worth_(float(worth)),
        width_(k <= kMaxRow ? whole_lanes(k) : 0),
        small_(edges_.count - links.large.count),
        terms_(k),
        shares_(whole_lanes(k)),
        log_shares_(whole_lanes(k)),
        places_(context, links.large.count),
        scratch_(context, k) {
    expect(links.nodes == edges_.nodes && small_ >= 0 &&
               links.large.pins.size() == (links.large.count ? edges_.pins.size() : 0),
           "the links are those of other edges");
    expect(worth > 0 && worth <= 1e6, "an edge must count for a moderate, positive number");
    const auto for_lengths = [&](Chunk c, Offset place) {
      for (Offset g = c.begin; g < c.end; ++g) {
        const Offset size = links.large.size(g);
        places_[g] = place;
        place += kHeader + (is_dense(size) ? 2 * width_ : 3 * std::min(size, kListed));
      }
      return place;
    };
    const auto starts =
        chunk_starts(context, places_.size(), kGrain, [&](Chunk c) { return for_lengths(c, 0); });
    parallel_for(context, places_.size(), kGrain,
                 [&](Chunk c) { for_lengths(c, starts[c.index]); });
    summaries_ = Buffer<float>(context, starts.back(), "refining the clusters");
    stale_ = Buffer<bool>::filled(context, places_.size(), true);
    queued = Buffer<bool>::filled(context, edges_.nodes, true);
  }

  // Brings the terms of each cluster, and the summaries that are stale, up to date.
  void refresh() {
    fit.update_shares();
    pair_inverse_alpha_ =
        mean_inverse_alpha(fit.prior_of(links_.merged ? edges_.size(edges_.count / 2) : 2), 1);
    split_inverse_alpha_ = mean_inverse_alpha(fit.prior_of(3) / (1 + kInverseAlphas), 2);
    vector_for(fit.context, terms_.size(), kGrain / 16, [&](Chunk c) {
      for (Offset a = c.begin; a < c.end; ++a) {
        const UrnFit::Cluster& cluster = fit.clusters[a];
        const Lanes given_two =
            fit.prior_of(3) * (1 + kInverseAlphas * cluster.inverse_share) / (1 + kInverseAlphas);
        terms_[a].joint_inverse_alpha = mean_inverse_alpha(given_two, 2);
        shares_[a] = float(cluster.size / fit.urn.component_sizes[cluster.component]);
        terms_[a] = terms_of(a, shares_[a], cluster.inverse_share);
        log_shares_[a] = terms_[a].log_share;
      }
    });
    vector_for(fit.context, places_.size(), links_.large.grain(4), [&](Chunk c) {
      UrnFit::Counts& counts = fit.scratch[c];
      Odds& odds = scratch_[c];
      for (Offset g = c.begin; g < c.end; ++g) {
        if (std::exchange(stale_[g], false)) summarise(g, counts, odds.listed);
      }
    });
  }

  Grain grain() const { return links_.grain(4); }

  // Calls take(chunk, node, its Odds) for the nodes that wanted(node) accepts.
  template <class Wanted, class Take>
  void for_nodes(const Wanted& wanted, const Take& take) {
    const bool is_cached = 4 * (summaries_.size() + edges_.nodes) < kCacheBytes;
    vector_for(fit.context, edges_.nodes, grain(), [&](Chunk c) {
      Odds& odds = scratch_[c];
      odds.nodes.resize(c.end - c.begin + 1);
      Index *nodes = odds.nodes.data(), *last = nodes;
      for (Index i = Index(c.begin); i < c.end; ++i) *last = i, last += wanted(i);
      for (const Index *node = nodes, *fetched = is_cached ? last : nodes; node < last; ++node) {
        for (; fetched < std::min<const Index*>(last, node + 3); ++fetched) prefetch(*fetched);
        width_ ? weigh<true>(*node, odds) : weigh<false>(*node, odds);
        take(c, *node, odds);
      }
    });
  }

  // Queues the neighbours of a node that moved; those in large edges, once these are summarised.
  void queue_neighbours(Index i) {
    for (Offset at = links_.starts[i]; at < links_.starts[i + 1]; ++at) {
      const Offset j = links_.columns[at];
      set(j < links_.nodes ? queued[j] : stale_[j - links_.nodes]);
    }
  }

  UrnFit fit;
  Buffer<bool> queued;

 private:
  // log₂ odds from a neighbour in this cluster, by a pair or a triple, and from the cluster's size.
  struct Terms {
    float pair, triple[2];  // triple[1] if the other neighbour is in it too
    float log_share, joint_inverse_alpha;
  };
  // After it come `count` entries, or if that is 0 a row of terms and a row of pins.
  struct [[gnu::may_alias]] Summary {
    Index count;
    float weight, value_scale, inverse_alpha, pooled;
  };
  struct [[gnu::may_alias]] Entry {
    Index cluster;
    float term, pins;
  };
  static constexpr Offset kHeader = sizeof(Summary) / sizeof(float);

  static void set(bool& flag) {
    if (!__atomic_load_n(&flag, __ATOMIC_RELAXED)) __atomic_store_n(&flag, true, __ATOMIC_RELAXED);
  }
  bool is_dense(Offset size) const { return width_ && width_ <= 4 * size; }

  Terms terms_of(Index a, float share, float inverse_share) const {
    const float joint_inverse_alpha = terms_[a].joint_inverse_alpha;
    Lanes odds = 1 + Lanes{pair_inverse_alpha_, split_inverse_alpha_, 2 * joint_inverse_alpha} *
                         inverse_share;
    odds[3] = share + 1e-18f;
    const Lanes logs =
        log2(odds) / Lanes{float(std::max<Offset>(edges_.order - 1, 1)), 1, 2, 1, 1, 1, 1, 1};
    return {logs[0], {logs[1], logs[2]}, logs[3], joint_inverse_alpha};
  }

  void summarise(Offset g, UrnFit::Counts& counts, std::vector<std::pair<Index, float>>& spare) {
    const Offset e = small_ + g, size = edges_.size(e);
    float* row = &summaries_[places_[g] + kHeader];
    const bool dense = is_dense(size);
    if (std::ssize(spare) < size) spare.resize(std::min<Offset>(size, terms_.size()));
    Offset count = 0;
    float all = 0, pooled = 0;
    Lanes odds = fit.log_odds(
        e, counts, [&](Index a, float pins) { spare[count++] = {a, pins}, all += pins; });
    fit.posterior(e, odds);
    const float inverse_alpha = mean_inverse_alpha(odds, all * (1 - 1.f / float(size)));
    const auto density = [&](const auto& x) {
      return x.second * fit.clusters[x.first].inverse_share;
    };
    std::span listed(spare.data(), count);
    if (dense) {
      for (Offset a = 0; a < 2 * width_; a += kLanes) store(row + a, Lanes{});
      for (const auto& x : listed) row[x.first] = density(x), row[width_ + x.first] = x.second;
      for (Offset a = 0; a < width_; a += kLanes)
        store(row + a, log2(1 + inverse_alpha * load(row + a)));
    } else {
      if (count > kListed) {
        std::ranges::nth_element(listed, listed.begin() + kListed, std::greater{}, density);
        float pins = all, share = 1;
        for (const auto& [a, own] : listed = listed.first(kListed))
          pins -= own, share -= 1 / fit.clusters[a].inverse_share;
        pooled = std::log2(1 + inverse_alpha * std::max(pins, 0.f) / std::max(share, 1e-6f));
      }
      float terms[kListed] = {};
      for (std::size_t j = 0; j < listed.size(); ++j) terms[j] = density(listed[j]);
      for (Offset j = 0; j < std::min(count, kListed); j += kLanes)
        store(terms + j, log2(1 + inverse_alpha * load(terms + j)) - pooled);
      for (std::size_t j = 0; j < listed.size(); ++j)
        reinterpret_cast<Entry*>(row)[j] = {listed[j].first, terms[j], listed[j].second};
    }
    *reinterpret_cast<Summary*>(row - kHeader) = {
        dense ? 0 : Index(listed.size()), float(edges_.weight(e)),
        float(1 / links_.large.weight(g)), inverse_alpha, pooled};
    for (Index i : edges_[e]) set(queued[i]);
  }

  void prefetch(Index i) const {
    const std::uint32_t *column = &links_.columns[links_.starts[i]], n = links_.nodes;
    const std::uint32_t* end =
        column + std::min<Offset>(links_.starts[i + 1] - links_.starts[i], 128);
    for (; column < end && *column < n; ++column) __builtin_prefetch(&fit.labels[*column]);
    for (; column < end; ++column) {
      const float* summary = &summaries_[places_[std::max(*column, n) - n]];
      __builtin_prefetch(summary), __builtin_prefetch(summary + 16),
          __builtin_prefetch(summary + 32);
    }
    asm volatile("");  // or GCC drops the whole call, as one without effect
  }

  // Sums the node's terms by cluster, with itself left out: in a row, or for many clusters a tally.
  template <bool kRow>
  void weigh(Index i, Odds& odds) const {
    const Index *labels = fit.labels.data(), own = labels[i];
    const UrnFit::Cluster& cluster = fit.clusters[own];
    const double volume = fit.urn.component_volumes[cluster.component];
    const float inverse_share =
        float(volume / std::max(cluster.volume - fit.urn.degrees[i], 1e-9 * volume));
    const Terms own_terms =
        terms_of(own, shares_[own] * (1 - 1.f / float(cluster.size)), inverse_share);
    const Terms* const sources[] = {terms_.data(), &own_terms};
    const auto terms = [&](Index a) -> const Terms& { return sources[a == own][a == own ? 0 : a]; };
    const std::uint32_t *columns = links_.columns.data(), n = links_.nodes;
    Offset at = links_.starts[i];
    const Offset end = links_.starts[i + 1];

    const Offset most = kRow ? width_ : std::min<Offset>(kListed * (end - at) + 1, terms_.size());
    if (std::ssize(odds.bits) < most + kLanes) {
      odds.bits.resize(most + kLanes), odds.clusters.resize(most + kLanes);
      std::iota(odds.clusters.begin(), odds.clusters.end(), 0);
    }
    float* row = odds.bits.data();
    const auto sum = [&](Index a) -> float& { return kRow ? row[a] : odds.sums[a]; };
    if constexpr (kRow) {
      for (Offset a = 0; a < width_; a += kLanes) store(row + a, Lanes{});
    } else {
      odds.sums.reserve(most), sum(own);
    }

    const Offset pairs =
        links_.pairs.empty() ? (edges_.order == 3 && !links_.merged ? 0 : end) : links_.pairs[i];
    const auto for_small_edges = [&, first = at](const auto& pair, const auto& triple) {
      for (at = first; at < std::min(end, first + pairs) && columns[at] < n; ++at)
        pair(labels[columns[at]], links_.entry(at));
      for (; at + 1 < end && columns[at + 1] < n; at += 2)
        triple(labels[columns[at]], labels[columns[at + 1]],
               links_.entry(at) * (edges_.order ? 1 : 2));
    };
    if (kRow && width_ <= kMaxCounted && at + width_ <= end && columns[at + width_ - 1] < n) {
      // Counting in registers spares stores whose addresses wait for the labels.
      for (Index low = 0; low < width_; low += kLanes) {
        const IntLanes clusters = kLaneNumbers + low;
        Lanes paired = {}, split = {}, joint = {};
        for_small_edges([&](Index a, float weight) { paired += where(clusters == a, weight); },
                        [&](Index a, Index b, float weight) {
                          split += where((clusters == a) ^ (clusters == b), weight);
                          joint += where((clusters == a) & (clusters == b), weight);
                        });
        for (Index j = 0; j < std::min<Offset>(kLanes, terms_.size() - low); ++j) {
          const Terms& each = terms(low + j);
          row[low + j] =
              paired[j] * each.pair + split[j] * each.triple[0] + 2 * joint[j] * each.triple[1];
        }
      }
    } else {
      for_small_edges([&](Index a, float weight) { sum(a) += weight * terms(a).pair; },
                      [&](Index a, Index b, float weight) {
                        sum(a) += weight * terms(a).triple[a == b];
                        sum(b) += weight * terms(b).triple[a == b];
                      });
    }

    // The own cluster's terms differ for each node, and their logarithms are taken eight at a time.
    float own_sum = sum(own);
    const bool has_values = !edges_.values.empty();
    while (at < end) {
      constexpr Offset kBatch = 8 * kLanes;
      float weights[kBatch + kLanes], scaled[kBatch + kLanes];
      const Offset batch = std::min(kBatch, end - at);
      struct {
        const float* terms;
        float weight;
      } dense[kBatch];
      Offset rows = 0;
      for (Offset j = 0; j < batch; ++j, ++at) {
        const float* data = &summaries_[places_[std::max(columns[at], n) - n] + kHeader];
        const Summary edge = *reinterpret_cast<const Summary*>(data - kHeader);
        const float x = has_values ? links_.entry(at) * edge.value_scale : 1,
                    weight = edge.weight * x;
        float pins = 0;
        if (kRow && !edge.count) {
          dense[rows++] = {data, weight};
          pins = data[width_ + own];
        } else {
          for (const Entry *entry = reinterpret_cast<const Entry*>(data),
                           *last = entry + edge.count;
               entry < last; ++entry)
            sum(entry->cluster) += weight * entry->term,
                pins += float(entry->cluster == own) * entry->pins;
          own_sum -= float(pins > 0) * weight * edge.pooled;
        }
        weights[j] = weight, scaled[j] = edge.inverse_alpha * (pins - x);
      }
      for (Offset a = 0; rows && a < width_; a += kLanes) {
        Lanes even = load(row + a), odd = {};
        Offset j = 0;
        for (; j + 1 < rows; j += 2) {
          even += dense[j].weight * load(dense[j].terms + a);
          odd += dense[j + 1].weight * load(dense[j + 1].terms + a);
        }
        if (j < rows) even += dense[j].weight * load(dense[j].terms + a);
        store(row + a, even + odd);
      }
      store(weights + batch, Lanes{}), store(scaled + batch, Lanes{});
      Lanes sums = {};
      for (Offset j = 0; j < batch; j += kLanes)
        sums += load(weights + j) * log2(1 + at_least(load(scaled + j), 0) * inverse_share);
      own_sum += total(sums);
    }

    if constexpr (kRow) {
      Lanes listed = {};
      row[own] = 1;
      for (Offset a = 0; a < width_; a += kLanes) {
        const Lanes bits = load(row + a);
        listed += bits > 0 ? load(&shares_[a]) : Lanes{};
        store(row + a, bits > 0 ? worth_ * bits + load(&log_shares_[a]) : Lanes{} + kNever);
      }
      odds.count = width_, odds.own = own, odds.unlisted = 1 - total(listed);
    } else {
      Offset count = 0;
      float unlisted = 1;
      odds.sums.drain([&](Index a, float bits) {
        odds.clusters[count] = a, row[count++] = worth_ * bits + log_shares_[a];
        unlisted -= shares_[a];
      });
      store(row + count, Lanes{} + kNever);
      odds.count = count, odds.own = 0, odds.unlisted = unlisted;
    }
    row[odds.own] = worth_ * own_sum + own_terms.log_share;
  }

  const Affinity<float>& links_;
  const Edges& edges_;
  float worth_;
  Offset width_;  // of a row; 0 where there are too many clusters for one
  Offset small_;  // edges that are read as pairs and triples
  float pair_inverse_alpha_ = 0;
  float split_inverse_alpha_ = 0;  // for a triple whose other two pins differ
  std::vector<Terms> terms_;
  std::vector<float> shares_, log_shares_;  // of the component's nodes
  Buffer<Offset> places_;
  Buffer<float> summaries_;
  Buffer<bool> stale_;
  PerThread<Odds> scratch_;
};

}  // namespace

Refined refine(const Context& context, const Urn& urn, const Affinity<float>& links, double worth,
               std::span<const Index> given, Index k, int sweeps, std::uint64_t seed,
               std::span<const bool> held, bool with_confidence) {
  expect(held.empty() || held.size() == given.size(), "each node is held or not");
  Weigher weigher(context, urn, links, worth, given, k);
  UrnFit& fit = weigher.fit;
  const Offset n = fit.labels.size();
  const auto confidence = Buffer<double>::filled(context, with_confidence ? n : 0, 0);
  std::vector<std::vector<std::pair<Index, Index>>> moves(chunk_count(n, weigher.grain()));
  const auto choose = [&](Chunk c, Index i, const Odds& odds) {
    const auto [place, bits] = odds.best();
    weigher.queued[i] = false;
    if (with_confidence) confidence[i] = odds.probability(place, bits);
    if (place != odds.own && (held.empty() || !held[i]))
      moves[c.index].emplace_back(i, odds.clusters[place]);
  };
  // Neighbours in small edges could swap places for ever, if all moved at once.
  const std::uint64_t last_half = urn.edges.pins.size() < kLargeEdges * urn.edges.count;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const std::uint64_t salt = Random(seed, sweep).next();
    Offset moved = 0;
    for (std::uint64_t half = 0; half <= last_half; ++half) {
      weigher.refresh();
      weigher.for_nodes(
          [&](Index i) {
            return bool(int(weigher.queued[i]) & ((mix(salt + i) & last_half) == half));
          },
          choose);
      const Offset before = moved;
      for (const auto& part : moves) {
        for (const auto& [i, to] : part) fit.move(i, to), ++moved;
      }
      parallel_for(context, moves.size(), grain_for(moves.size(), 64.0 * (moved - before)),
                   [&](Chunk c) {
                     for (Offset part = c.begin; part < c.end; ++part) {
                       for (const auto& [i, _] : moves[part]) weigher.queue_neighbours(i);
                       moves[part].clear();
                     }
                   });
    }
    if (moved <= kSettled * n) break;
    if (moved > 20 * kSettled * n && sweep + 1 < sweeps && std::has_single_bit(sweep + 1u))
      fit.update_shares(), fit.fit_prior(8);
  }
  // A node that the others have left alone has no cluster to stay in.
  const auto alone = [&](Index i) { return fit.clusters[fit.labels[i]].size == 1; };
  if (std::ranges::count(fit.clusters, 1, &UrnFit::Cluster::size)) {
    weigher.refresh();
    weigher.for_nodes(alone, choose);
    for (const auto& part : moves) {
      for (const auto& [i, to] : part) {
        if (alone(i) && fit.clusters[to].size) fit.move(i, to);
      }
    }
  }
  std::vector<Index> numbers(k);
  Index kept = 0;
  for (Index a = 0; a < k; ++a) numbers[a] = kept, kept += fit.clusters[a].size > 0;
  parallel_for(context, kept < k ? n : 0, kGrain, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) fit.labels[i] = numbers[fit.labels[i]];
  });
  return {fit.labels, confidence};
}

Conditionals conditionals(const Context& context, const Urn& urn, const Affinity<float>& links,
                          double worth, std::span<const Index> labels, Index k, bool list) {
  Weigher weigher(context, urn, links, worth, labels, k);
  const Offset n = labels.size();
  const Conditionals result{Buffer<Index>::filled(context, list ? n * kLanes : 0, k),
                            Buffer<double>(context, n)};
  weigher.refresh();
  weigher.for_nodes([](Index) { return true; },
                    [&](Chunk, Index i, Odds& odds) {
                      result.own[i] = odds.probability(odds.own, odds.best().bits);
                      for (int lane = 0; list && lane < kLanes; ++lane) {
                        const auto [place, bits] = odds.best();
                        if (bits == kNever) break;
                        result.likeliest[i * Offset(kLanes) + lane] = odds.clusters[place];
                        odds.bits[place] = kNever;
                      }
                    });
  return result;
}

}  // namespace hyperpart
