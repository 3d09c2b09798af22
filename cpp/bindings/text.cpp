// Input that is not yet edges: delimited text, string ids and long tables.
// Text comes as bytes, which cannot change between the reader's two passes.
#include "text.hpp"

#include "arrays.hpp"
#include "pairs.hpp"

namespace hyperpart {
namespace {

constexpr std::size_t kCellsShown = 1 << 16;  // of a row that Python only looks at

py::str decoded(std::string_view text) {
  PyObject* result = PyUnicode_DecodeUTF8(text.data(), py::ssize_t(text.size()), "replace");
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(result);
}

py::list to_list(const Context& context, const Names& names) {
  context.require(64.0 * names.size() + names.letters.size(), "the names");
  py::list list;
  for (Offset i = 0; i < names.size(); ++i) {
    if (i % kGrain == 0) context.check();
    list.append(decoded(names[i]));
  }
  return list;
}

Dialect dialect_of(char separator, bool hashtags) {
  expect(std::string_view(",;\t |").find(separator) != std::string_view::npos,
         "the separator must be a comma, semicolon, tab, space or |");
  return {separator, hashtags};
}

// Runs a kernel, and turns BadText into a ValueError that names the line.
template <class Kernel>
auto naming_the_line(const Context& context, std::string_view text, const Kernel& kernel) {
  try {
    return without_gil(kernel);
  } catch (const BadText& fault) {
    const Offset line = without_gil([&] { return line_at(context, text, fault.position); });
    py::set_error(PyExc_ValueError, decoded("line " + std::to_string(line) + ": " + fault.cause));
    throw py::error_already_set();
  }
}

py::list bound_rows(const Context& context, const py::bytes& bytes, Offset begin, char separator,
                    bool hashtags, Offset skip, Offset limit) {
  const std::string_view text = bytes;
  expect(begin >= 0 && begin <= std::ssize(text), "the start lies outside the text");
  RowScanner rows(context, text, dialect_of(separator, hashtags), begin, std::ssize(text));
  py::list found;
  const auto advance = [&] {
    while (skip > 0 && rows.next()) --skip;
    return rows.next();
  };
  while (std::ssize(found) < limit && naming_the_line(context, text, advance)) {
    py::list cells;
    for (const Cell& cell : rows.cells()) {
      if (cells.size() == kCellsShown) break;
      std::string scratch;
      cells.append(decoded(cell.name(scratch)));
    }
    found.append(py::make_tuple(rows.row_begin(), rows.row_end(), cells));
  }
  return found;
}

py::tuple bound_table(const Context& context, const py::bytes& bytes, Offset begin, char separator,
                      bool hashtags, const std::string& roles, bool weight_last) {
  const std::string_view text = bytes;
  const Table table = naming_the_line(context, text, [&] {
    return read_table(context, text, begin, dialect_of(separator, hashtags), roles, weight_last);
  });
  const py::list names = to_list(context, table.names);
  return py::make_tuple(
      table.wide.empty() ? py::object(to_array(table.narrow)) : to_array(table.wide),
      table.order ? py::object(py::int_(table.order)) : to_array(table.offsets),
      table.weights.data() ? py::object(to_array(table.weights)) : py::none(), names, table.rows,
      table.comments);
}

void bound_write(const Context& context, const Edges& edges, const py::iterable& node_names,
                 char separator, const std::string& weights, const py::function& sink) {
  const WeightPlace place = weights == "first"  ? WeightPlace::first
                            : weights == "last" ? WeightPlace::last
                                                : WeightPlace::none;
  Names names;
  for (const py::handle name : node_names) {
    if (names.size() % kGrain == 0) context.check();
    expect(names.size() < edges.nodes, "each node needs one name");
    names.starts.push_back(std::ssize(names.letters += std::string(py::str(name))));
  }
  without_gil([&] {
    write_rows(context, edges, names, separator, place, [&](std::string_view piece) {
      const py::gil_scoped_acquire held;
      sink(py::bytes(piece));
    });
  });
}

// The sorted distinct strings among `count` objects and each one's place, or None if some object
// is not a plain string. They come in batches, between which Python's other threads can run.
py::object bound_index_strings(const Context& context, const py::iterable& batches, Offset count) {
  const Buffer<Index> places(context, count, "the hypergraph");
  NameIndex index(context, places.data());
  for (const py::handle batch : batches) {
    for (const py::handle name : batch) {
      if (!PyUnicode_CheckExact(name.ptr())) return py::none();
      py::ssize_t size;
      const char* letters = PyUnicode_AsUTF8AndSize(name.ptr(), &size);
      if (!letters) return PyErr_Clear(), py::none();  // a lone surrogate
      expect(count-- > 0, "there are more strings than declared");
      index.add({letters, std::size_t(size)});
    }
  }
  expect(count == 0, "there are fewer strings than declared");
  const Names names = without_gil([&] { return index.finish(places); });
  return py::make_tuple(to_list(context, names), to_array(places));
}

void bind(py::module_& module) {
  module.def("index_strings", &bound_index_strings);
  module.def("group_pins", [](const Context& context, const Array<Index>& pins,
                              const Array<Index>& edge_of, Index count) {
    const auto [grouped, offsets] =
        without_gil([&] { return group_pins(context, span_of(pins), span_of(edge_of), count); });
    return py::make_tuple(to_array(grouped), to_array(offsets));
  });
  module.def("rows", &bound_rows);
  module.def("table", &bound_table);
  module.def("write", &bound_write);
  module.def("line_at", [](const Context& context, const py::bytes& bytes, Offset position) {
    const std::string_view text = bytes;
    return without_gil([&] { return line_at(context, text, position); });
  });
}

const Submodule registered("text", &bind);

}  // namespace
}  // namespace hyperpart
