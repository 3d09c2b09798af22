#include "clustering/beliefs.hpp"

#include <cmath>

#include "clustering/tables.hpp"

namespace hyperpart {
namespace {

constexpr float kRange = 15.9f;  // of a message's log₂ odds
constexpr float kUnit = 1.f / 2048;
constexpr float kDamping = 0.3f;  // the share of a message that the next one keeps
constexpr float kNever = -1e30f, kTiny = 1e-30f;
constexpr int kLast = kLanes - 1;
constexpr IntLanes kIsLast = {0, 0, 0, 0, 0, 0, 0, -1};

Lanes load_message(const std::int16_t* from) {
  ShortLanes fixed;
  std::memcpy(&fixed, from, sizeof fixed);
  return __builtin_convertvector(__builtin_convertvector(fixed, IntLanes), Lanes) * kUnit;
}

void store_message(std::int16_t* to, Lanes log_odds) {
  const Lanes bounded = -at_least(-at_least(log_odds, -kRange), -kRange);
  const IntLanes rounded = __builtin_convertvector(bounded / kUnit + 32768.5f, IntLanes) - 32768;
  const ShortLanes fixed = __builtin_convertvector(rounded, ShortLanes);
  std::memcpy(to, &fixed, sizeof fixed);
}

// A node's entries of an array over the clusters, which ends in a 0 for none.
Lanes gather(const float* values, const Index* clusters) {
  Lanes lanes;
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = values[clusters[lane]];
  return lanes;
}

// The same for shares of a component, with what is left in the last lane, which pools the others.
Lanes gather_shares(const float* shares, const Index* clusters, Index k) {
  const Lanes lanes = gather(shares, clusters);
  const float rest = k > kLanes && clusters[kLast] == k ? 1 - total(lanes) : 0;
  return rest > 1e-5f ? (kIsLast ? Lanes{} + rest : lanes) : lanes;
}

// A model turns each pin's cavity belief into the edge's odds for that pin's lanes.
struct Pin {
  float belief[kLanes], odds[kLanes];
  float inverse_share[kLanes], background[kLanes], log_term[kLanes];
  const Index* clusters;
  float value;
};

// With kDense all nodes have the same lanes, so sums by cluster are sums of vectors.
template <bool kDense>
class CopyModel {
 public:
  struct Parameters {
    std::vector<float> shares, chances, backgrounds;  // padded rows of `stride`
    std::span<const Beliefs::Latent> latents;
    Index k;
    Offset stride;
  };

  CopyModel(const Parameters& parameters, double* counts)
      : p_(parameters), counts_(counts), sums_(p_.k + 1), odds_(kDense ? 0 : p_.k + 1) {}

