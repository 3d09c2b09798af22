// W = ÂÂᵀ from the edge list (Ghoshdastidar and Dukkipati 2014). A face is an edge with one node
// taken out, and W[i, j] sums over the faces that both i and j complete.
#pragma once

#include "hypergraph/edges.hpp"

namespace hyperpart {

// Calls take(j, key) for the face without the edge's j-th pin.
template <class Size, class Take>
void packed_faces(const Index* edge, Size size, int bits, const Take& take) {
  for (int j = 0; j < size; ++j) {
    std::uint64_t key = 0;
    for (int i = 0; i < size; ++i) key = i == j ? key : key << bits | edge[i];
    take(j, key);
  }
}

struct Faces {
  Edges shared;     // for each face with two or more completions: those nodes, and their weights
  Offset distinct;  // how many faces there are, shared or not
};

// A face of an edge of size m weighs weight_by_size[m], or 1 if that is empty. Every edge must
// link something. Tests lower `hash_bits` to force collisions.
Faces group_faces(const Context& context, const Edges& edges,
                  std::span<const double> weight_by_size, int hash_bits);

// The Gram kernels sum weight × v vᵀ over the groups, where v holds a group's values. They multiply
// that by `scale`, and put `diagonal` in place of its diagonal.
Buffer<double> gram_by_pairs(const Context& context, const Edges& groups, double scale,
                             std::span<const double> diagonal);
Buffer<double> gram_by_panels(const Context& context, const Edges& groups, double scale,
                              std::span<const double> diagonal);
// For unweighted groups; it is gram_by_pairs where the counts fit the cache.
Buffer<double> count_pairs(const Context& context, const Edges& groups, double scale,
                           std::span<const double> diagonal);

struct SparseMatrix {
  Buffer<Offset> offsets;
  Buffer<Index> columns;
  Buffer<double> values;
};
SparseMatrix sparse_gram(const Context& context, const Edges& groups, double scale,
                         std::span<const double> diagonal);
SparseMatrix compress(const Context& context, std::span<const double> dense, Offset n);

// `scale` times the count of shared faces, for unweighted edges of one size.
Buffer<double> cooccurrence_by_bits(const Context& context, const Edges& edges, double scale);
Buffer<double> cooccurrence_by_counts(const Context& context, const Edges& edges, double scale,
                                      std::span<const double> diagonal);

}  // namespace hyperpart
