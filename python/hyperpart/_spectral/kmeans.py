"""k-means on the rows of an embedding."""

import numpy as np

from hyperpart import _core
from hyperpart._runtime.arguments import Array

_SAMPLE_PER_CLUSTER, _SAMPLE_BESIDES = 50, 2000


def kmeans(
    points: Array, k: int, context: _core.Context, seed: int, *, quick_starts: int = 0
) -> Array:
    """Return a label in 0..k-1 for each row, with no cluster empty.

    Labels that will be refined can make do with a few `quick_starts`, tried on a sample.
    """
    points = np.ascontiguousarray(points, dtype=np.float32)
    if not quick_starts:
        return _core.kmeans(
            context, points, points, k, 4 if points.size * k > 1e7 else 10, 50, seed
        )
    sample, size = points, _SAMPLE_PER_CLUSTER * k + _SAMPLE_BESIDES
    if len(points) > 2 * size:
        sample = points[np.sort(np.random.default_rng(seed).choice(len(points), size, False))]
    return _core.kmeans(context, points, sample, k, quick_starts, 12, seed)


def unit_rows(points: Array) -> Array:
    """Scale each row to length 1, leaving zero rows as they are."""
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    return points / np.where(lengths > 0, lengths, 1)[:, None]
