"""The like-node model: edges tend to join nodes of one cluster.

Chance draws an edge's pins from its component by degree, so cluster a has its share s[a] of the
volume. The model draws them from a Pólya urn instead. After J pins, r of them in a, the next pin's
odds against chance are

    (1 + r / (α s[a] u[a])) / (1 + J / (α u)).

An edge cannot hold a node twice, so u[a] = 1 − r / size[a] and u = 1 − J × its pins' mean s / size
are the parts not yet used up. Each edge has its own α from a grid, under a prior that is fitted by
EM for each class of sizes, so edges that ignore the clusters switch themselves off:

    gain = Σ over edges of weight × log Σ over α of prior(α) Π over pins of odds

Pins with values x count as (Σ x)² / Σ x² pins that each weigh Σ x² / Σ x, in a cluster and in the
whole edge, and u = 1. Stating the labels of n nodes costs

    cost = −Σ over nodes of log s[its cluster] + (k − 1) (log n − 1).

A node costs just what an edge of a tree can gain, so a tree has no evidence.
"""

from typing import NamedTuple

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.labels import count
from hyperpart._model.problem import Observations, Problem
from hyperpart._runtime.arguments import Array

_NOBODY: Array = np.empty(0, bool)


class Score(NamedTuple):
    """For each component. All are 0 for one that is not divided."""

    gain: Array  # the nats that the labels save in stating the edges
    cost: Array  # of stating the labels
    entropy: Array  # of the clusters' shares of the volume, times the number of nodes
    cut: Array  # the volume of the clique expansion's links between clusters
    cut_by_chance: Array

    @property
    def evidence(self) -> float:
        """A lower bound on the log odds of these clusters against one for each component."""
        return float(self.gain.sum() - self.cost.sum())

    @property
    def strength(self) -> float:
        """Above 1, the clusters cannot be chance."""
        return float(self.gain.sum() / (self.cost.sum() or 1))


def score(problem: Problem, labels: Array, data: Observations | None = None) -> Score:
    """Score labels, by default under the reading of the weights that gives them most evidence."""
    if data is None:
        return max((score(problem, labels, x) for x in problem.bounded), key=lambda x: x.evidence)
    gain, *others = data.urn.scores(problem.context, labels, count(labels)).T
    return Score(data.worth * gain, *others)


def refine(problem: Problem, labels: Array, sweeps: int = 2, held: Array = _NOBODY) -> Array:
    """Move each node to its likeliest cluster.

    With the node left out of r, s and size, and 1 / p[e] the edge's α averaged over its posterior,

        log q[a] = log size[a] + Σ over its edges of weight × value × log(1 + p[e] r[e, a] / s[a]).

    Two sweeps do for labels that will be merged or compared. Nodes in the mask `held` stay.
    Clusters that lose all their nodes are dropped.
    """
    return _refine(problem, problem.links, labels, sweeps, held, False)[0]


def refine_with_q(problem: Problem, labels: Array, sweeps: int) -> tuple[Array, Array]:
    """Also return each label's last q. It reads repeated pairs merged, which understates q."""
    return _refine(problem, problem.walk, labels, sweeps, _NOBODY, True)


def _refine(
    problem: Problem, links: _core.Walk, labels: Array, sweeps: int, held: Array, with_q: bool
) -> tuple[Array, Array]:
    context, data, k = problem.context, problem.observed, count(labels)
    context.stage("refining")
    return data.urn.refine(
        context, links, data.main_worth, labels, k, sweeps, problem.seed, held, with_q
    )


def conditionals(problem: Problem, labels: Array, listed: bool = False) -> tuple[Array, Array]:
    """Return each node's eight likeliest clusters if `listed`, with k for none, and its own q."""
    data, k = problem.observed, count(labels)
    return data.urn.conditionals(problem.context, problem.links, data.main_worth, labels, k, listed)
