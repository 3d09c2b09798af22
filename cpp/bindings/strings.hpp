// From UTF-8 to Python's strings.
#pragma once

#include "bindings/arrays.hpp"
#include "hypergraph/string_ids.hpp"

namespace hyperpart {

inline py::str decoded(std::string_view text) {
  PyObject* result = PyUnicode_DecodeUTF8(text.data(), py::ssize_t(text.size()), "replace");
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(result);
}

inline py::list to_list(const Context& context, const Names& names) {
  context.require(64.0 * names.size() + names.letters.size(), "the names");
  py::list list;
  for (Offset i = 0; i < names.size(); ++i) {
    if (i % kGrain == 0) context.check();
    list.append(decoded(names[i]));
  }
  return list;
}

}  // namespace hyperpart
