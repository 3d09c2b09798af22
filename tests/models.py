"""Hypergraphs with a known answer."""

import math

import numpy as np
from sklearn.metrics import adjusted_rand_score

import hyperpart as hp
from hyperpart._hypergraph.edges import rescaled
from hyperpart._model.problem import Problem
from hyperpart._runtime.execution import Context


def ari(truth, labels):
    linked = labels >= 0
    return adjusted_rand_score(np.asarray(truth)[linked], labels[linked])


def blocks(k, size=200, order=3, degree=20, within=0.7, seed=0):
    """An edge array in which the share `within` of the edges lies in one block, and the labels."""
    rng = np.random.default_rng(seed)
    count = k * size * degree // order
    edges = rng.integers(0, k * size, (count, order))
    inside = rng.random(count) < within
    edges[inside] = edges[inside] % size + edges[inside, :1] // size * size
    return edges[(np.diff(np.sort(edges)) > 0).all(axis=1)], np.repeat(np.arange(k), size)


def nested(size, degree, fine, coarse, seed=0):
    """Six groups of four blocks: the shares of triples drawn in a block and in a group."""
    rng, n = np.random.default_rng(seed), 24 * size
    draws = rng.random((n * degree // 3, 1))
    span = np.where(draws < fine, size, np.where(draws < fine + coarse, 4 * size, n))
    return rng.integers(n, size=draws.shape) // span * span + rng.integers(0, span, (len(span), 3))


def parity(n, edges, seed=0):
    """A triple is 9 times likelier if an even number of its nodes lie in block 1."""
    odds = np.where(np.indices((2, 2, 2)).sum(axis=0) % 2, 1.0, 9.0)
    return hp.PlantedModel([n // 2] * 2, B=odds * edges / 5 / math.comb(n, 3)).sample(seed)


def chain(n, order=2):
    return np.arange(n - order + 1)[:, None] + np.arange(order)


def ring(n, order=2):
    return (np.arange(n)[:, None] + np.arange(order)) % n


def torus(side):
    grid = np.arange(side * side).reshape(side, side)
    return np.vstack([np.c_[grid.ravel(), np.roll(grid, 1, axis).ravel()] for axis in (0, 1)])


def hypercube(dimensions):
    nodes = np.arange(2**dimensions)
    return np.vstack([np.c_[nodes, nodes ^ 1 << d][nodes >> d & 1 == 0] for d in range(dimensions)])


def star(completions):
    return np.c_[np.zeros(completions, int), np.ones(completions, int), np.arange(completions) + 2]


def cuts(labels):
    """How often the label changes along the nodes."""
    return np.count_nonzero(np.diff(labels))


def grid(side):
    """The squares of a grid, as edges of four."""
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return corner + [0, 1, side, side + 1]


def side_by_side(*parts):
    """Edge arrays on separate nodes, as one list, and each node's part."""
    sizes = [np.max(part) + 1 for part in parts]
    firsts = np.cumsum([0, *sizes])
    edges = [
        edge for part, first in zip(parts, firsts, strict=False) for edge in (part + first).tolist()
    ]
    return edges, np.repeat(np.arange(len(parts)), sizes)


def problem_of(H):
    context = Context()
    edges = rescaled(H._valued_edges, context)
    return Problem(edges, edges.components(context), 0, context)


def varied(kind, k):
    """A small problem of that kind, and labels of which about a fifth are wrong."""
    rng, n = np.random.default_rng(k), 120
    truth = np.arange(n) % k
    sizes = {"pairs": [2], "triples": [3]}.get(kind, [2, 3, 3, 4, 7, 12])
    matrix = np.zeros((n, 400))
    for column in matrix.T:
        odds = rng.uniform(0.2, 1, n) * np.where(truth == rng.integers(k), 4 * k, 1)
        column[rng.choice(n, rng.choice(sizes), replace=False, p=odds / odds.sum())] = 1
    labels = np.where(rng.random(n) < 0.2, rng.integers(k, size=n), truth)
    if kind == "valued":
        matrix *= rng.integers(1, 6, matrix.shape)
    if kind == "two components":
        matrix, labels = np.kron(np.eye(2), matrix), np.r_[labels, k + truth]
    linked = matrix.any(axis=1)
    weights = rng.lognormal(size=400) if kind == "weighted" else None
    problem = problem_of(hp.Hypergraph.from_incidence(matrix[linked], weights))
    return problem, np.unique(labels[linked], return_inverse=True)[1].astype(np.int32)
