// Greedy agglomeration. A heap holds each cluster's best merge, and an entry is checked again when
// it comes to the top.
#include <cmath>
#include <numeric>
#include <queue>
#include <set>

#include "clustering/graph.hpp"

namespace hyperpart {
namespace {

class Merger {
 public:
  Merger(const Graph& graph, Linkage linkage, double cost, double cap)
      : graph_(graph),
        linkage_(linkage),
        cost_(cost),
        cap_(cap),
        parent_(graph.size()),
        clusters_(graph.size()),
        by_volume_(graph.group_volumes.size()),
        tally_(graph.size()) {
    std::iota(parent_.begin(), parent_.end(), 0);
    for (Index a = 0; a < graph.size(); ++a) {
      const Graph::Node& node = graph.nodes[a];
      clusters_[a] = {node, evidence(node), {graph[a].begin(), graph[a].end()}};
      by_volume_[node.group].emplace(node.volume, a);
    }
  }

  std::vector<Index> run(const Context& context, Offset each, Offset fewest) {
    std::vector<Index> merges;
    const auto open = [&](Index a) {
      return parent_[a] == a && std::ssize(by_volume_[clusters_[a].node.group]) > each;
    };
    for (Offset left = graph_.size(), steps = 0; left > fewest;) {
      if (++steps % 64 == 0) context.check();
      if (heap_.empty()) {
        for (Index a = 0; a < graph_.size(); ++a) {
          if (a % 64 == 0) context.check();
          if (open(a)) heap_.push(best_merge(a));
        }
        if (heap_.empty()) break;
      }
      const Merge top = heap_.top();
      heap_.pop();
      if (!open(top.from) || top.stamp != clusters_[top.from].stamp) continue;
      if (parent_[top.into] != top.into || top.into_size != clusters_[top.into].node.size) {
        heap_.push(best_merge(top.from));
        continue;
      }
      const auto [gone, kept] = merge(top);
      merges.insert(merges.end(), {gone, kept});
      --left;
      // A hub that takes in many leaves is not scanned again for each.
      Cluster& cluster = clusters_[kept];
      const bool due =
          cluster.links.size() < 256 || 8 * cluster.unscanned > std::ssize(cluster.links);
      if (open(kept) && due) heap_.push(best_merge(kept));
    }
    return merges;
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
    double merit;
    Index from, into, stamp, into_size;
    float link;
    bool operator<(const Merge& other) const {
      return std::tie(merit, from) < std::tie(other.merit, other.from);
    }
  };

  Index root(Index a) {
    while (parent_[a] != a) a = parent_[a] = parent_[parent_[a]];
    return a;
  }

  static Graph::Node joined(const Graph::Node& a, const Graph::Node& b, double link) {
    return {a.volume + b.volume, a.inside + b.inside + 2 * link, a.size + b.size, a.group};
  }

  double evidence(const Graph::Node& node) const {
    if (linkage_ != Linkage::evidence) return 0;
    const double share = std::min(node.volume / graph_.group_volumes[node.group], 1 - 1e-9);
    const double inside = std::clamp(node.inside / node.volume, share, 1 - 1e-9);
    const double divergence =
        inside * std::log(inside / share) + (1 - inside) * std::log((1 - inside) / (1 - share));
    return node.volume * divergence + cost_ * node.size * std::log(share);
  }

  Merge best_merge(Index a) {
    Cluster& cluster = clusters_[a];
    const Graph::Node& node = cluster.node;
    const double whole = graph_.group_volumes[node.group];
    for (auto link : cluster.links) tally_.add(root(link.node), link.weight);
    cluster.links.clear();
    cluster.unscanned = 0;
    Merge best{-INFINITY, a, -1, ++cluster.stamp, 0, 0};
    const auto consider = [&](Index b) {
      const Cluster& other = clusters_[b];
      const double merit =
          linkage_ == Linkage::evidence
              ? evidence(joined(node, other.node, tally_[b])) - cluster.evidence - other.evidence
              : tally_[b] * whole / (node.volume * other.node.volume);
      if (best.into < 0 || merit > best.merit)
        best = {merit, a, b, cluster.stamp, other.node.size, tally_[b]};
    };
    for (Index b : tally_.touched()) {
      if (b == a) continue;
      cluster.links.push_back({b, tally_[b]});
      if (node.volume + clusters_[b].node.volume <= cap_ * whole) consider(b);
    }
    if (best.into < 0) {
      const auto smallest = by_volume_[node.group].begin();
      consider((smallest->second == a ? std::next(smallest) : smallest)->second);
    }
    tally_.clear();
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
    large.evidence = evidence(large.node);
    order.emplace(large.node.volume, kept);
    large.links.insert(large.links.end(), small.links.begin(), small.links.end());
    large.unscanned += small.links.size();
    ++large.stamp;
    small.links = {};
    parent_[gone] = kept;
    return {gone, kept};
  }

  const Graph& graph_;
  Linkage linkage_;
  double cost_, cap_;
  std::vector<Index> parent_;
  std::vector<Cluster> clusters_;
  std::vector<std::set<std::pair<double, Index>>> by_volume_;  // of each group
  std::priority_queue<Merge> heap_;
  Tally tally_;
};

}  // namespace

Buffer<Index> merge_order(const Context& context, const Graph& graph, Linkage linkage, double cost,
                          double cap, Index each, Index fewest) {
  expect(each >= 1 && cost >= 0 && cost < 1e30, "each group keeps a cluster, at a finite cost");
  context.require(16.0 * graph.links.size() + 200.0 * graph.size(), "merging clusters");
  return Buffer<Index>::copy_of(context,
                                Merger(graph, linkage, cost, cap).run(context, each, fewest));
}

}  // namespace hyperpart
