"""The unlike-node model: any odds for each combination of clusters in a small edge, as in parity.

    gain = Σ over combinations c of edges[c] × log(edges[c] / edges that chance expects)

It applies to one component.
"""

import functools
import math

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.labels import count
from hyperpart._model.problem import Observations, Problem
from hyperpart._model.urn import Score
from hyperpart._runtime.arguments import Array

LEAST_STRENGTH = 1 / 2  # that a table has at 1.5 times the detection threshold
_MAX_CELLS = 4096
_MAX_SIZE = 6
_FITTING_ROUNDS = 40


def largest_table(edges: _core.Edges, k: int) -> int:
    """Return the largest size of edge that a table can hold, or 0 if most pins are in larger."""
    size = min(_MAX_SIZE, int(math.log(_MAX_CELLS + 0.5, k)))
    if edges.order:
        return edges.order if edges.order <= size else 0
    small = np.searchsorted(np.diff(edges.offsets) > size, True)  # the smallest come first
    return size if 2 * edges.offsets[small] >= edges.pins.size else 0


def split_tables(flat: Array, k: int, largest: int) -> list[Array]:
    """Return each size's table, made symmetric."""
    tables, start = [], 0
    for size in range(2, largest + 1):
        table = flat[start : (start := start + k**size)].reshape((k,) * size)
        for last in range(1, size):
            table = np.mean([table.swapaxes(axis, last) for axis in range(last + 1)], axis=0)
        tables.append(table)
    return tables


def count_tables(problem: Problem, data: Observations, labels: Array, k: int) -> list[Array]:
    """Return the weight of the edges with each combination of labels."""
    largest = largest_table(data.edges, k)
    flat = _core.count_combinations(problem.context, data.edges, labels, k, largest)
    return split_tables(flat, k, largest)


def chance_of(shares: Array, size: int, taken: Array | float = 0.0) -> Array:
    """Return the table of combinations for pins drawn by degree.

    A pin uses up the part `taken` of its cluster's share, as an edge cannot hold a node twice.
    """
    axes = np.ix_(*[np.arange(len(shares))] * size)
    used = np.broadcast_to(taken, len(shares))
    table: Array = np.ones((1,) * size)
    for j, label in enumerate(axes):
        repeats = sum(label == earlier for earlier in axes[:j])
        table = table * shares[label] * np.maximum(1 - repeats * used[label], 1e-3)
    return with_margins(table, shares)


def with_margins(table: Array, shares: Array) -> Array:
    """Scale a symmetric table until each axis sums to the shares, by proportional fitting."""
    table = table / table.sum()
    for _ in range(_FITTING_ROUNDS):
        ratio = (shares + 1e-300) / (table.reshape(len(shares), -1).sum(axis=1) + 1e-300)
        if np.abs(ratio - 1).max() < 1e-6:
            break
        table = table * functools.reduce(
            np.multiply.outer, [ratio ** (1 / table.ndim)] * table.ndim
        )
    return table


def odds_of(counts: Array, shares: Array) -> Array:
    """Return each combination's odds against chance, with one more edge drawn by chance."""
    chance = chance_of(shares, counts.ndim)
    return with_margins(counts + chance, shares) / chance


def parameter_cost(parameters: float, observations: float) -> float:
    """Return the nats that state fitted parameters as finely as the data can tell them."""
    return parameters / 2 * math.log(math.e + observations / parameters)


def gain(problem: Problem, data: Observations, labels: Array, repeats: bool = False) -> float:
    """Return the gain less the tables' own cost. With `repeats`, chance may draw a node twice."""
    k, total = count(labels), 0.0
    tables = [table for table in count_tables(problem, data, labels, k) if table.any()]
    volumes = np.sum([t.ndim * t.reshape(k, -1).sum(axis=1) for t in tables], axis=0)
    taken = np.bincount(labels, data.degrees**2) / np.bincount(labels, data.degrees) ** 2
    for table in tables:
        seen, edges = table > 0, table.sum()
        expected = edges * chance_of(volumes / volumes.sum(), table.ndim, 0 if repeats else taken)
        saved = data.main_worth * (table[seen] * np.log(table[seen] / expected[seen])).sum()
        total += max(0, saved - parameter_cost(math.comb(k + table.ndim - 1, k - 1) - k, edges))
    return total


def score(problem: Problem, labels: Array) -> Score:
    """Score labels by their tables.

    Hubs always seem to avoid each other, since no pin or edge can be present twice. So each node
    costs log k, and more by as much as the volume shares' entropy exceeds the size shares'.
    """
    k, best = count(labels), max(gain(problem, data, labels) for data in problem.bounded)
    uneven = _entropy(np.bincount(labels, problem.observed.degrees)) / _entropy(np.bincount(labels))
    cost = np.array([len(labels) * math.log(k) * max(1, uneven)])
    return Score(np.array([best]), cost, cost, 0 * cost, 0 * cost)


def _entropy(amounts: Array) -> float:
    shares = amounts / amounts.sum()
    return float(-(shares * np.log(shares)).sum())
