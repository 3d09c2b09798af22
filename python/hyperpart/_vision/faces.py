"""Which faces matching tries: rounds of source simplices, and how widely each is sought."""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hyperpart import _core
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context
from hyperpart._vision.alignment import USUAL_STRETCH, Alignment, ball
from hyperpart._vision.points import ROUNDING, nearest_neighbours

# Chosen on CMU House and on synthetic scenes. The entries by dimension keep a round's work alike.
_PATCHES = {2: 24, 3: 8}  # source simplices in a round
_TARGET_SIMPLICES = {2: 1e6, 3: 4e6}
_MAX_STRETCH = {2: 0.4, 3: 0.3}  # 0.4 scales one direction 2.3 times as much as the other
_POINTS_PER_ROUND, _MAX_ROUNDS = 15, 8
_SOURCE_NEIGHBOURS = 12, 48  # 6 were too near to survive parallax; more are for points in rows
_SLIVER = 0.35  # of the fatness, which is 1 for a regular simplex
_FIRST_NOISES = 0.03, 0.2  # for rounds in turn, in units of the source's spacing
_SIMPLICES_AT_A_CORNER = 300
_FACES_PER_TASK, _FACES = 24, 128

_SPARSE = 4  # target points to a source point, from which the source may be a thin sample
# For such a source: the most stretch, a point's neighbours among 2,000, and the simplices.
_SCREENED_ROUNDS = {
    2: [(0.03, 150, 2), (0.05, 400, 4), (0.25, 150, 2), (0.25, 300, 2), (0.04, 2000, 1)],
    3: [(0.03, 150, 2), (0.05, 400, 2), (0.25, 60, 2), (0.03, 1000, 1)],
}
_SCREEN_SIDE = {2: 512, 3: 80}
_SCREEN_POWER, _CERTAIN_MISS = 0.35, -2.5


class Round(NamedTuple):
    """The arguments of `_core.complete_faces` that change."""

    patches: Array
    near: Array
    sides: int
    noise: float
    max_stretch: float
    screen: tuple[Array, float, float] = (np.empty(0, np.float32), 0, 1)


def rounds(alignment: Alignment, context: Context) -> Iterator[Round]:
    """Yield rounds for rough matches between neighbours and for close ones of a sparse source."""
    rough, close = _rough_rounds(alignment, context), _screened_rounds(alignment, context)
    if len(alignment.target) < max(_SPARSE * len(alignment.source), 50):
        return rough
    return (x for pair in itertools.zip_longest(close, rough) for x in pair if x is not None)


