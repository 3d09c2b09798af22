"""Clustering a graph by contraction, and merging and splitting the clusters of a labelling."""

import functools
import math

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.labels import count, without_gaps
from hyperpart._model.problem import Problem
from hyperpart._runtime.arguments import Array

_ROUNDS_DOWN, _ROUNDS_UP = 2, 4  # of moves on each level; 8 of each were no more accurate
_LINKS = 32  # a node, on average, from which a pin is linked to two neighbours and not four
_MANY_PINS = 2e6  # beyond which it is two as well, to save memory
_LARGER_HALF = 0.8  # the most of a cluster's volume that one part of a split may take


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


class Contraction:
    """The graph of a labelling's clusters, in which they are merged."""

    def __init__(self, problem: Problem, nodes: _core.Graph, labels: Array) -> None:
        self._problem, self._nodes, self.labels = problem, nodes, labels

    @functools.cached_property
    def graph(self) -> _core.Graph:
        """The contracted graph, with a node for each cluster."""
        return self._nodes.contract(self._problem.context, self.labels, count(self.labels))

    def merge_order(self, linkage: str, fewest: int = 1) -> tuple[Array, Array]:
        """Return rows of (cluster, the cluster that it joins) until `fewest` remain, and strengths.

        "average" and "smallest" look at the links alone. "evidence" merges the pair that loses
        least gain less cost, as far as pairs of pins show it. The noisier the edges, the less of
        the gain they show, so "balanced" counts the cost only by the share of links in clusters.
        """
        problem = self._problem
        edges, worth = problem.edges, problem.observed.main_worth
        # An edge's first pin gains nothing, so a unit of volume is less than one observation.
        cost = 1 / (1 - edges.count / edges.pins.size) / worth
        if linkage == "balanced":
            inside, volume = self.graph.inside_and_volumes().sum(axis=1)
            linkage, cost = "evidence", cost * inside / volume
        merges, strengths = self.graph.merge_order(problem.context, linkage, cost, 1, 1, fewest)
        return merges, strengths * worth

    def merged(self, k: int, linkage: str) -> Array:
        """Return the labels, merged until no more than k clusters remain."""
        if (now := count(self.labels)) <= k:
            return self.labels
        return after_merges(self.merge_order(linkage, k)[0], now).take(self.labels)


class Cliques:
    """A sample of the clique expansion, within the components or else within `groups` to halve."""

    def __init__(self, problem: Problem, groups: Array | None = None) -> None:
        problem.context.stage("contracting")
        edges, self._problem = problem.edges, problem
        reach = 1 if edges.pins.size > min(_LINKS * edges.nodes / 2, _MANY_PINS) else 2
        if groups is None:
            groups, self._parts, self._cap = problem.components, 1, 1.0
        else:
            reach, self._parts, self._cap = 1, 2, _LARGER_HALF
        self.graph = _core.Graph(problem.context, edges, groups, reach, problem.seed)

    def contraction(self, labels: Array) -> Contraction:
        """Return the graph of these clusters."""
        return Contraction(self._problem, self.graph, labels)

    def _coarsened(self, graph: _core.Graph, resolution: float, seed: int) -> Array:
        context, cap = self._problem.context, self._cap / self._parts
        return graph.move_nodes(
            context, singletons(graph.size), resolution, cap, 1, _ROUNDS_DOWN, seed
        )

    @functools.cached_property
    def _first_level(self) -> Array:
        """Runs share it: it costs as much as all the others, and settles only the nearest nodes."""
        return self._coarsened(self.graph, 1, self._problem.seed)

    def multilevel(self, k: int, run: int = 0) -> Array:
        """Return k clusters, or two of like volume in each group.

        Contract by modularity, merge the smallest cluster into its densest neighbour until few
        enough remain, then undo the contractions, moving nodes on each level.
        """
        context, seed = self._problem.context, (self._problem.seed + run) % 2**64
        graph, labels, resolution = self.graph, self._first_level, 1.0
        levels: list[tuple[_core.Graph, Array]] = []
        while count(labels) < graph.size:
            if count(labels) >= k:
                levels.append((graph, labels))
                graph = graph.contract(context, labels, count(labels))
            else:  # modularity prefers fewer clusters than were asked for
                resolution *= max(1.5, math.sqrt(k / count(labels)))
                if graph.size <= 4 * k or resolution >= 1e9:
                    break
            labels = self._coarsened(graph, resolution, seed)
        merges = graph.merge_order(context, "smallest", 0, self._cap, self._parts, k)[0]
        labels = after_merges(merges, graph.size)
        for finer, parent in [(graph, singletons(graph.size)), *reversed(levels)]:
            # The finest level needs few rounds, unless no refinement follows, as for halves.
            rounds = self._parts if levels and finer is self.graph else _ROUNDS_UP
            labels = finer.move_nodes(
                context, labels.take(parent), resolution, self._cap, k, rounds, seed
            )
        return labels


def split(problem: Problem, labels: Array, k: int) -> Array:
    """Halve the least cohesive clusters until there are k: those with the lightest relative cut."""
    while (now := count(labels)) < k:
        cliques = Cliques(problem, labels)
        halves = cliques.multilevel(1)
        parent = np.zeros(count(halves), np.intp)
        parent[halves] = labels
        inside, volumes = cliques.contraction(halves).graph.inside_and_volumes()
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
