"""How well any labelling fits a hypergraph."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph import Hypergraph, as_hypergraph
from hyperpart._hypergraph.edges import linking_edges
from hyperpart._hypergraph.ids import BadId, index_ids
from hyperpart._hypergraph.labels import aligned, count, pieces, without_gaps
from hyperpart._model import table, urn
from hyperpart._model.problem import problem_within
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """Measures of a labelling. The clique expansion gives each pair the weight w / (size − 1).

    Attributes
    ----------
    cut
        The weight of the edges that lie in several clusters.
    connectivity
        Σ w (clusters − 1) over the edges, which circuit partitioners call km1.
    modularity
        Newman's, on the clique expansion.
    conductance
        For each cluster, its links to the rest over the smaller of the two volumes; 0 without any.
    clusters
        The distinct labels, sorted, with which `conductance` is aligned.
    strength
        As in a `Partition`: above 1 the clusters cannot be chance. None where no component is
        divided.
    """

    cut: float
    connectivity: float
    modularity: float
    conductance: Array
    clusters: Array
    strength: float | None

    def __repr__(self) -> str:
        strength = "" if self.strength is None else f", strength {self.strength:.3g}"
        return (
            f"Score({len(self.clusters):,} clusters, cut {self.cut:,.10g}, "
            f"connectivity {self.connectivity:,.10g}, modularity {self.modularity:.4f}{strength})"
        )


def score(H: Any, labels: Any, *, threads: int | None = None) -> Score:
    """Measure any labelling of a hypergraph's nodes.

    Parameters
    ----------
    H
        A `Hypergraph`, or anything that makes one.
    labels
        A `Partition`, a dict or Series by node id, or a sequence aligned with ``H.nodes``. Labels
        are any hashables. −1 is one too, unless only unlinked nodes have it.
    threads
        How many threads to use.

    Examples
    --------
    >>> found = score([[1, 2, 3], [3, 4], [4, 5, 6]], ["a", "a", "a", "b", "b", "b"])
    >>> found.cut, found.modularity, found.conductance.tolist()
    (1.0, 0.25, [0.25, 0.25])
    """
    H, context = as_hypergraph(H, threads), Context(threads)
    given = aligned(labels, H.nodes)
    try:
        clusters, numbers = index_ids(given, context)
    except BadId as error:
        node = H.nodes[error.position : error.position + 1].tolist()[0]
        raise ValueError(
            f"node {node!r} has the label {given[error.position]}; use integers or strings"
        ) from None
    if not (degrees := linked_degrees(H, context)).any():
        raise ValueError("there is nothing to score: no edge of positive weight joins two nodes")
    sums = _core.links_inside(context, H._edges, numbers)
    inside, volumes = np.bincount(numbers, sums[:-2]), np.bincount(numbers, degrees)
    total = volumes.sum()
    smaller = np.minimum(volumes, total - volumes)
    conductance = np.clip(volumes - inside, 0, smaller) / np.where(smaller > 0, smaller, 1)
    is_cluster = (clusters != -1) | (volumes > 0)
    return Score(
        cut=float(sums[-2]),
        connectivity=float(sums[-1]),
        modularity=float((inside / total - (volumes / total) ** 2).sum()),
        conductance=conductance[is_cluster],
        clusters=clusters[is_cluster],
        strength=judged(H, numbers, context)[0],
    )


def linked_degrees(H: Hypergraph, context: Context) -> Array:
    """Return the degrees in the clique expansion."""
    return linking_edges(H._edges, context).degrees(context)


def judged(H: Hypergraph, labels: Array, context: Context) -> tuple[float | None, bool]:
    """Return the strength under the model that fits, and whether that joins like nodes."""
    components = H._edges.components(context)
    problem = problem_within(H._valued_edges, components, 0, context)
    parts = pieces(labels[components >= 0], problem.components)
    if count(parts) == len(problem.sizes):
        return None, True
    best = urn.score(problem, parts)
    if len(problem.sizes) > 1:  # a table describes one component
        is_main = components == problem.sizes.argmax()
        problem = problem_within(H._valued_edges, is_main - 1, 0, context)
        parts = without_gaps(labels[is_main])
    if count(parts) > 1 and table.largest_table(problem.edges, count(parts)):
        other = table.score(problem, parts)
        # A table also fits like nodes, with about the urn's gain.
        if other.gain.sum() > 2 * best.gain.sum() and other.strength > table.LEAST_STRENGTH:
            return other.strength, False
    return best.strength, True
