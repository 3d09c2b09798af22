"""Belief propagation, for edges too few or too noisy to settle each label, with EM as it goes.

The urn's messages have no closed form under uncertain neighbours, so like nodes get the copy model,
whose messages do. An edge has the latent cluster a with chance t[a], or none. Each pin copies that
cluster with chance ρ, and any other pin is drawn from a background r. With b[j] the belief of node
j without this edge, and g[j] = Σ b[j] r / s, the edge's odds against chance are

    (1 − Σ t) Π g[j] + Σ over a of t[a] Π ((1 − ρ) g[j] + ρ b[j, a] / s[a]).

At ρ = 1 this is the planted model. Each sweep fits t and r to the shares s of that moment, so that
neighbours who know nothing say nothing. Otherwise all nodes would collapse into one cluster.
"""

import math
from dataclasses import dataclass

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.edges import edge_sizes
from hyperpart._hypergraph.labels import count, without_gaps
from hyperpart._model import table, urn
from hyperpart._model.problem import Observations, Problem
from hyperpart._runtime.arguments import Array

LANES = 8  # clusters that a node weighs
_TRUST = 0.9  # in the labels at the start
_PURITY = 0.95  # ρ at the start; EM lowers it much faster than it raises it
_POOLING = 20  # pins; a cluster with fewer takes its share of copies from the others
_SETTLED = 1e-3  # mean change of a node's beliefs in a sweep
_OSCILLATING = 0.05  # the same, where they return every second sweep
_MAX_SWEEPS = 150  # at 1.5 times the detection threshold, about 35 are needed
_SEARCH_WORK = 2e8  # pins × sweeps
_POLISH_SWEEPS = 6
_FEWEST_SWEEPS = 12
# Each node's eight clusters are chosen at most so often, until no more than this share moves.
_CHOICES, _RELABELLED = 4, 0.1


@dataclass(frozen=True)
class Posterior:
    """Each node's likeliest cluster, its probability, and the log odds against no clusters."""

    labels: Array
    confidence: Array
    fit: float  # before the cost of the model's parameters
    evidence: float


class CopyModel:
    """The like-node model's parameters, for each class of edge sizes."""

    def __init__(self, problem: Problem, data: Observations, labels: Array) -> None:
        self._component = problem.component_of(labels)
        largest = int(data.edges.order or edge_sizes(data.edges).max())
        classes, k = (largest - 1).bit_length(), len(self._component)
        self._sizes = np.minimum(1.5 * 2.0 ** np.arange(classes)[:, None] + 0.5, largest)
        prior = data.urn.prior(problem.context, labels, k)[:classes]
        # Two pins of an urn's edge have the correlation 1 / (1 + α).
        correlation = (prior * _core.inverse_alphas / (1 + _core.inverse_alphas)).sum(axis=1)
        self._purity = np.full((classes, 1), _PURITY)
        self._copied = np.minimum(correlation[:, None] / _PURITY, 0.99 * _PURITY) * np.ones(k)
        self.parameters = k + classes * k
        self.response = 0.0  # of a pin's log odds for a cluster, to the log of that cluster's share

    def _by_component(self, values: Array) -> Array:
        return np.array([np.bincount(self._component, row)[self._component] for row in values])

    def update(self, beliefs: _core.Beliefs, shares: Array, context: _core.Context) -> float:
        """Update the messages and the parameters, and return the evidence before that."""
        k, purity, copied = len(shares), self._purity, self._copied
        mean = self._by_component(copied * shares)
        latents = [copied * shares / purity, (1 - copied) / (1 - mean), mean / purity, purity]
        counts, evidence = beliefs.update_by_copies(
            context,
            shares.astype(np.float32),
            np.stack(np.broadcast_arrays(*latents), 2, dtype=np.float32),
        )
        counts = counts.reshape(len(purity), -1)
        placed, pins = counts[:, :k], self._by_component(counts[:, k : 2 * k])
        with_latent, copies = counts[:, -2:-1], counts[:, -1:]
        all_pins = counts[:, k : 2 * k].sum(axis=1, keepdims=True)
        self._purity = purity = np.clip((copies + 0.5) / (with_latent + 1), 0.01, 0.999)
        usual = (with_latent + 0.5) / (all_pins + 1)
        latent_shares = (placed + _POOLING * usual) / (pins * shares + _POOLING)
        # Latent clusters that no node of an edge lists are counted only in the total.
        latent_shares *= (with_latent + 0.5) / (
            (latent_shares * pins * shares).sum(axis=1, keepdims=True) + 0.5
        )
        latent_shares /= np.maximum(self._by_component(latent_shares * shares) / 0.999, 1)
        self._copied = np.minimum(purity * latent_shares, 0.999)
        each = np.minimum((self._sizes - 1) * usual * purity**2, 1)
        self.response = float(np.average(each, weights=all_pins))
        return evidence


class TableModel:
    """The unlike-node model's parameters."""

    response = 0.0

    def __init__(self, problem: Problem, data: Observations, labels: Array) -> None:
        k = count(labels)
        self._counts = table.count_tables(problem, data, labels, k)
        self.parameters = k + sum(math.comb(k + t.ndim - 1, k - 1) for t in self._counts if t.any())

    def update(self, beliefs: _core.Beliefs, shares: Array, context: _core.Context) -> float:
        """Update the messages and the parameters, and return the evidence before that."""
        k, largest = len(shares), len(self._counts) + 1
        odds = [table.odds_of(counts, shares).ravel() for counts in self._counts]
        flat, evidence = beliefs.update_by_tables(
            context, np.concatenate(odds, dtype=np.float32), largest
        )
        self._counts = table.split_tables(flat, k, largest)
        return evidence


