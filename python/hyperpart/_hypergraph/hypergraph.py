"""The hypergraph: checked once at the door, then held in canonical form."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph import conversions
from hyperpart._hypergraph.edges import NO_WEIGHTS, edge_sizes
from hyperpart._hypergraph.ids import BadId, declare_nodes, id_array, index_ids, places_of, row_ids
from hyperpart._hypergraph.listing import (
    Listing,
    edge_count,
    joined,
    listing_of,
    restricted,
    reweighted,
)
from hyperpart._runtime.arguments import Array, real_array
from hyperpart._runtime.execution import Context

_NO_OFFSETS: Array = np.empty(0, np.int64)


class Hypergraph:
    """Nodes, and weighted edges that each join any number of them.

    An edge is a set: order is ignored and a repeated node counts once. A repeated edge adds its
    weight, and an empty edge is dropped.

    Parameters
    ----------
    edges
        An (E, m) integer array, any iterable of iterables of ids, or a dict from edge id to
        those. Ids are names, never positions: integers, strings or other hashables. An XGI,
        HyperNetX or hypergraphx object brings its own weights and nodes.
    weights
        One finite, non-negative number for each edge, or for a dict of edges a dict. By default, 1.
    nodes
        All the ids, in the order that results should have. This can declare isolated nodes. By
        default, the distinct ids in sorted order.
    threads
        How many threads to build it with.

    Examples
    --------
    >>> H = Hypergraph([["b", "a", "c"], ["c", "d"], ["a", "b", "c"]])
    >>> H
    Hypergraph(4 nodes, 2 edges of size 2 to 3)
    >>> list(H.edges()), H.weights.tolist()
    ([('c', 'd'), ('a', 'b', 'c')], [1.0, 2.0])
    """

    _nodes: Array
    _edges: _core.Edges  # the distinct sets
    _valued_edges: _core.Edges  # the same, but one set stands once for each list of pin values
    _named: Listing | None  # the edges as they were given, if they have ids

    def __init__(
        self, edges: Any, weights: Any = None, nodes: Any = None, *, threads: int | None = None
    ) -> None:
        context = Context(threads)
        self._adopt(*self._listed(edges, context, weights, nodes), context)

    @staticmethod
    def _listed(
        edges: Any, context: Context, weights: Any = None, nodes: Any = None
    ) -> tuple[Array, Listing]:
        """Return the node ids, and the edges in the order given."""
        if isinstance(edges, Hypergraph):
            given = edges._with_weights(weights)
            ids, nodes = edges.nodes[given.pins], edges.nodes if nodes is None else nodes
        else:
            if foreign := conversions.library_parts(edges):
                edges, own_weights, own_nodes = foreign
                weights = own_weights if weights is None else weights
                nodes = index_ids(id_array(own_nodes), context)[0] if nodes is None else nodes
            ids, layout = _flatten(edges)
            edge_ids = id_array(edges.keys()) if isinstance(edges, Mapping) else None
            if edge_ids is not None and isinstance(weights, Mapping):
                weights = conversions.weights_by_id(weights, edge_ids)
            given = Listing(
                ids, layout, _checked_weights(weights, edge_count(ids, layout)), ids=edge_ids
            )
        try:
            found, pins = index_ids(ids, context)
            if nodes is not None:
                found, pins = declare_nodes(nodes, found, pins, context)
        except BadId as error:
            at = int(np.searchsorted(given.offsets, error.position, "right") - 1)
            edge = at if given.ids is None else repr(given.ids[at : at + 1].tolist()[0])
            raise ValueError(f"edge {edge}: {error}") from None
        return found, given._replace(pins=pins)

    @property
    def _listing(self) -> Listing:
        return self._named or listing_of(self._valued_edges)

    def _with_weights(self, weights: Any) -> Listing:
        if weights is None:
            return self._listing
        weights = _checked_weights(weights, self.n_edges)
        if self._named is None and self._valued_edges.count == self.n_edges:
            return self._listing._replace(weights=weights)
        return reweighted(self._listing, listing_of(self._edges), weights)

    def _adopt(self, nodes: Array, given: Listing, context: Context) -> None:
        pins, layout, weights, values, ids = given
        order, offsets = (layout, _NO_OFFSETS) if isinstance(layout, int) else (0, layout)
        if len(offsets) > 1 and offsets[1] and (np.diff(offsets) == offsets[1]).all():
            order, offsets = int(offsets[1]), _NO_OFFSETS
        values = NO_WEIGHTS if (values == 1).all() else np.abs(values, dtype=np.float64)
        n = len(nodes)
        edges = self._valued_edges = _core.Edges(context, n, pins, order, offsets, weights, values)
        if values.size:
            edges = _core.Edges(
                context, n, edges.pins, edges.order, edges.offsets, edges.weights, NO_WEIGHTS
            )
        self._edges, self._nodes = edges, nodes
        self._named = (
            None if ids is None else Listing(pins, order or offsets, weights.copy(), values, ids)
        )
        nodes.flags.writeable = False

    @classmethod
    def _from_positions(
        cls,
        nodes: Array,
        pins: Array,
        layout: int | Array,
        weights: Any = None,
        threads: int | None = None,
        values: Array = NO_WEIGHTS,
        edge_ids: Array | None = None,
    ) -> "Hypergraph":
        """Build from int32 positions in `nodes`, whose ids must be distinct."""
        weights = _checked_weights(weights, edge_count(pins, layout))
        return cls._from_listing(nodes, Listing(pins, layout, weights, values, edge_ids), threads)

    @classmethod
    def _from_listing(
        cls, nodes: Array, edges: Listing, threads: int | None = None
    ) -> "Hypergraph":
        self = cls.__new__(cls)
        self._adopt(nodes, edges, Context(threads))
        return self

    @classmethod
    def from_incidence(
        cls, matrix: Any, weights: Any = None, nodes: Any = None, *, threads: int | None = None
    ) -> "Hypergraph":
        """Build from a matrix with a row for each node and a column for each edge.

        Parameters
        ----------
        matrix
            SciPy sparse, dense or a DataFrame. Any entry but 0 makes the node a member. Its
            magnitude, such as a word's count, is the pin's value, which the default method uses.
        weights
            One for each column.
        nodes
            One id for each row. By default a DataFrame's index, or 0..n-1.
        threads
            How many threads to build it with.

        Examples
        --------
        >>> list(Hypergraph.from_incidence([[1, 0], [1, 1], [0, 1]], nodes=["a", "b", "c"]).edges())
        [('a', 'b'), ('b', 'c')]
        """
        context = Context(threads)
        if nodes is None and hasattr(matrix, "columns"):
            nodes = getattr(matrix, "index", None)
        rows, pins, offsets, values = conversions.incidence_pins(matrix, context)
        ids = id_array(list(matrix.columns)) if hasattr(matrix, "columns") else None
        ids = ids if ids is None or len(set(ids.tolist())) == len(ids) else None
        return cls._from_positions(
            row_ids(nodes, rows, context), pins, offsets, weights, threads, values, ids
        )

    @classmethod
    def from_pairs(
        cls,
        node_ids: Any,
        edge_ids: Any,
        weights: Any = None,
        nodes: Any = None,
        *,
        threads: int | None = None,
    ) -> "Hypergraph":
        """Build from a long table, in which each row puts one node in one edge.

        Parameters
        ----------
        node_ids, edge_ids
            Two columns of one length, such as a DataFrame's or the rows of a `hyperedge_index`.
        weights
            A dict from edge id to weight, or a third column that repeats each edge's weight.
        nodes, threads
            As for `Hypergraph`.

        Examples
        --------
        >>> list(Hypergraph.from_pairs(["a", "b", "b", "c"], [1, 1, 2, 2]).edges())
        [('a', 'b'), ('b', 'c')]
        """
        context = Context(threads)
        found, pins, offsets, weights, ids = conversions.paired_pins(
            node_ids, edge_ids, weights, nodes, context
        )
        return cls._from_positions(found, pins, offsets, weights, threads, edge_ids=ids)

    @classmethod
    def from_tensor(
        cls, tensor: Any, nodes: Any = None, *, threads: int | None = None
    ) -> "Hypergraph":
        """Build from a dense, symmetric affinity tensor.

        Each set of distinct indices with a positive entry becomes an edge of that weight. Entries
        with a repeated index are ignored.

        Parameters
        ----------
        tensor
            An n × … × n array with two or more axes, symmetric up to rounding.
        nodes
            One id for each index. By default 0..n-1.
        threads
            How many threads to build it with.

        Examples
        --------
        >>> H = Hypergraph.from_tensor([[9, 2, 0], [2, 9, 1], [0, 1, 9]])
        >>> list(H.edges()), H.weights.tolist()
        ([(0, 1), (1, 2)], [2.0, 1.0])
        """
        context = Context(threads)
        n, pins, weights = conversions.tensor_pins(tensor, context)
        ids = row_ids(nodes, n, context)
        return cls._from_positions(ids, pins.reshape(-1), pins.shape[1], weights, threads)

    @property
    def nodes(self) -> Array:
        """The node ids. Every per-node array is aligned with them."""
        return self._nodes

    @property
    def n_nodes(self) -> int:
        """The number of nodes, isolated ones included."""
        return len(self._nodes)

    @property
    def n_edges(self) -> int:
        """The number of distinct edges."""
        return self._edges.count

    @property
    def weights(self) -> Array:
        """Each edge's weight, aligned with `edges()`."""
        return self._edges.weights if self._edges.weights.size else np.ones(self.n_edges)

    @property
    def sizes(self) -> Array:
        """Each edge's number of nodes, aligned with `edges()`."""
        return edge_sizes(self._edges)

    def edges(self) -> Iterator[tuple[Any, ...]]:
        """Yield each edge as a tuple of ids."""
        pins, step = self._edges.pins, 1 << 14
        sizes, start = self.sizes, 0
        for first in range(0, self.n_edges, step):
            batch = sizes[first : first + step].tolist()
            ids = iter(self._nodes[pins[start : (start := start + sum(batch))]].tolist())
            yield from (tuple(itertools.islice(ids, size)) for size in batch)

    def subgraph(self, nodes: Iterable[Any]) -> "Hypergraph":
        """Return the hypergraph on these nodes, in this one's order.

        Each edge keeps the members that are among them, and goes if that leaves it only one.

        Examples
        --------
        >>> list(Hypergraph([["a", "b", "c"], ["c", "d"]]).subgraph(["a", "c"]).edges())
        [('a', 'c')]
        """
        keep = np.zeros(self.n_nodes, bool)
        keep[places_of(nodes, self._nodes, "nodes")] = True
        return self._from_listing(self._nodes[keep], restricted(self._listing, keep))

    def union(self, other: Any) -> "Hypergraph":
        """Return the nodes and edges of both, matching nodes by id. A shared edge adds weights.

        The nodes keep their order unless `other` brings new ones, and are then sorted. An edge id
        of `other` that this hypergraph also has becomes ``(id, 2)``.

        Examples
        --------
        >>> list(Hypergraph([["a", "b"]]).union([["b", "c"]]).edges())
        [('a', 'b'), ('b', 'c')]
        """
        parts = self._nodes, (other := as_hypergraph(other))._nodes
        same_type = parts[0].dtype == parts[1].dtype
        nodes, place = index_ids(
            np.concatenate(parts, dtype=None if same_type else object), Context()
        )
        if len(nodes) == self.n_nodes:
            nodes, place = self._nodes, np.argsort(place[: len(nodes)]).astype(np.int32)[place]
        own, others = self._listing, other._listing
        own = own._replace(pins=place[own.pins])
        others = others._replace(pins=place[self.n_nodes :][others.pins])
        return self._from_listing(nodes, joined(own, others))

    def __reduce__(self) -> tuple[Any, ...]:
        pins, layout, weights, values, ids = self._listing
        stored = (self._nodes, pins, layout, weights if weights.size else None, values, ids)
        return _unpickle, stored[: 6 if ids is not None else 5 if values.size else 4]

    def __repr__(self) -> str:
        text = f"Hypergraph({self.n_nodes:,} nodes, {self.n_edges:,} edges"
        if self._edges.order:
            text += f" of size {self._edges.order}"
        elif self.n_edges:
            text += f" of size {self.sizes.min()} to {self.sizes.max()}"
        return text + ")"


