#include "clustering/beliefs.hpp"

#include <cmath>
#include <numeric>

#include "clustering/counts.hpp"
#include "runtime/simd.hpp"

namespace hyperpart {
namespace {

using ShortLanes [[gnu::vector_size(2 * kLanes)]] = std::int16_t;

constexpr int kMaxVectors = (kMaxBeliefClusters + 1) / kLanes;
constexpr int kMaxTableSize = 8;
constexpr float kRange = 15.9f;   // of a message's log₂ odds
constexpr float kDamping = 0.3f;  // the share of a message that the next one keeps
constexpr float kUnit = 1.f / 2048;
constexpr float kNever = -1e30f, kTiny = 1e-30f;

// A value for each cluster, or for each type.
template <class Vectors>
struct Spread {
  static constexpr int kRoom = [] {
    if constexpr (std::is_integral_v<Vectors>)
      return kMaxVectors;
    else
      return Vectors::value;
  }();
  Lanes lanes[kRoom] = {};
  Lanes& operator[](int v) { return lanes[v]; }
  const Lanes& operator[](int v) const { return lanes[v]; }
  const float* floats() const { return reinterpret_cast<const float*>(lanes); }
};

// Turns logarithms into probabilities, and returns the logarithm of their sum.
template <class Vectors>
float normalise(Spread<Vectors>& x, Vectors vectors, bool want_log) {
  Lanes top = x[0], sum = {};
  for (int v = 1; v < vectors; ++v) top = larger(top, x[v]);
  const float shift = largest(top);
  for (int v = 0; v < vectors; ++v) sum += x[v] = exp2(x[v] - shift);
  const float all = total(sum);
  for (int v = 0; v < vectors; ++v) x[v] *= 1 / all;
  return want_log ? shift + log2(Lanes{} + all)[0] : 0;
}

// The sum of x[r] times row r.
template <class Vectors>
Spread<Vectors> combine(const float* x, const float* matrix, int rows, Vectors vectors) {
  Spread<Vectors> y;
  for (int v = 0; v < vectors; ++v) y[v] = Lanes{} + kTiny;
  for (int r = 0; r < rows; ++r) {
    for (int v = 0; v < vectors; ++v) y[v] += x[r] * load(matrix + (r * vectors + v) * kLanes);
  }
  return y;
}

void add_to(float* sums, Lanes x) { store(sums, load(sums) + x); }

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

// Turns the beliefs of one edge's nodes into the edge's messages to them, in place, and counts what
// EM needs. Each model returns log₂ of the edge's odds against chance.
template <class Vectors>
struct EdgeUpdate {
  using Values = Spread<Vectors>;
  Vectors vectors;
  int k;
  std::vector<float> pins = {}, scratch = {}, cells = {};

  Offset width() const { return vectors * kLanes; }
  float* at(std::vector<float>& rows, Offset j, int v = 0) {
    return &rows[(j * vectors + v) * kLanes];
  }

  // Expected counts stand for the other members' draws (Asuncion et al. 2009).
  float urn(Offset size, float concentration, const float* inverse_shares) {
    Values sum;
    float log_odds = 0, odds = 1;
    for (Offset j = 0; j < size; ++j) {
      Lanes fit = {};
      for (int v = 0; v < vectors; ++v) {
        fit += load(at(pins, j, v)) * (concentration + sum[v] * load(inverse_shares + v * kLanes));
        sum[v] += load(at(pins, j, v));
      }
      odds *= total(fit) / (concentration + j);
      if (j % 3 == 2 || j + 1 == size) log_odds += log2(Lanes{} + std::exchange(odds, 1))[0];
    }
    for (Offset j = 0; j < size; ++j) {
      Values message;
      Lanes fit = {};
      for (int v = 0; v < vectors; ++v) {
        const Lanes belief = load(at(pins, j, v));
        message[v] =
            concentration + at_least(sum[v] - belief, 0) * load(inverse_shares + v * kLanes);
        fit += belief * message[v];
      }
      const float scale = 1 / total(fit);
      for (int v = 0; v < vectors; ++v) store(at(pins, j, v), message[v] * scale);
    }
    return log_odds;
  }

