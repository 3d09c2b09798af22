"""Whole-hypergraph steps that W and the methods share."""

import numpy as np

from hyperpart import _core
from hyperpart._runtime.arguments import Array

NO_WEIGHTS: Array = np.empty(0)


def edge_sizes(edges: _core.Edges) -> Array:
    """Return each edge's number of pins, read-only."""
    if edges.order:
        return np.broadcast_to(np.int64(edges.order), edges.count)
    return np.diff(edges.offsets)


def linking_edges(
    edges: _core.Edges, context: _core.Context, keep: Array | None = None
) -> _core.Edges:
    """Drop the nodes outside the mask `keep`, and the edges that then link nothing."""
    if keep is not None and not keep.all():
        return edges.select(context, np.where(keep, np.cumsum(keep) - 1, -1).astype(np.int32))
    # The smallest edge comes first.
    if not edges.count or ((edges.order or edges.offsets[1]) > 1 and edges.weights.all()):
        return edges
    return edges.select(context, np.arange(edges.nodes, dtype=np.int32))


def rescaled(edges: _core.Edges, context: _core.Context) -> _core.Edges:
    """Make the largest weight and value 1, so that products stay in range in any unit."""
    return edges.with_weights(context, _relative(edges.weights)).with_values(
        context, _relative(edges.values)
    )


def _relative(weights: Array) -> Array:
    if not weights.any():
        return NO_WEIGHTS
    # Dividing by the largest rounds differently for each unit; the low bits are dropped for that.
    bits = np.maximum(weights / weights.max(), 1e-150).view(np.int64)
    weights = ((bits + (1 << 15)) & ~np.int64(0xFFFF)).view(np.float64)
    return NO_WEIGHTS if weights.min() == 1 else weights


def weights_of(edges: _core.Edges) -> Array:
    """Return each edge's weight, read-only."""
    return edges.weights if edges.weights.size else np.broadcast_to(1.0, edges.count)


def shared_out(edges: _core.Edges, context: _core.Context, less: int) -> _core.Edges:
    """Divide each weight by the edge's size minus `less`, up to a factor common to all edges."""
    if edges.order:
        return edges
    return edges.with_weights(context, weights_of(edges) / (edge_sizes(edges) - less))
