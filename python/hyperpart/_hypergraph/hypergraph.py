"""The hypergraph: checked once at the door, then held in canonical form."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph import conversions
from hyperpart._hypergraph.ids import BadId, declare_nodes, id_array, index_ids, row_ids
from hyperpart._runtime.arguments import Array, real_array
from hyperpart._runtime.execution import Context

NO_WEIGHTS: Array = np.empty(0)
_NO_OFFSETS: Array = np.empty(0, np.int64)


class Hypergraph:
    """Nodes, and weighted edges that each join any number of them.

    An edge is a set: order is ignored and a repeated node counts once. A repeated edge adds its
    weight, and an empty edge is dropped.

    Parameters
    ----------
    edges
        An (E, m) integer array, any iterable of iterables of ids, or a dict whose values are
        those. Ids are names, never positions: integers, strings or other hashables. An XGI,
        HyperNetX or hypergraphx object brings its own weights and nodes.
    weights
        One finite, non-negative number for each edge. By default, 1.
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

    def __init__(
        self, edges: Any, weights: Any = None, nodes: Any = None, *, threads: int | None = None
    ) -> None:
        context = Context(threads)
        values = NO_WEIGHTS
        if isinstance(edges, Hypergraph):
            own = edges._valued_edges
            weights, values = edges._valued_weights(weights), own.values
            nodes = edges.nodes if nodes is None else nodes
            ids, layout = edges.nodes[own.pins], own.order or own.offsets
        else:
            if foreign := conversions.library_parts(edges):
                edges, own_weights, own_nodes = foreign
                weights = own_weights if weights is None else weights
                nodes = index_ids(id_array(own_nodes), context)[0] if nodes is None else nodes
            ids, layout = _flatten(edges)
        self._build(ids, layout, weights, nodes, context, values)

    def _valued_weights(self, weights: Any) -> Array | None:
        """Share each set's new weight among its valued edges, in proportion to their old ones."""
        valued = self._valued_edges
        if weights is None:
            return valued.weights if valued.weights.size else None
        if valued.count == self.n_edges:
            return weights
        sizes = edge_sizes(valued)
        edge_of = np.repeat(np.arange(valued.count), sizes)
        earlier = valued.pins[np.arange(len(edge_of)) - sizes[edge_of]]
        new = (np.bincount(edge_of, valued.pins != earlier) > 0) | (np.diff(sizes, prepend=0) != 0)
        set_of = np.cumsum(new) - 1
        shares = (valued.weights if valued.weights.size else np.ones(valued.count)) + 1e-300
        weights = _checked_weights(weights, self.n_edges)
        return (weights[set_of] if weights.size else 1) * (
            shares / np.bincount(set_of, shares)[set_of]
        )

    def _build(
        self,
        ids: Array,
        layout: int | Array,
        weights: Any,
        nodes: Any,
        context: Context,
        values: Array = NO_WEIGHTS,
    ) -> None:
        """`layout` is the size of every edge, or the offsets where edges begin and end."""
        order, offsets = (layout, _NO_OFFSETS) if isinstance(layout, int) else (0, layout)
        weights = _checked_weights(weights, len(ids) // order if order else len(offsets) - 1)
        try:
            found, pins = index_ids(ids, context)
            if nodes is not None:
                found, pins = declare_nodes(nodes, found, pins, context)
        except BadId as error:
            at = error.position
            edge = at // order if order else np.searchsorted(offsets, at, "right") - 1
            raise ValueError(f"edge {edge}: {error}") from None
        self._adopt(found, pins, order, offsets, weights, values, context)

    def _adopt(
        self,
        nodes: Array,
        pins: Array,
        order: int,
        offsets: Array,
        weights: Array,
        values: Array,
        context: Context,
    ) -> None:
        if len(offsets) > 1 and offsets[1] and (np.diff(offsets) == offsets[1]).all():
            order, offsets = int(offsets[1]), _NO_OFFSETS
        values = NO_WEIGHTS if (values == 1).all() else np.abs(values, dtype=np.float64)
        edges = self._valued_edges = _core.Edges(
            context, len(nodes), pins, order, offsets, weights, values
        )
        if values.size:
            edges = _core.Edges(
                context,
                len(nodes),
                edges.pins,
                edges.order,
                edges.offsets,
                edges.weights,
                NO_WEIGHTS,
            )
        self._edges = edges
        self._nodes = nodes
        nodes.flags.writeable = False

    @classmethod
    def _from_flat(
        cls,
        ids: Array,
        layout: int | Array,
        weights: Any = None,
        nodes: Any = None,
        threads: int | None = None,
    ) -> "Hypergraph":
        """Build from all the edges' ids in one array; `layout` is as for `_build`."""
        self = cls.__new__(cls)
        self._build(ids, layout, weights, nodes, Context(threads))
        return self

    @classmethod
    def _from_positions(
        cls,
        nodes: Array,
        pins: Array,
        layout: int | Array,
        weights: Any = None,
        threads: int | None = None,
        values: Array = NO_WEIGHTS,
    ) -> "Hypergraph":
        """Build from int32 positions in `nodes`, whose ids must be distinct."""
        self = cls.__new__(cls)
        order, offsets = (layout, _NO_OFFSETS) if isinstance(layout, int) else (0, layout)
        weights = _checked_weights(weights, pins.size // order if order else len(offsets) - 1)
        self._adopt(nodes, pins, order, offsets, weights, values, Context(threads))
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
        return cls._from_positions(
            row_ids(nodes, rows, context), pins, offsets, weights, threads, values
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
        found, pins, offsets, weights = conversions.paired_pins(
            node_ids, edge_ids, weights, nodes, context
        )
        return cls._from_positions(found, pins, offsets, weights, threads)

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

    def __reduce__(self) -> tuple[Any, ...]:
        edges = self._valued_edges
        weights = edges.weights if edges.weights.size else None
        stored = (self._nodes, edges.pins, edges.order or edges.offsets, weights)
        return _unpickle, (*stored, edges.values) if edges.values.size else stored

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
) -> Hypergraph:
    # Stored pickles name this function and rely on its arguments.
    return Hypergraph._from_positions(nodes, pins, layout, weights, values=values)


def as_hypergraph(data: Any, threads: int | None = None) -> Hypergraph:
    """Return `data` if it is a Hypergraph, else build one from it."""
    return data if isinstance(data, Hypergraph) else Hypergraph(data, threads=threads)


def edge_sizes(edges: _core.Edges) -> Array:
    """Return each edge's number of pins, read-only."""
    if edges.order:
        return np.broadcast_to(np.int64(edges.order), edges.count)
    return np.diff(edges.offsets)


def _flatten(edges: Any) -> tuple[Array, int | Array]:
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
