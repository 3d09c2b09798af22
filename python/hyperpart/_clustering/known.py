"""The default where some nodes' classes are known: spread them, then refine with those held."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._clustering.default import solve_default
from hyperpart._clustering.levels import SWEEPS
from hyperpart._clustering.solution import Solution
from hyperpart._hypergraph.ids import is_missing, places_of
from hyperpart._hypergraph.labels import count, pieces, spread
from hyperpart._model import beliefs, extension, urn
from hyperpart._model.problem import Problem, problem_within
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_DAMPING, _STEPS = 0.9, 16  # 10 to 30 steps did equally well on labelled sets
_MOST_SPREAD = 256  # classes; each eight cost a pass, so more start from the nearest known node


def classes_of(known: Any, nodes: Array) -> tuple[Array, list[Any]]:
    """Return each node's class or −1, and the classes' names."""
    if not hasattr(known, "items") or not (isinstance(known, Mapping) or np.ndim(known) == 1):
        raise TypeError(f"known must map node ids to names, not be a {type(known).__name__}")
    numbers: dict[Any, int] = {}
    given: dict[Any, int] = {}
    for node, name in known.items():
        try:
            number = numbers.setdefault(name, len(numbers))
        except TypeError:
            raise TypeError(f"known[{node!r}] is {name!r}; give a node one name") from None
        if is_missing(name):
            raise ValueError(f"known[{node!r}] is {name!r}; leave out the nodes that are not known")
        if given.setdefault(node, number) != number:
            raise ValueError(f"known gives node {node!r} two names")
    classes = np.full(len(nodes), -1, np.int32)
    classes[places_of(given, nodes, "known")] = list(given.values())
    return classes, list(numbers)


def solve_known(
    edges: _core.Edges,
    components: Array,
    classes: Array,
    k: int | None,
    seed: int,
    context: Context,
) -> Solution:
    """Label the nodes that are linked or known. Class a is cluster a, and others may follow."""
    linked, named = components >= 0, count(classes)
    free = int(np.count_nonzero(linked & (classes < 0)))
    if k is not None and not named <= k <= named + free:
        raise ValueError(
            f"known has {named:,} names and leaves {free:,} linked nodes free, "
            f"so k must lie between {named:,} and {named + free:,}, not be {k}"
        )
    problem, given = problem_within(edges, components, seed, context), classes[linked]
    labels, held = _spread(problem, given), given >= 0
    ceiling = np.ones(len(given))

    @functools.cache
    def unguided() -> Solution:
        return solve_default(edges, components, k and min(k, len(given)), seed, context)

    if k != named and free:
        found = unguided()
        extra = _unnamed(found.labels, given, labels < 0, k and k - named)
        labels = np.where(extra >= 0, named + extra, labels)
        assert found.confidence is not None
        ceiling = np.where(extra >= 0, found.confidence, 1)
    unreached = labels < 0  # its component has no known node, and gets no cluster
    labels[unreached] = np.bincount(np.r_[labels[~unreached], classes[classes >= 0]]).argmax()

    parts = pieces(labels, problem.components)
    # Each part holds on to one node, a known one if it has any, so that none empties.
    order = np.lexsort((ceiling, held))
    anchors = np.empty(count(parts), np.intp)
    anchors[parts[order]] = order
    held[anchors] = True
    parts, confidence = _refined(problem, parts, held)
    confidence = np.minimum(confidence, ceiling)
    labels, method = labels[anchors][parts], "auto: known labels"
    confidence = np.where(unreached, 1 / max(count(labels), named), confidence)
    strength = urn.score(problem, parts).strength if count(parts) > len(problem.sizes) else None
    # Spreading supposes that like nodes share edges. If they do not, the names only name clusters.
    if (
        (strength or 0) < 1
        and not (found := unguided()).alike
        and named <= count(found.labels) <= free
    ):
        assert found.confidence is not None
        labels, confidence, strength = (
            _matched(found.labels, given, named),
            found.confidence,
            found.strength,
        )
        method += ", unlike nodes"
    labels = spread(labels, linked, classes[~linked])
    confidence = np.where(classes >= 0, 1, spread(confidence, linked, 0))
    return Solution(labels[labels >= 0], method, None, confidence[labels >= 0], strength)


def _matched(found: Array, given: Array, named: int) -> Array:
    """Give each class the cluster that suits its known nodes, and number the others after them."""
    from scipy.optimize import linear_sum_assignment

    votes = np.zeros((count(found), count(found)))
    np.add.at(votes, (found[given >= 0], given[given >= 0]), 1)
    labels = np.where(given < 0, linear_sum_assignment(votes, maximize=True)[1][found], given)
    used = np.bincount(labels, minlength=named) > 0
    used[:named] = True
    return (np.cumsum(used) - 1)[labels]


def _refined(problem: Problem, labels: Array, held: Array) -> tuple[Array, Array]:
    """Return labels and confidence: by belief propagation, if no one labelling has evidence."""
    moved = urn.refine(problem, labels, SWEEPS, held=held)
    score = urn.score(problem, moved)
    if score.evidence < 0:
        found = beliefs.propagate_copies(problem, problem.unbiased, moved, held=held)
        if (
            found.fit > score.evidence
            and urn.score(problem, found.labels).gain.sum() > score.gain.sum() / 2
        ):
            return found.labels, found.confidence
    return moved, urn.conditionals(problem, moved)[1]


def _spread(problem: Problem, given: Array) -> Array:
    """Return a class for each node whose component has a known one, and −1 for the others."""
    problem.context.stage("spreading the labels")
    labels = given
    if 0 < count(given) <= min(_MOST_SPREAD, len(given)):
        found = _core.spread_labels(
            problem.context, problem.walk, given, count(given), _DAMPING, _STEPS
        )
        labels = np.where(given < 0, found, given)
    has_known = np.bincount(problem.components, given >= 0) > 0
    if not has_known[problem.components[labels < 0]].any():
        return labels.copy()
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra

    members = extension.members_of(problem.edges)
    graph = sparse.block_array([[None, members.T], [members, None]], format="csr")
    nearest = dijkstra(
        graph,
        indices=np.flatnonzero(labels >= 0),
        return_predecessors=True,
        unweighted=True,
        min_only=True,
    )[2][: len(labels)]
    return np.where(nearest < 0, -1, labels[np.maximum(nearest, 0)])


def _unnamed(found: Array, given: Array, unreached: Array, wanted: int | None) -> Array:
    """Number the `found` clusters that stand for no class. Other nodes and known ones get −1."""
    k, is_free = count(found), given < 0
    known, free = np.bincount(found, ~is_free), np.bincount(found, is_free)
    if wanted is None:
        # A cluster without a known node is a new class about as often as a class that has been
        # seen fills only one cluster (Good 1953). Otherwise it is a part of some class.
        cells, sizes = np.unique(
            found[~is_free] + np.int64(k) * given[~is_free], return_counts=True
        )
        order = np.argsort(sizes, kind="stable")
        main_class = np.empty(k, int)
        main_class[cells[order] % k] = cells[order] // k
        filled = np.bincount(main_class[known > 0])
        are_classes = 2 * np.count_nonzero(filled == 1) > filled.sum()
        chosen = np.flatnonzero(known == 0 if are_classes else np.bincount(found, unreached) > 0)
    else:
        order = np.lexsort((-free, known / (known + free)))
        chosen = order[free[order] > 0][:wanted]
    number = np.full(k, -1)
    number[chosen] = np.arange(len(chosen))
    extra = np.where(is_free, number[found], -1)
    if wanted and (short := wanted - len(chosen)):  # the free nodes lie in too few clusters
        firsts = np.unique(extra, return_index=True)[1]
        others = np.setdiff1d(np.flatnonzero(is_free), firsts)
        extra[others[:short]] = len(chosen) + np.arange(short)
    return extra
