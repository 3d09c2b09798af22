"""Belief propagation, with its model of the edges fitted by EM as it goes."""

import math
from dataclasses import dataclass

import numpy as np

from hyperpart import _core
from hyperpart._model.observations import Observations
from hyperpart._model.score import Score, chance_of, parameter_cost, split_tables
from hyperpart._runtime.arguments import Array

_TRUST = 0.9  # in the labels that it starts from
_PURITY = 0.95  # of an edge type at the start
_SETTLED = 1e-3  # mean change of a node's probabilities in a sweep
_MAX_MESSAGES = 2e9  # pins × clusters


@dataclass(frozen=True)
class Posterior:
    """Each node's cluster probabilities, and the log odds of the model against no clusters."""

    marginals: Array
    evidence: float

    def labels(self) -> Array:
        """Return each node's likeliest cluster."""
        return self.marginals.argmax(axis=1).astype(np.int32)

    def confidence(self, labels: Array) -> Array:
        """Return the probability of each node's label."""
        return np.minimum(self.marginals[np.arange(len(labels)), labels], 1, dtype=np.float64)


def can_propagate(data: Observations, k: int) -> bool:
    """Whether the messages are few enough. The answer must not depend on the machine."""
    return k <= _core.max_belief_clusters and data.edges.pins.size * (k + 1) <= _MAX_MESSAGES


def propagate(
    data: Observations, labels: Array, k: int, score: Score, sweeps: int, urn: bool
) -> Posterior:
    """Refine scored labels under the urn or the mixture, and the score's tables if it has any."""
    context, edges, table_size = data.context, data.edges, score.table_size
    concentration = score.concentration if urn else 0.0
    beliefs = _core.Beliefs(context, edges, data.worth, labels, k, table_size, _TRUST)
    counts = _Counts(k, beliefs.marginals.shape[1], table_size)
    counts.sizes[:] = np.bincount(labels, minlength=k)
    counts.volumes[:] = np.bincount(labels, data.degrees, k)
    counts.flat_tables[:] = data.worth * _core.count_combinations(
        context, edges, labels, k, table_size
    )
    if not urn:  # as many edges lie within a cluster as give the urn's correlation of two pins
        within = min(0.9, 1 / (1 + score.concentration) / _PURITY**2)
        shares = counts.volumes / counts.volumes.sum()
        counts.mixing[:k] = counts.volumes[:, None] * (_PURITY * np.eye(k) + (1 - _PURITY) * shares)
        counts.mixing[k] = counts.volumes
        counts.types[:] = np.r_[within * counts.volumes, (1 - within) * counts.volumes.sum()]
    model = _Counts(k, counts.width, table_size)
    for sweep in range(sweeps):
        counts.fit(model, mixture=not urn)
        counts.flat[:], evidence, change = beliefs.sweep(
            context, model.flat.astype(np.float32), concentration
        )
        # A faint signal grows slowly out of beliefs that have almost faded.
        if sweep and change < (_SETTLED if evidence > k * k else _SETTLED / 5):
            break
    parameters = k + sum(
        table.size / math.factorial(table.ndim) for table in counts.tables() if table.any()
    )
    if not urn:
        parameters += k * (k - 1) + k * int(counts.types.any(axis=1).sum())
    evidence -= parameter_cost(parameters, data.degrees.sum()) - math.lgamma(k + 1)
    return Posterior(beliefs.marginals[:, :k], evidence)


class _Counts:
    """Named views of the flat array that a sweep reads as odds and returns as counts."""

    def __init__(self, k: int, width: int, table_size: int) -> None:
        self.k, self.width, self.table_size = k, width, table_size
        rows = width + _core.size_classes + 2
        self.flat = np.zeros(rows * width + sum(k**size for size in range(2, table_size + 1)))
        grid, self.flat_tables = (
            self.flat[: rows * width].reshape(rows, -1),
            self.flat[rows * width :],
        )
        self.mixing, self.types = grid[: k + 1, :k], grid[width:-2, : k + 1]
        self.sizes, self.volumes = grid[-2, :k], grid[-1, :k]

    def tables(self) -> list[Array]:
        return split_tables(self.flat_tables, self.k, self.table_size)

    def fit(self, model: "_Counts", mixture: bool) -> None:
        """Set the model's odds. Each count gains one observation, so that nothing is impossible."""
        n, volume = self.sizes.sum(), self.volumes.sum()
        model.sizes[:] = (self.sizes + 1) / (n + self.k)
        shares = model.volumes[:] = (self.volumes + volume / n) / (volume * (1 + self.k / n))
        if mixture:
            # The edges' counts lag behind the nodes'; left so, the clusters' sizes would oscillate.
            lagging = self.mixing + shares
            mixing = lagging * (shares / lagging.sum(axis=0))
            rows = mixing.sum(axis=1)
            model.mixing[:] = mixing / rows[:, None] / shares
            types = (self.types + 1 / (self.k + 1)) * (rows / lagging.sum(axis=1))
            model.types[:] = types / types.sum(axis=1, keepdims=True)
        if self.table_size:
            odds = [(t / chance_of(shares, t.ndim) + 1) / (t.sum() + 1) for t in self.tables()]
            model.flat_tables[:] = np.concatenate([table.ravel() for table in odds])
