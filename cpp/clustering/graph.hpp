// The clique expansion, thinned to a few links for each pin, and the steps of multilevel clustering
// on it: move nodes by modularity (Blondel et al. 2008), contract, and merge.
#pragma once

#include "clustering/clusters.hpp"

namespace hyperpart {

// Nodes are clustered within their groups, which no link joins.
struct Graph {
  struct Link {
    Index node;
    float weight;
  };
  struct Node {
    double volume = 0, inside = 0;  // the weight of all its links, and of those contracted away
    Index size = 0, group = 0;
  };
  Buffer<Node> nodes;
  Buffer<Offset> starts;
  Buffer<Link> links;
  std::vector<double> group_volumes;

  Index size() const { return Index(nodes.size()); }
  Grain grain() const { return Grain::of_work(size(), starts.data()); }
  std::span<const Link> operator[](Offset i) const {
    return {links.data() + starts[i], links.data() + starts[i + 1]};
  }
};

// Sets each edge's pins on a ring in random order, and links each to the `reach` next on both
// sides. A pin's links weigh as much as its edge. Links between groups are left out.
Graph thinned_cliques(const Context& context, const Edges& edges, std::span<const Index> groups,
                      Offset reach, std::uint64_t seed);

// The graph of the k clusters.
Graph contract(const Context& context, const Graph& graph, std::span<const Index> labels, Index k);

// Moves nodes while modularity rises, and numbers the clusters from 0. A cluster takes no more than
// the share `cap` of its group's volume, and no fewer than `fewest` remain.
Buffer<Index> move_nodes(const Context& context, const Graph& graph, std::span<const Index> labels,
                         double resolution, double cap, Index fewest, int rounds,
                         std::uint64_t seed);

enum class Linkage {
  // The pair with the largest link / (volume × volume).
  average,
  // The pair with the least (v v′ / (v + v′)) / (cost + link / link by chance), for shares v.
  ward,
  // The smallest cluster, with its neighbour by `average`.
  smallest,
  // The pair that loses least of Σ volume × KL(share inside ‖ share) − cost × label entropy.
  evidence,
};

struct Merges {
  Buffer<Index> pairs;       // rows of (the node that goes, the node that stands for both)
  Buffer<double> strengths;  // of the split that each undoes, judged within the two alone; under
                             // ward, its distance
};
// Merges until each group has `each` clusters or `fewest` remain in all.
Merges merge_order(const Context& context, const Graph& graph, Linkage linkage, double cost,
                   double cap, Index each, Index fewest);

}  // namespace hyperpart
