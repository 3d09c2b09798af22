"""Arrays with an entry for each node."""

from collections.abc import Set
from typing import Any

import numpy as np

from hyperpart._hypergraph.ids import find_ids, id_array
from hyperpart._runtime.arguments import Array


def count(labels: Array) -> int:
    """Return the number of clusters."""
    return int(labels.max()) + 1


def cluster_sums(labels: Array, values: Array | None = None) -> Array:
    """Return each cluster's size, or its sum of values. Nodes labelled −1 are left out."""
    return np.bincount(labels + 1, values)[1:]


def by_first_appearance(labels: Array) -> Array:
    """Number the clusters 0, 1, … in the order of their first members."""
    first, done = np.full(count(labels), len(labels)), 0
    while done < len(labels) and first.max() == len(labels):  # usually all appear early
        batch = labels[done : 2 * done + 1024]
        np.minimum.at(first, batch, np.arange(done, done := done + len(batch)))
    return np.argsort(np.argsort(first)).take(labels)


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
        else (np.cumsum(used, dtype=np.int32) - 1).take(labels)
    )


def pieces(labels: Array, components: Array) -> Array:
    """Number the parts into which the components cut the clusters."""
    if not components.any():
        return without_gaps(labels)
    return np.unique(components * np.int64(count(labels)) + labels, return_inverse=True)[1].astype(
        np.int32
    )


def aligned(labels: Any, nodes: Array) -> Array:
    """Return a label for each node, from a result, a dict, a pandas Series or a sequence."""
    if hasattr(labels, "labels") and hasattr(labels, "nodes"):
        if labels.nodes is nodes or np.array_equal(labels.nodes, nodes):
            return labels.labels
        if ((place := find_ids(nodes, labels.nodes)) < 0).any():
            raise ValueError("these labels are of another hypergraph: the nodes differ")
        return labels.labels[place]
    if hasattr(labels, "items") and np.ndim(labels) < 2 and not _counts_rows(labels, nodes):
        by_node = dict(labels.items())
        if absent := [node for node in nodes.tolist() if node not in by_node]:
            raise ValueError(f"labels has no entry for node {absent[0]!r}")
        return id_array(by_node[node] for node in nodes.tolist())
    if isinstance(labels, str | bytes | Set) or not np.iterable(labels):
        raise TypeError(
            f"labels must give each node a label, and a {type(labels).__name__} does not"
        )
    shape = labels.shape if hasattr(labels, "shape") else (len(labels := list(labels)),)
    if tuple(shape) != nodes.shape:
        raise ValueError(f"labels has shape {tuple(shape)}, but there are {len(nodes):,} nodes")
    return id_array(labels)


def _counts_rows(labels: Any, nodes: Array) -> bool:
    """Whether a Series has pandas' default index, and that does not name the nodes."""
    index = getattr(labels, "index", None)
    return type(index).__name__ == "RangeIndex" and bool(
        (find_ids(nodes, np.asarray(index)) < 0).any()
    )
