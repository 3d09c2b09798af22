#include "clustering/urn.hpp"

#include <cmath>
#include <numbers>

namespace hyperpart {
namespace {

constexpr float kPseudocount = 0.125;  // edges imagined for each α

// Eight edges side by side: their odds for each α, and their weights.
struct alignas(32) Rows {
  float odds[kLanes][kLanes] = {}, weights[kLanes] = {};
};

// EM whose steps lengthen while they raise the likelihood (Salakhutdinov and Roweis 2003).
Lanes fitted_prior(std::span<const Rows> sample, Lanes best, int steps) {
  Lanes trial = best, slope = {};
  float reach = 1, top = -INFINITY;
  for (int step = 0; step < steps; ++step) {
    Lanes counts = kPseudocount / trial, likelihood = kPseudocount * log2(trial), sums[kLanes] = {};
    for (const Rows& rows : sample) {
      Lanes means = Lanes{} + 1e-30f;
      for (int alpha = 0; alpha < kLanes; ++alpha) means += load(rows.odds[alpha]) * trial[alpha];
      const Lanes share = load(rows.weights) / means;
      for (int alpha = 0; alpha < kLanes; ++alpha) sums[alpha] += load(rows.odds[alpha]) * share;
      likelihood += load(rows.weights) * log2(means);
    }
    for (int alpha = 0; alpha < kLanes; ++alpha) counts[alpha] += total(sums[alpha]);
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

Buffer<double> sizes_and_volumes(const Context& context, std::span<const Index> labels, Offset k,
                                 std::span<const double> degrees) {
  return sum_in_parts(
      context, labels.size(), labels.size(), 2 * k, [&](double* sums, Offset begin, Offset end) {
        for (Offset i = begin; i < end; ++i)
          sums[2 * Offset(labels[i])] += 1, sums[2 * Offset(labels[i]) + 1] += degrees[i];
      });
}

}  // namespace

Urn::Urn(const Context& context, const Edges& given, std::span<const Index> component_of)
    : edges(given),
      components(Buffer<Index>::copy_of(context, component_of)),
      degrees(hyperpart::degrees(context, given)) {
  expect_labels(component_of, edges.nodes, edges.nodes);
  expect(edges.count && edges.size(0) > 1, "each edge must link something");
  const Index count = std::ranges::max(component_of) + 1;
  const auto sums = sizes_and_volumes(context, component_of, count, degrees);
  for (Index c = 0; c < count; ++c)
    component_sizes.push_back(sums[2 * c]), component_volumes.push_back(sums[2 * c + 1]);
  for (const Buffer<double>& factors : {edges.weights, edges.values}) {
    expect(std::ranges::all_of(factors, [](double x) { return x >= 1e-9 && x <= 1e6; }),
           "weights and values must lie between 1e-9 and 1e6");
  }
}

UrnFit::UrnFit(const Context& context, const Urn& urn, std::span<const Index> given, Index k,
               Offset fitted)
    : context(context), urn(urn), scratch(context, k), fitted_(fitted) {
  expect_labels(given, urn.edges.nodes, k);
  labels = Buffer<Index>::copy_of(context, given);
  clusters.resize(k);
  const auto sums = sizes_and_volumes(context, labels, k, urn.degrees);
  for (Offset a = 0; a < k; ++a)
    clusters[a].size = Index(sums[2 * a]), clusters[a].volume = sums[2 * a + 1];
  if (urn.component_sizes.size() > 1) {
    bool within = true;
    for (Index i = 0; i < labels.size(); ++i) clusters[labels[i]].component = urn.components[i];
    for (Index i = 0; i < labels.size(); ++i)
      within &= clusters[labels[i]].component == urn.components[i];
    expect(within, "a cluster cannot span two components");
  }
  update_shares();
  prior.fill(1.f / kLanes);
  fit_prior(30);
}

void UrnFit::update_shares() {
  parallel_for(context, clusters.size(), kGrain / 4, [&](Chunk c) {
    for (Cluster& cluster : std::span(clusters).subspan(c.begin, c.end - c.begin)) {
      const double volume = urn.component_volumes[cluster.component];
      cluster.inverse_share = float(volume / std::max(cluster.volume, 1e-9 * volume));
      cluster.inverse_size = urn.edges.values.empty() ? 1.f / float(std::max(cluster.size, 1)) : 0;
      cluster.use = cluster.inverse_size / cluster.inverse_share;
    }
  });
}

void UrnFit::move(Index node, Index to) {
  Cluster &left = clusters[std::exchange(labels[node], to)], &joined = clusters[to];
  --left.size, left.volume -= urn.degrees[node];
  ++joined.size, joined.volume += urn.degrees[node];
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
    // A large edge shows its own α, so a few of them do for the prior.
    for (Offset e = 0, step; e < edges.count; e += step) {
      step = std::max(stride, std::min(edges.size(e) / 8, (edges.count - e) / 64));
      found.push_back({e, edges.weight(e) * double(step / stride)});
    }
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
      representatives(chunk_count(edges.count, has_few_combinations() ? 8 * kFitted : fitted_));
  // Each class of sizes has its own run of rows.
  std::vector<Offset> work{0}, places;
  std::array<Offset, kSizeClasses + 1> first = {};
  for (const auto& [e, _] : sample) {
    work.push_back(work.back() + edges.size(e) + 8);
    places.push_back(first[size_class(edges.size(e)) + 1]++);
  }
  for (int size = 0; size < kSizeClasses; ++size)
    first[size + 1] = first[size] + chunk_count(first[size + 1], kLanes);
  std::vector<Rows> rows(first.back());
  vector_for(context, sample.size(), Grain::of_work(sample.size(), work.data(), 2), [&](Chunk c) {
    Counts& counts = scratch[c];
    for (Offset at = c.begin; at < c.end; ++at) {
      const auto [e, weight] = sample[at];
      Lanes odds = log_odds(e, counts, [](Index, float) {});
      odds = exp2(odds - largest(odds));
      Rows& own = rows[first[size_class(edges.size(e))] + places[at] / kLanes];
      for (int alpha = 0; alpha < kLanes; ++alpha)
        own.odds[alpha][places[at] % kLanes] = odds[alpha];
      // An edge of an undivided component has the same odds for each α.
      const bool silent = clusters[labels[edges[e][0]]].inverse_share == 1;
      own.weights[places[at] % kLanes] = silent ? 0 : float(weight);
    }
  });
  vector_for(context, kSizeClasses, edges.order || sample.size() < 2000 ? kSizeClasses : 1,
             [&](Chunk c) {
               for (Offset size = c.begin; size < c.end; ++size) {
                 const std::span own(rows.data() + first[size], rows.data() + first[size + 1]);
                 float* row = &prior[size * kLanes];
                 if (!own.empty()) store(row, fitted_prior(own, load(row), steps));
               }
             });
}

std::vector<Score> UrnFit::scores() const {
  const Edges& edges = urn.edges;
  const auto few = has_few_combinations() ? representatives(1) : std::vector<Representative>();
  const auto add_edges = [&](double* sums, Offset begin, Offset end) {
    Counts counts(clusters.size());
    constexpr Offset kBatch = 32;  // edges whose posteriors overlap in the processor
    for (Offset first = begin; first < end; first += kBatch) {
      struct {
        Lanes odds;
        Offset edge;
        float all, squares;
        Index cluster;
      } found[kBatch];
      const Offset batch = std::min(kBatch, end - first);
      for (Offset at = 0; at < batch; ++at) {
        const Offset e = few.empty() ? first + at : few[first + at].edge;
        float all = 0, squares = 0;
        const Lanes odds = log_odds(e, counts, [&](Index, float r) { all += r, squares += r * r; });
        found[at] = {odds, e, all, squares, labels[edges[e][0]]};
      }
      for (Offset at = 0; at < batch; ++at) {
        auto& [odds, e, all, squares, cluster] = found[at];
        const double weight = few.empty() ? edges.weight(e) : few[first + at].weight;
        const float size = float(edges.size(e));
        double* own = sums + 2 * Offset(clusters[cluster].component);
        own[0] += weight * posterior(e, odds);
        own[1] += weight * ((all * all - squares) * size / (all * (size - 1)));
      }
    }
  };
  std::vector<Score> scores(urn.component_sizes.size());
  const auto sums = few.empty()
                        ? sum_over_edges(context, edges, 2 * scores.size(), add_edges)
                        : sum_in_parts(context, few.size(), 0, 2 * scores.size(), add_edges);
  std::vector<Index> counts(scores.size());
  for (const Cluster& cluster : clusters) {
    if (!cluster.size) continue;
    const double nodes = urn.component_sizes[cluster.component];
    const double share = std::min(cluster.volume / urn.component_volumes[cluster.component], 1.0);
    Score& score = scores[cluster.component];
    score.cost +=
        (counts[cluster.component]++ ? std::log(nodes) - 1 : 0) - cluster.size * std::log(share);
    score.entropy -= nodes * share * std::log(share);
    score.cut_by_chance += cluster.volume * (1 - share);
  }
  for (std::size_t c = 0; c < scores.size(); ++c) {
    scores[c].gain = std::max(std::numbers::ln2 * sums[2 * c], 0.0),
    scores[c].cut = sums[2 * c + 1];
    if (counts[c] < 2) scores[c] = {};
  }
  return scores;
}

}  // namespace hyperpart
