"""Mixtures of flat Gaussians: EM, the cost of a fit, and merging by that cost.

A cluster is held as its moments, the weighted sum of [1, x] [1, x]ᵀ, so merging is addition.
"""

from dataclasses import dataclass

import numpy as np

from hyperpart._core import Context
from hyperpart._core import points as kernels
from hyperpart._types import Array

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
        return float(code_lengths(self.moments, floor, label_cost).sum() - saved) / len(self.shares)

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
    return Mixture(*kernels.share_points(context, points, whiteners, costs), pooled[-1])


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


def code_lengths(moments: Array, floor: float, label_cost: float) -> Array:
    """Return the nats that each cluster's points take, up to a constant for each point.

    `floor` is added to every variance, so structure finer than that earns nothing.
    """
    sizes, _, covariances = _gaussians(moments)
    volumes = np.linalg.slogdet(covariances + floor * np.eye(covariances.shape[1]))[1]
    return sizes * (volumes / 2 - label_cost * np.log(sizes))


def merge(moments: Array, k: int, floor: float, label_cost: float) -> Array:
    """Join the pair of clusters that lengthens the code least, until k remain."""
    if len(moments) <= k:
        return moments
    moments = moments.copy()
    lengths = code_lengths(moments, floor, label_cost)
    joined = np.full((len(moments), len(moments)), np.inf)
    alive = np.ones(len(moments), bool)

    def price(i: int, others: Array) -> None:
        both = code_lengths(moments[i] + moments[others], floor, label_cost)
        joined[i, others] = joined[others, i] = both

    for i in range(1, len(moments)):
        price(i, np.arange(i))
    for _ in range(len(moments) - k):
        i, j = divmod(int(np.argmin(joined - lengths - lengths[:, None])), len(moments))
        moments[i] += moments[j]
        lengths[i] = joined[i, j]
        joined[j] = joined[:, j] = np.inf
        alive[j] = False
        price(i, np.flatnonzero(alive & (np.arange(len(alive)) != i)))
    return moments[alive]
