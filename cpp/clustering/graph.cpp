#include "clustering/graph.hpp"

#include <cmath>
#include <numeric>

#include "hypergraph/incidence.hpp"
#include "runtime/random.hpp"

namespace hyperpart {
namespace {

constexpr Offset kBatches = 32;  // in a round; nodes of one batch do not see each other move
constexpr Offset kRun = 4;       // consecutive nodes that go to one batch, since they share memory

// Where the clusters are few, their links are summed in a table, as the graph streams past.
Graph contract_by_table(const Context& context, const Graph& graph, std::span<const Index> labels,
                        Index k) {
  const Offset width = k + 3;
  std::vector<Index> groups(k);
  const auto sums = sum_in_parts(
      context, graph.size(), graph.links.size(), k * width,
      [&](double* table, Offset begin, Offset end) {
        for (Offset i = begin; i < end; ++i) {
          double* row = table + labels[i] * width;
          const Graph::Node& node = graph.nodes[i];
          if (!row[k + 2]) __atomic_store_n(&groups[labels[i]], node.group, __ATOMIC_RELAXED);
          for (auto link : graph[i]) row[labels[link.node]] += link.weight;
          row[k] += node.volume, row[k + 1] += node.inside, row[k + 2] += node.size;
        }
      },
      graph.starts.data());
  Graph coarse{Buffer<Graph::Node>(context, k), Buffer<Offset>::filled(context, k + 1, 0),
               Buffer<Graph::Link>(context, k * Offset(k)), graph.group_volumes};
  Offset count = 0;
  for (Index a = 0; a < k; coarse.starts[++a] = count) {
    const double* row = &sums[a * width];
    coarse.nodes[a] = {row[k], row[k + 1] + row[a], Index(row[k + 2]), groups[a]};
    for (Index b = 0; b < k; ++b)
      coarse.links[count] = {b, float(row[b])}, count += row[b] > 0 && b != a;
  }
  coarse.links.shrink(count);
  return coarse;
}

}  // namespace

Graph thinned_cliques(const Context& context, const Edges& edges, std::span<const Index> groups,
                      Offset reach, std::uint64_t seed) {
  expect_labels(groups, edges.nodes, edges.nodes);
  expect(reach >= 1 && reach <= 8, "a pin reaches 1 to 8 places");
  struct Record {
    Index node;
    Graph::Link link;
  };
  const Index last_group = std::ranges::max(groups);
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
          if (last_group && groups[a] != groups[b]) continue;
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
  graph.group_volumes.resize(last_group + 1);
  for (const Graph::Node& node : graph.nodes) graph.group_volumes[node.group] += node.volume;
  return graph;
}

Graph contract(const Context& context, const Graph& graph, std::span<const Index> labels, Index k) {
  expect_labels(labels, graph.size(), k);
  if (16.0 * k * k < graph.links.size()) return contract_by_table(context, graph, labels, k);
  Graph coarse{Buffer<Graph::Node>::filled(context, k, {}),
               Buffer<Offset>::filled(context, k + 1, 0),
               {},
               graph.group_volumes};
  std::vector<Offset> first(k + 2), work(k + 1);
  const Buffer<Index> members(context, graph.size());
  for (Index i = 0; i < graph.size(); ++i)
    ++first[labels[i] + 2], work[labels[i] + 1] += graph[i].size();
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::partial_sum(work.begin(), work.end(), work.begin());
  for (Index i = 0; i < graph.size(); ++i) members[first[labels[i] + 1]++] = i;

  const Grain grain = Grain::of_work(k, work.data());
  PerThread<Tally<float>> tallies(context, k);
  const auto links_of = [&](Chunk c) {
    Tally<float>& tally = tallies[c];
    std::vector<Graph::Link> links;
    links.reserve(std::min(work[c.end] - work[c.begin], 2 * kGrain));
    for (Index a = Index(c.begin); a < c.end; ++a) {
      Graph::Node sum;
      tally.reserve(work[a + 1] - work[a] + 1);
      for (Offset at = first[a]; at < first[a + 1]; ++at) {
        if (at % 1024 == 0) context.check();
        if (at + 8 < graph.size()) {
          __builtin_prefetch(&graph.starts[members[at + 8]]);
          __builtin_prefetch(&graph.nodes[members[at + 8]]);
          __builtin_prefetch(graph[members[at + 4]].data());
          __builtin_prefetch(graph[members[at + 4]].data() + 8);
          for (auto link : graph[members[at + 1]]) __builtin_prefetch(&labels[link.node]);
        }
        const Graph::Node& node = graph.nodes[members[at]];
        for (auto link : graph[members[at]]) tally[labels[link.node]] += link.weight;
        sum = {sum.volume + node.volume, sum.inside + node.inside + std::exchange(tally[a], 0),
               sum.size + node.size, node.group};
      }
      coarse.nodes[a] = sum;
      coarse.starts[a + 1] = std::max<Offset>(tally.size() - 1, 0);
      tally.drain([&](Index b, float weight) {
        if (b != a) links.push_back({b, weight});
      });
    }
    return links;
  };
  // Room that is never touched takes no memory, and only a batch of parts waits to be copied.
  coarse.links = Buffer<Graph::Link>(context, graph.links.size(), "the contracted graph");
  for (Offset done = 0, chunks = chunk_count(k, grain); done < chunks;) {
    std::vector<std::vector<Graph::Link>> parts(
        std::min<Offset>(chunks - done, 24 + context.threads()));
    const auto begin = [&](Offset part) { return grain.begin(done + part, k); };
    parallel_for(context, parts.size(), 1, [&](Chunk c) {
      parts[c.index] = links_of({begin(c.begin), begin(c.end), c.index, c.thread});
    });
    for (Offset a = begin(0), end = begin(parts.size()); a < end; ++a)
      coarse.starts[a + 1] += coarse.starts[a];
    parallel_for(context, parts.size(), 1, [&](Chunk c) {
      std::ranges::copy(parts[c.index], coarse.links.data() + coarse.starts[begin(c.index)]);
    });
    done += parts.size();
  }
  coarse.links.shrink(coarse.starts[k]);
  return coarse;
}

Buffer<Index> move_nodes(const Context& context, const Graph& graph, std::span<const Index> given,
                         double resolution, double cap, Index fewest, int rounds,
                         std::uint64_t seed) {
  const Index n = graph.size();
  expect_labels(given, n, n);
  const auto labels = Buffer<Index>::copy_of(context, given);
  const Index k = std::ranges::max(given) + 1;
  std::vector<double> volumes(k);
  std::vector<Index> sizes(k), waiting(n);
  Index clusters = 0;
  for (Index i = 0; i < n; ++i)
    volumes[labels[i]] += graph.nodes[i].volume, clusters += !sizes[labels[i]]++;
  std::iota(waiting.begin(), waiting.end(), 0);

  // A move raises modularity, times the whole volume, by links − penalty × the other's extra
  // volume.
  struct Move {
    Index node, from, to;
    float links, penalty;
    double volume, limit;
  };
  const Index salt = Index(mix(seed + 1) >> 33);  // settles ties
  const auto best_move = [&](Index i, Tally<float>& tally) {
    const Graph::Node& node = graph.nodes[i];
    const double whole = graph.group_volumes[node.group];
    const Index own = labels[i];
    Move move{i,
              own,
              own,
              0,
              float(resolution * node.volume / whole),
              node.volume,
              cap * whole - node.volume};
    tally.reserve(graph[i].size() + 1);
    for (auto link : graph[i]) tally[labels[link.node]] += link.weight;
    const float stay = std::exchange(tally[own], -1e30f) + float(1e-6 * node.volume);
    // Packed above its cluster, a positive gain is compared as an integer, without a branch.
    std::int64_t top = 0;
    const double rest = volumes[own] - node.volume;
    tally.drain([&](Index b, float links) {
      const float gain = links - stay - move.penalty * float(volumes[b] - rest);
      const std::int64_t packed =
          std::int64_t(std::bit_cast<std::int32_t>(gain)) << 32 | (b ^ salt);
      top = std::max(top, packed & -std::int64_t(volumes[b] <= move.limit));
    });
    if (top >> 32) {
      move.to = Index(top) ^ salt;
      move.links =
          std::bit_cast<float>(Index(top >> 32)) + move.penalty * float(volumes[move.to] - rest);
    }
    return move;
  };

  std::vector<std::vector<Move>> moves;
  std::vector<Index> moved;
  std::vector<std::uint8_t> queued(n);
  PerThread<Tally<float>> tallies(context, k);
  for (int round = 0; round < rounds && !waiting.empty(); ++round) {
    // Each window of the waiting nodes gives one run to each batch, so memory is read in order.
    const Offset count = waiting.size(), run = count > 64 * kBatches * kRun ? kRun : 1;
    const Offset windows = chunk_count(count, kBatches * run);
    const Offset grain = grain_for(windows, 8.0 * count / kBatches * graph.links.size() / n);
    moves.resize(chunk_count(windows, grain)), moved.clear();
    for (Offset batch = 0; batch < kBatches; ++batch) {
      const auto start = [&](Offset window) -> Offset {
        const std::uint64_t random = mix(Random(seed, round).next() + window);
        return (window * kBatches + ((random >> 32 | 1) * batch + random) % kBatches) * run;
      };
      vector_for(context, windows, grain, [&](Chunk c) {
        Tally<float>& tally = tallies[c];
        std::vector<Move> found = std::move(moves[c.index]);
        for (Offset window = c.begin; window < c.end; ++window) {
          const Index later = waiting[std::min(start(window + 2), count - 1)];
          __builtin_prefetch(&graph.starts[later]), __builtin_prefetch(&graph.nodes[later]);
          const Graph::Link* next = graph[waiting[std::min(start(window + 1), count - 1)]].data();
          for (int line = 0; line < 4; ++line) __builtin_prefetch(next + 8 * line);
          for (Offset at = start(window), end = std::min(at + run, count); at < end; ++at) {
            // Once clusters have formed, most nodes have no link outside their own. This pass has
            // no branch, so it also overlaps the cache misses that the tally would meet one by one.
            const Index i = waiting[at];
            Index outside = 0;
            for (auto link : graph[i]) {
              outside |= labels[link.node] ^ labels[i];
              __builtin_prefetch(&volumes[labels[link.node]]);
            }
            if (!outside) continue;
            if (const Move move = best_move(i, tally); move.to != move.from) found.push_back(move);
          }
        }
        moves[c.index] = std::move(found);
      });
      for (auto& part : moves) {
        for (const Move& move : part) {  // other cores hold these lines
          for (Index a : {move.from, move.to})
            __builtin_prefetch(&volumes[a], 1), __builtin_prefetch(&sizes[a], 1);
          __builtin_prefetch(&labels[move.node], 1);
        }
        for (const auto& [i, from, to, links, penalty, volume, limit] : part) {
          if (sizes[from] == 1 && clusters <= fewest) continue;
          queued[i] = !sizes[to] || volumes[to] > limit ||
                      links <= penalty * (volumes[to] + volume - volumes[from]);
          if (queued[i]) continue;
          volumes[from] -= volume, volumes[to] += volume;
          clusters -= !--sizes[from], ++sizes[to];
          labels[i] = to;
          moved.push_back(i);
        }
        part.clear();
      }
    }
    if (round + 1 == rounds || (count == n && 4 * std::ssize(moved) > n)) continue;
    parallel_for(context, moved.size(), graph.grain().size, [&](Chunk c) {
      for (Offset at = c.begin; at < c.end; ++at) {
        for (auto link : graph[moved[at]]) {
          if (labels[link.node] != labels[moved[at]])
            __atomic_store_n(&queued[link.node], 1, __ATOMIC_RELAXED);
        }
      }
    });
    Offset kept = 0;
    waiting.resize(n + Offset(1));
    for (Index i = 0; i < n; ++i) waiting[kept] = i, kept += std::exchange(queued[i], 0);
    waiting.resize(kept);
  }
  clusters = 0;
  for (Index& size : sizes) size = std::exchange(clusters, clusters + (size > 0));
  parallel_for(context, clusters < k ? n : 0, kGrain, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) labels[i] = sizes[labels[i]];
  });
  return labels;
}

}  // namespace hyperpart
