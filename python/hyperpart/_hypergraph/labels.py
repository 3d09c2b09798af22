"""Arrays with an entry for each node."""

import numpy as np

from hyperpart._runtime.arguments import Array


def count(labels: Array) -> int:
    """Return the number of clusters."""
    return int(labels.max()) + 1


def by_first_appearance(labels: Array) -> Array:
    """Number the clusters 0, 1, … in the order of their first members."""
    first = np.full(count(labels), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return np.argsort(np.argsort(first))[labels]


def spread(values: Array, where: Array, fill: Array | int) -> Array:
    """Put rows at the places where the mask is true, and `fill` elsewhere."""
    shape = (len(where), *values.shape[1:])
    if len(values) == len(where):
        return values
    if not any(values.strides):  # an embedding too large to hold, which is all zeros
        return np.broadcast_to(values[:1], shape)
    everyone = np.empty(shape, values.dtype)
    everyone[where], everyone[~where] = values, fill
    return everyone


def without_gaps(labels: Array) -> Array:
    """Number the clusters 0, 1, … in their present order, as int32."""
    used = np.bincount(labels) > 0
    return (
        labels.astype(np.int32, copy=False)
        if used.all()
        else (np.cumsum(used, dtype=np.int32) - 1)[labels]
    )
