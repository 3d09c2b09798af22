"""Hypergraphs with a known answer."""

import math

import numpy as np
from sklearn.metrics import adjusted_rand_score

import hyperpart as hp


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
