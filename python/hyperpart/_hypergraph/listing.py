"""Edges one by one, before repeats are merged, so that each can keep its id."""

from typing import Any, NamedTuple

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.edges import NO_WEIGHTS
from hyperpart._hypergraph.ids import id_array
from hyperpart._runtime.arguments import Array


class Listing(NamedTuple):
    """Empty weights or values mean 1. An edge whose id is None has none."""

    pins: Array  # int32 positions among the nodes
    layout: int | Array  # every edge's size, or the offsets where edges begin and end
    weights: Array = NO_WEIGHTS
    values: Array = NO_WEIGHTS
    ids: Array | None = None

    @property
    def n_edges(self) -> int:
        return edge_count(self.pins, self.layout)

    @property
    def offsets(self) -> Array:
        return (
            np.arange(self.n_edges + 1) * self.layout
            if isinstance(self.layout, int)
            else self.layout
        )

    @property
    def sizes(self) -> Array:
        if isinstance(self.layout, int):
            return np.broadcast_to(self.layout, self.n_edges)
        return np.diff(self.layout)

    def rows(self, nodes: Array) -> list[tuple[Any, ...]]:
        """Return each edge as a tuple of node ids."""
        members, offsets = nodes[self.pins].tolist(), self.offsets.tolist()
        return [tuple(members[a:b]) for a, b in zip(offsets, offsets[1:], strict=False)]


def edge_count(pins: Array, layout: int | Array) -> int:
    """Return the number of edges."""
    return len(pins) // layout if isinstance(layout, int) else len(layout) - 1


def listing_of(edges: _core.Edges) -> Listing:
    """List canonical edges."""
    return Listing(edges.pins, edges.order or edges.offsets, edges.weights, edges.values)


def grouped(
    pins: Array, edge_of: Array, count: int, context: _core.Context, values: Array = NO_WEIGHTS
) -> Listing:
    """Gather the pins of each of `count` edges, in their order."""
    if not values.size:
        return Listing(*_core.group_pins(context, pins, edge_of, count))
    order, offsets = _core.group_pins(context, np.arange(len(pins), dtype=np.int32), edge_of, count)
    return Listing(pins[order], offsets, values=values[order])


def filtered(edges: Listing, keep: Array) -> Listing:
    """Keep a mask of the pins, and every edge."""
    return edges._replace(
        pins=edges.pins[keep],
        layout=np.r_[0, np.cumsum(keep)][edges.offsets],
        values=edges.values[keep] if edges.values.size else NO_WEIGHTS,
    )


def restricted(edges: Listing, keep: Array) -> Listing:
    """Cut the edges down to a mask of nodes. One that loses all its pins but one goes."""
    inside, before = keep[edges.pins], edges.sizes
    sizes = np.diff(np.r_[0, np.cumsum(inside)][edges.offsets])
    kept = sizes >= np.clip(before, 1, 2)
    inside &= np.repeat(kept, before)
    return Listing(
        (np.cumsum(keep, dtype=np.int32) - 1)[edges.pins[inside]],
        np.r_[0, np.cumsum(sizes[kept])],
        edges.weights[kept] if edges.weights.size else NO_WEIGHTS,
        edges.values[inside] if edges.values.size else NO_WEIGHTS,
        None if edges.ids is None else edges.ids[kept],
    )


def joined(first: Listing, second: Listing) -> Listing:
    """List the edges of both. An id that is taken becomes (id, 2)."""

    def both(one: Array, other: Array, counts: tuple[int, int]) -> Array:
        if not one.size and not other.size:
            return NO_WEIGHTS
        return np.concatenate(
            [x if x.size else np.ones(n) for x, n in zip((one, other), counts, strict=True)]
        )

    ids = None
    if first.ids is not None or second.ids is not None:
        own, others = (
            [None] * x.n_edges if x.ids is None else x.ids.tolist() for x in (first, second)
        )
        taken, wanted = set(own) - {None}, set(others)
        for name in others:
            clashes = name in taken
            while clashes:
                clashes = (name := (name, 2)) in taken or name in wanted
            own.append(name)
            if name is not None:
                taken.add(name)
        ids = id_array(own)
    return Listing(
        np.concatenate([first.pins, second.pins]),
        np.concatenate([first.offsets, second.offsets[1:] + len(first.pins)]),
        both(first.weights, second.weights, (first.n_edges, second.n_edges)),
        both(first.values, second.values, (len(first.pins), len(second.pins))),
        ids,
    )


def reweighted(edges: Listing, sets: Listing, weights: Array) -> Listing:
    """Share each distinct set's new weight among its edges, in proportion to their old ones."""
    nodes = np.arange(edges.pins.max(initial=0) + 1)
    place = {frozenset(row): at for at, row in enumerate(sets.rows(nodes))}
    set_of = np.array([place.get(frozenset(row), len(place)) for row in edges.rows(nodes)], int)
    shares = (edges.weights if edges.weights.size else np.ones(edges.n_edges)) + 1e-300
    shares /= np.bincount(set_of, shares)[set_of]
    return edges._replace(weights=shares * np.r_[weights, 1][set_of] if weights.size else shares)
