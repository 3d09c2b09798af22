"""Other libraries' objects, incidence matrices, long tables and tensors, as pins."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hyperpart._hypergraph.ids import BadId, declare_nodes, find_ids, id_array, index_ids, row_ids
from hyperpart._hypergraph.listing import Listing, grouped
from hyperpart._hypergraph.weights import checked_weights, pandas_index, series_order
from hyperpart._runtime.arguments import Array, real_array
from hyperpart._runtime.execution import Context

_MAX_SIDE = 2**31 - 1
_BLOCK = 1 << 20  # entries that NumPy takes at once, so that Ctrl-C is heard between calls


def library_parts(data: Any) -> tuple[Any, Any, Any] | None:
    """Return the edges, weights and nodes of an XGI, HyperNetX, hypergraphx or NetworkX object."""
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(data).__mro__}
    if classes & {("xgi", "Hypergraph"), ("xgi", "DiHypergraph")}:
        return (
            data.edges.members(dtype=dict),
            data.edges.attrs("weight", missing=1).aslist(),
            data.nodes,
        )
    if ("hypernetx", "Hypergraph") in classes:
        members = data.incidence_dict
        weights = data.edges.to_dataframe["weight"].to_dict() if members else {}
        return members, [weights[edge] for edge in members], data.nodes
    if classes & {("networkx", name) for name in ("Graph", "OutEdgeView", "OutEdgeDataView")}:
        return _graph_parts(data, is_graph=("networkx", "Graph") in classes)
    for name, members_of in (
        ("Hypergraph", lambda edge: edge),
        ("DirectedHypergraph", lambda edge: edge[0] + edge[1]),
        ("TemporalHypergraph", lambda edge: edge[1]),
        ("MultiplexHypergraph", lambda edge: edge[1]),
    ):
        if ("hypergraphx", name) in classes:
            weights = data.get_weights(asdict=True)
            return map(members_of, weights), list(weights.values()), data.get_nodes()
    return None


def _graph_parts(data: Any, is_graph: bool) -> tuple[Any, Any, Any]:
    view = data.edges if is_graph else data
    ends, weights = [], []
    for row in view.data() if hasattr(view, "data") else view:
        if len(row) > 2 and not isinstance(row[-1], dict):
            raise TypeError(
                f"the last member of {row!r} is no node; pass the graph itself, which brings its "
                "'weight' attribute, or G.edges and weights="
            )
        ends += row[:2]
        weights.append(row[-1].get("weight", 1) if len(row) > 2 else 1)
    return Listing(id_array(ends), 2), weights, data.nodes if is_graph else None


def incidence_edges(
    matrix: Any, nodes: Any, ids: Array | None, context: Context
) -> tuple[Array, Listing]:
    """Return the nodes and edges of a matrix whose rows and columns may have ids."""
    matrix = _sparse_columns(matrix, context)
    pins = np.require(matrix.indices, np.int32, ["C", "A"])
    ids = ids if ids is None or len(set(ids.tolist())) == len(ids) else None
    edges = Listing(pins, matrix.indptr.astype(np.int64), values=matrix.data, ids=ids)
    return row_ids(nodes, matrix.shape[0], context), edges


def graph_edges(
    matrix: Any, rows: Array | None, columns: Array | None, context: Context
) -> tuple[Array, Listing]:
    """Return the nodes and edges of an adjacency matrix, less its diagonal.

    A pair's weight is the larger magnitude of its two entries, so one triangle is enough.
    """
    from scipy import sparse

    matrix = abs(_sparse_columns(matrix, context).astype(float))
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix is square, not of shape {matrix.shape}")
    if rows is not None and columns is not None:
        if ((place := find_ids(rows, columns)) < 0).any():
            raise ValueError(f"the row {rows[place < 0].tolist()[0]!r} has no column of its name")
        matrix = matrix[:, place]
    upper = sparse.triu(matrix.maximum(matrix.T), 1, "coo")
    pins = np.column_stack(upper.coords).astype(np.int32).reshape(-1)
    nodes = row_ids(columns if rows is None else rows, matrix.shape[0], context)
    return nodes, Listing(pins, 2, checked_weights(upper.data, upper.nnz))


def _sparse_columns(matrix: Any, context: Context) -> Any:
    """Return a matrix by columns, with finite entries and no zeros or repeats."""
    from scipy import sparse

    if not sparse.issparse(matrix):
        matrix = _unmasked(matrix, "an incidence matrix")
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"an incidence matrix is real, nodes × edges, not {matrix.dtype} {matrix.shape}"
        )
    rows, columns = matrix.shape
    entries = matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix)
    context.require(24.0 * (entries + columns), f"a matrix with {columns:,} edges")
    if max(rows, columns) > _MAX_SIDE:
        raise ValueError(f"the matrix is {rows:,} × {columns:,}; the limit is {_MAX_SIDE:,} a side")
    if not sparse.issparse(matrix):
        step = max(1, _BLOCK // max(columns, 1))
        blocks = (matrix[first : first + step] for first in range(0, rows or 1, step))
        matrix = sparse.vstack([sparse.csr_array(block.astype(float)) for block in blocks])
    matrix = sparse.csc_array(matrix)
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.astype(float)  # a copy
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if not (finite := np.isfinite(matrix.data)).all():
        at = finite.argmin()
        raise ValueError(
            f"entry ({matrix.indices[at]}, {matrix.indptr.searchsorted(at, 'right') - 1}) is "
            f"{matrix.data[at]}; write 0 where a node is not in an edge"
        )
    return matrix


def paired_edges(
    node_ids: Any, edge_ids: Any, weights: Any, nodes: Any, context: Context
) -> tuple[Array, Listing]:
    """Return the nodes and edges of a long table's two columns."""
    columns = []
    for name, ids in (("node_ids", node_ids), ("edge_ids", edge_ids)):
        if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
            raise TypeError(f"{name} must be a column of ids, such as table['name'], not {ids!r}")
        try:
            found, places = index_ids(id_array(ids), context)
            if name == "node_ids" and nodes is not None:
                found, places = declare_nodes(nodes, found, places, context)
        except BadId as error:
            raise ValueError(f"{name}[{error.position}]: {error}") from None
        columns.append((found, places))
    (found, pins), (edges, edge_of) = columns
    if len(pins) != len(edge_of):
        raise ValueError(f"there are {len(pins):,} node ids but {len(edge_of):,} edge ids")
    rows = next((x for x in map(pandas_index, (node_ids, edge_ids)) if x is not None), None)
    index = pandas_index(weights)
    labelled = index is not None and not (rows is not None and rows.equals(index))
    by_edge = labelled and (len(index) != len(pins) or len(edges) == len(pins))
    if labelled and not by_edge and rows is not None:
        weights = weights.iloc[series_order(index, len(pins), id_array(rows))]
    if not (by_edge or weights is None or isinstance(weights, Mapping)):
        column = _unmasked(weights, "weights")
        if column.shape != pins.shape:
            raise ValueError(
                f"weights has shape {column.shape}; give one for each of the {len(pins):,} pairs, "
                "or a dict from edge id to weight"
            )
        weights, row = weights_by_edge(column, edge_of, len(edges))
        if row is not None:
            raise ValueError(
                f"weights[{row}] differs from another weight of edge {edges[edge_of[row]]}; "
                "an edge has one weight"
            )
    weights = checked_weights(weights, len(edges), edges)
    return found, grouped(pins, edge_of, len(edges), context)._replace(weights=weights, ids=edges)