def propagate(
    problem: Problem,
    data: Observations,
    kind: type[CopyModel] | type[TableModel],
    labels: Array,
    likeliest: Array | None,
    to_beat: float | None = None,
    held: Array | None = None,
) -> Posterior:
    """Propagate from `labels`. With more than eight clusters, `likeliest` lists each node's eight.

    That list is overwritten. It gives up once the fit moves too slowly to reach `to_beat`, or else
    to become evidence. Nodes in the mask `held` keep their labels.
    """
    context, component = problem.context, problem.component_of(labels)
    context.stage("propagating beliefs")
    k, model = len(component), kind(problem, data, labels)
    candidates, start = _start(problem, labels, component, likeliest)
    if held is not None:
        start[held] = is_own = candidates[held] == labels[held, None]
        candidates[held] = np.where(is_own, candidates[held], k)
    beliefs = _core.Beliefs(context, data.edges, data.main_worth, k, candidates, start)
    sizes, volumes = np.zeros((2, k))
    for some, share in zip(candidates.T, start.T, strict=True):
        sizes += np.bincount(some, share, k)[:k]
        volumes += np.bincount(some, share * data.degrees, k)[:k]
    del start
    cost = table.parameter_cost(model.parameters, data.volumes.sum())
    fit = before = -math.inf
    sweeps = int(np.clip(_SEARCH_WORK / data.edges.pins.size, _FEWEST_SWEEPS, _MAX_SWEEPS))
    sweeps = sweeps if to_beat is None else _POLISH_SWEEPS
    for sweep in range(sweeps):
        # Each cluster gains one average node, so that none is impossible.
        priors = _shares(sizes + 1, component)
        shares = _shares(volumes + (data.volumes / problem.sizes)[component], component)
        earlier, before, fit = before, fit, model.update(beliefs, shares, context)
        reaction = model.response / (shares * data.volumes[component])
        sums = beliefs.update_nodes(context, priors.astype(np.float32), reaction.astype(np.float32))
        sizes, volumes, change = sums[:-1:2], sums[1::2], sums[-1]
        # A weak signal grows slowly out of beliefs that have almost faded.
        if sweep and change < (_SETTLED if fit > cost else _SETTLED / 5):
            break
        if to_beat is None:
            if sweep >= _FEWEST_SWEEPS and fit + (sweeps - sweep) * abs(fit - before) < cost:
                break
        elif sweep > 1 and fit + 3 * (fit - before) < to_beat:
            break
    # The estimate holds at a fixed point. In a few giant edges, beliefs can instead oscillate.
    if change > _OSCILLATING and abs(fit - earlier) < abs(fit - before) / 2 and to_beat is None:
        fit = -math.inf
    marginals = beliefs.marginals
    del beliefs  # and its messages
    lane = np.where(candidates < k, marginals, -1).argmax(axis=1)[:, None]
    labels, confidence = (np.take_along_axis(x, lane, 1)[:, 0] for x in (candidates, marginals))
    return Posterior(
        without_gaps(labels), np.minimum(confidence, 1, dtype=np.float64), fit, fit - cost
    )


def propagate_copies(
    problem: Problem,
    data: Observations,
    labels: Array,
    to_beat: float | None = None,
    held: Array | None = None,
) -> Posterior:
    """Propagate among like nodes, choosing each node's eight anew while many labels change."""
    for _ in range(_CHOICES):
        if (k := count(labels)) <= LANES:
            return propagate(problem, data, CopyModel, labels, None, to_beat, held)
        likeliest = urn.conditionals(problem, labels, True)[0]
        found = propagate(problem, data, CopyModel, labels, likeliest, to_beat, held)
        is_settled = count(found.labels) < k or np.mean(found.labels != labels) < _RELABELLED
        if is_settled or to_beat is not None:
            break
        labels = found.labels
    return found


def _shares(amounts: Array, component: Array) -> Array:
    return amounts / np.bincount(component, amounts)[component]


def _start(
    problem: Problem, labels: Array, component: Array, likeliest: Array | None
) -> tuple[Array, Array]:
    """Return each node's candidates and its first beliefs in them."""
    k = len(component)
    if k <= LANES:
        lanes = np.arange(LANES, dtype=np.int32)
        own = np.pad(component, (0, LANES - k), constant_values=-1) == problem.components[:, None]
        candidates = np.where(own, lanes, np.int32(k))
    else:
        assert likeliest is not None
        candidates = likeliest
        candidates[:, -1] = k
        absent = (candidates != labels[:, None]).all(axis=1)
        candidates[absent, 0] = labels[absent]
    doubt = (1 - _TRUST) / np.bincount(component)[problem.components, None]
    start = doubt.astype(np.float32) * (candidates < k)
    start[candidates == labels[:, None]] += _TRUST
    if k > LANES:
        start[:, -1] = np.maximum(1 - start.sum(axis=1), 0)
    return candidates, start