def _unpickle(
    nodes: Array,
    pins: Array,
    layout: int | Array,
    weights: Array | None,
    values: Array = NO_WEIGHTS,
    edge_ids: Array | None = None,
) -> Hypergraph:
    # Stored pickles name this function and rely on its arguments.
    return Hypergraph._from_positions(nodes, pins, layout, weights, None, values, edge_ids)


def as_hypergraph(data: Any, threads: int | None = None) -> Hypergraph:
    """Return `data` if it is a Hypergraph, else build one from it."""
    return data if isinstance(data, Hypergraph) else Hypergraph(data, threads=threads)


def _flatten(edges: Any) -> tuple[Array, int | Array]:
    """Return all the edges' ids in one array, and their layout as in a `Listing`."""
    if isinstance(edges, str | bytes | os.PathLike):
        raise TypeError(f"edges cannot be text; to load a file, use hyperpart.read({edges!r})")
    if hasattr(edges, "tocsc"):
        raise TypeError("a sparse matrix is not an edge list; use Hypergraph.from_incidence")
    if np.ma.isMaskedArray(edges):
        edges = [row.compressed() for row in edges]
    elif hasattr(edges, "__array__") and np.ndim(edges) == 2:
        array = np.asarray(edges)
        if array.dtype == bool:
            raise TypeError("a boolean matrix is not an edge list; use Hypergraph.from_incidence")
        return array.reshape(-1), array.shape[1] or np.zeros(len(array) + 1, np.int64)
    if not isinstance(edges, Iterable):
        raise TypeError(f"edges must be an iterable of edges, not {type(edges).__name__}")
    rows = list(edges.values() if isinstance(edges, Mapping) else edges)
    if not set(map(type, rows)) <= {list, tuple, set, frozenset}:
        rows = [_members(row, e) for e, row in enumerate(rows)]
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


def _checked_weights(weights: Any, count: int) -> Array:
    if weights is None:
        return NO_WEIGHTS
    array = real_array(list(weights) if isinstance(weights, Iterator) else weights, "weights")
    array = np.require(array, np.float64, ["C", "A"])
    if array.shape != (count,):
        raise ValueError(f"weights has shape {array.shape}, but there are {count:,} edges")
    valid = np.isfinite(array) & (array >= 0)
    if not valid.all():
        at = int(valid.argmin())
        raise ValueError(
            f"edge {at} has weight {array[at]}; weights must be finite and not negative"
        )
    return NO_WEIGHTS if (array == 1).all() else array
