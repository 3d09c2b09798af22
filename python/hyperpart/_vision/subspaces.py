"""Clustering of points that lie near affine flats.

An edge is dim + 2 points, weighted by how well one flat fits them. Sampled faces give columns of
Â, and the eigenvectors of its normalised W give partitions into k and more groups. Each is merged
down to k and refined as a mixture of flat Gaussians, and the best fit wins.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.labels import by_first_appearance
from hyperpart._runtime.arguments import Array, checked_seed, whole_number
from hyperpart._runtime.execution import Context, execution
from hyperpart._spectral.kmeans import kmeans, unit_rows
from hyperpart._spectral.lanczos import leading_eigenpairs
from hyperpart._vision import mixture
from hyperpart._vision.outliers import label_inliers
from hyperpart._vision.points import ROUNDING, coordinates, nearest_neighbours, standardise

# Chosen on every third Hopkins 155 sequence and on synthetic scenes.
_LEAST_COMPONENTS = 12
_LEAST_FACES = 1024  # 600 tripled the error
_FACES_PER_CLUSTER = 128
_SCALE_RANK = 20  # the face that sets a point's scale; 50 doubled the spectral step's error
_EARLY_STEPS, _LATE_STEPS = 6, 25  # of EM, before and after merging
_MERGE_EAGERNESS = 0.8, 1.6  # to join large groups: low suits jointed bodies, high backgrounds
_LEAST_CUT = 0.01  # smaller normalised cuts count as equally clean

_MOST_COMPONENTS = 64  # merging is cubic in this, and flats stay apart in far fewer
_SAMPLE = 1500  # points in the spectral step; the rest join by EM
_BLOCK_WORK = 2**30  # multiplications between chances for Ctrl-C


@dataclass(frozen=True)
class Recipe:
    """How partitions are sought and compared. The default cost is nearly the likelihood."""

    # One hypergraph for each: how far faces reach, as a multiple of the usual neighbourhood.
    # Small faces stay in one flat, and large ones are tilted less by noise.
    reaches: tuple[int, ...] = (1, 3, 9)
    floor: float = 0.1  # variance that earns nothing, as a multiple of the flats' misfit
    label_cost: float = 1.2  # of the labels' entropy; at 1, halving an evenly filled flat pays
    cut_cost: float = 0.0  # the weight of the log of W's normalised cut
    # Of the points in all their coordinates, and their labels.
    other_cost: Callable[[Array, Array], float] = lambda points, labels: 0.0


def cluster_subspaces(
    points: Any,
    k: int,
    dim: int,
    seed: int = 0,
    threads: int | None = None,
    *,
    outliers: bool = False,
) -> Array:
    """Group points that lie near k affine flats, such as crossing lines or planes.

    Parameters
    ----------
    points : array_like of shape (n, d)
        One point to a row, in any units. Copies of a point count once and share a label.
    k : int
        The number of flats.
    dim : int
        Their dimension, below d: 1 for lines, 2 for planes. If they differ, the largest.
    seed : int
        Seeds the choice of faces.
    threads : int, optional
        By default, all that the process may use. It changes no label.
    outliers : bool
        Whether a point near no flat gets -1. Most points must lie near one.

    Returns
    -------
    ndarray of shape (n,)
        Labels from 0 to k - 1, numbered by first appearance.

    Examples
    --------
    >>> rising = [(x, x) for x in range(1, 8)]
    >>> falling = [(x, 9 - x) for x in range(1, 8)]
    >>> cluster_subspaces(rising + falling, k=2, dim=1).tolist()
    [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1]
    """
    points = coordinates(points, "points", "(n, d)")
    dim = whole_number(dim, "dim", 1)
    if dim >= points.shape[1]:
        raise ValueError(
            f"dim must be below the number of coordinates, but it is {dim} and points has shape "
            f"{points.shape}; use dim=1 for lines and dim=2 for planes, with one point to a row"
        )
    return cluster_flats(points, k, range(dim, dim + 1), Recipe(), seed, threads, outliers)


def cluster_flats(
    points: Array,
    k: int,
    dims: range,
    recipe: Recipe,
    seed: int,
    threads: int | None,
    outliers: bool,
) -> Array:
    """Label checked points, using the largest of `dims` that leaves room for several flats."""
    k, seed = whole_number(k, "k", 1), checked_seed(seed)
    with execution(threads) as context:
        context.require(32.0 * points.size, "clustering these points")
        distinct, rows = standardise(points)
        needed = k * (dims[-1] + 2)
        if len(distinct) < (needed if k > 1 or outliers else 1):
            raise ValueError(
                f"too few points: k={k} flats of dimension {dims[-1]} need {needed} distinct "
                f"points, and there are {len(distinct)}; lower k, or transpose the array if its "
                "first axis does not count points"
            )

        def cluster(some: Array, groups: int) -> Array:
            return _cluster(some, groups, dims, recipe, context, seed)

        if not outliers:
            return by_first_appearance(cluster(distinct, k)[rows])
        dim = min(dims[-1], distinct.shape[1] - 1)
        labels = label_inliers(distinct, k, dim, cluster, context, seed)[rows]
    labels[labels >= 0] = by_first_appearance(labels[labels >= 0])
    return labels


def _cluster(
    points: Array, k: int, dims: range, recipe: Recipe, context: Context, seed: int
) -> Array:
    if k == 1:
        return np.zeros(len(points), np.int64)
    span = dims[-1] + 1
    components = np.clip(k * span, _LEAST_COMPONENTS, max(_MOST_COMPONENTS, 4 * span))
    reduced = _principal_components(points - points.mean(axis=0), int(components), seed)
    rank = reduced.shape[1]
    if rank <= dims[0]:
        flat = "line (they are collinear)" if rank == 1 else f"flat of dimension {rank}"
        raise ValueError(
            f"all points lie on one {flat}, so nothing tells {k} groups apart; use k=1"
            + (" or a lower dim" if rank > 1 and len(dims) == 1 else "")
        )
    return _label(reduced, points, k, min(dims[-1], rank - 1), recipe, context, seed)


def _principal_components(points: Array, count: int, seed: int) -> Array:
    """Project centred points on at most `count` axes, leaving out those that hold only rounding."""
    wide = points.shape[1] > len(points)
    tall = points.T if wide else points
    step = _BLOCK_WORK // tall.shape[1] ** 2 + 1
    gram = sum(block.T @ block for block in np.split(tall, range(step, len(tall), step)))
    values, vectors = leading_eigenpairs(gram, min(count, tall.shape[1]), seed)
    kept = values > ROUNDING * values[0]
    return vectors[:, kept] * np.sqrt(values[kept]) if wide else points @ vectors[:, kept]


def _label(
    points: Array, whole: Array, k: int, dim: int, recipe: Recipe, context: Context, seed: int
) -> Array:
    """Label `points`, which are the principal components of `whole`."""
    rng = np.random.default_rng(seed)
    size = min(len(points), max(_SAMPLE, 10 * k * (dim + 2)))
    faces = max(_LEAST_FACES, _FACES_PER_CLUSTER * k)
    numbers = size * (size + faces) + k * (len(points) + 10 * points.shape[1] ** 2)
    context.require(32.0 * numbers, f"clustering into {k} flats")

    def search(rows: Array | slice) -> tuple[mixture.Mixture, float]:
        return _search(points[rows], whole[rows], k, dim, faces, recipe, context, seed)

    if size == len(points):
        return _all_used(search(slice(None))[0].labels, points, k)

    # A uniform sample can miss a small flat, so a second one takes in the worst-fitted points.
    chosen = rng.permutation(len(points))[:size]
    first, floor = search(chosen)
    first = mixture.fit(points, first.moments, dim, _EARLY_STEPS, context)
    worst = np.argpartition(-first.residuals(points, dim), size // 10)[: size // 10]
    second, _ = search(np.union1d(chosen, worst))
    fits = [mixture.fit(points, fit.moments, dim, _LATE_STEPS, context) for fit in (first, second)]
    best = min(fits, key=lambda fit: (-len(fit.moments), fit.cost(floor, recipe.label_cost)))
    return _all_used(best.labels, points, k)


def _all_used(labels: Array, points: Array, k: int) -> Array:
    """Where the data hold fewer than k flats, halve the largest cluster until there are k."""
    for unused in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        members = np.flatnonzero(labels == np.bincount(labels).argmax())
        spread = points[members] - points[members].mean(axis=0)
        order = np.argsort(spread @ spread[np.linalg.norm(spread, axis=1).argmax()])
        labels[members[order[: len(order) // 2]]] = unused
    return labels


def _search(
    sample: Array,
    whole: Array,
    k: int,
    dim: int,
    faces: int,
    recipe: Recipe,
    context: Context,
    seed: int,
) -> tuple[mixture.Mixture, float]:
    """Return the best refined spectral partition, and the variance floor that judged it."""
    rng = np.random.default_rng(seed)
    starts = []
    for reach in recipe.reaches:
        affinities = _affinities(sample, dim, faces, reach * (2 * dim + 6), context, rng)
        embedding = _embedding(affinities, min(2 * k + 2, len(sample)), seed)
        # With only k groups, a large cluster is often split while two small ones stay joined.
        for groups in (k, k + 2, embedding.shape[1]):
            labels = kmeans(unit_rows(embedding[:, :groups]), groups, context, seed, quick_starts=4)
            moments = mixture.moments_of(sample, labels)
            starts.append(mixture.fit(sample, moments, dim, _EARLY_STEPS, context))
    floor = recipe.floor * min(start.misfit for start in starts)

    def cost(fit: mixture.Mixture) -> tuple[int, float]:
        cut = recipe.cut_cost * np.log(_normalised_cut(affinities, fit.shares) + _LEAST_CUT)
        other = recipe.other_cost(whole, fit.labels)
        return -len(fit.moments), fit.cost(floor, recipe.label_cost) + cut + other

    label_costs = [recipe.label_cost * eagerness for eagerness in _MERGE_EAGERNESS]
    merged = (m for start in starts for m in mixture.merges(start.moments, k, floor, label_costs))
    distinct = {moments.tobytes(): moments for moments in merged}.values()
    fits = (mixture.fit(sample, moments, dim, _LATE_STEPS, context) for moments in distinct)
    first, *others = {by_first_appearance(fit.labels).tobytes(): fit for fit in fits}.values()
    return min(first, *others, key=cost) if others else first, floor


def _affinities(
    points: Array, dim: int, count: int, pool: int, context: Context, rng: np.random.Generator
) -> Array:
    """Return `count` columns of Â. A face is a point and `dim` of its `pool` nearest others."""
    # Half whitening lets the small components, which tell flats apart, help choose neighbours.
    spreads = np.maximum(points.var(axis=0), ROUNDING)
    neighbours = nearest_neighbours(points / spreads**0.25, pool, context)
    centres = np.resize(rng.permutation(len(points)), count)[:, None]
    picks = np.argsort(rng.random((count, neighbours.shape[1])), axis=1)[:, :dim]
    faces = np.hstack([centres, neighbours[centres, picks]]).astype(np.int32)
    return _core.flat_affinities(context, points.astype(np.float32), faces, _SCALE_RANK)


def _normalised_cut(affinities: Array, shares: Array) -> float:
    totals = shares.T.astype(np.float32) @ affinities
    links = (totals @ totals.T).astype(np.float64) + ROUNDING
    return float(np.sum(1 - links.diagonal() / links.sum(axis=1)))


def _embedding(affinities: Array, count: int, seed: int) -> Array:
    """Return the leading eigenvectors of D^-½ Â Âᵀ D^-½."""
    degrees = affinities @ affinities.sum(axis=0)
    scales = np.maximum(degrees, ROUNDING, dtype=np.float64) ** -0.5
    normalised = affinities @ affinities.T * scales
    normalised *= scales[:, None]
    return leading_eigenpairs(normalised, count, seed)[1]
