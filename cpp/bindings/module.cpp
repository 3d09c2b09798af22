// The module itself: the execution context, edges and k-means.
#include "arrays.hpp"
#include "edges.hpp"
#include "kmeans.hpp"

namespace hyperpart {
namespace {

std::unique_ptr<Context> python_context(int threads, py::object free_bytes, py::object progress) {
  auto poll = [progress](double share_done) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals()) throw py::error_already_set();
    if (!progress.is_none()) progress(share_done);
  };
  auto ask = [free_bytes] {
    const py::gil_scoped_acquire held;
    return free_bytes().cast<double>();
  };
  return std::make_unique<Context>(threads, poll, ask);
}

template <class Id>
py::tuple bound_index_nodes(const Context& context, const Array<Id>& ids) {
  const auto flat = span_of(ids);
  const auto result = without_gil([&] { return index_nodes(context, flat); });
  const bool unchanged = result.pins.empty() && !flat.empty();
  return py::make_tuple(to_array(result.nodes),
                        unchanged ? py::object(ids) : to_array(result.pins));
}

Points points_of(const Array<float>& array) {
  expect(array.ndim() == 2, "points must be a matrix");
  return {span_of(array).data(), array.shape(0), array.shape(1)};
}

}  // namespace

std::vector<std::pair<const char*, void (*)(py::module_&)>>& Submodule::all() {
  static std::vector<std::pair<const char*, void (*)(py::module_&)>> submodules;
  return submodules;
}

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator([](std::exception_ptr error) {
    try {
      if (error) std::rethrow_exception(error);
    } catch (const OutOfMemory& refusal) {
      py::set_error(PyExc_MemoryError, refusal.what());
    }
  });
  module.attr("version") = HYPERPART_VERSION;
  module.attr("compiler") = __VERSION__;
  module.def("openmp_threads", &openmp_threads);
  module.def("active_isa", &active_isa_name);
  module.def("supported_isas", &supported_isa_names);
  module.def("select_isa", &select_isa);

  py::class_<Context>(module, "Context")
      .def(py::init(&python_context))
      .def_property_readonly("threads", [](const Context& context) { return context.threads(); })
      .def("require", [](const Context& context, double bytes, const std::string& what) {
        context.require(bytes, what);
      });

  py::class_<Edges>(module, "Edges")
      .def(py::init([](const Context& context, Index nodes, const Array<Index>& pins, Offset order,
                       const Array<Offset>& offsets, const Array<double>& weights) {
        return without_gil([&] {
          return canonical_edges(context, nodes, span_of(pins), order, span_of(offsets),
                                 span_of(weights));
        });
      }))
      .def_readonly("nodes", &Edges::nodes)
      .def_readonly("count", &Edges::count)
      .def_readonly("order", &Edges::order)
      .def_property_readonly("pins", [](const Edges& e) { return to_frozen_array(e.pins); })
      .def_property_readonly("offsets", [](const Edges& e) { return to_frozen_array(e.offsets); })
      .def_property_readonly("weights", [](const Edges& e) { return to_frozen_array(e.weights); })
      .def("with_weights",
           [](Edges edges, const Context& context, const Array<double>& weights) {
             expect(weights.size() == 0 || weights.size() == edges.count,
                    "each edge needs one weight");
             edges.weights =
                 without_gil([&] { return Buffer<double>::copy_of(context, span_of(weights)); });
             return edges;
           })
      .def("select",
           [](const Edges& edges, const Context& context, const Array<Index>& place) {
             return without_gil([&] { return select_edges(context, edges, span_of(place)); });
           })
      .def("components",
           [](const Edges& edges, const Context& context) {
             return to_array(without_gil([&] { return components(context, edges); }));
           })
      .def("degrees", [](const Edges& edges, const Context& context) {
        return to_array(without_gil([&] { return degrees(context, edges); }));
      });

  module.def("index_nodes", &bound_index_nodes<std::int32_t>);
  module.def("index_nodes", &bound_index_nodes<std::int64_t>);
  module.def(
      "kmeans", [](const Context& context, const Array<float>& points, const Array<float>& sample,
                   Index k, int starts, int passes, std::uint64_t seed) {
        const Points all = points_of(points), some = points_of(sample);
        return to_array(
            without_gil([&] { return kmeans(context, all, some, k, starts, passes, seed); }));
      });

  for (const auto& [name, bind] : Submodule::all()) {
    py::module_ submodule = module.def_submodule(name);
    bind(submodule);
  }
}

}  // namespace hyperpart
