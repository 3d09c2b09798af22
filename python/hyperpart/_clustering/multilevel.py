"""Clustering a graph by contraction, and merging and splitting the clusters of a labelling."""

import math

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.labels import count, without_gaps
from hyperpart._model.problem import Problem
from hyperpart._runtime.arguments import Array

_ROUNDS_DOWN, _ROUNDS_UP = 2, 4  # of moves on each level; 8 of each were no more accurate
_LINKS = 32  # for the average node; with that many, a pin needs only two of its neighbours
_MANY_PINS = 2e6  # beyond which two neighbours must do as well, to save memory
_LARGER_HALF = 0.8  # the most of a cluster's volume that one part of a split may take


def clique_graph(problem: Problem, groups: Array | None = None) -> _core.Graph:
    """Return a sample of the clique expansion, within `groups` or else the components."""
    problem.context.stage("contracting")
    edges = problem.edges
    reach = 1 if edges.pins.size > min(_LINKS * edges.nodes / 2, _MANY_PINS) else 2
    reach = reach if groups is None else 1
    groups = problem.components if groups is None else groups
    return _core.Graph(problem.context, edges, groups, reach, problem.seed)


def singletons(n: int) -> Array:
    """Return a label for each of n nodes."""
    return np.arange(n, dtype=np.int32)


def after_merges(merges: Array, k: int) -> Array:
    """Return the label that each of k clusters has after these merges."""
    parent = singletons(k)
    parent[merges[:, 0]] = merges[:, 1]
    while not np.array_equal(above := parent[parent], parent):
        parent = above
    return without_gaps(parent)


def multilevel(
    problem: Problem, graph: _core.Graph, k: int, run: int = 0, *, halves: bool = False
) -> Array:
    """Return k clusters, or with `halves` two of like volume in each of the graph's groups.

    Contract by modularity, merge the smallest cluster into its densest neighbour until few enough
    remain, then undo the contractions, moving nodes on each level. The finest needs few rounds.
    """
    context, seed, resolution = problem.context, (problem.seed + run) % 2**64, 1.0
    cap = _LARGER_HALF if halves else 1
    levels: list[tuple[_core.Graph, Array]] = []
    while True:
        each = singletons(graph.size)
        labels = graph.move_nodes(
            context, each, resolution, cap / (1 + halves), 1, _ROUNDS_DOWN, seed
        )
        if count(labels) < k:  # modularity prefers fewer clusters than were asked for
            resolution *= max(1.5, math.sqrt(k / count(labels)))
            if graph.size > 4 * k and resolution < 1e9:
                continue
        if not k <= count(labels) < graph.size:
            break
        levels.append((graph, labels))
        graph = graph.contract(context, labels, count(labels))
    labels = after_merges(
        graph.merge_order(context, "smallest", 0, cap, 1 + halves, k)[0], graph.size
    )
    for finer, parent in [(graph, each), *reversed(levels)]:
        rounds = 1 + halves if levels and finer is levels[0][0] else _ROUNDS_UP
        labels = finer.move_nodes(context, labels[parent], resolution, cap, k, rounds, seed)
    return labels


def merge_order(
    problem: Problem, graph: _core.Graph, labels: Array, linkage: str, fewest: int = 1
) -> tuple[Array, Array]:
    """Return rows of (cluster, the cluster that it joins) until `fewest` remain, and strengths.

    "average" and "smallest" look at the links alone. "evidence" merges the pair that loses least
    gain less cost, as far as pairs of pins show it. The noisier the edges, the less of the gain
    they show, so "balanced" counts the cost only by the share of the links that lie in clusters.
    """
    edges, clusters = problem.edges, graph.contract(problem.context, labels, count(labels))
    # An edge's first pin gains nothing, so a unit of volume is less than one observation.
    cost = 1 / (1 - edges.count / edges.pins.size) / problem.observed.main_worth
    if linkage == "balanced":
        inside, volume = clusters.inside_and_volumes().sum(axis=1)
        linkage, cost = "evidence", cost * inside / volume
    merges, strengths = clusters.merge_order(problem.context, linkage, cost, 1, 1, fewest)
    return merges, strengths * problem.observed.main_worth


def merged(problem: Problem, graph: _core.Graph, labels: Array, k: int, linkage: str) -> Array:
    """Merge clusters until no more than k remain."""
    if count(labels) <= k:
        return labels
    return after_merges(merge_order(problem, graph, labels, linkage, k)[0], count(labels))[labels]


def split(problem: Problem, labels: Array, k: int) -> Array:
    """Halve the least cohesive clusters until there are k: those with the lightest relative cut."""
    while (now := count(labels)) < k:
        graph = clique_graph(problem, labels)
        halves = multilevel(problem, graph, 1, halves=True)
        parent = np.zeros(count(halves), np.intp)
        parent[halves] = labels
        inside, volumes = graph.contract(problem.context, halves, len(parent)).inside_and_volumes()
        by_chance = np.bincount(
            parent, volumes * (1 - volumes / np.bincount(parent, volumes)[parent])
        )
        cut = (np.bincount(parent, np.maximum(volumes - inside, 0)) + 1e-20) / (by_chance + 1e-20)
        divisible = np.bincount(parent) > 1
        into_groups = divisible & (np.bincount(parent, np.bincount(halves) == 1) == 0)
        eligible = np.flatnonzero(into_groups if into_groups.any() else divisible)
        order = eligible[np.argsort(cut[eligible], kind="stable")]
        order = order[: min(k - now, (len(order) + 1) // 2)]
        # A much heavier cut waits, as the new halves may have lighter ones.
        chosen = np.isin(labels, order[cut[order] <= 2 * np.median(cut[order])])
        labels = without_gaps(np.where(chosen, now + halves, labels))
    return labels
