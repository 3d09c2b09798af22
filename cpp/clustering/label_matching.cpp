#include "clustering/label_matching.hpp"

#include <limits>
#include <queue>
#include <tuple>

#include "hypergraph/edges.hpp"

namespace hyperpart {
namespace {

constexpr Offset kUnreached = std::numeric_limits<Offset>::max();

// Keeps row.price + column.price >= count in every cell, with equality where they are matched.
// Whatever is unmatched has price 0, so the prices add up to the best overlap.
class Matching {
 public:
  // Each edge of `cells` joins a row to a column, which is numbered after the rows.
  Matching(const Context& context, const Edges& cells)
      : context_(context),
        cells_(cells),
        labels_(Buffer<Label>::filled(context, cells.nodes, Label{})) {}

  // Adds the row whose cells begin at `first`, and returns the gain in overlap.
  Offset add_row(Offset first) {
    const Index root = cells_[first][0];
    Label& row = labels_[root];
    row.first_cell = first;
    for_cells(root, [&](Index column, Offset count) {
      row.price = std::max(row.price, count - labels_[column].price);
    });
    shortest_ = kUnreached;
    scan(root, 0);
    while (!queue_.empty() && std::get<0>(queue_.top()) < shortest_) {
      const auto [distance, turn, column] = queue_.top();
      queue_.pop();
      if (distance == labels_[column].distance) scan(labels_[column].mate, distance);
    }
    row.price -= shortest_;
    reprice();
    augment();
    return row.price;
  }

 private:
  struct Label {
    Offset price = 0, first_cell = 0, distance = kUnreached;
    Index mate = -1, reached_from = -1;
  };

  template <class Body>
  void for_cells(Index row, const Body& body) {
    for (Offset e = labels_[row].first_cell; e < cells_.count && cells_[e][0] == row; ++e) {
      if (++steps_ % kGrain == 0) context_.check();
      body(cells_[e][1], Offset(cells_.weight(e)));
    }
  }

  // A path ends at a free column, or at a row that gives up its column.
  void scan(Index row, Offset distance) {
    const Offset base = distance + labels_[row].price;
    if (base < shortest_) shortest_ = base, last_row_ = row, last_column_ = -1;
    for_cells(row, [&](Index c, Offset count) {
      Label& column = labels_[c];
      const Offset further = base + column.price - count;
      if (further >= std::min(shortest_, column.distance)) return;
      if (column.mate < 0)
        return void(std::tie(shortest_, last_row_, last_column_) = std::tuple(further, row, c));
      if (column.distance == kUnreached) reached_.push_back(c);
      column.distance = further;
      column.reached_from = row;
      queue_.emplace(further, steps_, c);  // ties go breadth first, which keeps paths short
    });
  }

  void reprice() {
    for (const Index c : reached_) {
      Label& column = labels_[c];
      const Offset change = std::max<Offset>(0, shortest_ - column.distance);
      column.price += change;
      labels_[column.mate].price -= change;
      column.distance = kUnreached;
    }
    reached_.clear();
    queue_ = {};
  }

  void augment() {
    for (Index row = last_row_, column = last_column_;; row = labels_[column].reached_from) {
      if (column >= 0) labels_[column].mate = row;
      std::swap(labels_[row].mate, column);
      if (column < 0) return;
    }
  }

  using Entry = std::tuple<Offset, Offset, Index>;
  const Context& context_;
  const Edges& cells_;
  Buffer<Label> labels_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  std::vector<Index> reached_;
  Offset shortest_ = 0, steps_ = 0;
  Index last_row_ = -1, last_column_ = -1;
};

// The table of counts is a weighted bipartite graph, so canonical form sorts and counts it.
Edges count_cells(const Context& context, std::span<const Index> rows,
                  std::span<const Index> columns, Index ignored) {
  const Offset items = rows.size();
  Offset row_count = 0, column_count = 0, kept = 0;
  for (Offset i = 0; i < items; ++i) {
    expect(std::min(rows[i], columns[i]) >= 0 && std::max(rows[i], columns[i]) < items,
           "a label lies outside the items");
    row_count = std::max(row_count, Offset(rows[i]) + 1);
    column_count = std::max(column_count, Offset(columns[i]) + 1);
  }
  expect(row_count + column_count <= kMaxNodes, "there can be at most 2,147,483,647 labels in all");
  Buffer<Index> pins(context, 2 * items);
  for (Offset i = 0; i < items; ++i) {
    if (i % kGrain == 0) context.check();
    if (columns[i] == ignored) continue;
    pins[kept++] = rows[i];
    pins[kept++] = Index(row_count + columns[i]);
  }
  return canonical_edges(context, Index(row_count + column_count), {pins.data(), std::size_t(kept)},
                         2, {}, {});
}

}  // namespace

Offset best_overlap(const Context& context, std::span<const Index> rows,
                    std::span<const Index> columns, Index ignored) {
  expect(rows.size() == columns.size(), "each item needs two labels");
  const Edges cells = count_cells(context, rows, columns, ignored);
  Matching matching(context, cells);
  Offset overlap = 0;
  for (Offset e = 0; e < cells.count; ++e) {
    if (e == 0 || cells[e][0] != cells[e - 1][0]) overlap += matching.add_row(e);
  }
  return overlap;
}

}  // namespace hyperpart
