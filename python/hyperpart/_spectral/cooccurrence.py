"""W = ÂÂᵀ, by whichever kernel costs least."""

import math
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.edges import NO_WEIGHTS, edge_sizes, linking_edges, weights_of
from hyperpart._hypergraph.hypergraph import as_hypergraph
from hyperpart._runtime import limits
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

# Nanoseconds on one core of the benchmark machine. Only their ratios matter.
_PER_PIN_SORTED = 20.0
_PER_PAIR = 1.0
_PER_COUNTED_PAIR = 5.0
_PER_PANEL_ENTRY = 0.08
_PER_DENSE_ENTRY = 3.0
_PER_SPARSE_PAIR = 12.0
_PER_BIT = {"avx512": 0.001, "avx2": 0.0025, "neon": 0.003, "baseline": 0.03}

_ORDERINGS = np.array([0.0] + [float(math.factorial(size - 1)) for size in range(1, 172)])


def cooccurrence(
    H: Any, dense: bool = False, ordered: bool = True, threads: int | None = None
) -> Any:
    """Return W = ÂÂᵀ, where Â is the n × n^(m−1) unfolding of the adjacency tensor.

    A face is an edge with one node taken out. ``W[i, j]`` is (m−1)! times the sum, over the faces
    that both i and j complete, of the two edges' weights multiplied. It is not the clique
    expansion. With edges of several sizes, W is the sum of each size's own W.

    Parameters
    ----------
    H
        A `Hypergraph`, or anything that makes one.
    dense
        Return an ndarray instead of a ``scipy.sparse.csr_array``.
    ordered
        With False, count each face once instead of once for each of its (m−1)! orderings.
    threads
        How many threads to use. The result does not depend on it.

    Returns
    -------
    A float64 matrix whose rows and columns are aligned with ``H.nodes``.

    Examples
    --------
    >>> cooccurrence([[0, 1, 2], [0, 1, 3]], dense=True)
    array([[4., 0., 0., 0.],
           [0., 4., 0., 0.],
           [0., 0., 2., 2.],
           [0., 0., 2., 2.]])
    """
    context = Context(threads)
    edges = linking_edges(as_hypergraph(H, threads)._edges, context)
    n = edges.nodes
    if dense:
        context.require(8.0 * n * n, f"a dense W of {n:,} nodes")
    by_size = _orderings(edges) if ordered else NO_WEIGHTS
    # One size has one factor, which is applied last so that counts stay whole until then.
    scale = 1.0
    if edges.order and ordered:
        scale, by_size = by_size[edges.order], NO_WEIGHTS

    fits = math.isfinite(float(scale) * edges.count)
    matrix = counted(edges, context, scale, dense) if fits else None
    if matrix is None:
        diagonal = _checked_diagonal(edges, context, scale, by_size)
        faces = group_faces(edges, context, by_size)
        if not dense and not _dense_is_cheaper(n, pair_count(faces.shared)):
            return _csr(_core.sparse_gram(context, faces, scale, diagonal), n)
        matrix = dense_gram(faces, context, scale, diagonal)
    return matrix if dense else _csr(_core.compress(context, matrix, n), n)


def face_statistics(H: Any, threads: int | None = None) -> tuple[int, int, int]:
    """Count the distinct faces, the pins whose face repeats, and all pins that have a face."""
    context = Context(threads)
    edges = linking_edges(as_hypergraph(H, threads)._edges, context)
    faces = group_faces(edges, context)
    return faces.distinct, faces.shared.pins.size, edges.pins.size


def group_faces(
    edges: _core.Edges, context: _core.Context, by_size: Array = NO_WEIGHTS
) -> _core.Faces:
    """Find the faces that two or more nodes complete."""
    return _core.Faces(context, edges, by_size, 64)