  float mixture(Offset size, float weight, const float* mixing, const float* transposed,
                const float* log_shares, float* mixing_counts, float* share_counts) {
    Values type, product;
    for (int v = 0; v < vectors; ++v) type[v] = load(log_shares + v * kLanes);
    for (Offset j = 0; j < size; ++j) {
      const Values fit = combine(at(pins, j), transposed, k, vectors);
      for (int v = 0; v < vectors; ++v) {
        const Lanes bounded = at_least(fit[v], 1e-8f);  // so that four of them multiply safely
        store(at(scratch, j, v), bounded);
        product[v] = j % 4 ? product[v] * bounded : bounded;
        if (j % 4 == 3 || j + 1 == size) type[v] += log2(product[v]);
      }
    }
    const float log_odds = normalise(type, vectors, true);
    for (int v = 0; v < vectors; ++v) add_to(share_counts + v * kLanes, weight * type[v]);
    for (Offset j = 0; j < size; ++j) {
      Values without;  // the type's odds from the other pins alone
      for (int v = 0; v < vectors; ++v)
        without[v] = at_least(type[v], 1e-12f) / load(at(scratch, j, v));
      const Values message = combine(without.floats(), mixing, k + 1, vectors);
      for (int v = 0; v < vectors; ++v) {
        const Lanes belief = weight * at_least(load(at(pins, j, v)), 1e-12f);
        for (int t = 0; t <= k; ++t)
          add_to(mixing_counts + t * width() + v * kLanes, without.floats()[t] * belief);
        store(at(pins, j, v), message[v]);
      }
    }
    return log_odds;
  }

  float table(Offset size, float weight, std::span<const float> odds, float* counts) {
    cells.resize(odds.size());
    std::fill_n(scratch.begin(), size * width(), kTiny);
    const float sum = kTiny + descend(odds.data(), size, 0, 0, 1);
    for (std::size_t cell = 0; cell < odds.size(); ++cell)
      counts[cell] += weight / sum * cells[cell];
    for (Offset i = 0; i < size * width(); ++i) pins[i] = scratch[i] / sum;
    return std::log2(sum);
  }

