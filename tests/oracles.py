"""Slow and obvious versions of what the library computes."""

import itertools
import math
from collections import defaultdict

import numpy as np


def distinct_edges(edges, weights=None):
    merged = defaultdict(float)
    for edge, weight in zip(
        edges, itertools.repeat(1.0) if weights is None else weights, strict=False
    ):
        if len(edge):
            merged[frozenset(np.asarray(edge).tolist())] += weight
    return merged


def unfolded_cooccurrence(n, edges, weights=None, ordered=True):
    """W from each size's explicit adjacency tensor."""
    merged, matrix = distinct_edges(edges, weights), np.zeros((n, n))
    for size in {len(edge) for edge in merged} - {1}:
        tensor = np.zeros((n,) * size)
        for edge, weight in merged.items():
            if len(edge) == size:
                for index in itertools.permutations(edge):
                    tensor[index] = weight
        unfolding = tensor.reshape(n, -1)
        matrix += unfolding @ unfolding.T / (1 if ordered else math.factorial(size - 1))
    return matrix


def face_cooccurrence(n, edges, weights=None):
    """W with each face counted once, for edges too large to unfold."""
    columns = defaultdict(lambda: np.zeros(n))
    for edge, weight in distinct_edges(edges, weights).items():
        for node in edge if len(edge) > 1 else ():
            columns[edge - {node}][node] = weight
    unfolding = np.array(list(columns.values())).reshape(-1, n)
    return unfolding.T @ unfolding


def method_matrix(method, n, edges, weights=None):
    if method == "hosvd":
        return face_cooccurrence(n, edges, weights)
    matrix = np.zeros((n, n))
    for edge, weight in distinct_edges(edges, weights).items():
        if len(edge) > 1:
            matrix[np.ix_(list(edge), list(edge))] += weight / (len(edge) - (method == "ttm"))
    return matrix - np.diag(matrix.diagonal()) if method == "ttm" else matrix


def normalised(matrix):
    root = np.sqrt(matrix.sum(axis=1))
    return matrix / np.outer(root, root)
