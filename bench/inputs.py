"""Raw, shuffled int32 edge arrays, as a user would bring them."""

import math

import numpy as np
from scipy import sparse

import hyperpart as hp


def _shuffled(H, truth, rng):
    names = rng.permutation(H.n_nodes).astype(np.int32)
    edges = names[H._edges.pins].reshape(H.n_edges, -1)[rng.permutation(H.n_edges)]
    return rng.permuted(edges, axis=1, out=edges), truth[np.argsort(names)]


def planted(n, edges, order=3, k=2, within=0.6, seed=0):
    """About that many distinct edges, the share `within` of them placed inside a block."""
    sizes = [n // k + (block < n % k) for block in range(k)]
    q = (1 - within) * edges / math.comb(n, order)
    p = q + within * edges / sum(math.comb(size, order) for size in sizes)
    model = hp.PlantedModel(sizes, order, min(p, 1), q)
    return _shuffled(*model.sample(seed), np.random.default_rng(seed))


def heavy_tailed(n, edges, order=3, k=2, within=0.7, seed=0):
    """Planted edges whose nodes are drawn by a power law; some edges and pins repeat."""
    rng = np.random.default_rng(seed)
    ranks = (n // k * rng.random((edges, order)) ** 2.5).astype(np.int32)
    blocks = rng.integers(0, k, (edges, order), np.int32)
    blocks = np.where(rng.random((edges, 1)) < within, blocks[:, :1], blocks)
    names = rng.permutation(n).astype(np.int32)
    return names[ranks * k + blocks], np.argsort(names) % k


def _power_law(rng, low, high, exponent, count):
    """Integers in low..high whose density falls as that power."""
    a, b = low ** (1 - exponent), (high + 1) ** (1 - exponent)
    return ((a + (b - a) * rng.random(count)) ** (1 / (1 - exponent))).astype(int)


def power_law(n, smallest, largest, pins_a_node=8, outside=0.25, seed=0):
    """An incidence matrix whose degrees, edge sizes and cluster sizes all follow power laws."""
    rng = np.random.default_rng(seed)
    ends = np.cumsum(_power_law(rng, smallest, largest, 1.5, n // smallest))
    ends = np.r_[ends[ends <= n - smallest], n]
    truth = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
    volumes = np.cumsum(_power_law(rng, 3, 300, 2.5, n))
    sizes = _power_law(rng, 2, 50, 2.5, n * pins_a_node // 2)
    sizes = sizes[np.cumsum(sizes) <= n * pins_a_node]
    bounds = np.r_[0, volumes[ends - 1]]
    blocks = np.searchsorted(bounds, rng.integers(volumes[-1], size=len(sizes)), "right") - 1
    blocks = np.repeat(blocks, sizes)
    draws = np.where(
        rng.random(len(blocks)) < outside,
        rng.integers(volumes[-1], size=len(blocks)),
        rng.integers(bounds[blocks], bounds[blocks + 1]),
    )
    names = rng.permutation(n).astype(np.int32)
    pins, offsets = names[np.searchsorted(volumes, draws, "right")], np.r_[0, np.cumsum(sizes)]
    matrix = sparse.csc_array((np.ones(len(pins)), pins, offsets), (n, len(sizes)))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix, truth[np.argsort(names)]
