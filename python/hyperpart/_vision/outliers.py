"""Which points lie near none of k flats.

Most points are taken to be inliers, so their median distance from the flats measures the noise.
Points are clustered, those far from the clusters' flats are set aside, and the rest are clustered
again. Distances are logarithms throughout.
"""

from collections.abc import Callable

import numpy as np

from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context
from hyperpart._vision.points import ROUNDING, nearest_neighbours

Flat = tuple[Array, Array]  # a point on it, and its axes in rows

# Chosen on synthetic flats and scenes, and on about half of Hopkins 155.
_LOST = 0.002  # the share of Gaussian noise that lies beyond the limit
_EARLY_SLACK, _LATE_SLACK = 0.5, 3.0  # beyond that limit, for noise with heavier tails
_NOISIER = 0.7  # how far one flat's median distance may count as above the usual one
_FIRST_WIDTH, _WIDTH = 0.4, 0.2  # of the kernel that smooths the distances' density
_DEPTH = 3  # how many times denser than a gap the points beyond it are
_TRIALS = 300  # random flats that may replace a cluster's
_WORTH_SWAPPING = 2  # if one saves this many times as much
_MOST_FITTED = 2000  # points that fix a flat


def label_inliers(
    points: Array,
    k: int,
    dim: int,
    cluster: Callable[[Array, int], Array],
    context: Context,
    seed: int,
) -> Array:
    """Return the labels that cluster(points, k) gives the inliers, and −1 for the rest."""
    from scipy.special import chdtri

    rng, codim = np.random.default_rng(seed), points.shape[1] - dim
    gaussian = np.log(chdtri(codim, _LOST) / chdtri(codim, 0.5)) / 2

    def labelled(inliers: Array, groups: int) -> Array:
        labels = np.full(len(points), -1)
        labels[inliers] = cluster(points[inliers], groups)
        return labels

    def limit_of(logs: Array, width: float, slack: float) -> float:
        limit = _gap(logs, width)
        # With one direction off a flat, outliers begin where the noise ends, so no slack is safe.
        for _ in range(4):
            limit = min(limit, np.median(logs[logs <= limit]) + gaussian + slack * (1 - 1 / codim))
        return limit

    def judge(inliers: Array, groups: int, slack: float) -> Array:
        """Cluster the inliers, and return the points near the clusters' flats."""
        labels = labelled(inliers, groups)
        flats = [_flat(points[labels == x], dim) for x in range(groups)]
        if groups == k:
            flats = _swapped(flats, spare, sample, noise - 1)
        spare.extend(flats)
        logs = np.array([_distances(points, *flat) for flat in flats])
        labels, nearest = logs.argmin(axis=0)[inliers], logs.min(axis=0)[inliers]
        for x in np.unique(labels):
            logs[x] -= np.clip(np.median(nearest[labels == x]) - np.median(nearest), 0, _NOISIER)
        nearest = logs.min(axis=0)
        near = nearest <= min(limit_of(nearest, _WIDTH, slack), widest + slack)
        return near if near.sum() >= k * (dim + 2) else inliers

    # Outliers would decide the principal components and blur near flats, so
    # their neighbours judge them first.
    local = _local_distances(points, dim, context, rng)
    inliers = local <= limit_of(local, _FIRST_WIDTH, _LATE_SLACK)
    noise = np.median(local[inliers])
    # Two near flats could otherwise pass for a thick one.
    widest = noise + gaussian + _LATE_SLACK * (1 - 1 / codim)
    inliers |= inliers.sum() < k * (dim + 2)
    sample = points[rng.permutation(len(points))[:_MOST_FITTED]]
    spare = _random_flats(sample, dim, context, rng)
    inliers = judge(inliers, min(k + 2, int(inliers.sum()) // (dim + 2)), _EARLY_SLACK)
    inliers = judge(inliers, k, _EARLY_SLACK)
    return labelled(judge(inliers, k, _LATE_SLACK), k)


def _swapped(flats: list[Flat], spare: list[Flat], points: Array, noise: float) -> list[Flat]:
    """Replace a flat that was led through outliers, while two were joined or one was set aside.

    A point costs log(distance² + noise²) at its nearest flat. The flat that saves least goes if a
    spare one saves much more, which halving a bent flat does not.
    """

    def costs_of(some: list[Flat]) -> Array:
        return np.logaddexp([2 * _distances(points, *flat) for flat in some], 2 * noise)

    flats, dim, spare_costs = [*flats], len(flats[0][1]), costs_of(spare)
    for _ in flats[1:]:
        costs = costs_of(flats)
        least, second = np.partition(costs, 1, axis=0)[:2]
        savings = np.bincount(costs.argmin(axis=0), second - least, len(flats))
        others = np.delete(costs, savings.argmin(), axis=0).min(axis=0)
        offered = np.maximum(others - spare_costs, 0).sum(axis=1)
        if offered.max() <= _WORTH_SWAPPING * savings.min():
            break
        flats[savings.argmin()] = spare[offered.argmax()]
        labels = costs_of(flats).argmin(axis=0)
        for x in np.flatnonzero(np.bincount(labels) > dim + 1):
            flats[x] = _flat(points[labels == x], dim)
    return flats


def _gap(logs: Array, width: float) -> float:
    """Return the deepest gap above the median that has many points beyond it, or infinity."""
    from scipy.ndimage import gaussian_filter1d

    step, lowest = width / 8, np.median(logs) - 4 * width
    counts = np.bincount((np.maximum(logs - lowest, 0) / step).astype(int))
    density = gaussian_filter1d(counts.astype(float), 8, mode="constant")[32:] + 1e-9
    beyond = np.maximum.accumulate(density[::-1])[::-1]
    depths = (beyond - density) * np.log(beyond / density) * (beyond > _DEPTH * density)
    return float(lowest + step * (33 + depths.argmax())) if depths.any() else np.inf


def _distances(points: Array, centre: Array, axes: Array) -> Array:
    """Return log distances from a flat, or from each of a stack of flats."""
    offsets = points - centre[..., None, :]
    offsets -= offsets @ axes.mT @ axes
    return np.log(np.einsum("...i,...i", offsets, offsets) + ROUNDING) / 2


def _axes(offsets: Array, dim: int) -> Array:
    return np.linalg.svd(offsets, full_matrices=False)[2][..., :dim, :]


def _flat(members: Array, dim: int) -> tuple[Array, Array]:
    """Return the centre and axes of a flat, by least squares with Cauchy weights."""
    members = members[:: len(members) // _MOST_FITTED + 1]
    weights = np.ones(len(members))
    for _ in range(10):
        centre = weights @ members / weights.sum()
        axes = _axes((members - centre) * np.sqrt(weights)[:, None], dim)
        squares = np.exp(2 * _distances(members, centre, axes))
        weights = 1 / (squares + 2 * np.median(squares))
    return centre, axes


def _local_distances(points: Array, dim: int, context: Context, rng: np.random.Generator) -> Array:
    """Return each point's log distance from the flat of its nearest others in a sample."""
    from scipy.spatial import KDTree

    sample = points[rng.permutation(len(points))[:_MOST_FITTED]]
    tree, count, logs = KDTree(sample), min(2 * dim + 6, len(sample) - 1), []
    for block in np.array_split(points, points.size * count // 2**20 + 1):
        near = sample[tree.query(block, range(2, count + 2), workers=context.threads)[1]]
        centres = near.mean(axis=1)
        logs.append(_distances(block[:, None], centres, _axes(near - centres[:, None], dim))[:, 0])
    return np.concatenate(logs)


def _random_flats(
    points: Array, dim: int, context: Context, rng: np.random.Generator
) -> list[Flat]:
    """Return flats through dim + 1 near points."""
    near = nearest_neighbours(points, 6 * dim + 18, context)
    corners = rng.integers(len(points), size=(_TRIALS, 1))
    others = near[corners, np.argsort(rng.random((_TRIALS, near.shape[1])))[:, :dim]]
    return [*zip(points[corners[:, 0]], _axes(points[others] - points[corners], dim), strict=True)]
