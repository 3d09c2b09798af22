// Sampling the planted model, and scoring labels against its blocks.
#include "planted.hpp"

#include "arrays.hpp"
#include "overlap.hpp"

namespace hyperpart {
namespace {

void bind(py::module_& module) {
  module.attr("max_order") = kMaxPlantedOrder;
  module.def("draw_sets", [](const Context& context, Offset order, const Array<Index>& low,
                             const Array<Index>& high, const Array<double>& probability,
                             const Array<Offset>& darts, std::uint64_t seed) {
    const Regions regions{order, span_of(low), span_of(high), span_of(probability), span_of(darts)};
    return to_array(without_gil([&] { return draw_sets(context, regions, seed); }));
  });
  module.def("best_overlap", [](const Context& context, const Array<Index>& rows,
                                const Array<Index>& columns, Index ignored) {
    return without_gil(
        [&] { return best_overlap(context, span_of(rows), span_of(columns), ignored); });
  });
}

const Submodule registered("planted", &bind);

}  // namespace
}  // namespace hyperpart