def counted(
    edges: _core.Edges, context: _core.Context, scale: float, dense: bool = False
) -> Array | None:
    """Return W of unweighted edges of one size, if that costs less than listing their faces."""
    n, size, pins = edges.nodes, edges.order, edges.pins.size
    if edges.weights.size or size < 2 or min(size - 1, n - size + 1) > 32:
        return None
    faces = math.comb(n, size - 1)
    pairs = pins**2 / faces / 2  # about the least there can be
    if faces <= 64 * pins:
        bit_cost = n * n / 2 * (max(faces, 4096) * _PER_BIT[_core.active_isa()] + _PER_DENSE_ENTRY)
        if bit_cost < pins * _PER_PIN_SORTED + pairs * _PER_PAIR:
            return _core.cooccurrence_by_bits(context, edges, scale)
    if (
        size * (n - 1).bit_length() > 43
        or n > 1 << 16
        or not (dense or _dense_is_cheaper(n, pairs))
    ):
        return None
    if pairs * _PER_COUNTED_PAIR > pins * _PER_PIN_SORTED + pairs * _PER_PAIR:
        return None
    return _core.cooccurrence_by_counts(context, edges, scale, scale * edges.degrees(context))


def pair_count(groups: _core.Edges) -> float:
    """Return about how many pairs the groups hold."""
    return float(np.square(edge_sizes(groups), dtype=np.float64).sum()) / 2


def dense_gram(faces: _core.Faces, context: _core.Context, scale: float, diagonal: Array) -> Array:
    """Return the dense W of grouped faces."""
    shared = faces.shared
    panel_cost = (
        (shared.pins.size + 0.05 * shared.count * shared.nodes)
        * shared.nodes
        / 2
        * _PER_PANEL_ENTRY
    )
    # Counting the pairs is itself a cost, so it is spared where faces are nearly empty.
    crowded = shared.pins.size > 0.05 * shared.count * shared.nodes
    if crowded and not shared.weights.size and panel_cost < pair_count(shared) * _PER_PAIR:
        return _core.gram_by_panels(context, faces, scale, diagonal)
    return _core.gram_by_pairs(context, faces, scale, diagonal)


def _dense_is_cheaper(n: int, pairs: float) -> bool:
    entries = n * n
    if entries * _PER_DENSE_ENTRY > pairs * _PER_SPARSE_PAIR:
        return False
    return entries < 1e6 or 24 * entries < limits.free_bytes()


def _orderings(edges: _core.Edges) -> Array:
    largest = int(edges.order or edge_sizes(edges).max(initial=0))
    if largest >= len(_ORDERINGS):
        raise ValueError(
            f"an edge of {largest:,} nodes weighs {largest - 1:,}! in W, which overflows float64; "
            "pass ordered=False to count each face once"
        )
    return _ORDERINGS


def diagonal_of(edges: _core.Edges, context: _core.Context, by_size: Array = NO_WEIGHTS) -> Array:
    """Return W's diagonal: each pin completes its own face."""
    if edges.weights.size or by_size.size:
        factors = by_size[edge_sizes(edges)] if by_size.size else 1
        edges = edges.with_weights(context, weights_of(edges) * (weights_of(edges) * factors))
    return edges.degrees(context)


def _checked_diagonal(
    edges: _core.Edges, context: _core.Context, scale: float, by_size: Array
) -> Array:
    """No entry of W exceeds both its diagonal entries, so they show whether it fits float64."""
    lightest = edges.weights.min(initial=1.0)
    if lightest < 1e-154:
        raise ValueError(f"the weight {lightest:g} underflows float64 in W; rescale the weights")
    with np.errstate(over="ignore"):
        diagonal = scale * diagonal_of(edges, context, by_size)
    if not np.isfinite(diagonal).all():
        raise ValueError(
            f"row {np.isfinite(diagonal).argmin()} of W overflows float64; "
            "rescale the weights, or pass ordered=False if edges are large"
        )
    return diagonal


def _csr(arrays: tuple[Array, Array, Array], n: int) -> Any:
    from scipy.sparse import csr_array

    values, columns, offsets = arrays
    if offsets[-1] < 2**31:
        offsets = offsets.astype(np.int32)  # else SciPy copies the columns to 64 bits
    return csr_array((values, columns, offsets), shape=(n, n))
