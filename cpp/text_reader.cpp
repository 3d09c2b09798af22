// Two parallel passes over pieces of the text: one checks and measures, one fills arrays of
// exactly the right size. Names are numbered through a hash table, so no string is made twice.
#include <cmath>
#include <optional>

#include "random.hpp"
#include "text.hpp"

namespace hyperpart {
namespace {

constexpr Offset kPieceBytes = 1 << 20;
constexpr Offset kNowhere = INT64_MAX;

// Where pieces begin, each at the start of a row; the text's end is last.
std::vector<Offset> piece_starts(const Context& context, std::string_view text, Offset begin,
                                 Dialect dialect) {
  std::vector<Offset> starts{begin};
  const Offset end = std::ssize(text);
  if (text.find('"', begin) != text.npos) {  // a line end may then lie inside a name
    for (RowScanner rows(context, text, dialect, begin, end); rows.next();) {
      if (rows.row_begin() - starts.back() >= kPieceBytes) starts.push_back(rows.row_begin());
    }
  } else {
    for (Offset at = begin + kPieceBytes; at < end; ++at) {
      if (!is_line_end(text[at])) continue;
      starts.push_back(at + 1);
      at += kPieceBytes;
    }
  }
  starts.push_back(end);
  return starts;
}

// Parses weights, and keeps the evidence on whether their points and commas are decimal marks.
struct WeightReader {
  Offset first_point = kNowhere, first_comma = kNowhere;
  bool surely_decimal = false;  // some mark cannot be one between thousands

  double read(std::string_view cell, Offset position) {
    std::string copy;
    std::string_view number = cell.substr(cell.starts_with('+'));
    if (const std::size_t mark = number.find_first_of(".,"); mark != number.npos) {
      surely_decimal |= mark == 0 || mark > 3 || number[0] == '0' || number.size() != mark + 4;
      Offset& first = number[mark] == '.' ? first_point : first_comma;
      first = std::min(first, position);
      if (number[mark] == ',') copy = number, copy[mark] = '.', number = copy;
    }
    double weight = 0;
    const char* last = number.data() + number.size();
    const auto [stop, error] = std::from_chars(number.data(), last, weight);
    if (stop == last && error == std::errc() && weight >= 0 && std::isfinite(weight)) return weight;
    throw BadText{position, "the weight is '" + std::string(cell.substr(0, 40)) +
                                "'; write a finite number, not negative, with no thousands marks"};
  }

  void merge(const WeightReader& other) {
    first_point = std::min(first_point, other.first_point);
    first_comma = std::min(first_comma, other.first_comma);
    surely_decimal |= other.surely_decimal;
  }

  // Files with semicolons come from places that write decimal commas.
  void check(char separator) const {
    if (first_point != kNowhere && first_comma != kNowhere) {
      throw BadText{std::max(first_point, first_comma),
                    "some weights have a point and others a comma; use one decimal mark, and no "
                    "thousands marks"};
    }
    const Offset unusual = separator == ';' ? first_point : first_comma;
    if (unusual != kNowhere && !surely_decimal) {
      throw BadText{unusual,
                    "the mark in this weight could be decimal or between thousands; remove "
                    "thousands marks, or write another number of decimals than three"};
    }
  }
};

// Calls take(cell) for each id of the current row, and returns the row's weight.
template <class Take>
double read_row(const RowScanner& rows, std::string_view roles, bool weight_last, bool weighted,
                WeightReader& weights, const Take& take) {
  const std::vector<Cell>& cells = rows.cells();
  const Cell* weight = weight_last ? &cells.back() : nullptr;
  for (std::size_t j = 0; j < cells.size() - weight_last; ++j) {
    if (cells[j].text.empty()) continue;
    const char role = roles[std::min(j, roles.size() - 1)];
    if (role == 'n') take(cells[j]);
    if (role == 'w') weight = &cells[j];
    if (role == '!') {
      throw BadText{rows.row_begin(),
                    "this row has more cells than the header; quote any cell that holds the "
                    "separator, or, if each row ends in its weight, pass weights=-1"};
    }
  }
  if (!weighted) return 1;
  if (!weight) {
    throw BadText{rows.row_begin(),
                  "the weight is missing; fill it in, or, if each row ends in its weight, pass "
                  "weights=-1"};
  }
  if (weight->integer && weight->value >= 0) return double(weight->value);
  return weights.read(weight->text, rows.row_begin());
}

// Numbers names by first appearance. Look-ups go in batches, so that their cache misses overlap.
class NameIndex {
 public:
  NameIndex(const Context& context, Index* out) : context_(context), out_(out) { resize(1 << 10); }

