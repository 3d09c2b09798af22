// Sparse sums of v vᵀ over groups, a row at a time (Gustavson 1978). The entries are counted first,
// so a matrix that cannot fit is refused before it is allocated.
#include <numeric>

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
  const Buffer<Offset> work = Buffer<Offset>::filled(context, n + 1, 0);
  const Offset fewest_entries =
      chunk_starts(context, n, Grain::of_work(n, member_of.starts.data()), [&](Chunk c) {
        Offset sum = 0;
        for (Offset i = c.begin; i < c.end; ++i) {
          Offset largest = 0;
          for (Offset g : member_of[i])
            largest = std::max(largest, groups.size(g)), work[i + 1] += groups.size(g);
          sum += largest;
        }
        return sum;
      }).back();
  context.require(12.0 * fewest_entries, "the sparse matrix W");
  std::partial_sum(work.begin(), work.end(), work.begin());

  PerThread<Tally<double>> rows(context, n);
  const auto sum_row = [&](Index i, Tally<double>& row, const auto& add) {
    row.reserve(work[i + 1] - work[i] + 1);
    if (diagonal[i] != 0) row[i];
    for (Offset g : member_of[i]) add(g);
  };
  SparseMatrix matrix{Buffer<Offset>(context, n + 1), {}, {}};
  const Offset grain = grain_for(n, n + work[n]);
  // In batches, so that a count that passes the budget stops early.
  for (Offset first = 0, entries = 0; first < n; first += 1024 * grain) {
    const Offset count = std::min(n - first, 1024 * grain);
    entries += chunk_starts(context, count, {grain, &work[first]}, [&](Chunk c) {
                 Tally<double>& row = rows[c];
                 Offset sum = 0;
                 for (Index i = first + c.begin; i < first + c.end; ++i) {
                   sum_row(i, row, [&](Offset g) {
                     for (Index j : groups[g]) row[j];
                   });
                   sum += matrix.offsets[i + 1] = row.size();
                   row.drain([](Index, double) {});
                 }
                 return sum;
               }).back();
    context.require(12.0 * entries, "part of the sparse matrix W");
  }
  allocate(context, matrix);

  parallel_for(context, n, {grain, work.data()}, [&](Chunk c) {
    Tally<double>& row = rows[c];
    for (Index i = c.begin; i < c.end; ++i) {
      sum_row(i, row, [&](Offset g) {
        const Offset first = groups.start(g);
        const auto group = groups[g];
        const double own =
            groups.values.empty()
                ? 1
                : groups.values[first + (std::ranges::lower_bound(group, i) - group.begin())];
        for (Offset p = 0; p < std::ssize(group); ++p)
          row[group[p]] += groups.weight(g) * (own * groups.value(first + p));
      });
      Offset at = matrix.offsets[i];
      row.sort();
      row.drain([&](Index j, double sum) {
        matrix.columns[at] = j;
        matrix.values[at++] = j == i ? diagonal[i] : scale * sum;
      });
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