  // Sums the table over the labels of the pins from j on; `before` is the earlier pins' belief.
  float descend(const float* odds, Offset size, Offset j, Offset cell, float before) {
    float sum = 0;
    for (int a = 0; a < k; ++a) {
      const float belief = at(pins, j)[a], through = std::max(before * belief, 1e-15f);
      const Offset next = cell * k + a;
      if (j + 1 == size) cells[next] = through;
      const float after = j + 1 == size ? odds[next] : descend(odds, size, j + 1, next, through);
      at(scratch, j)[a] += before * after;
      sum += belief * after;
    }
    return sum;
  }
};

// The models draw an edge's members independently, so they also expect edges that hold a node
// twice. On dense input their absence would read as structure, so they are filled in: copies of a
// sample of the edges, with one pin doubled, at the weight that chance would give them.
Edges as_observed(const Context& context, const Edges& edges, double worth) {
  constexpr Offset kCopiesPerNode = 32;
  const Offset n = edges.nodes, m = edges.order;
  const bool dense = m > 1 && m * m <= 2 * n && 1e4 * worth * edges.pins.size() > std::pow(n, 3);
  if (!dense && std::abs(worth - 1) < 0.01) return edges;
  const Offset copies = dense ? std::min(edges.count, kCopiesPerNode * n) : 0;
  Edges all = edges;
  all.count += copies;
  all.weights = Buffer<double>(context, all.count);
  parallel_for(context, edges.count, kGrain, [&](Chunk c) {
    for (Offset e = c.begin; e < c.end; ++e) all.weights[e] = worth * edges.weight(e);
  });
  if (!dense) return all;

  all.pins = Buffer<Index>(context, all.count * m);
  std::ranges::copy(edges.pins, all.pins.begin());
  std::vector<Offset> doubled(n);
  Random random(0);
  for (Offset e = edges.count; e < all.count; ++e) {
    Index* copy = &all.pins[e * m];
    std::ranges::copy(edges[random.below(edges.count)], copy);
    random.shuffle(copy, m);
    ++doubled[copy[1] = copy[0]];
  }
  const Buffer<double> degree = degrees(context, edges);
  const double volume = std::accumulate(degree.begin(), degree.end(), 0.0);
  for (Offset e = edges.count; e < all.count; ++e) {
    const Index i = all.pins[e * m];
    all.weights[e] =
        worth * (m - 1) / 2 * degree[i] * degree[i] / (volume - volume * m / (2 * n)) / doubled[i];
  }
  return all;
}

}  // namespace

Beliefs::Beliefs(const Context& context, const Edges& given, double worth,
                 std::span<const Index> labels, Index k, int table_size, float trust)
    : edges_(as_observed(context, given, worth)),
      k_(k),
      table_size_(table_size),
      layout_{whole_lanes(Offset(k) + 1)} {
  const Edges& edges = edges_;
  expect_labels(labels, edges.nodes, k);
  expect(k <= kMaxBeliefClusters && table_size <= kMaxTableSize && edges.pins.size() <= kMaxEdges,
         "too many clusters or pins for belief propagation");
  table_starts_ = table_starts(k, table_size);
  const Offset n = edges.nodes, width = layout_.width;
  context.require((2.0 * width + 8) * edges.pins.size() + 8.0 * width * n, "belief propagation");
  pins_of_ = incidence(context, edges, [](Offset, Offset pin) { return pin; });
  degrees_ = degrees(context, edges);
  messages_ = Buffer<std::int16_t>::filled(context, edges.pins.size() * width, 0);
  if (!edges.weights.empty()) {
    pin_weights_ = Buffer<float>(context, edges.pins.size());
    parallel_for(context, edges.count, edges.grain(), [&](Chunk c) {
      for (Offset e = c.begin; e < c.end; ++e)
        std::fill_n(&pin_weights_[edges.start(e)], edges.size(e), float(edges.weight(e)));
    });
  }
  totals_ = Buffer<float>::filled(context, n * width, kNever);
  marginals_ = Buffer<float>::filled(context, n * width, 0);
  const float other = (1 - trust) / k, own = trust + other, log_other = std::log2(other),
              log_own = std::log2(own);
  parallel_for(context, n, kGrain, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      std::fill_n(&totals_[i * width], k, log_other);
      std::fill_n(&marginals_[i * width], k, other);
      totals_[i * width + labels[i]] = log_own;
      marginals_[i * width + labels[i]] = own;
    }
  });
}

Beliefs::Sweep Beliefs::sweep(const Context& context, std::span<const float> model,
                              float concentration) {
  expect(std::ssize(model) == layout_.tables() + table_starts_.back(),
         "the model has another shape");
  const int vectors = int(layout_.width / kLanes);
  if (vectors == 1)
    return sweep_with(context, std::integral_constant<int, 1>{}, model.data(), concentration);
  if (vectors == 2)
    return sweep_with(context, std::integral_constant<int, 2>{}, model.data(), concentration);
  return sweep_with(context, vectors, model.data(), concentration);
}

