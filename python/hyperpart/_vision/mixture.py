"""Mixtures of flat Gaussians: EM, the cost of a fit, and merging by that cost.

A cluster is held as its moments, the weighted sum of [1, x] [1, x]ᵀ, so merging is addition.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hyperpart import _core
from hyperpart._core import Context
from hyperpart._runtime.arguments import Array

_SETTLED = 1e-3  # the share of the points that may still be moving
_LEAST_VARIANCE = 1e-13  # moments of unit-scale points are rounded to about 1e-16
_POOLED_POINTS = 3  # how many points' worth of all clusters' noise each cluster borrows


@dataclass(frozen=True)
class Mixture:
    shares: Array  # (points, clusters): the probability that a point belongs to a cluster
    moments: Array  # (clusters, d + 1, d + 1)
    misfit: float  # the variance along the worst direction off the flats

    @property
    def labels(self) -> Array:
        return self.shares.argmax(axis=1)

    def cost(self, floor: float, label_cost: float) -> float:
        """Return the code length per point, less what overlapping clusters save."""
        saved = -np.einsum("ij,ij", self.shares, np.log(self.shares + 1e-300))
        lengths = _code_lengths(
            self.moments[:, 0, 0], _log_volumes(self.moments, floor), label_cost
        )
        return float(lengths.sum() - saved) / len(self.shares)

    def residuals(self, points: Array, dim: int) -> Array:
        """Return each point's distance from its cluster's flat."""
        _, means, covariances = _gaussians(self.moments)
        distances, labels = np.empty(len(points)), self.labels
        for label, axes in enumerate(np.linalg.eigh(covariances)[1]):
            offsets = points[labels == label] - means[label]
            distances[labels == label] = np.linalg.norm(offsets @ axes[:, :-dim], axis=1)
        return distances


def _gaussians(moments: Array) -> tuple[Array, Array, Array]:
    sizes = moments[:, 0, 0]
    scaled = moments / sizes[:, None, None]
    means = scaled[:, 0, 1:]
    return sizes, means, scaled[:, 1:, 1:] - means[:, :, None] * means[:, None, :]


def moments_of(points: Array, labels: Array) -> Array:
    """Return the moments of each label's points."""
    lifted = np.column_stack([np.ones(len(points)), points])
    groups = (lifted[labels == label] for label in range(labels.max() + 1))
    return np.array([group.T @ group for group in groups])


def _em_step(points: Array, moments: Array, dim: int, context: Context) -> Mixture:
    sizes, means, covariances = _gaussians(moments)
    variances, axes = np.linalg.eigh(covariances)
    variances = np.maximum(variances, _LEAST_VARIANCE)
    freedom = np.maximum(sizes - dim - 1, 0.1)
    pooled = sizes @ variances[:, :-dim] / freedom.sum()
    residuals = (sizes[:, None] * variances[:, :-dim] + _POOLED_POINTS * pooled).sum(axis=1)
    noise = residuals / (freedom + _POOLED_POINTS) / len(pooled)
    # Few points underestimate their smallest variances.
    variances += (noise * points.shape[1] / sizes)[:, None]
    axes /= np.sqrt(variances)[:, None]
    whiteners = np.concatenate([-means[:, None] @ axes, axes], axis=1)
    costs = np.log(variances).sum(axis=1) / 2 - np.log(sizes)
    return Mixture(*_core.share_points(context, points, whiteners, costs), pooled[-1])


def fit(points: Array, moments: Array, dim: int, steps: int, context: Context) -> Mixture:
    """Run at most `steps` steps of EM from `moments`. A cluster that empties is dropped."""
    for _ in range(steps):
        mixture = _em_step(points, moments, dim, context)
        change = np.abs(mixture.moments[:, 0] - moments[:, 0]).max()
        alive = mixture.moments[:, 0, 0] > 0.5
        moments = mixture.moments[alive]
        if not alive.all():
            mixture = Mixture(mixture.shares[:, alive], moments, mixture.misfit)
        elif change < _SETTLED * len(points):
            break
    return mixture


def _log_volumes(moments: Array, floor: float) -> Array:
    """`floor` is added to every variance, so structure finer than that earns nothing."""
    lifted = moments / moments[:, :1, :1]
    lifted += np.diag([0.0] + [floor] * (moments.shape[1] - 1))
    return np.linalg.slogdet(lifted)[1] / 2  # the covariance is the corner's Schur complement


def _code_lengths(sizes: Array, log_volumes: Array, label_cost: float) -> Array:
    """Return the nats that each cluster's points take, up to a constant for each point."""
    return sizes * (log_volumes - label_cost * np.log(sizes))


def merges(moments: Array, k: int, floor: float, label_costs: list[float]) -> Iterator[Array]:
    """For each label cost, join the two clusters that lengthen the code least until k remain."""
    if len(moments) <= k:
        yield moments
        return
    # Of each pair's union. A cluster joined with itself keeps its volume, so that is the diagonal.
    pair_volumes = np.empty((len(moments), len(moments)))
    pairs = np.array(np.triu_indices(len(moments)))
    for a, b in np.array_split(pairs, len(moments) // 10 + 1, axis=1):
        pair_volumes[a, b] = pair_volumes[b, a] = _log_volumes(moments[a] + moments[b], floor)
    for label_cost in label_costs:
        left, volumes = moments.copy(), pair_volumes.copy()
        while len(left) > k:
            sizes = left[:, 0, 0]
            alone = _code_lengths(sizes, volumes.diagonal(), label_cost)
            rises = _code_lengths(sizes + sizes[:, None], volumes, label_cost)
            rises -= alone + alone[:, None]
            np.fill_diagonal(rises, np.inf)
            i, j = divmod(int(rises.argmin()), len(left))
            left[i] += left[j]
            volumes[i] = volumes[:, i] = _log_volumes(left + left[i], floor)
            kept = np.arange(len(left)) != j
            left, volumes = left[kept], volumes[kept][:, kept]
        yield left
