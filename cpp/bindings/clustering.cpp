// The default's models and its multilevel steps, and the matching of labels.
#include "bindings/arrays.hpp"
#include "clustering/beliefs.hpp"
#include "clustering/cluster_counts.hpp"
#include "clustering/graph.hpp"
#include "clustering/label_matching.hpp"
#include "clustering/refinement.hpp"
#include "clustering/spreading.hpp"
#include "clustering/tables.hpp"
#include "spectral/chebyshev.hpp"

namespace hyperpart {
namespace {

using Labels = const Array<Index>&;

void bind_urn(py::module_& module) {
  module.attr("inverse_alphas") =
      Array<float>(kLanes, reinterpret_cast<const float*>(&kInverseAlphas));
  py::class_<Urn>(module, "Urn")
      .def(py::init([](const Context& context, const Edges& edges, Labels components) {
        return without_gil([&] { return Urn(context, edges, span_of(components)); });
      }))
      .def_property_readonly("degrees", [](const Urn& urn) { return to_frozen_array(urn.degrees); })
      .def_property_readonly("component_sizes",
                             [](const Urn& urn) {
                               return Array<double>(urn.component_sizes.size(),
                                                    urn.component_sizes.data());
                             })
      .def_property_readonly("component_volumes",
                             [](const Urn& urn) {
                               return Array<double>(urn.component_volumes.size(),
                                                    urn.component_volumes.data());
                             })
      .def("prior",
           [](const Urn& urn, const Context& context, Labels labels, Index k) {
             const auto prior =
                 without_gil([&] { return UrnFit(context, urn, span_of(labels), k).prior; });
             return Array<float>({kSizeClasses, kLanes}, prior.data());
           })
      .def("scores",
           [](const Urn& urn, const Context& context, Labels labels, Index k) {
             const auto scores =
                 without_gil([&] { return UrnFit(context, urn, span_of(labels), k).scores(); });
             return Array<double>({scores.size(), sizeof(Score) / sizeof(double)}, &scores[0].gain);
           })
      .def("refine",
           [](const Urn& urn, const Context& context, const Walk& walk, double worth, Labels labels,
              Index k, int sweeps, std::uint64_t seed, const Array<bool>& held,
              bool with_confidence) {
             const auto found = without_gil([&] {
               return refine(context, urn, walk.links, worth, span_of(labels), k, sweeps, seed,
                             span_of(held), with_confidence);
             });
             return py::make_tuple(to_array(found.labels), to_array(found.confidence));
           })
      .def("conditionals", [](const Urn& urn, const Context& context, const Walk& walk,
                              double worth, Labels labels, Index k, bool list) {
        const auto found = without_gil([&] {
          return conditionals(context, urn, walk.links, worth, span_of(labels), k, list);
        });
        return py::make_tuple(to_array(found.likeliest, {found.likeliest.size() / kLanes, kLanes}),
                              to_array(found.own));
      });
}

void bind_beliefs(py::module_& module) {
  py::class_<Beliefs>(module, "Beliefs")
      .def(py::init([](const Context& context, const Edges& edges, double worth, Index k,
                       Labels candidates, const Array<float>& start) {
        return without_gil(
            [&] { return Beliefs(context, edges, worth, k, span_of(candidates), span_of(start)); });
      }))
      .def_property_readonly("marginals",
                             [](const Beliefs& self) {
                               return to_array(self.marginals(),
                                               {self.marginals().size() / kLanes, kLanes});
                             })
      .def("update_by_copies",
           [](Beliefs& self, const Context& context, const Array<float>& shares,
              const Array<float>& latents) {
             const std::span records(
                 reinterpret_cast<const Beliefs::Latent*>(span_of(latents).data()),
                 latents.size() / 4);
             const auto sums = without_gil(
                 [&] { return self.update_by_copies(context, span_of(shares), records); });
             return py::make_tuple(to_array(sums.counts), sums.evidence);
           })
      .def("update_by_tables",
           [](Beliefs& self, const Context& context, const Array<float>& odds, int largest) {
             const auto sums = without_gil(
                 [&] { return self.update_by_tables(context, span_of(odds), largest); });
             return py::make_tuple(to_array(sums.counts), sums.evidence);
           })
      .def("update_nodes", [](Beliefs& self, const Context& context, const Array<float>& priors,
                              const Array<float>& reaction) {
        return to_array(without_gil(
            [&] { return self.update_nodes(context, span_of(priors), span_of(reaction)); }));
      });
}

Linkage linkage_named(const std::string& name) {
  if (name == "average") return Linkage::average;
  if (name == "ward") return Linkage::ward;
  if (name == "smallest") return Linkage::smallest;
  expect(name == "evidence", "no linkage has that name");
  return Linkage::evidence;
}

void bind_graph(py::module_& module) {
  py::class_<Graph>(module, "Graph")
      .def(py::init([](const Context& context, const Edges& edges, Labels groups, Offset reach,
                       std::uint64_t seed) {
        return without_gil(
            [&] { return thinned_cliques(context, edges, span_of(groups), reach, seed); });
      }))
      .def_property_readonly("size", &Graph::size)
      .def("inside_and_volumes",
           [](const Graph& graph) {
             Array<double> sums({Index(2), graph.size()});
             for (Index a = 0; a < graph.size(); ++a)
               sums.mutable_at(0, a) = graph.nodes[a].inside,
                                  sums.mutable_at(1, a) = graph.nodes[a].volume;
             return sums;
           })
      .def("contract",
           [](const Graph& graph, const Context& context, Labels labels, Index k) {
             return without_gil([&] { return contract(context, graph, span_of(labels), k); });
           })
      .def("move_nodes",
           [](const Graph& graph, const Context& context, Labels labels, double resolution,
              double cap, Index fewest, int rounds, std::uint64_t seed) {
             return to_array(without_gil([&] {
               return move_nodes(context, graph, span_of(labels), resolution, cap, fewest, rounds,
                                 seed);
             }));
           })
      .def("merge_order", [](const Graph& graph, const Context& context, const std::string& linkage,
                             double cost, double cap, Index each, Index fewest) {
        const auto merges = without_gil([&] {
          return merge_order(context, graph, linkage_named(linkage), cost, cap, each, fewest);
        });
        return py::make_tuple(to_array(merges.pairs, {merges.strengths.size(), 2}),
                              to_array(merges.strengths));
      });
}

}  // namespace

void bind_clustering(py::module_& module) {
  bind_urn(module);
  bind_beliefs(module);
  bind_graph(module);
  module.def("count_combinations",
             [](const Context& context, const Edges& edges, Labels labels, Index k, int largest) {
               return to_array(without_gil([&] {
                 return count_combinations(context, edges, span_of(labels), k, largest);
               }));
             });
  module.def("without_neighbour_in_cluster", [](const Context& context, const Edges& edges,
                                                Labels labels, const Array<bool>& asked) {
    return to_array(without_gil([&] {
      return without_neighbour_in_cluster(context, edges, span_of(labels), span_of(asked));
    }));
  });
  module.def("spread_labels", [](const Context& context, const Walk& walk, Labels known, Index k,
                                 float damping, int steps) {
    return to_array(without_gil(
        [&] { return spread_labels(context, walk, span_of(known), k, damping, steps); }));
  });
  module.def("links_inside", [](const Context& context, const Edges& edges, Labels labels) {
    return to_array(without_gil([&] { return links_inside(context, edges, span_of(labels)); }));
  });
  module.def("commonest_labels",
             [](const Context& context, Labels pins, const Array<Offset>& offsets, Labels labels) {
               const auto found = without_gil([&] {
                 return commonest_labels(context, span_of(pins), span_of(offsets), span_of(labels));
               });
               return to_array(found, {found.size() / 2, 2});
             });
  module.def("best_overlap",
             [](const Context& context, Labels rows, Labels columns, Index ignored) {
               return without_gil(
                   [&] { return best_overlap(context, span_of(rows), span_of(columns), ignored); });
             });
}

}  // namespace hyperpart
