"""Point matching, as one dense block in a hypergraph whose nodes are the candidate pairs.

An edge is four pairs that one affine map explains. The right pairs complete each other's faces, so
they form a block of W, as does each look-alike. Leading eigenvectors find those blocks. Each is
rounded to a one-to-one matching and refined, and the one with the most evidence wins.
"""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._runtime.arguments import Array, checked_seed
from hyperpart._runtime.execution import Context, execution
from hyperpart._spectral.lanczos import leading_eigenpairs
from hyperpart._vision.alignment import LEAST_PAIRS, USUAL_STRETCH, Alignment, Fit, assignment
from hyperpart._vision.points import ROUNDING, coordinates, nearest_neighbours, standardise

_MAX_POINTS = 2000  # refinement is cubic, and Ctrl-C waits for a matrix inverse of this size

# Chosen on CMU House and on synthetic scenes.
_PATCHES = 24  # source triangles in a round; rounds go on until the evidence is decisive
_POINTS_PER_ROUND, _MAX_ROUNDS = 15, 8
_SOURCE_NEIGHBOURS = 12, 48  # 6 were too near to survive parallax; more are for points in rows
_SLIVER = 0.1  # twice the area over the squared sides; an equilateral triangle has 0.29
_TARGET_TRIANGLES = 500_000
_MAX_STRETCH = 0.4  # one direction scaled 2.3 times as much as the other
_FIRST_NOISES = 0.03, 0.2  # for rounds in turn, in units of the source's spacing
_FACES_PER_PATCH = 8
_FACES = 128
_BLOCKS = 12
_HALF_WEIGHT = 3.0  # a face this many nats behind the best counts half
_BLOCK_EDGE = 0.3  # the share of an eigenvector's peak above which a pair is in its block
_DECISIVE, _HOPELESS = 30.0, -10.0  # nats


def match_points(source: Any, target: Any, seed: int = 0, threads: int | None = None) -> Array:
    """Find which target point each source point is, from their positions alone.

    The target may be shuffled, shifted, turned, rescaled, stretched or seen from another angle,
    but not mirrored. Either set may hold points that the other lacks.

    Parameters
    ----------
    source, target : array_like of shape (n1, 2) and (n2, 2)
        From 4 to 2,000 distinct points each, not all on one line.
    seed : int
        Seeds the choice of triangles.
    threads : int, optional
        By default, all that the process may use. It does not change the result.

    Returns
    -------
    ndarray of shape (n1,)
        For each source point a row of `target`, or -1 if it has no partner. No row comes twice.

    Examples
    --------
    >>> source = [(0, 0), (4, 0), (5, 3), (1, 6), (2, 2), (7, 7)]
    >>> target = [(-2 * y, 2 * x) for x, y in reversed(source)]
    >>> match_points(source, target).tolist()
    [5, 4, 3, 2, 1, 0]
    """
    source, source_rows = _plane_points(source, "source")
    target, target_rows = _plane_points(target, "target")
    seed = checked_seed(seed)
    with execution(threads) as context:
        context.require(120.0 * len(source) * len(target), "matching these points")
        if len(source) <= len(target):
            partners = _match(Alignment(source, target, context), context, seed)
        else:
            backward = _match(Alignment(target, source, context), context, seed)
            partners = _inverse(backward, len(source))
    return np.append(np.argsort(target_rows), -1)[partners[source_rows]]


def _plane_points(values: Any, name: str) -> tuple[Array, Array]:
    points = coordinates(values, name, "(n, 2)")
    if points.shape[1] != 2:
        hint = f"; pass its transpose, {name}.T" if len(points) == 2 else ""
        raise ValueError(f"{name} must have shape (n, 2), not {points.shape}{hint}")
    if len(points) < LEAST_PAIRS:
        raise ValueError(
            f"{name} has too few points: {len(points)}; give at least {LEAST_PAIRS}, because an "
            "affine map can take any three points to any other three"
        )
    if len(points) > _MAX_POINTS:
        raise ValueError(
            f"{name} has {len(points):,} points and the limit is {_MAX_POINTS:,}; match the most "
            "distinct ones, and place the rest by the map that those give"
        )
    distinct, rows = standardise(points)
    if len(distinct) < len(points):
        first, second = np.flatnonzero(rows == np.bincount(rows).argmax())[:2]
        raise ValueError(
            f"{name}[{first}] and {name}[{second}] are duplicates, which position cannot tell "
            f"apart; keep one of each, as np.unique({name}, axis=0) does"
        )
    if np.linalg.det(np.cov(distinct.T)) < ROUNDING:
        raise ValueError(
            f"all {name} points are collinear, so they form no triangle to compare; add points "
            "off that line, or sort both sets along it"
        )
    return distinct, rows


def _inverse(partners: Array, size: int) -> Array:
    inverse = np.full(size, -1)
    inverse[partners[partners >= 0]] = np.flatnonzero(partners >= 0)
    return inverse


def _match(alignment: Alignment, context: Context, seed: int) -> Array:
    best: Fit | None = None
    rng = np.random.default_rng(seed)
    for neighbours in _SOURCE_NEIGHBOURS:
        source_sides, target_sides = _triangle_reach(alignment, neighbours)
        patches, fatness = _patches(alignment.source, source_sides, context, rng)
        if fatness > _SLIVER:
            break
    if not len(patches):
        raise ValueError(
            "every point is collinear with its neighbours, so there are no triangles to compare; "
            "keep fewer points along each line"
        )
    for first, noise in zip(range(0, len(patches), _PATCHES), cycle(_FIRST_NOISES)):
        some = patches[first : first + _PATCHES]
        faces = _strongest_faces(alignment, some, target_sides, noise, context)
        for start in _starts(*faces, len(alignment.target), seed):
            best = _improve(best, start, alignment)
        if best is not None and best.evidence > _DECISIVE:
            break
    # By chance, any two sets have a few pairs that fit well and many that fit badly.
    if best is None or best.evidence < (_HOPELESS if np.mean(best.partners >= 0) > 0.5 else 0):
        return np.full(len(alignment.source), -1)
    return best.partners


