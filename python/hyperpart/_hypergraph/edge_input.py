"""Whatever `Hypergraph` takes as edges, to nodes and a listing."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hyperpart._hypergraph import conversions
from hyperpart._hypergraph.ids import BadId, declare_nodes, id_array, index_ids
from hyperpart._hypergraph.listing import Listing
from hyperpart._hypergraph.tables import containers, frames
from hyperpart._hypergraph.tables.assembly import edges_of
from hyperpart._hypergraph.tables.table import Options
from hyperpart._hypergraph.weights import checked_weights, pandas_index
from hyperpart._runtime.arguments import Array, warn
from hyperpart._runtime.execution import Context


def listed_edges(
    edges: Any, context: Context, weights: Any = None, nodes: Any = None
) -> tuple[Array, Listing]:
    """Return the node ids, and the edges in the order given."""
    if foreign := conversions.library_parts(edges):
        edges, own_weights, own_nodes = foreign
        weights = own_weights if weights is None else weights
        if nodes is None and own_nodes is not None:
            nodes = index_ids(id_array(own_nodes), context)[0]
    index = pandas_index(edges)
    if index is not None and index.equals(pandas_index(weights)):
        weights = np.asarray(weights)
    if frames.is_frame(edges):
        table = frames.Frame(edges, context)
        found, given = edges_of(table, Options(weights=None if weights is None else False))
        warn(table.notes)
    else:
        found, given = None, Listing(*_flatten(edges, context))
        if isinstance(edges, Mapping) or (index is not None and index.is_unique):
            given = given._replace(ids=id_array(edges.keys()))
    if weights is not None:
        given = given._replace(weights=checked_weights(weights, given.n_edges, given.ids))
    return numbered(given, found, nodes, context)


def numbered(
    edges: Listing, found: Array | None, nodes: Any, context: Context
) -> tuple[Array, Listing]:
    """Make the pins positions in `nodes`. They are positions in `found`, or without it ids."""
    try:
        found, pins = index_ids(edges.pins, context) if found is None else (found, edges.pins)
        if nodes is not None:
            found, pins = declare_nodes(nodes, found, pins, context)
    except BadId as error:
        at = int(np.searchsorted(edges.offsets, error.position, "right") - 1)
        edge = at if edges.ids is None else repr(edges.ids[at : at + 1].tolist()[0])
        raise ValueError(f"edge {edge}: {error}") from None
    return found, edges._replace(pins=pins)


def _flatten(edges: Any, context: Context) -> tuple[Array, int | Array]:
    """Return all the edges' ids in one array, and their layout as in a `Listing`."""
    if isinstance(edges, Listing):
        return edges.pins, edges.layout
    if isinstance(edges, str | bytes | os.PathLike):
        raise TypeError(f"edges cannot be text; to load a file, use hyperpart.read({edges!r})")
    if hasattr(edges, "tocsc"):
        raise TypeError("a sparse matrix is not an edge list; use Hypergraph.from_incidence")
    if np.ma.isMaskedArray(edges):
        edges = [set(row.compressed().tolist()) for row in edges]
    elif hasattr(edges, "__array__") and np.ndim(edges) == 2:
        array = np.asarray(edges)
        if array.dtype == bool:
            raise TypeError("a boolean matrix is not an edge list; use Hypergraph.from_incidence")
        containers.refuse_other_shapes(array, context)
        return array.reshape(-1), array.shape[1] or np.zeros(len(array) + 1, np.int64)
    if not isinstance(edges, Iterable):
        raise TypeError(f"edges must be an iterable of edges, not {type(edges).__name__}")
    keys = edges.keys() if isinstance(edges, Mapping) else None
    rows = list(edges.values() if isinstance(edges, Mapping) else edges)
    if not set(map(type, rows)) <= {list, tuple, set, frozenset}:
        containers.refuse_records(rows, keyed=keys is not None)
        rows = [_members(row, e) for e, row in enumerate(rows)]
    containers.refuse_other_shapes(rows, context, keys)
    offsets = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=offsets[1:])
    return id_array(itertools.chain.from_iterable(rows)), offsets


def _members(edge: Any, position: int) -> list[Any]:
    if isinstance(edge, np.ndarray) and edge.ndim == 1:
        return edge.tolist()
    if isinstance(edge, str | bytes) or not isinstance(edge, Iterable):
        raise TypeError(
            f"edge {position} is {edge!r}, not a collection of ids; write edges as [[a, b, c], ...]"
        )
    return list(edge)
