// Greedy agglomeration. A heap holds each cluster's best merge, and an entry is checked again when
// it comes to the top.
#include <cmath>
#include <numeric>
#include <queue>
#include <set>

#include "clustering/graph.hpp"

namespace hyperpart {
namespace {

constexpr Offset kWeighed = 16;  // of a cluster's densest neighbours, where the linkage is costly
// A partner that has grown by less than this keeps a merge's place in the order.
constexpr double kGrown = 1.1;

class Merger {
 public:
  Merger(const Context& context, const Graph& graph, Linkage linkage, double cost, double cap,
         Offset fewest)
      : graph_(graph),
        linkage_(linkage),
        cost_(cost),
        cap_(cap),
        parent_(graph.size()),
        clusters_(graph.size()),
        volumes_(graph.size()),
        by_volume_(graph.group_volumes.size()),
        tallies_(context, graph.size()) {
    std::iota(parent_.begin(), parent_.end(), 0);
    for (Index a = 0; a < graph.size(); ++a) volumes_[a] = float(graph.nodes[a].volume);
    // Where many clusters each take part in few merges, their lightest links decide nothing.
    const bool prunes = fewest > 256 && 16 * fewest > graph.size();
    parallel_for(context, graph.size(), graph.grain(), [&](Chunk c) {
      std::vector<Graph::Link> links;
      for (Offset a = c.begin; a < c.end; ++a) {
        links.assign(graph[a].begin(), graph[a].end());
        const auto kept = prunes ? densest(links) : links;
        clusters_[a] = {graph.nodes[a], evidence(graph.nodes[a]), {kept.begin(), kept.end()}};
      }
    });
    for (Index a = 0; a < graph.size(); ++a)
      by_volume_[graph.nodes[a].group].emplace(graph.nodes[a].volume, a);
  }

  Merges run(const Context& context, Offset each, Offset fewest) {
    std::vector<Index> pairs;
    std::vector<double> strengths;
    Tally<float> tally(graph_.size());
    const auto open = [&](Index a) {
      return parent_[a] == a && std::ssize(by_volume_[clusters_[a].node.group]) > each;
    };
    for (Offset left = graph_.size(), steps = 0; left > fewest;) {
      if (++steps % 64 == 0) context.check();
      if (heap_.empty()) {
        std::vector<Merge> best(graph_.size());
        for (Index a = 0; a < graph_.size(); ++a) parent_[a] = root(a);
        parallel_for(context, graph_.size(), Grain::of_work(graph_.size(), graph_.starts.data(), 8),
                     [&](Chunk c) {
                       for (Index a = Index(c.begin); a < c.end; ++a) {
                         if (open(a)) best[a] = best_merge(a, tallies_[c]);
                       }
                     });
        std::erase_if(best, [](const Merge& merge) { return merge.into < 0; });
        if (best.empty()) break;
        heap_ = std::priority_queue(std::less<Merge>(), std::move(best));
      }
      Merge top = heap_.top();
      heap_.pop();
      if (!open(top.from) || top.stamp != clusters_[top.from].stamp) continue;
      if (parent_[top.into] != top.into || top.into_volume != clusters_[top.into].node.volume) {
        // A hub would otherwise have all its leaves scanned again each time that it takes one in.
        const Merge old = std::exchange(top, best_merge(top.from, tally));
        if (top.into != root(old.into) || top.into_volume > kGrown * old.into_volume) {
          heap_.push(top);
          continue;
        }
      }
      strengths.push_back(linkage_ == Linkage::ward ? 1 / top.merit
                                                    : strength(clusters_[top.from].node,
                                                               clusters_[top.into].node, top.link));
      const auto [gone, kept] = merge(top);
      pairs.insert(pairs.end(), {gone, kept});
      --left;
      // A hub that takes in many leaves is not scanned again for each.
      Cluster& cluster = clusters_[kept];
      const bool due =
          cluster.links.size() < 256 || 4 * cluster.unscanned > std::ssize(cluster.links);
      if (open(kept) && due) heap_.push(best_merge(kept, tally));
    }
    return {Buffer<Index>::copy_of(context, pairs), Buffer<double>::copy_of(context, strengths)};
  }

 private:
  struct Cluster {
    Graph::Node node;
    double evidence;
    std::vector<Graph::Link> links;
    Offset unscanned = 0;
    Index stamp = 0;
  };
  struct Merge {
    double merit = -INFINITY, into_volume = 0;
    Index from = 0, into = -1, stamp = 0;
    float link = 0;
    bool operator<(const Merge& other) const {
      return std::tie(merit, from) < std::tie(other.merit, other.from);
    }
  };

  Index root(Index a) {
    while (parent_[parent_[a]] != parent_[a]) a = parent_[a] = parent_[parent_[a]];
    return parent_[a];
  }

  static Graph::Node joined(const Graph::Node& a, const Graph::Node& b, double link) {
    return {a.volume + b.volume, a.inside + b.inside + 2 * link, a.size + b.size, a.group};
  }

  // The information in the 2 × 2 table of their links, over that in their nodes' labels.
  static double strength(const Graph::Node& a, const Graph::Node& b, double link) {
    const auto term = [](double x) { return x > 0 ? x * std::log(x) : 0; };
    const double first = a.inside + link, second = b.inside + link;
    const double gain = term(a.inside) + term(b.inside) + 2 * term(link) + term(first + second) -
                        2 * (term(first) + term(second));
    const double cost = term(a.size + b.size) - term(a.size) - term(b.size);
    return link * link < a.inside * b.inside ? gain / 2 / cost : 0;
  }