def strongest_faces(alignment: Alignment, tried: Round, context: Context) -> tuple[Array, Array]:
    """Return faces' evidence, descending, and each one's completions as a partial matching."""
    evidence, partners = _core.complete_faces(
        context,
        alignment.source.astype(np.float32),
        np.column_stack([alignment.target, alignment.log_density]).astype(np.float32),
        tried.patches,
        tried.near,
        tried.sides,
        _FACES_PER_TASK,
        tried.noise,
        USUAL_STRETCH,
        tried.max_stretch,
        *tried.screen,
    )
    patches = np.repeat(tried.patches, len(evidence) // len(tried.patches), axis=0)
    found = np.isfinite(evidence)
    patches, partners = patches[found], partners[found]
    evidence = evidence[found] + alignment.log_region_priors(patches, partners)
    kept = np.argsort(-evidence, kind="stable")[:_FACES]
    faces = np.full((len(kept), len(alignment.source)), -1)
    np.put_along_axis(faces, patches[kept], partners[kept], axis=1)
    return evidence[kept], faces


def _rough_rounds(alignment: Alignment, context: Context) -> Iterator[Round]:
    source, d = alignment.source, alignment.dims
    n1, n2 = len(source), len(alignment.target)
    ratio = 1.5 * n2 / n1  # near neighbours in a sparse source are distant ones in the target
    for neighbours in _SOURCE_NEIGHBOURS:
        most = (_TARGET_SIMPLICES[d] * neighbours / _SOURCE_NEIGHBOURS[0] / n2) ** (1 / d)
        sides = min(int(min(ratio * neighbours, most)), n2 - 1)
        reach = neighbours if sides == n2 - 1 else max(round(sides / ratio), d + 1)
        simplices, fatness = _simplices(source, reach, context)
        if fatness.max(initial=0) > _SLIVER:
            break
    if not len(simplices):
        raise ValueError(
            f"every point is {'collinear' if d == 2 else 'coplanar'} with its neighbours, so "
            "there are no shapes to compare; keep fewer points along each line or plane"
        )
    # Unequal but fixed weights spread the choice, which would gather where shapes are best.
    order = np.argsort(-fatness * np.random.default_rng(0).uniform(0.5, 1, len(fatness)))
    count = min(n1 // _POINTS_PER_ROUND + 1, _MAX_ROUNDS) * _PATCHES[d]
    patches = _patches(source, simplices[order[:count]])
    near = nearest_neighbours(alignment.target, 4 * sides, context)
    for first, noise in zip(range(0, len(patches), _PATCHES[d]), itertools.cycle(_FIRST_NOISES)):
        some = patches[first : first + _PATCHES[d]]
        yield Round(some, near, sides, noise * alignment.spacing, _MAX_STRETCH[d])


def _screened_rounds(alignment: Alignment, context: Context) -> Iterator[Round]:
    """Large simplices predict well, so each round takes the largest that its neighbours span."""
    source, target, d = alignment.source, alignment.target, alignment.dims
    simplices, fatness = _simplices(
        source, max(_SOURCE_NEIGHBOURS[0], 1500 // len(source)), context
    )
    lengths = np.linalg.norm(source[simplices[:, 1:]] - source[simplices[:, :1]], axis=2).max(
        axis=1
    )
    screen, noise = _screen(alignment), _FIRST_NOISES[0] * alignment.target_spacing
    neighbours = functools.cache(lambda count: nearest_neighbours(target, count, context))
    for stretch, sides, count in _SCREENED_ROUNDS[d] if len(simplices) else ():
        near = neighbours(min(int(sides * (2000 / len(target)) ** (1 / d)), len(target) - 1))
        span = np.median(np.linalg.norm(target - target[near[:, -1]], axis=1)) / (1.2 + stretch)
        share = lengths / (span if near.shape[1] < len(target) - 1 else lengths.max())
        merit, chosen = fatness**2 * np.minimum(share, share**-8), []
        for _ in range(count):  # with few corners in common, in case one has no partner
            chosen.append(simplices[merit.argmax()])
            merit = merit * 0.5 ** np.isin(simplices, chosen[-1]).sum(axis=1)
        yield Round(_patches(source, np.array(chosen)), near, near.shape[1], noise, stretch, screen)


def _screen(alignment: Alignment) -> tuple[Array, float, float]:
    """Return a grid of log odds that a point there has its partner near, its start and its step.

    The chance p of a random place being as near to a target point is uniform. For a point with a
    partner, it is taken to have a density proportional to p^(a − 1) (1 − p).
    """
    from scipy.ndimage import distance_transform_edt

    target, d = alignment.target, alignment.dims
    side = min(_SCREEN_SIDE[d], int(16 * len(target) ** (1 / d)))
    low, high = np.quantile(target, [0.002, 0.998], axis=0)
    cell = (high.max() - low.min()) / (side - 16)
    start = low.min() - 8 * cell
    density = np.zeros((side,) * d)
    density[tuple(np.clip((target - start) // cell, 0, side - 1).astype(int).T)] = alignment.density
    distances, nearest = distance_transform_edt(density == 0, return_indices=True)
    expected = density[tuple(nearest)] * ball(d) * (np.maximum(distances, 0.6) * cell) ** d
    a = _SCREEN_POWER
    odds = np.log(a * (a + 1)) + (a - 1) * np.log(-np.expm1(-expected)) - expected
    inside = np.maximum(odds[(slice(1, -1),) * d], _CERTAIN_MISS)
    return np.pad(inside, 1, constant_values=_CERTAIN_MISS).astype(np.float32), start, cell


def _simplices(points: Array, neighbours: int, context: Context) -> tuple[Array, Array]:
    """Return the distinct simplices of a point and its neighbours, and their fatness.

    The fatness is the volume over that of a regular simplex with the same mean square side.
    """
    n, d = points.shape
    near = nearest_neighbours(points, neighbours, context)
    choices = np.array([*itertools.combinations(range(near.shape[1]), d)])
    choices = choices[:: len(choices) // (_SIMPLICES_AT_A_CORNER + 30_000 // n) + 1]
    simplices = np.insert(near[:, choices].reshape(-1, d), 0, np.repeat(range(n), len(choices)), 1)
    codes = np.sort(simplices, axis=1) @ np.int64(n) ** np.arange(d + 1)
    simplices = simplices[np.unique(codes, return_index=True)[1]]
    sides = points[simplices[:, 1:]] - points[simplices[:, :1]]
    volumes = abs(np.linalg.det(sides))
    squares = (d + 1) * np.sum(sides**2, axis=(1, 2)) - np.sum(sides.sum(axis=1) ** 2, axis=1)
    fatness = volumes / np.sqrt((d + 1) * (squares / (d * (d + 1))) ** d)
    return simplices[volumes > ROUNDING], fatness[volumes > ROUNDING]


def _patches(points: Array, simplices: Array) -> Array:
    """Follow each simplex with the points around it, nearest first."""
    distances = np.linalg.norm(points[simplices].mean(axis=1)[:, None] - points, axis=2)
    np.put_along_axis(distances, simplices, np.arange(-simplices.shape[1], 0), axis=1)
    return np.argsort(distances, axis=1)[:, : _core.max_patch].astype(np.int32)
