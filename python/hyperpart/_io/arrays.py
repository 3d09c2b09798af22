"""Matrix Market incidence matrices through SciPy, and .npy edge arrays through NumPy."""

import io
import itertools
import math
import re
import sys
import tokenize
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.conversions import graph_edges, incidence_edges
from hyperpart._hypergraph.edges import edge_sizes
from hyperpart._hypergraph.ids import BYTES_PER_NODE
from hyperpart._hypergraph.listing import Listing
from hyperpart._hypergraph.tables.readings import AS_GRAPH, AS_MATRIX
from hyperpart._hypergraph.tables.shape import MATRICES
from hyperpart._io.files import Contents, Request, numbers
from hyperpart._io.workbooks import read_frame
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_MOST_REPEATS = 100  # on average, before a format with weights is the better choice
_BLOCK = 1 << 22


class _Interruptible(io.BytesIO):
    """SciPy's reader hears Ctrl-C only while it runs Python code."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size)


def read_matrix_market(data: bytes, request: Request) -> Contents:
    import scipy.io

    context, shape = request.context, request.options.shape
    if shape not in (None, *MATRICES):
        raise ValueError(f"a matrix's shape is one of {', '.join(MATRICES)}, not {shape!r}")
    # SciPy 1.18 crashes if a blank follows the last number and no line end does.
    if b"\r" in data or not (data.startswith(b"%") and data.endswith(b"\n")):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").strip() + b"\n"
    banner = re.match(rb"(\s*+%.*+)*+", data)
    if (comma := data.find(b",", banner.end() if banner else 0)) >= 0:  # SciPy reads 0,5 as 0
        line = _core.line_at(context, data, comma)
        raise ValueError(f"line {line} has a comma; Matrix Market has spaces and decimal points")
    try:
        rows, columns, entries, _, _, symmetry = scipy.io.mminfo(io.BytesIO(data))
        claim = f"the header declares {rows:,} nodes, {columns:,} edges and {entries:,} entries"
        context.require(BYTES_PER_NODE * rows + 32.0 * (columns + entries), f"{claim}, which")
        if (symmetry != "general" and rows != columns) or (entries and not rows * columns):
            raise ValueError(f"Line of sizes: {claim}, which no {symmetry} matrix has")
        if rows * columns:
            matrix = scipy.io.mmread(_Interruptible(data), spmatrix=False)
        else:  # SciPy 1.18 crashes on an array without rows
            matrix = np.zeros((rows, 0))
    except (ValueError, OverflowError) as error:
        last = data.count(b"\n")
        place = "" if str(error).startswith("Line") else f"the file ends at line {last}: "
        raise ValueError(f"not valid Matrix Market: {place}{error}") from None
    notes = []
    if shape is None and symmetry != "general":
        shape, notes = (
            "adjacency",
            [f"read as a graph without its diagonal, since it is {symmetry}"],
        )
    if shape == "adjacency":
        nodes, edges = graph_edges(matrix, None, None, context)
    else:
        nodes, edges = incidence_edges(
            matrix.T if shape == "edges-by-nodes" else matrix, None, None, context
        )
    if shape is None and rows == columns and _may_be_a_graph(edges):
        readings = (AS_MATRIX | AS_GRAPH).items()
        choices = "".join(f"\n  if {meaning}: {request.spelling(x)}" for meaning, x in readings)
        raise ValueError(f"this matrix is symmetric, as a graph's is. Say which is meant:{choices}")
    return Contents(nodes, edges._replace(ids=numbers(edges.n_edges, request.numbered)), notes)


def _may_be_a_graph(edges: Listing) -> bool:
    """Whether a square matrix is symmetric, and its columns are not in the order of `write`."""
    sizes, n = np.diff(edges.offsets), np.int64(edges.n_edges)
    columns = np.repeat(np.arange(n), sizes)
    if not np.array_equal(columns * n + edges.pins, np.sort(edges.pins * n + columns)):
        return False
    rows = edges.rows(np.arange(n))
    return any((len(a), a) > (len(b), b) for a, b in itertools.pairwise(rows))


def write_matrix_market(H: Hypergraph, stream: Any, context: Context) -> None:
    import scipy.io
    from scipy import sparse

    edges = H._valued_edges
    if not edges.values.all():
        raise ValueError("Matrix Market cannot hold a member whose value is 0; write .json")
    offsets = np.concatenate([[0], np.cumsum(edge_sizes(edges))])
    values = edges.values if edges.values.size else np.ones(offsets[-1], np.int8)
    matrix = sparse.csc_array((values, edges.pins, offsets), shape=(H.n_nodes, edges.count))
    if edges.weights.size:
        matrix = matrix[:, _repeated(edges, "Matrix Market", context)]
    field = "real" if edges.values.size else "pattern"
    scipy.io.mmwrite(_Writer(stream), matrix, field=field, symmetry="general")


class _Writer:
    """Lets Ctrl-C through, and hides `seek`, which a gzip stream or a pipe cannot honour."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, block: bytes) -> int:
        return self._stream.write(block)