  double evidence(const Graph::Node& node) const {
    if (linkage_ != Linkage::evidence) return 0;
    const double share = std::min(node.volume / graph_.group_volumes[node.group], 1 - 1e-9);
    const double inside = std::clamp(node.inside / node.volume, share, 1 - 1e-9);
    const double divergence =
        inside * std::log(inside / share) + (1 - inside) * std::log((1 - inside) / (1 - share));
    return node.volume * divergence + cost_ * node.size * std::log(share);
  }

  // Puts those links first, and returns them.
  std::span<Graph::Link> densest(std::span<Graph::Link> links) const {
    if (std::ssize(links) <= kWeighed) return links;
    std::vector<std::uint64_t> keys(links.size());  // the density's bits, above the link's place
    for (std::size_t j = 0; j < links.size(); ++j) {
      const float density = links[j].weight * links[j].weight / volumes_[links[j].node];
      keys[j] = std::uint64_t(std::bit_cast<std::uint32_t>(density)) << 32 | j;
    }
    std::ranges::nth_element(keys, keys.begin() + kWeighed, std::greater{});
    keys.resize(kWeighed);
    std::ranges::sort(keys, {}, [](std::uint64_t key) { return std::uint32_t(key); });
    for (Offset j = 0; j < kWeighed; ++j) std::swap(links[j], links[std::uint32_t(keys[j])]);
    return links.first(kWeighed);
  }

  Merge best_merge(Index a, Tally<float>& tally) {
    Cluster& cluster = clusters_[a];
    const Graph::Node& node = cluster.node;
    const double whole = graph_.group_volumes[node.group];
    auto& links = cluster.links;
    tally.reserve(links.size());
    for (auto link : links) tally[root(link.node)] += link.weight;
    links.clear();
    tally.drain([&](Index b, float weight) {
      if (b != a) links.push_back({b, weight});
    });
    cluster.unscanned = 0;
    Merge best{.from = a, .stamp = ++cluster.stamp};
    const auto consider = [&](Graph::Link link) {
      const Cluster& other = clusters_[link.node];
      double merit =
          linkage_ == Linkage::evidence
              ? evidence(joined(node, other.node, link.weight)) - cluster.evidence - other.evidence
              : link.weight * whole / (node.volume * volumes_[link.node]);
      if (linkage_ == Linkage::ward)
        merit = (merit + cost_) * (whole / node.volume + whole / volumes_[link.node]);
      if (best.into < 0 || merit > best.merit)
        best = {merit, other.node.volume, a, link.node, cluster.stamp, link.weight};
    };
    for (auto link : linkage_ == Linkage::evidence ? densest(links) : links) {
      if (cap_ >= 1 || node.volume + volumes_[link.node] <= cap_ * whole) consider(link);
    }
    if (best.into < 0) {
      // Under ward, separate components would otherwise gather into a cluster of their own.
      const auto smallest = by_volume_[node.group].begin();
      const Index largest = by_volume_[node.group].rbegin()->second;
      const Index b = linkage_ == Linkage::ward && !clusters_[largest].links.empty() && largest != a
                          ? largest
                          : (smallest->second == a ? std::next(smallest) : smallest)->second;
      const auto link = std::ranges::find(links, b, &Graph::Link::node);
      consider(link == links.end() ? Graph::Link{b, 0} : *link);
    }
    if (linkage_ == Linkage::smallest) best.merit = -node.volume;
    return best;
  }

  std::pair<Index, Index> merge(const Merge& merge) {
    Index gone = merge.from, kept = merge.into;
    if (clusters_[gone].links.size() > clusters_[kept].links.size()) std::swap(gone, kept);
    Cluster &small = clusters_[gone], &large = clusters_[kept];
    auto& order = by_volume_[large.node.group];
    order.erase({small.node.volume, gone}), order.erase({large.node.volume, kept});
    large.node = joined(small.node, large.node, merge.link);
    large.evidence = evidence(large.node), volumes_[kept] = float(large.node.volume);
    order.emplace(large.node.volume, kept);
    large.links.insert(large.links.end(), small.links.begin(), small.links.end());
    large.unscanned += small.links.size();
    ++large.stamp;
    std::vector<Graph::Link>().swap(small.links);
    parent_[gone] = kept;
    return {gone, kept};
  }

  const Graph& graph_;
  Linkage linkage_;
  double cost_, cap_;
  std::vector<Index> parent_;
  std::vector<Cluster> clusters_;
  std::vector<float> volumes_;  // apart from the rest, so that they stay in the cache
  std::vector<std::set<std::pair<double, Index>>> by_volume_;  // of each group
  std::priority_queue<Merge> heap_;
  PerThread<Tally<float>> tallies_;
};

}  // namespace

Merges merge_order(const Context& context, const Graph& graph, Linkage linkage, double cost,
                   double cap, Index each, Index fewest) {
  expect(each >= 1 && cost >= 0 && cost < 1e30, "each group keeps a cluster, at a finite cost");
  context.require(16.0 * graph.links.size() + 200.0 * graph.size(), "merging clusters");
  return Merger(context, graph, linkage, cost, cap, fewest).run(context, each, fewest);
}

}  // namespace hyperpart
