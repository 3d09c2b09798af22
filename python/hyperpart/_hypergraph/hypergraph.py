"""The hypergraph: checked once when it is built, then held in canonical form."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph import conversions
from hyperpart._hypergraph.affinity import affinity_edges
from hyperpart._hypergraph.edge_input import listed_edges, numbered
from hyperpart._hypergraph.edges import NO_WEIGHTS, edge_sizes
from hyperpart._hypergraph.ids import index_ids, places_of, row_ids
from hyperpart._hypergraph.listing import (
    Listing,
    edge_count,
    joined,
    listing_of,
    restricted,
    reweighted,
)
from hyperpart._hypergraph.tables import frames
from hyperpart._hypergraph.tables.assembly import edges_of
from hyperpart._hypergraph.tables.table import Options
from hyperpart._hypergraph.weights import checked_weights, pandas_index
from hyperpart._runtime.arguments import Array, checked_seed, warn, whole_number
from hyperpart._runtime.execution import Context, execution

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
        HyperNetX, hypergraphx or NetworkX object brings its own weights and nodes. A DataFrame
        is read as `read` reads a table.
    weights
        One finite, non-negative number for each edge, or a dict or Series by edge id. By
        default, 1.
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
        if isinstance(edges, Hypergraph):
            self._adopt(
                *numbered(edges._with_weights(weights), edges.nodes, nodes, context), context
            )
        else:
            self._adopt(*listed_edges(edges, context, weights, nodes), context)

    @property
    def _listing(self) -> Listing:
        return self._named or listing_of(self._valued_edges)

    def _with_weights(self, weights: Any) -> Listing:
        if weights is None:
            return self._listing
        by_id = isinstance(weights, Mapping) or pandas_index(weights) is not None
        if by_id and self._named is not None:
            count, ids = self._named.n_edges, self._named.ids
            return self._named._replace(weights=checked_weights(weights, count, ids))
        weights = checked_weights(weights, self.n_edges)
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
    ) -> Hypergraph:
        """Build from int32 positions in `nodes`, whose ids must be distinct."""
        weights = checked_weights(weights, edge_count(pins, layout))
        return cls._from_listing(nodes, Listing(pins, layout, weights, values, edge_ids), threads)

    @classmethod
    def _from_listing(cls, nodes: Array, edges: Listing, threads: int | None = None) -> Hypergraph:
        self = cls.__new__(cls)
        self._adopt(nodes, edges, Context(threads))
        return self

    @classmethod
    def from_incidence(
        cls,
        matrix: Any,
        weights: Any = None,
        nodes: Any = None,
        *,
        transpose: bool = False,
        threads: int | None = None,
    ) -> Hypergraph:
        """Build from a matrix with a row for each node and a column for each edge.

        Parameters
        ----------
        matrix
            SciPy sparse, dense or a DataFrame. Any entry but 0 makes the node a member. Its
            magnitude, such as a word's count, is the pin's value, which the default method uses.
        weights
            One for each edge.
        nodes
            One id for each node. By default a DataFrame's first column if that names the rows,
            else its index, or 0..n-1.
        transpose
            Whether the rows are the edges instead, as in one-hot baskets.
        threads
            How many threads to build it with.

        Examples
        --------
        >>> list(Hypergraph.from_incidence([[1, 0], [1, 1], [0, 1]], nodes=["a", "b", "c"]).edges())
        [('a', 'b'), ('b', 'c')]
        """
        context = Context(threads)
        rows = columns = None
        if frames.is_frame(matrix):
            matrix, rows, columns = frames.labelled_matrix(matrix, context)
        if transpose:
            matrix = matrix.T if hasattr(matrix, "T") else np.transpose(matrix)
            rows, columns = columns, rows
        found, edges = conversions.incidence_edges(
            matrix, rows if nodes is None else nodes, columns, context
        )
        weights = checked_weights(weights, edges.n_edges, edges.ids)
        return cls._from_listing(found, edges._replace(weights=weights), threads)

    @classmethod
    def from_table(
        cls,
        table: Any,
        node: Any,
        edge: Any = None,
        weight: Any = None,
        value: Any = None,
        split: str | None = None,
        *,
        threads: int | None = None,
    ) -> Hypergraph:
        """Build from named columns of a table. An empty or missing cell is no node.

        Parameters
        ----------
        table
            A pandas, polars or Arrow table, or a dict of columns.
        node
            The column of the nodes, or a list of such columns. A cell may hold a list.
        edge
            The column that names each row's edge, or a list of columns that do so together. By
            default each row is an edge, whose id is its index.
        weight
            The column of the edges' weights, the same in all the rows of one edge.
        value
            The column of each pin's count or quantity. Repeats add up, and 0 is no membership.
        split
            The text between the names in a node cell, such as ";".
        threads
            How many threads to build it with.

        Examples
        --------
        >>> till = {"order": [1, 1, 2, 2], "product": ["tea", "jam", "tea", "bun"]}
        >>> list(Hypergraph.from_table(till, node="product", edge="order").edges())
        [('bun', 'tea'), ('jam', 'tea')]
        >>> list(Hypergraph.from_table({"by": ["Wu; Lee"]}, "by", split=";").edges())
        [('Lee', 'Wu')]
        """
        frame = frames.Frame(table, Context(threads))
        frame.tuples_are_lists = edge is None
        nodes = frame.numbers_of(node, "node")
        weights, values = frame.numbers_of(weight, "weight"), frame.numbers_of(value, "value")
        if not nodes or len(weights) > 1 or len(values) > 1:
            raise ValueError("node must name a column, and weight and value at most one each")
        given = Options(
            weights=weights[0] if weights else False,
            node_column=nodes,
            edge_column=frame.numbers_of(edge, "edge"),
            value_column=values,
            split=split,
            shape="members",
        )
        found, edges = edges_of(frame, given)
        warn(frame.notes)
        return cls._from_listing(found, edges, threads)

    @classmethod
    def from_categorical(cls, table: Any, *, threads: int | None = None) -> Hypergraph:
        """Build from a table of attributes. Rows are nodes, and each (column, value) is an edge.

        Parameters
        ----------
        table
            A pandas, polars or Arrow table, a dict of columns or a 2-D array. A missing cell is in
            no edge. The nodes are a pandas index, or 0..n-1.
        threads
            How many threads to build it with.

        Examples
        --------
        >>> animals = {"skin": ["fur", "fur", "scales"], "legs": [4, 2, 2]}
        >>> list(Hypergraph.from_categorical(animals).edges())
        [(0,), (2,), (0, 1), (1, 2)]
        """
        frame = frames.Frame(table, Context(threads))
        return cls._from_listing(
            *edges_of(frame, Options(shape="categorical", node_column=[])), threads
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
    ) -> Hypergraph:
        """Build from a long table, in which each row puts one node in one edge.

        Parameters
        ----------
        node_ids, edge_ids
            Two columns of one length, such as a DataFrame's or the rows of a `hyperedge_index`.
        weights
            A dict or Series from edge id to weight, or a third column that repeats each edge's
            weight.
        nodes, threads
            As for `Hypergraph`.

        Examples
        --------
        >>> list(Hypergraph.from_pairs(["a", "b", "b", "c"], [1, 1, 2, 2]).edges())
        [('a', 'b'), ('b', 'c')]
        """
        found, edges = conversions.paired_edges(
            node_ids, edge_ids, weights, nodes, Context(threads)
        )
        return cls._from_listing(found, edges, threads)

    @classmethod
    def from_tensor(
        cls, tensor: Any, nodes: Any = None, *, threads: int | None = None
    ) -> Hypergraph:
        """Build from a dense, symmetric affinity tensor.

        Each set of distinct indices with a positive entry becomes an edge of that weight. Entries
        with a repeated index are ignored.

        Parameters
        ----------
        tensor
            An n × … × n array with two or more axes, symmetric up to rounding.
        nodes
            One id for each index. By default a DataFrame's row names, or 0..n-1.
        threads
            How many threads to build it with.

        Examples
        --------
        >>> H = Hypergraph.from_tensor([[9, 2, 0], [2, 9, 1], [0, 1, 9]])
        >>> list(H.edges()), H.weights.tolist()
        ([(0, 1), (1, 2)], [2.0, 1.0])
        """
        context = Context(threads)
        if frames.is_frame(tensor):
            tensor, rows, _ = frames.labelled_matrix(tensor, context)
            nodes = rows if nodes is None else nodes
        n, pins, weights = conversions.tensor_pins(tensor, context)
        ids = row_ids(nodes, n, context)
        return cls._from_positions(ids, pins.reshape(-1), pins.shape[1], weights, threads)

    @classmethod
    def from_affinity(
        cls,
        points: Any,
        affinity: Callable[[Array], Any],
        order: int,
        samples: int | None = None,
        seed: int = 0,
        *,
        threads: int | None = None,
        progress: bool = False,
    ) -> Hypergraph:
        """Build from points and a function that says how well `order` of them go together.

        Parameters
        ----------
        points
            An (n, d) array. The nodes are 0..n-1, or a DataFrame's index.
        affinity
            Maps a (batch, order, d) array to (batch,) finite weights, not negative. It gets each
            tuple once, in one order. A tuple of weight 0 is no edge.
        order
            The number of points in a tuple.
        samples
            How many faces, of order - 1 points, to score against every point. By default all
            tuples are scored if there are at most 2,000,000, and otherwise 300 to 3,000 faces.
        seed
            Seeds the choice of faces.
        threads
            How many threads to build it with. The affinity is called from this one.
        progress
            Whether to show progress on standard error.

        Examples
        --------
        >>> def close(tuples):
        ...     return np.ptp(tuples, axis=1)[:, 0] < 3
        >>> list(Hypergraph.from_affinity([[0], [1], [2], [9]], close, order=3).edges())
        [(0, 1, 2)]
        """
        index, points = pandas_index(points), np.asarray(points)
        order, seed = whole_number(order, "order", 2), checked_seed(seed)
        samples = None if samples is None else whole_number(samples, "samples", 1)
        if points.ndim < 2 or len(points) < order:
            raise ValueError(
                f"points must have shape (n, d) with n at least order={order}, not {points.shape}"
            )
        if not callable(affinity):
            raise TypeError("affinity must be a function; for an array of them, use from_tensor")
        with execution(threads, progress, blas=False) as context:
            nodes = row_ids(index, len(points), context)
            edges = affinity_edges(points, affinity, order, samples, seed, context)
        return cls._from_listing(nodes, edges, threads)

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

    def subgraph(self, nodes: Iterable[Any]) -> Hypergraph:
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

    def union(self, other: Any) -> Hypergraph:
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