def read_npy(data: bytes, request: Request) -> Contents:
    context = request.context
    stream, npy = io.BytesIO(data), np.lib.format
    try:
        old = npy.read_magic(stream) == (1, 0)
        shape, by_column, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
            stream
        )
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise ValueError(f"not a valid .npy file: {error}") from None
    if len(shape) != 2 or min(shape) < 0 or dtype.kind not in "biufU" or not dtype.itemsize:
        raise ValueError(
            f"an edge array has a row of ids for each edge, but this is {dtype} of shape {shape}"
        )
    context.require(16.0 * max(math.prod(shape), *shape), f"the header's shape {shape}")
    if len(data) - stream.tell() < math.prod(shape) * dtype.itemsize:
        raise ValueError(f"the file is truncated: its header declares the shape {shape}")
    array = np.ndarray(shape, dtype, data, stream.tell(), order="F" if by_column else "C")
    if dtype.kind == "U":
        codes = np.frombuffer(data, dtype.str[0] + "u4", array.nbytes // 4, stream.tell())
        if ((codes > sys.maxunicode) | (codes >> 11 == 0xD800 >> 11)).any():
            raise ValueError("the file is damaged: its strings are not Unicode")
    return read_frame(array, request)


def write_npy(H: Hypergraph, stream: Any, context: Context) -> None:
    edges, nodes = H._edges, H.nodes
    if nodes.dtype == object and all(type(x) is str and x[-1:] != "\0" for x in nodes):
        nodes = nodes.astype(str)
    fault = None
    if H.n_edges and not edges.order:
        fault = "edges of several sizes"
    elif nodes.dtype.kind not in "iuU":
        fault = "ids other than all 64-bit integers or all strings"
    elif not edges.with_weights(context, np.empty(0)).degrees(context).all():
        fault = "isolated nodes"
    if fault:
        raise ValueError(f"an .npy edge array cannot hold {fault}; write .csv or .json")
    rows = edges.pins.reshape(H.n_edges, edges.order)
    if edges.weights.size:
        rows = rows[_repeated(edges, "an .npy edge array", context)]
    header = {"descr": nodes.dtype.str, "fortran_order": False, "shape": rows.shape}
    np.lib.format.write_array_header_1_0(stream, header)
    for at in range(0, rows.size, _BLOCK):
        stream.write(nodes[rows.reshape(-1)[at : at + _BLOCK]].tobytes())


def _repeated(edges: _core.Edges, name: str, context: Context) -> Array:
    """List each edge as many times as its weight, the only way these formats can state it."""
    weights = edges.weights
    whole = (weights == np.floor(weights)) & (weights >= 1)
    if not whole.all() or (weights / edges.count).sum() > _MOST_REPEATS:
        raise ValueError(
            f"{name} holds weights only as repeated edges, so they must be small positive "
            "whole numbers; write .csv or .json"
        )
    context.require(32.0 * (weights * edge_sizes(edges)).sum(), "the repeated edges")
    return np.repeat(np.arange(edges.count), weights.astype(np.int64))