  void add(const Cell& cell) {
    cell.append_to(batch_.letters);
    batch_.starts.push_back(std::ssize(batch_.letters));
    if (batch_.size() == kBatch) flush();
  }

  // Sorts the names, and renumbers `ids` to match. Byte order is UTF-8's code point order.
  Names finish(const Buffer<Index>& ids) {
    flush();
    const Offset count = names_.size();
    Buffer<Slot> order(context_, count);
    for (Index i = 0; i < count; ++i) {
      order[i] = {0, i};
      for (std::size_t j = 0; j < 8; ++j) {
        order[i].key = order[i].key << 8 | (j < names_[i].size() ? std::uint8_t(names_[i][j]) : 0);
      }
    }
    Offset steps = 0;
    std::sort(order.begin(), order.end(), [&](const Slot& a, const Slot& b) {
      if (++steps % kGrain == 0) context_.check();
      return a.key != b.key ? a.key < b.key : names_[a.name] < names_[b.name];
    });
    Names sorted;
    Buffer<Index> rank(context_, count);
    for (Index i = 0; i < count; ++i) {
      if (i % kGrain == 0) context_.check();
      rank[order[i].name] = i;
      sorted.starts.push_back(std::ssize(sorted.letters += names_[order[i].name]));
    }
    parallel_for(context_, ids.size(), kGrain, [&](Chunk c) {
      for (Offset i = c.begin; i < c.end; ++i) ids[i] = rank[ids[i]];
    });
    return sorted;
  }

 private:
  static constexpr int kBatch = 128;
  struct Slot {
    std::uint64_t key;
    Index name;  // negative in a free slot
  };

  // A name of up to seven bytes is its own key, and needs no comparison.
  static std::uint64_t key_of(std::string_view name) {
    if (name.size() > 7) return std::hash<std::string_view>()(name) | std::uint64_t(1) << 63;
    std::uint64_t key = 1;
    for (char c : name) key = key << 8 | std::uint8_t(c);
    return key;
  }

  template <class Same>
  Slot& probe(std::uint64_t key, const Same& same) const {
    for (std::uint64_t at = mix(key);; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.name < 0 || (slot.key == key && same(slot.name))) return slot;
    }
  }

  void resize(Offset size) {
    const auto old = std::exchange(slots_, Buffer<Slot>::filled(context_, size, {0, -1}, "names"));
    for (Offset i = 0; i < old.size(); ++i) {
      if (i % kGrain == 0) context_.check();
      if (old[i].name >= 0) probe(old[i].key, [](Index) { return false; }) = old[i];
    }
  }

  void flush() {
    expect(names_.size() + kBatch <= kMaxNodes, "the file has too many distinct names");
    if (2 * (names_.size() + kBatch) > slots_.size()) resize(2 * slots_.size());
    std::uint64_t keys[kBatch];
    for (Offset i = 0; i < batch_.size(); ++i) {
      keys[i] = key_of(batch_[i]);
      __builtin_prefetch(&slots_[mix(keys[i]) & (slots_.size() - 1)]);
    }
    for (Offset i = 0; i < batch_.size(); ++i) {
      const std::string_view name = batch_[i];
      Slot& slot =
          probe(keys[i], [&](Index held) { return name.size() < 8 || names_[held] == name; });
      if (slot.name < 0) {
        slot = {keys[i], Index(names_.size())};
        names_.starts.push_back(std::ssize(names_.letters += name));
      }
      *out_++ = slot.name;
    }
    batch_.letters.clear();
    batch_.starts.resize(1);
  }

  const Context& context_;
  Index* out_;
  Buffer<Slot> slots_;
  Names names_, batch_;
};

struct Extent {
  Offset rows = 0, ids = 0, comments = 0, smallest = kNowhere, largest = 0;
  bool integers = true, narrow = true;
  WeightReader weights;
  std::optional<BadText> fault;
};

}  // namespace

