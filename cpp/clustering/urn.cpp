#include "clustering/urn.hpp"

#include <cmath>
#include <numbers>

namespace hyperpart {
namespace {

constexpr Offset kFitted = 8192;       // edges, evenly spaced, on which the prior is fitted
constexpr float kPseudocount = 0.125;  // edges imagined for each α

struct Row {
  float odds[kLanes], weight;
  int size_class;
};

// EM whose steps lengthen while they raise the likelihood (Salakhutdinov and Roweis 2003).
Lanes fitted_prior(std::span<const Row> rows, Lanes best, int steps) {
  Lanes trial = best, slope = {};
  float reach = 1, top = -INFINITY;
  for (int step = 0; step < steps; ++step) {
    Lanes counts = kPseudocount / trial, likelihood = kPseudocount * log2(trial);
    for (std::size_t first = 0; first < rows.size(); first += kLanes) {
      float means[kLanes] = {}, weights[kLanes] = {};
      for (std::size_t j = 0; j < std::min<std::size_t>(kLanes, rows.size() - first); ++j) {
        const Row& row = rows[first + j];
        means[j] = total(load(row.odds) * trial), weights[j] = row.weight;
        counts += load(row.odds) * (row.weight / means[j]);
      }
      likelihood += load(weights) * log2(at_least(load(means), 1e-30f));
    }
    if (const float rise = total(likelihood) - top; rise >= 0) {
      best = trial, top = total(likelihood), reach *= 2;
      slope = log2(counts / total(counts * trial));
      if (rise < 0.01f && largest(slope) < 1e-3f) break;
    } else {
      reach = std::max(1.f, reach / 4);
    }
    trial = best * exp2(reach * (slope - largest(slope)));
    trial = at_least(trial / total(trial), 1e-7f);
  }
  return best / total(best);
}

}  // namespace

Urn::Urn(const Context& context, const Edges& given, std::span<const Index> component_of)
    : edges(given),
      components(Buffer<Index>::copy_of(context, component_of)),
      degrees(hyperpart::degrees(context, given)) {
  expect_labels(component_of, edges.nodes, edges.nodes);
  expect(edges.count && edges.size(0) > 1, "each edge must link something");
  const Index count = std::ranges::max(component_of) + 1;
  component_volumes.resize(count), component_sizes.resize(count);
  for (Index i = 0; i < edges.nodes; ++i)
    component_volumes[components[i]] += degrees[i], ++component_sizes[components[i]];
  for (const Buffer<double>& factors : {edges.weights, edges.values}) {
    expect(std::ranges::all_of(factors, [](double x) { return x >= 1e-9 && x <= 1e6; }),
           "weights and values must lie between 1e-9 and 1e6");
  }
}

UrnFit::UrnFit(const Context& context, const Urn& urn, std::span<const Index> given, Index k)
    : context(context), urn(urn), scratch(context, k) {
  expect_labels(given, urn.edges.nodes, k);
  labels = Buffer<Index>::copy_of(context, given);
  clusters.resize(k);
  for (Index i = 0; i < urn.edges.nodes; ++i) {
    Cluster& cluster = clusters[labels[i]];
    expect(!cluster.size || cluster.component == urn.components[i],
           "a cluster cannot span two components");
    cluster.component = urn.components[i];
    ++cluster.size;
    cluster.volume += urn.degrees[i];
  }
  for (Cluster& cluster : clusters) update(cluster);
  prior.fill(1.f / kLanes);
  fit_prior(30);
}

void UrnFit::update(Cluster& cluster) const {
  const double volume = urn.component_volumes[cluster.component];
  cluster.inverse_share = float(volume / std::max(cluster.volume, 1e-9 * volume));
  cluster.inverse_size = urn.edges.values.empty() ? 1.f / float(std::max(cluster.size, 1)) : 0;
}

void UrnFit::move(Index node, Index to) {
  for (const auto& [a, sign] : {std::pair(labels[node], -1), std::pair(to, 1)}) {
    clusters[a].size += sign;
    clusters[a].volume += sign * urn.degrees[node];
    update(clusters[a]);
  }
  labels[node] = to;
}

bool UrnFit::has_few_combinations() const {
  const Edges& edges = urn.edges;
  return edges.order && edges.values.empty() &&
         std::pow(clusters.size(), edges.order) < std::min(edges.count, kFitted) / 2;
}

std::vector<UrnFit::Representative> UrnFit::representatives(Offset stride) const {
  const Edges& edges = urn.edges;
  const Offset count = edges.count / stride, k = clusters.size();
  std::vector<Representative> found;
  if (!has_few_combinations()) {
    for (Offset e = 0; e < count * stride; e += stride) found.push_back({e, edges.weight(e)});
    return found;
  }
  std::vector<Offset> some(Offset(std::pow(k, edges.order) + 0.5), -1);
  const auto weights =
      sum_in_parts(context, count, count * edges.order, some.size(),
                   [&](double* sums, Offset begin, Offset end) {
                     with_small_size(edges.order, [&](auto size) {
                       for (Offset e = begin * stride; e < end * stride; e += stride) {
                         Offset cell = 0;
                         for (Offset j = 0; j < size; ++j)
                           cell = cell * k + labels[edges.pins[e * size + j]];
                         sums[cell] += edges.weight(e);
                         if (__atomic_load_n(&some[cell], __ATOMIC_RELAXED) < 0)
                           __atomic_store_n(&some[cell], e, __ATOMIC_RELAXED);
                       }
                     });
                   });
  for (Offset cell = 0; cell < std::ssize(some); ++cell) {
    if (some[cell] >= 0) found.push_back({some[cell], weights[cell]});
  }
  return found;
}

void UrnFit::fit_prior(int steps) {
  const Edges& edges = urn.edges;
  const auto sample =
      representatives(chunk_count(edges.count, (has_few_combinations() ? 8 : 1) * kFitted));
  const Offset count = sample.size();
  std::vector<Row> rows(count);
  vector_for(context, count, edges.grain() / 8 + 1, [&](Chunk c) {
    Counts& counts = scratch[c];
    for (Offset row = c.begin; row < c.end; ++row) {
      const auto [e, weight] = sample[row];
      const Lanes odds = log_odds(e, counts, [](Index, Lanes) {});
      store(rows[row].odds, exp2(odds - largest(odds)));
      // An edge of an undivided component has the same odds for each α.
      const bool silent = clusters[counts.pins.touched()[0]].inverse_share == 1;
      rows[row].weight = silent ? 0 : float(weight);
      rows[row].size_class = size_class(edges.size(e));
      counts.pins.clear();
    }
  });
  if (!edges.order) std::ranges::stable_sort(rows, {}, &Row::size_class);
  vector_for(context, kSizeClasses, edges.order || count < 2000 ? kSizeClasses : 1, [&](Chunk c) {
    for (Offset size = c.begin; size < c.end; ++size) {
      const auto own = std::ranges::equal_range(rows, size, {}, &Row::size_class);
      float* row = &prior[size * kLanes];
      if (!own.empty()) store(row, fitted_prior(own, load(row), steps));
    }
  });
}

// An edge's gain is the posterior mean of its clusters' parts, and a rest that its pins share.
Buffer<double> UrnFit::gains() const {
  const Offset k = clusters.size();
  const auto few = has_few_combinations() ? representatives(1) : std::vector<Representative>();
  const Offset count = few.empty() ? urn.edges.count : few.size();
  return sum_in_parts(context, count, few.empty() ? 4 * urn.edges.pins.size() : count, k,
                      [&](double* gains, Offset begin, Offset end) {
                        struct Part {
                          float odds[kLanes];
                          Index cluster;
                        };
                        Counts counts(k);
                        std::vector<Part> parts(k);
                        for (Offset at = begin; at < end; ++at) {
                          const Offset e = few.empty() ? at : few[at].edge;
                          Part* last = parts.data();
                          Lanes odds = log_odds(e, counts, [&](Index a, Lanes own) {
                            store(last->odds, own);
                            (last++)->cluster = a;
                          });
                          const double weight =
                              std::numbers::ln2 *
                              (few.empty() ? urn.edges.weight(e) : few[at].weight);
                          float rest = posterior(e, odds);
                          for (const Part* part = parts.data(); part < last; ++part) {
                            const float own = total(odds * load(part->odds));
                            gains[part->cluster] += weight * own;
                            rest -= own;
                          }
                          rest /= counts.all;
                          for (Index a : counts.pins.touched())
                            gains[a] += weight * rest * counts.pins[a];
                          counts.pins.clear();
                        }
                      });
}

}  // namespace hyperpart