  // Returns log₂ of the edge's odds against chance.
  float operator()(std::span<Pin> pins, float weight) {
    const Index k = p_.k;
    const int size = size_class(pins.size());
    const float *chances = &p_.chances[size * p_.stride],
                *backgrounds = &p_.backgrounds[size * p_.stride];
    const Index some = *std::min_element(pins[0].clusters, pins[0].clusters + kLanes);
    const float any = p_.latents[size * k + some].any, purity = p_.latents[size * k + some].purity;

    if constexpr (!kDense) sums_.reserve(kLanes * pins.size());
    Lanes sums = {};
    float log_base = 0, log_background = 0, values = 0;
    for (Pin& pin : pins) {
      const Lanes shares =
          kDense ? load(p_.shares.data()) : gather_shares(p_.shares.data(), pin.clusters, k);
      const Lanes background = kDense ? load(backgrounds) : gather(backgrounds, pin.clusters);
      const Lanes belief = load(pin.belief), inverse = shares > 0 ? 1 / shares : shares;
      const float fit = total(belief * background);
      const Lanes log_term = pin.value * log2(1 - purity + purity / fit * belief * inverse);
      store(pin.inverse_share, inverse), store(pin.background, background),
          store(pin.log_term, log_term);
      log_background += pin.value * log2(Lanes{} + fit)[0];
      values += pin.value;
      if constexpr (kDense) {
        sums += log_term;
      } else {
        const float base = log_term[kLast];  // for a cluster that the node does not list
        log_base += base;
        for (int lane = 0; lane < kLast && pin.clusters[lane] < k; ++lane)
          sums_[pin.clusters[lane]] += log_term[lane] - base;
      }
    }

    // The posterior of the latent cluster.
    double* counts = counts_ + size * (2 * Offset(k) + 2);
    float top = std::max(0.f, -log_base), sum = 0;
    Lanes latents = {};
    if constexpr (kDense) {
      top = std::max(top, largest(sums));
      IntLanes clusters;
      std::memcpy(&clusters, pins[0].clusters, sizeof clusters);
      latents = clusters < k ? load(chances) * exp2(sums - top) : latents;
      sum = total(latents);
    } else {
      float unlisted = any;
      listed_.clear();
      sums_.drain([&](Index a, float bits) {
        listed_.emplace_back(a, bits);
        top = std::max(top, bits), unlisted -= chances[a];
      });
      for (const auto& [a, bits] : listed_)
        sum += odds_[a] = chances[a] * exp2(Lanes{} + (bits - top))[0];
      sum += std::max(unlisted, 0.f) * exp2(Lanes{} - top)[0];
    }
    float unplaced = (1 - any) * exp2(Lanes{} - (log_base + top))[0];
    const float scale = 1 / (sum + unplaced);
    unplaced *= scale;
    if constexpr (kDense) {
      latents *= scale;
      for (Index a = 0; a < k; ++a) counts[a] += weight * values * latents[a];
    } else {
      for (const auto& [a, _] : listed_) counts[a] += weight * values * (odds_[a] *= scale);
    }

    float copies = 0;
    for (Pin& pin : pins) {
      if constexpr (!kDense) {
        latents = gather(odds_.data(), pin.clusters);
        latents = kIsLast ? Lanes{} + std::max(sum * scale - total(latents), 0.f) : latents;
      }
      const Lanes without = latents * exp2(-load(pin.log_term));
      const float placed = total(without), norm = 1 / (unplaced + placed);
      const Lanes copy = purity * norm * without * load(pin.inverse_share);
      const Lanes odds = load(pin.background) * (1 - purity * norm * placed) + copy;
      copies += pin.value * total(load(pin.belief) * copy) / total(load(pin.belief) * odds);
      store(pin.odds, odds);
    }
    counts[k + some] += weight * values;
    counts[2 * k] += weight * values * sum * scale;
    counts[2 * k + 1] += weight * copies;
    return log_background + log_base + top - log2(Lanes{} + scale)[0];
  }

 private:
  const Parameters& p_;
  double* counts_;
  Tally<float> sums_;
  std::vector<std::pair<Index, float>> listed_;
  std::vector<float> odds_;
};

class TableModel {
 public:
  TableModel(std::span<const float> odds, const std::vector<Offset>& starts, Index k,
             double* counts)
      : odds_(odds), starts_(starts), k_(k), counts_(counts) {}

  float operator()(std::span<Pin> pins, float weight) {
    const bool tabled = pins.size() + 1 < starts_.size();
    for (Pin& pin : pins) std::fill_n(pin.odds, kLanes, tabled ? kTiny : 1);
    if (!tabled) return 0;
    table_ = starts_[pins.size()];
    cells_.clear();
    const float sum = kTiny + descend(pins, 0, 1);
    for (const auto& [cell, part] : cells_) counts_[cell] += weight * part / sum;
    for (Pin& pin : pins) store(pin.odds, load(pin.odds) / sum);
    return std::log2(sum);
  }

 private:
  // Sums the table over the labels of these pins; `before` is the earlier pins' belief.
  float descend(std::span<Pin> pins, Offset cell, float before) {
    float sum = 0;
    Pin& pin = pins[0];
    for (int lane = 0; lane < kLanes && pin.clusters[lane] < k_; ++lane) {
      const float belief = pin.belief[lane], through = std::max(before * belief, 1e-15f);
      const Offset next = cell * k_ + pin.clusters[lane];
      const float after =
          pins.size() == 1 ? odds_[table_ + next] : descend(pins.subspan(1), next, through);
      if (pins.size() == 1) cells_.emplace_back(table_ + next, through * after);
      pin.odds[lane] += before * after;
      sum += belief * after;
    }
    return sum;
  }

