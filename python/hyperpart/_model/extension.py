"""Labels for new nodes, from their edges to labelled ones. Labels spread outwards in rounds.

Among like nodes this is the urn's refinement with α = 1, where a member of cluster a weighs

    log(1 + r[e, a] / s[a]),

and among unlike nodes it is the table's log odds, given the edge's other members.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.edges import edge_sizes, weights_of
from hyperpart._hypergraph.listing import listing_of
from hyperpart._runtime.arguments import Array

# From edges × nodes values and those nodes' labels, to sparse nodes × k log odds.
LogOdds = Callable[[Any, Array], Any]


def members_of(edges: _core.Edges) -> Any:
    """Return the sparse edges × nodes matrix of weight × value."""
    from scipy import sparse

    values = np.repeat(weights_of(edges), edge_sizes(edges)) * (
        edges.values if edges.values.size else 1
    )
    return sparse.csr_array(
        (values, edges.pins, listing_of(edges).offsets), (edges.count, edges.nodes)
    )


def cluster_counts(members: Any, labels: Array, k: int) -> Any:
    """Return r, given sparse edges × nodes values. Nodes labelled −1 do not count."""
    from scipy import sparse

    at = np.flatnonzero(labels >= 0)
    return members @ sparse.csr_array((np.ones(len(at)), (at, labels[at])), (len(labels), k))


def like_odds(counts: Any, shares: Array) -> Any:
    """Return what each edge says of each cluster."""
    odds = counts.tocsr(copy=True)
    odds.data = np.log1p(odds.data / shares[odds.indices])
    return odds


def like_nodes(shares: Array) -> LogOdds:
    """Return the like-node model for clusters with these shares of the volume."""

    def log_odds(members: Any, labels: Array) -> Any:
        return members.T.tocsr()[labels < 0] @ like_odds(
            cluster_counts(members, labels, len(shares)), shares
        )

    return log_odds


def unlike_nodes(tables: list[Array]) -> LogOdds:
    """Return the model with these odds against chance, for edges of 2, 3, … pins."""
    from scipy import sparse

    def log_odds(members: Any, labels: Array) -> Any:
        sums, sizes = np.zeros((len(labels), len(tables[0]))), np.diff(members.indptr)
        for table in tables:
            edges = members[sizes == table.ndim].indices.reshape(-1, table.ndim)
            edges = edges[(labels[edges] < 0).sum(axis=1) == 1]
            edges = np.take_along_axis(edges, labels[edges].argsort(axis=1), 1)
            terms = np.log(table[tuple(labels[edges[:, 1:]].T)])
            np.add.at(sums, edges[:, 0], terms - terms.min(axis=1, keepdims=True) + 1)
        return sparse.csr_array(sums[labels < 0])

    return log_odds


def likeliest(log_odds: Any, sizes: Array) -> Array:
    """Return each row's best cluster, with the sizes as its prior, or −1 for an empty row."""
    log_odds = log_odds.tocsr()
    log_odds.sort_indices()
    lengths, totals = np.diff(log_odds.indptr), log_odds.data + np.log(sizes)[log_odds.indices]
    starts, best = log_odds.indptr[:-1][lengths > 0], np.full(len(lengths), -1)
    if totals.size:
        tops = np.repeat(np.maximum.reduceat(totals, starts), lengths[lengths > 0])
        best[lengths > 0] = np.minimum.reduceat(
            np.where(totals == tops, log_odds.indices, len(sizes)), starts
        )
    return best


def extended(members: Any, labels: Array, sizes: Array, model: LogOdds) -> Array:
    """Fill in each −1 that a path of edges joins to a labelled node."""
    from scipy import sparse

    labels, by_node, fresh = labels.copy(), members.T.tocsr(), np.flatnonzero(labels >= 0)
    while fresh.size:
        near = members[np.unique(by_node[fresh].indices)]
        nodes, columns = np.unique(near.indices, return_inverse=True)
        near = sparse.csr_array((near.data, columns, near.indptr), (near.shape[0], len(nodes)))
        waiting = nodes[labels[nodes] < 0]
        labels[waiting] = likeliest(model(near, labels[nodes]), sizes)
        fresh = waiting[labels[waiting] >= 0]
    return labels
