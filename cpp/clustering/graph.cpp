#include "clustering/graph.hpp"

#include <cmath>
#include <numeric>

#include "hypergraph/incidence.hpp"
#include "runtime/random.hpp"

namespace hyperpart {
namespace {

constexpr Offset kBatches =
    32;  // in a round of moves; nodes of one batch do not see each other move

}  // namespace

Graph thinned_cliques(const Context& context, const Edges& edges, std::span<const Index> groups,
                      Offset reach, std::uint64_t seed) {
  expect_labels(groups, edges.nodes, edges.nodes);
  expect(reach >= 1 && reach <= 8, "a pin reaches 1 to 8 places");
  struct Record {
    Index node;
    Graph::Link link;
  };
  const auto emit = [&](Offset begin, Offset end, auto sink) {
    std::vector<Offset> ring;
    for (Offset e = begin; e < end; ++e) {
      expect(edges.weight(e) >= 0 && edges.weight(e) < 1e30, "weights must be finite");
      const Offset size = edges.size(e), steps = std::min(reach, size / 2);
      ring.resize(size);
      std::iota(ring.begin(), ring.end(), edges.start(e));
      if (size > 2 * reach + 1) Random(seed, e).shuffle(ring.data(), size);
      double values = 0;
      for (Offset p : ring) values += edges.value(p);
      const double weight = edges.weight(e) * size / values / std::min(2 * reach, size - 1);
      for (Offset step = 1; step <= steps; ++step) {
        for (Offset j = 0; j < (2 * step == size ? step : size); ++j) {
          const Offset p = ring[j], q = ring[j + step < size ? j + step : j + step - size];
          const Index a = edges.pins[p], b = edges.pins[q];
          if (groups[a] != groups[b]) continue;
          const float link = float(weight * edges.value(p) * edges.value(q));
          sink(Record{a, {b, link}}), sink(Record{b, {a, link}});
        }
      }
    }
  };
  Graph graph;
  graph.starts = gather_by_node<Record>(
      context, edges, emit, [](const Record&) { return 1; },
      [&](Offset total) { graph.links = Buffer<Graph::Link>(context, total, "the clique graph"); },
      [&](const Record& record, Offset at) { graph.links[at] = record.link; });
  graph.nodes = Buffer<Graph::Node>(context, edges.nodes);
  parallel_for(context, edges.nodes, graph.grain(), [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      graph.nodes[i] = {1e-30, 0, 1, groups[i]};
      for (auto link : graph[i]) graph.nodes[i].volume += link.weight;
    }
  });
  graph.group_volumes.resize(std::ranges::max(groups) + 1);
  for (const Graph::Node& node : graph.nodes) graph.group_volumes[node.group] += node.volume;
  return graph;
}

Graph contract(const Context& context, const Graph& graph, std::span<const Index> labels, Index k) {
  expect_labels(labels, graph.size(), k);
  Graph coarse{Buffer<Graph::Node>::filled(context, k, {}),
               Buffer<Offset>::filled(context, k + 1, 0),
               {},
               graph.group_volumes};
  std::vector<Offset> first(k + 2);
  std::vector<Index> members(graph.size());
  for (Index a : labels) ++first[a + 2];
  std::partial_sum(first.begin(), first.end(), first.begin());
  for (Index i = 0; i < graph.size(); ++i) members[first[labels[i] + 1]++] = i;

  const Offset grain = grain_for(k, graph.links.size());
  std::vector<std::vector<Graph::Link>> parts(chunk_count(k, grain));
  PerThread<Tally> tallies(context, k);
  parallel_for(context, k, grain, [&](Chunk c) {
    Tally& tally = tallies[c];
    std::vector<Graph::Link> links;
    for (Offset a = c.begin; a < c.end; ++a) {
      Graph::Node& sum = coarse.nodes[a];
      for (Offset at = first[a]; at < first[a + 1]; ++at) {
        if (at % 1024 == 0) context.check();
        if (at + 8 < graph.size()) {
          __builtin_prefetch(&graph.starts[members[at + 8]]);
          __builtin_prefetch(&graph.nodes[members[at + 8]]);
          __builtin_prefetch(graph[members[at + 4]].data());
        }
        const Graph::Node& node = graph.nodes[members[at]];
        float inside = 0;
        for (auto link : graph[members[at]]) {
          if (labels[link.node] == a)
            inside += link.weight;
          else
            tally.add(labels[link.node], link.weight);
        }
        sum = {sum.volume + node.volume, sum.inside + node.inside + inside, sum.size + node.size,
               node.group};
      }
      for (Index b : tally.touched()) links.push_back({b, tally[b]});
      coarse.starts[a + 1] = tally.touched().size();
      tally.clear();
    }
    parts[c.index] = std::move(links);
  });
  std::partial_sum(coarse.starts.begin(), coarse.starts.end(), coarse.starts.begin());
  coarse.links = Buffer<Graph::Link>(context, coarse.starts[k], "the contracted graph");
  parallel_for(context, k, grain, [&](Chunk c) {
    std::ranges::copy(std::exchange(parts[c.index], {}),
                      coarse.links.data() + coarse.starts[c.begin]);
  });
  return coarse;
}