def _triangle_reach(alignment: Alignment, neighbours: int) -> tuple[int, int]:
    """Return how many neighbours of a point form triangles with it, in the source and target."""
    n1, n2 = len(alignment.source), len(alignment.target)
    # Near neighbours in a sparse source are distant ones in the target.
    ratio = 1.5 * n2 / n1
    sides = int(min(ratio * neighbours, (2 * _TARGET_TRIANGLES / n2) ** 0.5))
    if sides >= n2 - 1:
        return neighbours, n2 - 1
    return max(round(sides / ratio), 3), sides


def _improve(best: Fit | None, start: Array, alignment: Alignment) -> Fit | None:
    """Refine `start`, unless it has nothing to add, and return it or `best`."""
    if (fit := alignment.fit(start)) is None:
        return best
    if best is not None and best.evidence > _DECISIVE:
        repeated = np.mean((start == best.partners)[start >= 0]) > 0.5
        if repeated or fit.evidence < 0:
            return best
    fits = [alignment.climb(fit, complete=False)]
    if best is None or fits[0].evidence > best.evidence - _DECISIVE:
        fits.append(alignment.climb(fits[0], complete=True))
        fits.append(alignment.climb(fits[1], complete=False))
    return max([best, *fits] if best else fits, key=lambda fit: fit.evidence)


def _starts(evidence: Array, faces: Array, n2: int, seed: int) -> Iterator[Array]:
    """Yield a partial matching for each leading block of W, then the strongest faces."""
    if not len(faces):
        return
    face, point = np.nonzero(faces >= 0)
    pairs, node = np.unique(point * n2 + faces[face, point], return_inverse=True)
    unfolding = np.zeros((len(pairs), len(faces)))
    unfolding[node, face] = 1 / (1 + (evidence[0] - evidence[face]) / _HALF_WEIGHT)

    # W = Â Âᵀ has the eigenvalues of the far smaller Âᵀ Â, and Â maps the vectors across.
    values, vectors = leading_eigenpairs(unfolding.T @ unfolding, min(_BLOCKS, len(faces)), seed)
    for block in (unfolding @ vectors).T[values > ROUNDING * values[0]]:
        gains = np.zeros(faces.shape[1] * n2)
        gains[pairs] = block / block[np.abs(block).argmax()] - _BLOCK_EDGE
        yield assignment(gains.reshape(-1, n2))
    # With few points, one face can be right where no others agree with it.
    yield from faces[:_BLOCKS]


def _strongest_faces(
    alignment: Alignment, patches: Array, sides: int, noise: float, context: Context
) -> tuple[Array, Array]:
    """Return faces' evidence, descending, and each one's completions as a partial matching."""
    source, target = alignment.source, alignment.target
    evidence, partners = _core.complete_faces(
        context,
        source.astype(np.float32),
        np.column_stack([target, alignment.log_density]).astype(np.float32),
        patches,
        nearest_neighbours(target, 4 * sides, context),
        sides,
        _FACES_PER_PATCH,
        noise * alignment.spacing,
        USUAL_STRETCH,
        _MAX_STRETCH,
    )
    kept = np.argsort(-evidence, kind="stable")[:_FACES]
    kept = kept[np.isfinite(evidence[kept])]
    faces = np.full((len(kept), len(source)), -1)
    np.put_along_axis(faces, patches[kept // _FACES_PER_PATCH], partners[kept], axis=1)
    return evidence[kept].astype(np.float64), faces


def _patches(
    source: Array, neighbours: int, context: Context, rng: np.random.Generator
) -> tuple[Array, float]:
    """Draw fat, anticlockwise triangles of near points, each followed by the points around it.

    Also returns the greatest fatness.
    """
    near = nearest_neighbours(source, neighbours, context)
    sides = (source[near] - source[:, None]) @ np.array([1, 1j])
    areas = (sides.conj()[:, :, None] * sides[:, None]).imag
    corner, first, second = np.nonzero(areas > ROUNDING)
    u, v = sides[corner, first], sides[corner, second]
    fatness = areas[corner, first, second] / (abs(u) ** 2 + abs(v) ** 2 + abs(u - v) ** 2)
    triangles = np.column_stack([corner, near[corner, first], near[corner, second]])

    codes = np.sort(triangles, axis=1) @ len(source) ** np.arange(3)
    distinct = np.unique(codes, return_index=True)[1]
    order = np.argsort(-fatness[distinct] * rng.uniform(0.5, 1, len(distinct)))
    rounds = min(len(source) // _POINTS_PER_ROUND + 1, _MAX_ROUNDS)
    triangles = triangles[distinct[order[: rounds * _PATCHES]]]
    distances = np.linalg.norm(source[triangles].mean(axis=1)[:, None] - source, axis=2)
    np.put_along_axis(distances, triangles, np.array([-3, -2, -1]), axis=1)
    patches = np.argsort(distances, axis=1)[:, : _core.max_patch]
    return patches.astype(np.int32), fatness.max(initial=0)