  std::span<const float> odds_;
  const std::vector<Offset>& starts_;
  Index k_;
  double* counts_;
  Offset table_ = 0;
  std::vector<std::pair<Offset, float>> cells_;
};

std::vector<float> padded(std::span<const float> values, Index k) {
  expect(std::ssize(values) == k, "each cluster needs one value");
  std::vector<float> result(values.begin(), values.end());
  result.resize(k + kLanes);
  return result;
}

}  // namespace

Beliefs::Beliefs(const Context& context, const Edges& edges, double worth, Index k,
                 std::span<const Index> candidates, std::span<const float> start)
    : edges_(edges), worth_(float(worth)), k_(k) {
  const Offset n = edges.nodes, pins = edges.pins.size();
  expect(k >= 1 && std::ssize(candidates) == n * kLanes && start.size() == candidates.size(),
         "each node needs its candidates and their probabilities");
  for (Offset at = 0; at < n * kLanes; at += kLanes) {
    const auto [low, high] = std::ranges::minmax(candidates.subspan(at, kLanes));
    expect(low >= 0 && low < k && high <= k, "each node needs a candidate in 0..k-1");
  }
  expect(pins <= kMaxEdges, "too many pins for belief propagation");
  context.require(28.0 * pins + 96.0 * n, "belief propagation");
  pins_of_ = incidence(context, edges, [](Offset, Offset pin) { return pin; });
  messages_ = Buffer<std::int16_t>::filled(context, pins * kLanes, 0);
  candidates_ = Buffer<Index>::copy_of(context, candidates);
  marginals_ = Buffer<float>::copy_of(context, start);
  totals_ = Buffer<float>(context, n * kLanes);
  vector_for(context, n, kGrain, [&](Chunk c) {
    for (Offset at = c.begin * kLanes; at < c.end * kLanes; at += kLanes)
      store(&totals_[at], log2(at_least(load(&start[at]), kTiny)));
  });
  if (edges.plain()) return;
  pin_weights_ = Buffer<float>(context, pins);
  parallel_for(context, edges.count, edges.grain(), [&](Chunk c) {
    for_edges(edges, c.begin, c.end, [&](Offset e, Offset first, auto size) {
      for (Offset p = first; p < first + size; ++p)
        pin_weights_[p] = float(edges.weight(e) * edges.value(p));
    });
  });
}

template <class Model>
Beliefs::EdgeSums Beliefs::update_edges(const Context& context, Offset length,
                                        const Model& make_model) {
  const float damping = std::exchange(damping_, kDamping);
  const Offset last_pin = edges_.pins.size() - 1;
  Buffer<double> sums =
      sum_over_edges(context, edges_, length + 1, [&](double* counts, Offset begin, Offset end) {
        auto model = make_model(counts);
        std::vector<Pin> pins;
        double evidence = 0;
        for (Offset e = begin; e < end; ++e) {
          const Offset first = edges_.start(e), size = edges_.size(e);
          if (size < 2) continue;
          if (e % 256 == 0) context.check();
          if (std::ssize(pins) < size) pins.resize(size);
          const float weight = worth_ * float(edges_.weight(e));
          std::int16_t* messages = &messages_[first * kLanes];
          float log_odds = 0;
          for (Offset j = 0; j < size; ++j) {
            const Offset at = edges_.pins[first + j] * Offset(kLanes);
            const Offset ahead = edges_.pins[std::min(last_pin, first + j + 16)] * Offset(kLanes);
            __builtin_prefetch(&totals_[ahead]);
            if (k_ > kLanes) __builtin_prefetch(&candidates_[ahead]);
            const float value = pins[j].value = float(edges_.value(first + j));
            const Lanes message = load_message(messages + j * kLanes);
            const Lanes cavity = load(&totals_[at]) - weight * value * message;
            const Lanes shifted = cavity - largest(cavity), belief = exp2(shifted);
            const float sum = total(belief);
            store(pins[j].belief, belief / sum);
            pins[j].clusters = &candidates_[at];
            // Bethe's estimate counts each pin in its node and in its edge, so once is taken off.
            log_odds -= value * log2(Lanes{} + total(belief * exp2(message)) / sum)[0];
          }
          evidence += weight * (log_odds + model(std::span(pins).first(size), weight));
          for (Offset j = 0; j < size; ++j) {
            const Lanes fresh = log2(at_least(load(pins[j].odds), kTiny));
            store_message(messages + j * kLanes,
                          damping * load_message(messages + j * kLanes) + (1 - damping) * fresh);
          }
        }
        counts[length] += evidence;
      });
  const double evidence = (sums[length] + node_evidence_) * std::log(2.0);
  sums.shrink(length);
  return {sums, evidence};
}

Beliefs::EdgeSums Beliefs::update_by_copies(const Context& context, std::span<const float> shares,
                                            std::span<const Latent> latents) {
  const Offset classes = latents.size() / k_, stride = Offset(k_) + kLanes;
  for (Offset e = 0; e < (edges_.order ? 1 : edges_.count); ++e)
    expect(edges_.size(e) < 2 || size_class(edges_.size(e)) < classes,
           "each size class needs its parameters");
  const auto run = [&]<class Model>(std::type_identity<Model>) {
    typename Model::Parameters parameters{padded(shares, k_),
                                          std::vector<float>(classes * stride),
                                          std::vector<float>(classes * stride, 1),
                                          latents,
                                          k_,
                                          stride};
    for (Offset at = 0; at < classes * k_; ++at) {
      parameters.chances[at / k_ * stride + at % k_] = latents[at].chance;
      parameters.backgrounds[at / k_ * stride + at % k_] = latents[at].background;
    }
    return update_edges(context, classes * (2 * Offset(k_) + 2),
                        [&](double* counts) { return Model(parameters, counts); });
  };
  return k_ <= kLanes ? run(std::type_identity<CopyModel<true>>{})
                      : run(std::type_identity<CopyModel<false>>{});
}

Beliefs::EdgeSums Beliefs::update_by_tables(const Context& context, std::span<const float> odds,
                                            int largest) {
  const std::vector<Offset> starts = table_starts(k_, largest);
  expect(std::ssize(odds) == starts.back(), "each combination needs its odds");
  return update_edges(context, starts.back(),
                      [&](double* counts) { return TableModel(odds, starts, k_, counts); });
}

Buffer<double> Beliefs::update_nodes(const Context& context, std::span<const float> given_priors,
                                     std::span<const float> given_reaction) {
  const std::vector<float> priors = padded(given_priors, k_), reaction = padded(given_reaction, k_);
  const Offset n = edges_.nodes, last = pins_of_.items.size() - 1, row = k_ + 1;
  Buffer<double> sums = sum_in_parts(
      context, n, edges_.pins.size(), 2 * row + 2, [&](double* sums, Offset begin, Offset end) {
        double change = 0, evidence = 0;
        for (Offset i = begin; i < end; ++i) {
          const Index* clusters = &candidates_[i * kLanes];
          Lanes sum = {};
          float degree = 0;
          for (Offset at = pins_of_.starts[i]; at < pins_of_.starts[i + 1]; ++at) {
            const Offset pin = pins_of_.items[at], ahead = pins_of_.items[std::min(last, at + 24)];
            __builtin_prefetch(&messages_[ahead * kLanes]);
            if (!pin_weights_.empty()) __builtin_prefetch(&pin_weights_[ahead]);
            const float weight = pin_weights_.empty() ? 1 : pin_weights_[pin];
            sum += weight * load_message(&messages_[pin * kLanes]);
            degree += weight;
          }
          const Lanes prior = gather_shares(priors.data(), clusters, k_),
                      before = load(&marginals_[i * kLanes]);
          const Lanes field =
              kLog2E * worth_ * degree * degree * before * gather(reaction.data(), clusters);
          sum = prior > 0 ? log2(at_least(prior, kTiny)) + worth_ * sum + field : Lanes{} + kNever;
          const float top = largest(sum), norm = total(exp2(sum - top));
          const Lanes belief = exp2(sum - top) / norm;
          store(&totals_[i * kLanes], sum), store(&marginals_[i * kLanes], belief);
          evidence += top + std::log2(norm) - total(belief * field);
          change += total(at_least(belief - before, 0));
          for (int lane = 0; lane < kLanes; ++lane)
            sums[2 * clusters[lane]] += belief[lane],
                sums[2 * clusters[lane] + 1] += degree * belief[lane];
        }
        sums[2 * row] += change / n, sums[2 * row + 1] += evidence;
      });
  node_evidence_ = sums[2 * row + 1];
  sums[2 * k_] = sums[2 * row];
  sums.shrink(2 * k_ + 1);
  return sums;
}

}  // namespace hyperpart
