// Sparse sums of v vᵀ over groups, a row at a time (Gustavson 1978). The entries are counted first,
// so a matrix that cannot fit is refused before it is allocated.
#include "cooccurrence/cooccurrence.hpp"
#include "hypergraph/incidence.hpp"

namespace hyperpart {
namespace {

// Room for the entries; `offsets` holds each row's length after its place.
void allocate(const Context& context, SparseMatrix& matrix) {
  const Offset n = matrix.offsets.size() - 1;
  matrix.offsets[0] = 0;
  for (Offset i = 0; i < n; ++i) matrix.offsets[i + 1] += matrix.offsets[i];
  const Offset entries = matrix.offsets[n];
  // Past 2³¹ entries SciPy copies the columns to 64 bits.
  context.require((entries > kMaxNodes ? 20.0 : 12.0) * entries, "the sparse matrix W");
  matrix.columns = Buffer<Index>(context, entries);
  matrix.values = Buffer<double>(context, entries);
}

}  // namespace

SparseMatrix sparse_gram(const Context& context, const Edges& groups, double scale,
                         std::span<const double> diagonal) {
  const Offset n = groups.nodes;
  expect(std::ssize(diagonal) == n, "each node needs a diagonal entry");
  const Incidence member_of = incidence(context, groups, [](Offset g, Offset) { return g; });
  // A row is at least as long as its largest group, which gives a bound in linear time.
  double fewest_entries = 0, work = n;
  for (Offset i = 0; i < n; ++i) {
    if (i % kGrain == 0) context.check();
    Offset largest = 0;
    for (Offset g : member_of[i])
      largest = std::max(largest, groups.size(g)), work += groups.size(g);
    fewest_entries += largest;
  }
  context.require(12 * fewest_entries, "the sparse matrix W");

  const auto last_row = Buffer<Index>::filled(context, n * context.threads(), -1);
  const Offset grain = grain_for(n, work);
  SparseMatrix matrix{Buffer<Offset>(context, n + 1), {}, {}};
  // In batches, so that a count that passes the budget stops early.
  for (Offset first = 0, entries = 0; first < n; first += 1024 * grain) {
    const Offset rows = std::min(n - first, 1024 * grain);
    entries += chunk_starts(context, rows, grain, [&](Chunk c) {
                 Index* seen = &last_row[c.thread * n];
                 Offset sum = 0;
                 for (Index i = first + c.begin; i < first + c.end; ++i) {
                   Offset length = diagonal[i] != 0;
                   seen[i] = i;
                   for (Offset g : member_of[i]) {
                     for (Index j : groups[g]) length += std::exchange(seen[j], i) != i;
                   }
                   sum += matrix.offsets[i + 1] = length;
                 }
                 return sum;
               }).back();
    context.require(12.0 * entries, "part of the sparse matrix W");
  }
  allocate(context, matrix);

  std::fill(last_row.begin(), last_row.end(), -1);
  const auto row_sums = Buffer<double>::filled(context, n * context.threads(), 0);
  parallel_for(context, n, grain, [&](Chunk c) {
    Index* seen = &last_row[c.thread * n];
    double* sums = &row_sums[c.thread * n];
    for (Index i = c.begin; i < c.end; ++i) {
      Index *columns = matrix.columns.data() + matrix.offsets[i], *next = columns;
      seen[i] = i;
      if (diagonal[i] != 0) *next++ = i;
      for (Offset g : member_of[i]) {
        const Offset first = groups.start(g);
        const auto group = groups[g];
        const double own =
            groups.values.empty()
                ? 1
                : groups.values[first + (std::ranges::lower_bound(group, i) - group.begin())];
        for (Offset p = 0; p < std::ssize(group); ++p) {
          if (std::exchange(seen[group[p]], i) != i) *next++ = group[p];
          sums[group[p]] += groups.weight(g) * (own * groups.value(first + p));
        }
      }
      if ((next - columns) * 32 < n) {
        std::sort(columns, next);
      } else {  // reading a long row off in order is cheaper
        for (Index j = 0, *at = columns; at != next; ++j) {
          *at = j;
          at += seen[j] == i && (j != i || diagonal[i] != 0);
        }
      }
      double* values = matrix.values.data() + matrix.offsets[i];
      for (Index j : std::span(columns, next)) {
        *values++ = j == i ? diagonal[i] : scale * std::exchange(sums[j], 0);
      }
      sums[i] = 0;
    }
  });
  return matrix;
}

SparseMatrix compress(const Context& context, std::span<const double> dense, Offset n) {
  expect(n >= 0 && n <= kMaxNodes && std::ssize(dense) == n * n, "the matrix must be square");
  SparseMatrix matrix{Buffer<Offset>(context, n + 1), {}, {}};
  const Offset grain = grain_for(n, double(n) * n);
  vector_for(context, n, grain, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      matrix.offsets[i + 1] = n - std::ranges::count(dense.subspan(i * n, n), 0.0);
    }
  });
  allocate(context, matrix);
  parallel_for(context, n, grain, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      for (Offset j = 0, at = matrix.offsets[i]; at < matrix.offsets[i + 1] && j < n; ++j) {
        matrix.columns[at] = Index(j);
        matrix.values[at] = dense[i * n + j];
        at += dense[i * n + j] != 0;
      }
    }
  });
  return matrix;
}

}  // namespace hyperpart
