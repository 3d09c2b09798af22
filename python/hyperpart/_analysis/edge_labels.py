"""An edge lies in the cluster that holds most of its members."""

from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._analysis.score import linked_degrees
from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.edge_input import listed_edges
from hyperpart._hypergraph.edges import edge_sizes, linking_edges, weights_of
from hyperpart._hypergraph.ids import find_ids
from hyperpart._hypergraph.labels import cluster_sums, count
from hyperpart._hypergraph.listing import Listing, listing_of
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context


def commonest(H: Hypergraph, labels: Array, edges: Listing, context: Context) -> Array:
    """Return each edge's label, and beside it one that is as common or else the same.

    Among equals the cluster of least volume wins, since chance explains its members least.
    """
    order = np.argsort(cluster_sums(labels, linked_degrees(H, context)), kind="stable")
    ranks = np.r_[np.argsort(order), -1].astype(np.int32)[labels]
    return np.r_[order, -1][_core.commonest_labels(context, edges.pins, edges.offsets, ranks)]


def in_given_order(edges: Any, context: Context) -> tuple[Array, Listing]:
    """Return the nodes of any edges, and the edges neither sorted nor merged."""
    if isinstance(edges, Hypergraph):
        return edges.nodes, listing_of(edges._edges)
    return listed_edges(edges, context)


def label_edges(H: Hypergraph, labels: Array, edges: Any) -> Array:
    """Label old or new edges. Members that H lacks have no say."""
    context = Context()
    nodes, given = in_given_order(edges, context)
    pins = find_ids(nodes, H.nodes).astype(np.int32)[given.pins]
    return commonest(H, labels, given._replace(pins=pins), context)[:, 0].copy()


def labels_by_id(H: Hypergraph, labels: Array) -> dict[Any, int]:
    """Label H's own edges. One without an id goes by the tuple of its members."""
    edges = H._named or listing_of(H._edges)
    ids = edges.rows(H.nodes) if edges.ids is None else edges.ids.tolist()
    if None in ids:
        ids = [row if x is None else x for x, row in zip(ids, edges.rows(H.nodes), strict=True)]
    return dict(zip(ids, commonest(H, labels, edges, Context())[:, 0].tolist(), strict=True))


def memberships(H: Hypergraph, labels: Array) -> Any:
    """Return the share of each node's linking edges, by weight, that lies in each cluster."""
    from scipy import sparse

    context = Context()
    edges = linking_edges(H._edges, context)
    sizes = edge_sizes(edges)
    both = commonest(H, labels, listing_of(edges), context).astype(np.int32)
    first, second = (np.repeat(column, sizes) for column in both.T)
    # Where a node's own vote makes a tie, the other members decide.
    clusters = np.where(first == labels.astype(np.int32)[edges.pins], second, first)
    weights = np.repeat(weights_of(edges), sizes)
    shares = sparse.csr_array((weights, (edges.pins, clusters)), (H.n_nodes, count(labels)))
    shares.data /= np.repeat(shares.sum(axis=1), np.diff(shares.indptr))
    return shares
