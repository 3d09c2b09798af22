"""Labels for nodes that a result has not seen."""

from typing import Any

import numpy as np

from hyperpart._analysis.score import linked_degrees
from hyperpart._hypergraph import Hypergraph, as_hypergraph
from hyperpart._hypergraph.edges import linking_edges
from hyperpart._hypergraph.ids import find_ids
from hyperpart._hypergraph.labels import cluster_sums, count
from hyperpart._model import extension, table
from hyperpart._model.problem import logarithmic, problem_within
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context


def shares_and_sizes(H: Hypergraph, labels: Array) -> tuple[Array, Array]:
    """Return each cluster's share of the volume, and its number of nodes."""
    volumes = cluster_sums(labels, linked_degrees(H, Context()))
    return np.maximum(volumes / volumes.sum(), 1e-12), cluster_sums(labels)


def predict(H: Hypergraph, labels: Array, is_alike: bool, edges: Any) -> dict[Any, int]:
    """Return a label for each node of `edges` that H lacks."""
    context, new = Context(), as_hypergraph(edges)
    place, (shares, sizes) = find_ids(new.nodes, H.nodes), shares_and_sizes(H, labels)
    model = extension.like_nodes(shares)
    if not is_alike and table.largest_table(H._edges, count(labels)):
        problem = problem_within(H._valued_edges, np.minimum(labels, 0), 0, context)
        counts = table.count_tables(
            problem, problem.observed, labels[labels >= 0].astype(np.int32), count(labels)
        )
        model = extension.unlike_nodes([table.odds_of(each, shares) for each in counts])
    links = linking_edges(new._valued_edges, context)
    members = extension.members_of(
        links.with_weights(context, logarithmic(links.weights)).with_values(
            context, logarithmic(links.values)
        )
    )
    found = extension.extended(members, np.r_[labels, -1][place], sizes, model)
    return dict(zip(new.nodes[place < 0].tolist(), found[place < 0].tolist(), strict=True))