def weights_by_edge(column: Array, edge_of: Array, count: int) -> tuple[Array, int | None]:
    """Return each edge's weight, and the first row that disagrees with an earlier one."""
    weights = np.ones(count, column.dtype)
    weights[edge_of[::-1]] = column[::-1]
    differs = (weights[edge_of] != column) & ~np.isnan(column)
    differs |= np.isnan(column) & ~np.isnan(weights[edge_of])
    return weights, int(differs.argmax()) if differs.any() else None


def tensor_pins(tensor: Any, context: Context) -> tuple[int, Array, Array]:
    """Return the number of nodes, the (E, m) ascending indices of positive entries, and those."""
    tensor = _unmasked(tensor, "an affinity tensor")
    if tensor.ndim < 2 or len(set(tensor.shape)) > 1:
        raise ValueError(f"an affinity tensor is n × … × n, not of shape {tensor.shape}")
    n, m = len(tensor), tensor.ndim
    context.require((32.0 + 12 * m) * math.comb(n, m), "the tensor's edges")
    # Sums taken in another order differ by rounding, which cancellation or exp() then magnifies.
    tolerance = math.sqrt(np.finfo(tensor.dtype).eps) if tensor.dtype.kind == "f" else 0
    pins, weights = [np.empty((0, m), np.int32)], [np.empty(0)]
    worst: tuple[float, tuple[int, ...]] = (0.0, ())
    for index in ascending_indices(n, m):
        low, high = np.full(index.shape[1], np.inf), np.zeros(index.shape[1])
        for order in itertools.permutations(index):
            values = tensor[order]
            if not (valid := np.isfinite(values) & (values >= 0)).all():
                at = tuple(int(axis[valid.argmin()]) for axis in order)
                raise ValueError(
                    f"entry {at} is {tensor[at]}; affinities must be finite and not negative"
                )
            np.minimum(low, values, out=low)
            np.maximum(high, values, out=high)
        at_most = int((high - low).argmax())
        worst = max(worst, (high[at_most] - low[at_most], tuple(index[:, at_most].tolist())))
        pins.append(index.T[high > 0])
        weights.append((low + (high - low) / 2)[high > 0])
    all_weights = np.concatenate(weights)
    if worst[0] > tolerance * all_weights.max(initial=0):
        raise ValueError(
            f"the tensor is not symmetric: the orderings of entry {worst[1]} differ by "
            f"{worst[0]:g}; average it over all orders of its axes"
        )
    return n, np.concatenate(pins), all_weights


def ascending_indices(n: int, m: int) -> Iterable[Array]:
    """Yield every i < j < … below n, as (m, count) arrays of a bounded size."""
    heads = itertools.combinations(range(n - 1), m - 1)
    while batch := list(itertools.islice(heads, max(1, _BLOCK // 4 // max(n, 1)))):
        head = np.array(batch, np.int32)
        which, last = np.nonzero(np.arange(n) > head[:, -1:])
        yield np.vstack([head[which].T, last], dtype=np.int32)


def _unmasked(values: Any, name: str) -> Array:
    return real_array(values.filled(0) if hasattr(values, "filled") else values, name)
