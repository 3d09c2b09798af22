// Counts, refinement, contraction and the matching of labels.
#include "bindings/arrays.hpp"
#include "clustering/beliefs.hpp"
#include "clustering/counts.hpp"
#include "clustering/label_matching.hpp"
#include "clustering/multilevel.hpp"

namespace hyperpart {

void bind_clustering(py::module_& module) {
  module.def("vote", [](const Walk& walk, const Context& context, const Array<Index>& labels,
                        Index k, const Array<double>& terms) {
    const Vote result =
        without_gil([&] { return vote(context, walk, span_of(labels), k, span_of(terms)); });
    return py::make_tuple(to_array(result.labels), to_array(result.confidence));
  });
  module.def("multilevel", [](const Walk& walk, const Context& context, Index k, int runs,
                              std::uint64_t seed) {
    return to_array(without_gil([&] { return multilevel(context, walk, k, runs, seed); }),
                    {runs, walk.links.nodes});
  });

  module.def("count_repeats",
             [](const Context& context, const Edges& edges, const Array<Index>& labels, Index k) {
               const RepeatCounts result =
                   without_gil([&] { return count_repeats(context, edges, span_of(labels), k); });
               return py::make_tuple(to_array(result.starts), to_array(result.counts));
             });
  module.def("count_combinations", [](const Context& context, const Edges& edges,
                                      const Array<Index>& labels, Index k, int largest) {
    return to_array(without_gil(
        [&] { return count_combinations(context, edges, span_of(labels), k, largest); }));
  });

  module.attr("max_belief_clusters") = kMaxBeliefClusters;
  module.attr("size_classes") = kSizeClasses;
  py::class_<Beliefs>(module, "Beliefs")
      .def(py::init([](const Context& context, const Edges& edges, double worth,
                       const Array<Index>& labels, Index k, int table_size, float trust) {
        return without_gil(
            [&] { return Beliefs(context, edges, worth, span_of(labels), k, table_size, trust); });
      }))
      .def_property_readonly("marginals",
                             [](const Beliefs& beliefs) {
                               return to_array(
                                   beliefs.marginals(),
                                   {beliefs.marginals().size() / beliefs.width(), beliefs.width()});
                             })
      .def("sweep", [](Beliefs& beliefs, const Context& context, const Array<float>& model,
                       float concentration) {
        const auto sweep =
            without_gil([&] { return beliefs.sweep(context, span_of(model), concentration); });
        return py::make_tuple(to_array(sweep.counts), sweep.evidence, sweep.change);
      });
  module.def("best_overlap", [](const Context& context, const Array<Index>& rows,
                                const Array<Index>& columns, Index ignored) {
    return without_gil(
        [&] { return best_overlap(context, span_of(rows), span_of(columns), ignored); });
  });
}

}  // namespace hyperpart