template <class Vectors>
Beliefs::Sweep Beliefs::sweep_with(const Context& context, Vectors vectors, const float* model,
                                   float concentration) {
  const Offset width = vectors * kLanes, length = layout_.tables() + table_starts_.back();
  const float damping = std::exchange(first_sweep_, false) ? 0 : kDamping;
  // The model as the edges want it: mixing transposed, shares and prior as logs, volumes inverted.
  std::vector<float> derived(model, model + layout_.tables());
  for (Offset i = 0; i < layout_.shares(); ++i) derived[i] = model[i % width * width + i / width];
  for (Offset i = layout_.shares(); i < layout_.volumes(); ++i)
    derived[i] = model[i] > 0 ? std::log2(model[i]) : kNever;
  for (Offset i = layout_.volumes(); i < layout_.tables(); ++i)
    derived[i] = model[i] > 0 ? 1 / model[i] : 0;

  // The entry after the counts sums the edges' part of the evidence.
  const auto update_edges = [&](double* sums, Offset begin, Offset end) {
    EdgeUpdate<Vectors> update{vectors, k_};
    std::vector<float> counts(length);
    const Offset last_pin = edges_.pins.size() - 1;
    double evidence = 0;
    for (Offset e = begin; e < end; ++e) {
      const Offset first = edges_.start(e), size = edges_.size(e);
      if (size < 2) continue;
      if (e % 256 == 0) context.check();
      const float weight = float(edges_.weight(e));
      if (std::ssize(update.pins) < size * width)
        update.pins.resize(size * width), update.scratch.resize(size * width);
      std::int16_t* messages = &messages_[first * width];
      double agreements = 1;
      for (Offset j = 0; j < size; ++j) {
        __builtin_prefetch(&totals_[edges_.pins[std::min(last_pin, first + j + 16)] * width]);
        const float* all = &totals_[edges_.pins[first + j] * width];
        Spread<Vectors> belief;
        for (int v = 0; v < vectors; ++v)
          belief[v] =
              load(all + v * kLanes) - weight * load_message(messages + j * width + v * kLanes);
        normalise(belief, vectors, false);
        Lanes agreement = {};
        for (int v = 0; v < vectors; ++v) {
          store(update.at(update.pins, j, v), belief[v]);
          agreement += belief[v] * exp2(load_message(messages + j * width + v * kLanes));
        }
        // Bethe's estimate counts each pin in its node and in its edge, so once is taken off.
        agreements *= total(agreement);
        if (j % 16 == 15 || j + 1 == size)
          evidence -= weight * std::log2(std::exchange(agreements, 1));
      }
      if (size <= table_size_) {
        const Offset table = layout_.tables() + table_starts_[size],
                     cells = table_starts_[size + 1] - table_starts_[size];
        evidence +=
            weight * update.table(size, weight, std::span(model + table, cells), &counts[table]);
      } else if (concentration > 0) {
        evidence += weight * update.urn(size, concentration, &derived[layout_.volumes()]);
      } else {
        const Offset shares =
            layout_.shares() + (std::bit_width(std::uint64_t(size - 1)) - 1) * width;
        evidence += weight * update.mixture(size, weight, model, derived.data(), &derived[shares],
                                            counts.data(), &counts[shares]);
      }
      for (Offset i = 0; i < size * width; i += kLanes) {
        store_message(messages + i, damping * load_message(messages + i) +
                                        (1 - damping) * log2(load(&update.pins[i])));
      }
    }
    for (Offset i = 0; i < length; ++i) sums[i] += counts[i];
    sums[length] += evidence;
  };
  Sweep result{sum_over_edges(context, edges_, length + 1, update_edges), 0, 0};
  result.evidence = result.counts[length] + node_evidence_;
  result.counts.shrink(length);
  for (Offset i = 0; i < layout_.shares(); ++i) result.counts[i] *= model[i];
  for (Offset i = layout_.tables(); i < length; ++i) result.counts[i] *= model[i];

  gather_messages(context, vectors, &derived[layout_.prior()]);
  settle_nodes(context, vectors, model + layout_.volumes(), result);
  result.evidence *= std::log(2.0);
  return result;
}

template <class Vectors>
void Beliefs::gather_messages(const Context& context, Vectors vectors, const float* log_prior) {
  const Offset n = edges_.nodes, width = vectors * kLanes, last = pins_of_.items.size() - 1;
  vector_for(context, n, grain_for(n, 2.0 * edges_.pins.size() * vectors), [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      Spread<Vectors> sum;
      for (int v = 0; v < vectors; ++v) sum[v] = load(log_prior + v * kLanes);
      for (Offset at = pins_of_.starts[i]; at < pins_of_.starts[i + 1]; ++at) {
        const Offset pin = pins_of_.items[at], ahead = pins_of_.items[std::min(last, at + 24)];
        __builtin_prefetch(&messages_[ahead * width]);
        if (!pin_weights_.empty()) __builtin_prefetch(&pin_weights_[ahead]);
        const float weight = pin_weights_.empty() ? 1 : pin_weights_[pin];
        for (int v = 0; v < vectors; ++v)
          sum[v] += weight * load_message(&messages_[pin * width + v * kLanes]);
      }
      for (int v = 0; v < vectors; ++v) store(&totals_[i * width + v * kLanes], sum[v]);
    }
  });
}