Buffer<Index> move_nodes(const Context& context, const Graph& graph, std::span<const Index> given,
                         double resolution, double cap, Index fewest, int rounds,
                         std::uint64_t seed) {
  const Index n = graph.size();
  expect_labels(given, n, n);
  const auto labels = Buffer<Index>::copy_of(context, given);
  std::vector<double> volumes(n);
  std::vector<Index> sizes(n), waiting(n), moved;
  Index clusters = 0;
  for (Index i = 0; i < n; ++i)
    volumes[labels[i]] += graph.nodes[i].volume, clusters += !sizes[labels[i]]++;
  std::iota(waiting.begin(), waiting.end(), 0);

  // The rise in modularity, times the volume, if `node` has `extra` more weight of links to b.
  const auto rise = [&](const Graph::Node& node, Index a, Index b, float extra) {
    const double whole = graph.group_volumes[node.group], joined = volumes[b] + node.volume;
    if (joined > cap * whole) return -1.0;
    return extra - node.volume * (resolution * (joined - volumes[a]) / whole + 1e-6);
  };
  struct Move {
    Index to;
    float extra;
  };
  std::vector<Move> moves;
  std::vector<std::uint8_t> disturbed(n);
  PerThread<Tally> tallies(context, n);
  Random random(seed);
  for (int round = 0; round < rounds && !waiting.empty(); ++round) {
    random.shuffle(waiting.data(), waiting.size());
    const Offset batch = chunk_count(waiting.size(), kBatches);
    moves.resize(batch);
    moved.clear();
    for (Offset first = 0; first < std::ssize(waiting); first += batch) {
      const auto nodes =
          std::span(waiting).subspan(first, std::min(batch, std::ssize(waiting) - first));
      parallel_for(context, nodes.size(), graph.grain() / 8 + 1, [&](Chunk c) {
        Tally& tally = tallies[c];
        for (Offset at = c.begin; at < c.end; ++at) {
          if (at + 8 < std::ssize(nodes)) {
            __builtin_prefetch(&graph.starts[nodes[at + 8]]);
            __builtin_prefetch(&graph.nodes[nodes[at + 8]]);
            __builtin_prefetch(graph[nodes[at + 4]].data());
          }
          const Index i = nodes[at], own = labels[i];
          moves[at] = {own, 0};
          // Once clusters have formed, most nodes have no link outside their own.
          if (std::ranges::all_of(graph[i], [&](auto link) { return labels[link.node] == own; }))
            continue;
          for (auto link : graph[i]) tally.add(labels[link.node], link.weight);
          // No cluster gains more than an empty one would, which spares most of them a look.
          const Graph::Node& node = graph.nodes[i];
          const double relief = resolution * node.volume * (volumes[own] - node.volume) /
                                graph.group_volumes[node.group];
          double top = 0, least = tally[own] - relief;
          for (Index b : tally.touched()) {
            if (tally[b] <= least) continue;
            const double gain = rise(node, own, b, tally[b] - tally[own]);
            if (gain > top) least += gain - top, top = gain, moves[at] = {b, tally[b] - tally[own]};
          }
          tally.clear();
        }
      });
      for (Offset at = 0; at < std::ssize(nodes); ++at) {
        const Index i = nodes[at], from = labels[i], to = moves[at].to;
        if (to == from || (sizes[from] == 1 && clusters <= fewest)) continue;
        disturbed[i] = !sizes[to] || rise(graph.nodes[i], from, to, moves[at].extra) <= 0;
        if (disturbed[i]) continue;
        volumes[from] -= graph.nodes[i].volume, volumes[to] += graph.nodes[i].volume;
        clusters -= !--sizes[from], ++sizes[to];
        labels[i] = to;
        moved.push_back(i);
      }
    }
    parallel_for(context, moved.size(), graph.grain(), [&](Chunk c) {
      for (Offset at = c.begin; at < c.end; ++at) {
        for (auto link : graph[moved[at]]) {
          if (labels[link.node] != labels[moved[at]])
            __atomic_store_n(&disturbed[link.node], 1, __ATOMIC_RELAXED);
        }
      }
    });
    waiting.clear();
    for (Index i = 0; i < n; ++i) {
      if (std::exchange(disturbed[i], 0)) waiting.push_back(i);
    }
  }
  clusters = 0;
  for (Index& size : sizes) size = std::exchange(clusters, clusters + (size > 0));
  for (Index& label : labels) label = sizes[label];
  return labels;
}

}  // namespace hyperpart
