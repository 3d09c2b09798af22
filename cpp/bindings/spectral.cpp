// Operators, the Chebyshev filter and k-means.
#include "bindings/arrays.hpp"
#include "spectral/chebyshev.hpp"
#include "spectral/kmeans.hpp"

namespace hyperpart {
namespace {

Points points_of(const Array<float>& array) {
  expect(array.ndim() == 2, "points must be a matrix");
  return {span_of(array).data(), array.shape(0), array.shape(1)};
}

}  // namespace

void bind_spectral(py::module_& module) {
  py::class_<Affinity<double>>(module, "Affinity")
      .def(py::init([](const Context& context, const Edges& groups) {
        return without_gil([&] { return Affinity<double>(context, groups, true); });
      }))
      .def("product",
           [](const Affinity<double>& affinity, const Context& context, const Array<double>& x) {
             return to_array(without_gil([&] { return product(context, affinity, span_of(x)); }));
           });

  py::class_<Walk>(module, "Walk")
      .def(py::init([](const Context& context, const Edges& groups, bool merge) {
        return without_gil([&] { return Walk(context, groups, merge); });
      }))
      .def_property_readonly("merged", [](const Walk& walk) { return walk.links.merged; })
      .def_property_readonly("degrees",
                             [](const Walk& walk) { return to_frozen_array(walk.degrees); });

  py::class_<Block>(module, "Block")
      .def(py::init([](const Context& context, const Walk& walk, float tau, Offset width,
                       std::uint64_t seed) {
        return without_gil([&] { return Block(context, walk, tau, width, seed); });
      }))
      .def_property_readonly("vectors",
                             [](const Block& block) {
                               return to_array(block.vectors,
                                               {block.walk.links.nodes, block.width});
                             })
      .def("filter",
           [](Block& block, const Context& context, float low, float high, int steps, int sign) {
             const auto pairs =
                 without_gil([&] { return block.filter(context, low, high, steps, sign); });
             return py::make_tuple(Array<double>(pairs.values.size(), pairs.values.data()),
                                   Array<double>(pairs.values.size(), pairs.residuals.data()));
           });

  module.def("embedding", [](const Context& context, const Array<float>& vectors, Offset k,
                             float constant, bool unit) {
    const Points rows = points_of(vectors);
    return to_array(without_gil([&] {
                      return embedding(context, span_of(vectors), rows.dims, k, constant, unit);
                    }),
                    {rows.count, k});
  });
  module.def(
      "kmeans", [](const Context& context, const Array<float>& points, const Array<float>& sample,
                   Index k, int starts, int passes, std::uint64_t seed) {
        const Points all = points_of(points), some = points_of(sample);
        return to_array(
            without_gil([&] { return kmeans(context, all, some, k, starts, passes, seed); }));
      });
}

}  // namespace hyperpart
