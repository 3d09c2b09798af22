// Faces and W.
#include "cooccurrence/cooccurrence.hpp"
#include "bindings/arrays.hpp"

namespace hyperpart {
namespace {

py::tuple to_arrays(const SparseMatrix& matrix) {
  return py::make_tuple(to_array(matrix.values), to_array(matrix.columns),
                        to_array(matrix.offsets));
}

template <auto kernel>
Array<double> dense_gram(const Context& context, const Faces& faces, double scale,
                         const Array<double>& diagonal) {
  const Index n = faces.shared.nodes;
  return to_array(
      without_gil([&] { return kernel(context, faces.shared, scale, span_of(diagonal)); }), {n, n});
}

}  // namespace

void bind_cooccurrence(py::module_& module) {
  py::class_<Faces>(module, "Faces")
      .def(py::init([](const Context& context, const Edges& edges, const Array<double>& by_size,
                       int hash_bits) {
        return without_gil(
            [&] { return group_faces(context, edges, span_of(by_size), hash_bits); });
      }))
      .def_property_readonly("shared", [](const Faces& faces) { return faces.shared; })
      .def_property_readonly("distinct", [](const Faces& faces) { return faces.distinct; });

  module.def("gram_by_pairs", &dense_gram<gram_by_pairs>);
  module.def("gram_by_panels", &dense_gram<gram_by_panels>);
  module.def("sparse_gram", [](const Context& context, const Faces& faces, double scale,
                               const Array<double>& diagonal) {
    return to_arrays(
        without_gil([&] { return sparse_gram(context, faces.shared, scale, span_of(diagonal)); }));
  });
  module.def("compress", [](const Context& context, const Array<double>& dense, Offset n) {
    return to_arrays(without_gil([&] { return compress(context, span_of(dense), n); }));
  });
  module.def("cooccurrence_by_counts", [](const Context& context, const Edges& edges, double scale,
                                          const Array<double>& diagonal) {
    return to_array(without_gil([&] {
                      return cooccurrence_by_counts(context, edges, scale, span_of(diagonal));
                    }),
                    {edges.nodes, edges.nodes});
  });
  module.def("cooccurrence_by_bits", [](const Context& context, const Edges& edges, double scale) {
    return to_array(without_gil([&] { return cooccurrence_by_bits(context, edges, scale); }),
                    {edges.nodes, edges.nodes});
  });
}

}  // namespace hyperpart
