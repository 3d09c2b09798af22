"""Raw, shuffled int32 edge arrays, as a user would bring them."""

import math

import numpy as np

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
    homes = rng.integers(0, k, (edges, order), np.int32)
    homes = np.where(rng.random((edges, 1)) < within, homes[:, :1], homes)
    names = rng.permutation(n).astype(np.int32)
    return names[ranks * k + homes], np.argsort(names) % k