// The odds were set against the clusters' old `shares` of the pins, and nodes that all move at once
// would overshoot. So each pin also pays log(new share / old share), found by Newton's method.
template <class Vectors>
void Beliefs::settle_nodes(const Context& context, Vectors vectors, const float* shares,
                           Sweep& sweep) {
  constexpr int kMaxRounds = 30;
  constexpr Offset kNodes = 4096;
  const Offset n = edges_.nodes, width = vectors * kLanes, stride = 3 * width + 2;
  const Buffer<double> parts(context, chunk_count(n, kNodes) * stride);
  std::vector<float> field(width), step(width), reach(width, 1);
  std::vector<double> sums(stride);
  const double volume = std::accumulate(degrees_.begin(), degrees_.end(), 0.0),
               mean_degree = volume / n;
  for (int round = 0, last = false;; ++round) {
    vector_for(context, n, kNodes, [&](Chunk c) {
      Spread<Vectors> sizes, volumes, slopes;
      Lanes change = {};
      double evidence = 0;
      for (Offset i = c.begin; i < c.end; ++i) {
        const float degree = float(degrees_[i]);
        Spread<Vectors> belief;
        for (int v = 0; v < vectors; ++v) {
          belief[v] = load(&totals_[i * width + v * kLanes]) - degree * load(&field[v * kLanes]);
          if (last) store(&totals_[i * width + v * kLanes], belief[v]);
        }
        evidence += normalise(belief, vectors, last);
        for (int v = 0; v < vectors; ++v) {
          volumes[v] += degree * belief[v];
          slopes[v] += degree * degree * belief[v] * (1 - belief[v]);
          if (!last) continue;
          float* marginal = &marginals_[i * width + v * kLanes];
          change += at_least(belief[v] - load(marginal), 0);
          sizes[v] += belief[v];
          store(marginal, belief[v]);
        }
      }
      double* part = &parts[c.index * stride];
      std::copy_n(sizes.floats(), width, part);
      std::copy_n(volumes.floats(), width, part + width);
      std::copy_n(slopes.floats(), width, part + 2 * width);
      part[3 * width] = evidence;
      part[3 * width + 1] = total(change);
    });
    std::ranges::fill(sums, 0);
    for (Offset i = 0; i < parts.size(); ++i) sums[i % stride] += parts[i];
    if (last) break;
    last = true;
    for (int a = 0; a < k_; ++a) {
      const double now = sums[width + a] + mean_degree;  // as in the model, a share is never 0
      const double excess = std::log2(now / (volume + k_ * mean_degree) / shares[a]) - field[a];
      // Confident nodes make the slope a poor guide: steps are bounded, and halve at each turn.
      const bool turned = excess * step[a] < 0;
      reach[a] = turned ? std::abs(step[a]) / 2 : round ? 1.3f * reach[a] : float(2 / mean_degree);
      field[a] += step[a] =
          std::clamp(float(excess / (1 + sums[2 * width + a] / now)), -reach[a], reach[a]);
      last &= std::abs(step[a]) * mean_degree < 0.05 || round == kMaxRounds;
    }
  }
  std::copy_n(sums.begin(), 2 * width, &sweep.counts[layout_.prior()]);
  node_evidence_ = sums[3 * width];
  for (int a = 0; a < k_; ++a) node_evidence_ += field[a] * sums[width + a];
  sweep.change = sums[3 * width + 1] / n;
}

}  // namespace hyperpart
