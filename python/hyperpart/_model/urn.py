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
from hyperpart._hypergraph.labels import count, without_gaps
from hyperpart._model.problem import Observations, Problem
from hyperpart._runtime.arguments import Array

FEW_SWEEPS = 3  # for labels that will be merged


class Score(NamedTuple):
    """For each component, in nats."""

    gain: Array  # what the labels save in stating the edges
    cost: Array  # of stating the labels
    entropy: Array  # of the clusters' shares of the volume, times the number of nodes

    @property
    def evidence(self) -> float:
        """A lower bound on the log odds of these clusters against one for each component."""
        return float(self.gain.sum() - self.cost.sum())


def score(problem: Problem, labels: Array, readings: list[Observations] | None = None) -> Score:
    """Score labels under the reading of the weights that gives them most evidence."""
    component, sizes = problem.component_of(labels), np.bincount(labels)
    extra = np.bincount(component) - 1
    scores = []
    for data in readings or problem.bounded:
        gain = data.worth * np.bincount(component, cluster_gains(problem, data, labels))
        shares = np.minimum(np.bincount(labels, data.degrees) / data.volumes[component], 1)
        members = np.bincount(component, -sizes * np.log(shares))
        entropy = problem.sizes * np.bincount(component, -shares * np.log(shares))
        cost = members + extra * (np.log(problem.sizes) - 1)
        scores.append(Score(*np.where(extra, [np.maximum(gain, 0), cost, entropy], 0)))
    return max(scores, key=lambda found: found.evidence)


def cluster_gains(problem: Problem, data: Observations, labels: Array) -> Array:
    """Return each cluster's part of the gain."""
    return data.urn.gains(problem.context, labels, count(labels))


def refine(problem: Problem, labels: Array, sweeps: int = 10) -> Array:
    """Move each node to its likeliest cluster. Clusters that lose all their nodes are dropped.

    With the node left out of r, s and size, and 1 / p[e] the edge's α averaged over its posterior,

        log q[a] = log size[a] + Σ over its edges of weight × value × log(1 + p[e] r[e, a] / s[a]).
    """
    return refined(problem, problem.links, labels, sweeps)[0]


def refined(
    problem: Problem, links: _core.Walk, labels: Array, sweeps: int = 10
) -> tuple[Array, Array]:
    """Return what `refine` does and each label's q. Merged `links` give a cautious q sooner."""
    problem.context.stage("refining")
    data, k = problem.observed, count(labels)
    labels, q = data.urn.refine(
        problem.context, links, data.main_worth, labels, k, sweeps, problem.seed
    )
    return without_gaps(labels), q


def conditionals(problem: Problem, labels: Array) -> tuple[Array, Array]:
    """Return each node's eight likeliest clusters, with k for none, and the q of its own."""
    data, k = problem.observed, count(labels)
    return data.urn.conditionals(problem.context, problem.links, data.main_worth, labels, k)