Table read_table(const Context& context, std::string_view text, Offset begin, Dialect dialect,
                 std::string_view roles, bool weight_last) {
  expect(begin >= 0 && begin <= std::ssize(text), "the start lies outside the text");
  expect(!roles.empty(), "the columns need roles");
  const bool weighted = weight_last || roles.find('w') != roles.npos;
  const std::vector<Offset> starts = piece_starts(context, text, begin, dialect);
  const Offset pieces = std::ssize(starts) - 1;

  std::vector<Extent> extents(pieces);
  parallel_for(context, pieces, 1, [&](Chunk c) {
    Extent x;
    RowScanner rows(context, text, dialect, starts[c.index], starts[c.index + 1]);
    try {
      for (; rows.next(); ++x.rows) {
        Offset size = 0;
        read_row(rows, roles, weight_last, weighted, x.weights, [&](const Cell& cell) {
          ++size;
          x.integers &= cell.integer;
          x.narrow &= cell.value == std::int32_t(cell.value);
        });
        x.ids += size;
        x.smallest = std::min(x.smallest, size);
        x.largest = std::max(x.largest, size);
      }
    } catch (const BadText& fault) {
      x.fault = fault;  // kept, so that the file's first fault is the one reported
    }
    x.comments = rows.comments();
    extents[c.index] = x;
  });

  Extent all;
  for (Extent& x : extents) {
    if (x.fault) throw *x.fault;
    all.rows += std::exchange(x.rows, all.rows);
    all.ids += std::exchange(x.ids, all.ids);
    all.comments += x.comments;
    all.smallest = std::min(all.smallest, x.smallest);
    all.largest = std::max(all.largest, x.largest);
    all.integers &= x.integers;
    all.narrow &= x.narrow;
    all.weights.merge(x.weights);
  }
  all.weights.check(dialect.separator);

  Table table;
  table.rows = all.rows;
  table.comments = all.comments;
  table.order = all.smallest == all.largest ? all.largest : 0;
  if (!table.order) {
    table.offsets = Buffer<Offset>(context, all.rows + 1, "the file's rows");
    table.offsets[all.rows] = all.ids;
  }
  if (weighted) table.weights = Buffer<double>(context, all.rows, "the file's weights");
  const auto fill = [&](Offset piece, const auto& store) {
    Offset row = extents[piece].rows, id = extents[piece].ids;
    WeightReader weights;
    RowScanner rows(context, text, dialect, starts[piece], starts[piece + 1]);
    for (; rows.next(); ++row) {
      if (!table.order) table.offsets[row] = id;
      const double weight = read_row(rows, roles, weight_last, weighted, weights,
                                     [&](const Cell& cell) { store(id++, cell); });
      if (weighted) table.weights[row] = weight;
    }
  };
  const auto fill_integers = [&]<class Id>(Buffer<Id>& ids) {
    ids = Buffer<Id>(context, all.ids, "the file's ids");
    parallel_for(context, pieces, 1, [&](Chunk c) {
      fill(c.index, [out = ids.data()](Offset id, const Cell& cell) { out[id] = Id(cell.value); });
    });
  };
  if (all.integers) {
    all.narrow ? fill_integers(table.narrow) : fill_integers(table.wide);
    return table;
  }
  table.narrow = Buffer<Index>(context, all.ids, "the file's ids");
  NameIndex index(context, table.narrow.data());
  for (Offset piece = 0; piece < pieces; ++piece) {
    context.check(double(piece) / pieces);
    fill(piece, [&](Offset, const Cell& cell) { index.add(cell); });
  }
  table.names = index.finish(table.narrow);
  return table;
}

Offset line_at(const Context& context, std::string_view text, Offset position) {
  const Offset end = std::clamp<Offset>(position, 0, std::ssize(text));
  return 1 + chunk_starts(context, end, kPieceBytes, [&](Chunk c) {
               Offset ends = 0;
               for (Offset i = c.begin; i < c.end; ++i) {
                 ends += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
               }
               return ends;
             }).back();
}

}  // namespace hyperpart
