"""Checks on coordinates, and a form of them that is free of units, origin and order."""

from typing import Any

import numpy as np

from hyperpart._core import Context
from hyperpart._runtime.arguments import Array, real_array

# A direction with less than this share of the variance is rounding, also in float32 input.
ROUNDING = 1e-12
_WORTH_THREADS = 2000  # coordinates; KDTree starts its threads anew for each query


def coordinates(values: Any, name: str, shape: str) -> Array:
    """Return finite float64 coordinates with as many axes as `shape` describes."""
    array = real_array(values, f"{name}, of shape {shape},").astype(np.float64, copy=False)
    if array.ndim != shape.count(",") + 1:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    missing = ~np.isfinite(array)
    if np.ma.is_masked(values):
        missing |= values.mask
    if missing.any():
        place = ", ".join(map(str, np.unravel_index(missing.argmax(), array.shape)))
        raise ValueError(
            f"{name}[{place}] is NaN, infinite or masked; drop that point or fill in its value"
        )
    return array


def _places(order: Array) -> Array:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def standardise(points: Array) -> tuple[Array, Array]:
    """Return the distinct points, and each input point's row among them.

    They are centred, scaled to a mean square radius of 1 and sorted by radius, so that seeded
    draws pick the same points however the input is turned or ordered.
    """
    if points.size == 0:
        return points[:1], np.zeros(len(points), np.intp)
    rows = np.add(points, 0.0, order="C")  # −0.0 becomes 0.0, so equal rows have equal bytes
    # Sorting by a hash brings copies together several times faster than sorting the rows.
    bits = rows.view(np.uint64)
    multipliers = np.random.default_rng(0).integers(2**64, size=bits.shape[1], dtype=np.uint64) | 1
    order = np.argsort((bits ^ bits >> 32) @ multipliers)
    rows = rows[order]
    new = np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)]
    inverse = (np.cumsum(new) - 1)[_places(order)]
    rows = rows[new]
    rows /= np.abs(rows).max() or 1  # squares must neither overflow nor vanish
    rows -= rows.mean(axis=0)
    radii = np.einsum("ij,ij->i", rows, rows)
    order = np.argsort(radii)
    rows /= np.sqrt(radii.mean()) or 1
    return rows[order], _places(order)[inverse]


def nearest_neighbours(points: Array, count: int, context: Context) -> Array:
    """Return each point's `count` nearest others, or all of them, nearest first."""
    from scipy.spatial import KDTree

    n = len(points)
    workers = context.threads if points.size > _WORTH_THREADS else 1
    found = KDTree(points).query(points, range(1, min(count + 1, n) + 1), workers=workers)[1]
    # A point need not come first in its own list, where rounding has made others equal to it.
    own = found == np.arange(n)[:, None]
    own[:, -1] |= ~own.any(axis=1)
    return found[~own].reshape(n, -1).astype(np.int32)
