#include "clustering/multilevel.hpp"

#include <cmath>
#include <deque>
#include <numeric>
#include <queue>

#include "clustering/counts.hpp"

namespace hyperpart {
namespace {

constexpr Offset kSampled = 8;  // links from each pin of a large edge
constexpr Offset kVisits = 12;  // moves stop after this many looks at the average node

using Labels = std::vector<Index>;

struct Graph {
  struct Link {
    Index node;
    float weight;
  };
  std::vector<Offset> starts{0};
  std::vector<Link> links;
  std::vector<double> volumes;

  Index size() const { return Index(volumes.size()); }
  std::span<const Link> operator[](Index i) const {
    return {links.data() + starts[i], links.data() + starts[i + 1]};
  }

  // Ends a node whose links are in the tally.
  void add_node(Tally& tally, double volume) {
    for (Index j : tally.touched()) {
      if (j != size()) links.push_back({j, tally[j]});
    }
    tally.clear();
    starts.push_back(links.size());
    volumes.push_back(volume);
  }
};

Labels identity(Index size) {
  Labels labels(size);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

// Numbers the labels from 0, and counts them.
Index renumber(Labels& labels) {
  Labels number(labels.size(), -1);
  Index count = 0;
  for (Index& label : labels) label = number[label] < 0 ? number[label] = count++ : number[label];
  return count;
}

Graph sampled_graph(const Context& context, const Walk& walk, int runs) {
  const Affinity<float>& links = walk.links;
  double most = links.starts[links.nodes];
  for (Offset g = 0; g < links.large.count; ++g)
    most += links.large.size(g) * (std::min(kSampled, links.large.size(g) - 1) - 1.0);
  context.require(sizeof(Graph::Link) * most * (1 + 2 * std::min(runs, context.threads())),
                  "contracting the hypergraph");
  Graph graph;
  graph.links.reserve(most);
  Tally tally(links.nodes);
  for (Index i = 0; i < links.nodes; ++i) {
    if (i % 256 == 0) context.check(double(i) / links.nodes);
    links.for_neighbours(i, kSampled, [&](Index j, float weight) { tally.add(j, weight); });
    graph.add_node(tally, std::fmin(std::fmax(walk.degrees[i], 1e-30f), 1e30f));
  }
  return graph;
}

Graph contract(const Context& context, const Graph& graph, const Labels& labels, Index groups) {
  Labels first(groups, -1), next(graph.size());
  for (Index i = graph.size(); i-- > 0;) next[i] = std::exchange(first[labels[i]], i);
  Graph coarse;
  Tally tally(groups);
  for (Index group = 0; group < groups; ++group) {
    double volume = 0;
    for (Index i = first[group]; i >= 0; i = next[i]) {
      if (i % 256 == 0) context.check();
      for (auto link : graph[i]) tally.add(labels[link.node], link.weight);
      volume += graph.volumes[i];
    }
    coarse.add_node(tally, volume);
  }
  return coarse;
}

// Moves each node to the cluster that raises modularity most, then revisits the neighbours of
// those that moved. The number of clusters never falls below `fewest`.
void move_nodes(const Context& context, const Graph& graph, Labels& labels, Index fewest,
                double resolution, Random& random) {
  const Index n = graph.size();
  std::vector<double> volumes(n);
  Labels sizes(n), queue = identity(n);
  Index clusters = 0;
  for (Index i = 0; i < n; ++i)
    volumes[labels[i]] += graph.volumes[i], clusters += !sizes[labels[i]]++;
  const double pull = resolution / std::accumulate(volumes.begin(), volumes.end(), 0.0);
  random.shuffle(queue.data(), n);
  std::vector<char> queued(n, true);
  std::vector<float> towards(n);
  Index head = 0, tail = 0, waiting = n;
  const auto after = [n](Index at) { return at + 1 == n ? 0 : at + 1; };
  for (Offset visits = 0; waiting && visits < kVisits * n;
       ++visits, --waiting, head = after(head)) {
    if (visits % 256 == 0) context.check();
    const Index i = queue[head], old = labels[i];
    if (head + 8 < n) {
      __builtin_prefetch(&graph.starts[queue[head + 8]]);
      __builtin_prefetch(graph[queue[head + 4]].data());
    }
    queued[i] = false;
    if (sizes[old] == 1 && clusters <= fewest) continue;
    // Once clusters have formed, most nodes have no link outside their own.
    if (std::ranges::all_of(graph[i], [&](auto link) { return labels[link.node] == old; }))
      continue;
    for (auto link : graph[i]) towards[labels[link.node]] += link.weight;
    const double cost = pull * graph.volumes[i];
    volumes[old] -= graph.volumes[i];
    Index best = old;
    double top = towards[old] - cost * volumes[old] + 1e-6 * graph.volumes[i];
    for (auto link : graph[i]) {  // a cluster met again reads 0, and so cannot win
      const Index a = labels[link.node];
      const double gain = std::exchange(towards[a], 0) - cost * volumes[a];
      if (gain > top) top = gain, best = a;
    }
    volumes[best] += graph.volumes[i];
    if (best == old) continue;
    labels[i] = best;
    ++sizes[best];
    clusters -= !--sizes[old];
    for (auto link : graph[i]) {
      if (queued[link.node] || labels[link.node] == best) continue;
      queued[link.node] = true;
      queue[tail] = link.node;
      tail = after(tail);
      ++waiting;
    }
  }
}

Labels merge_smallest(const Context& context, const Graph& graph, Index k) {
  const Index n = graph.size();
  Labels parent = identity(n), next(n, -1), last = identity(n);  // each group lists its members
  const auto root = [&](Index i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  std::vector<double> volumes = graph.volumes;
  std::priority_queue<std::pair<double, Index>> by_volume;
  for (Index i = 0; i < n; ++i) by_volume.emplace(-volumes[i], i);
  const auto take_smallest = [&] {
    for (;;) {
      const auto [negated, i] = by_volume.top();
      by_volume.pop();
      if (parent[i] == i && -negated == volumes[i]) return i;
    }
  };
  Tally tally(n);
  for (Index groups = n; groups > k; --groups) {
    if (groups % 64 == 0) context.check();
    const Index small = take_smallest();
    for (Index i = small; i >= 0; i = next[i]) {
      for (auto link : graph[i]) tally.add(root(link.node), link.weight);
    }
    Index into = -1;
    for (Index a : tally.touched()) {
      if (a != small && (into < 0 || tally[a] / volumes[a] > tally[into] / volumes[into])) into = a;
    }
    tally.clear();
    while (into < 0 || into == small) into = take_smallest();  // a whole component
    parent[small] = into;
    next[last[into]] = small;
    last[into] = last[small];
    by_volume.emplace(-(volumes[into] += volumes[small]), into);
  }
  for (Index i = 0; i < n; ++i) parent[i] = root(i);
  return parent;
}

Labels one_run(const Context& context, const Graph& finest, Index k, Random random) {
  double resolution = 1;
  std::deque<Graph> coarser;
  std::vector<Labels> groupings;
  const auto level = [&](std::size_t depth) -> const Graph& {
    return depth ? coarser[depth - 1] : finest;
  };
  for (;;) {
    const Graph& graph = level(coarser.size());
    Labels labels = identity(graph.size());
    move_nodes(context, graph, labels, 1, resolution, random);
    const Index groups = renumber(labels);
    if (groups < k) {
      resolution *= 1.5;  // modularity prefers fewer clusters than were asked for
      if (graph.size() > 4 * Offset(k) && resolution < 1e9) continue;
    }
    if (groups < k || groups == graph.size()) break;
    coarser.push_back(contract(context, graph, labels, groups));
    groupings.push_back(std::move(labels));
  }
  const Graph& coarsest = level(coarser.size());
  Labels labels = k ? merge_smallest(context, coarsest, k) : identity(coarsest.size());
  for (std::size_t depth = coarser.size();; --depth) {
    move_nodes(context, level(depth), labels, k, resolution, random);
    renumber(labels);
    if (depth == 0) return labels;
    for (Index& group : groupings[depth - 1]) group = labels[group];
    labels = std::move(groupings[depth - 1]);
  }
}

}  // namespace

Buffer<Index> multilevel(const Context& context, const Walk& walk, Index k, int runs,
                         std::uint64_t seed) {
  const Offset n = walk.links.nodes;
  expect(k >= 0 && k <= n && n > 0 && runs >= 1 && runs <= 1000,
         "k or the number of runs is out of range");
  const Graph graph = sampled_graph(context, walk, runs);
  const Buffer<Index> labels(context, runs * n);
  parallel_for(context, runs, 1, [&](Chunk c) {
    std::ranges::copy(one_run(context, graph, k, Random(seed, c.index)), &labels[c.index * n]);
  });
  return labels;
}

}  // namespace hyperpart
