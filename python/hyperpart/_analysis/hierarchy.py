"""The merge tree over a labelling's clusters.

Like Ward's, it merges small and close clusters first. With v and v′ their shares of the volume,

    distance = (v v′ / (v + v′)) / (ε + their links / the links that chance expects).
"""

import numpy as np

from hyperpart import _core
from hyperpart._clustering.multilevel import after_merges
from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.labels import by_first_appearance, count
from hyperpart._model.problem import problem_within
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_EPSILON = 0.02  # at 0.001 small components outlast real clusters, and at 1 links hardly matter
_LINKS = 2e7  # sampled from the clique expansion, as far as 2 to 16 for each pin allow


def linkage(H: Hypergraph, labels: Array) -> Array:
    """Return SciPy's matrix, with heights that rise strictly, so that each k has its own cut."""
    context, k = Context(), count(labels)
    problem = problem_within(H._valued_edges, np.minimum(labels, 0), 0, context)
    reach = int(np.clip(_LINKS / 2 / problem.edges.pins.size, 1, 8))
    graph = _core.Graph(context, problem.edges, problem.components, reach, 0)
    clusters = graph.contract(context, labels[labels >= 0].astype(np.int32), k)
    merges, distances = clusters.merge_order(context, "ward", _EPSILON, 1, 1, 1)
    top, children = list(range(k)), np.empty((k - 1, 2), int)
    for step, (gone, kept) in enumerate(merges.tolist()):
        children[step], top[kept] = (top[gone], top[kept]), k + step
    return _counted(children, np.maximum.accumulate(distances) * (1 + 1e-12 * np.arange(k - 1)))


def cut(tree: Array, k: int) -> tuple[Array, Array]:
    """Return each leaf's cluster among k, and the tree that is left over those."""
    leaves = len(tree) + 1
    done = leaves - k
    merges = np.c_[tree[:done, :2].ravel(), np.repeat(leaves + np.arange(done), 2)].astype(int)
    group = by_first_appearance(after_merges(merges, leaves + done))
    return group[:leaves], _counted(
        np.r_[group, k + np.arange(k - 1)][tree[done:, :2].astype(int)], tree[done:, 2]
    )


def _counted(children: Array, heights: Array) -> Array:
    """Add the column of leaves below each merge."""
    below = [1] * (len(children) + 1)
    for left, right in children.tolist():
        below.append(below[left] + below[right])
    return np.c_[np.sort(children, axis=1), heights, below[len(children) + 1 :]]
