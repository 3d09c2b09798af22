"""Each C++ kernel on large input: its rate, its gain from threads and its peak memory.

Each answer is checked against NumPy, SciPy or the planted labels.

python -m bench.kernels
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy import sparse

import hyperpart as hp
from bench.harness import duration, hardware, header, peak_bytes, race, row
from bench.inputs import planted
from bench.peers import incidence
from hyperpart import _core
from hyperpart._clustering.multilevel import Cliques
from hyperpart._hypergraph.edges import edge_sizes
from hyperpart._model import urn
from hyperpart._model.beliefs import CopyModel, propagate
from hyperpart._model.problem import Problem
from hyperpart._runtime.execution import Context
from hyperpart._spectral.cooccurrence import group_faces
from hyperpart._spectral.kmeans import kmeans, unit_rows


class Kernel(NamedTuple):
    name: str
    run: Callable  # takes a context
    is_right: Callable  # takes the answer
    work: float
    unit: str = "pins"


def canonical_form(name, raw):
    def is_right(H):
        rows = np.sort(raw)
        return np.array_equal(H.nodes[H._edges.pins], rows[np.lexsort(rows.T[::-1])].ravel())

    return Kernel(name, lambda c: hp.Hypergraph(raw, threads=c.threads), is_right, raw.size)


def face_matrix(edges):
    """The nodes × faces unfolding of triples."""
    a, b, c = edges.pins.reshape(-1, 3).T.astype(np.int64)
    n = edges.nodes
    columns = np.unique(np.r_[b * n + c, a * n + c, a * n + b], return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(columns)), (np.r_[a, b, c], columns)))


def is_gram_of(unfolding):
    """Compare products with a random vector (Freivalds 1977)."""
    x = np.random.default_rng(0).normal(size=unfolding.shape[0])
    return lambda W: np.allclose(W @ x, unfolding @ (unfolding.T @ x))


def dense_kernels():
    n, raw = 600, planted(600, 7_160_000, within=0)[0]
    edges, count = hp.Hypergraph(raw)._edges, math.comb(n, 2)
    faces, diagonal = group_faces(edges, Context()), edges.degrees(Context())
    is_W = is_gram_of(face_matrix(edges))
    yield canonical_form("canonical form, dense", raw)
    bits = n * (n + 1) / 2 * count
    yield Kernel(
        "W by bit rows", lambda c: _core.cooccurrence_by_bits(c, edges, 1), is_W, bits, "bits"
    )
    yield Kernel(
        "W by panels",
        lambda c: _core.gram_by_panels(c, faces, 1, diagonal),
        is_W,
        n * edges.pins.size,
        "flop",
    )


def medium_kernels():
    edges = hp.Hypergraph(planted(4500, 9_000_000, within=0)[0])._edges
    faces, diagonal, pins = group_faces(edges, Context()), edges.degrees(Context()), edges.pins.size
    unfolding = face_matrix(edges)
    completions = np.sort(unfolding.sum(axis=0))
    yield Kernel(
        "grouping faces",
        lambda c: group_faces(edges, c),
        lambda found: np.array_equal(
            np.sort(edge_sizes(found.shared)), completions[completions > 1]
        ),
        pins,
    )
    yield Kernel(
        "W by pairs",
        lambda c: _core.gram_by_pairs(c, faces, 1, diagonal),
        is_gram_of(unfolding),
        pins,
    )
    yield Kernel(
        "W by counts",
        lambda c: _core.cooccurrence_by_counts(c, edges, 1, diagonal),
        is_gram_of(unfolding),
        pins,
    )
    edges = hp.Hypergraph(planted(20_000, 9_000_000, within=0)[0])._edges
    faces, diagonal = group_faces(edges, Context()), edges.degrees(Context())
    yield Kernel(
        "sparse W",
        lambda c: _core.sparse_gram(c, faces, 1, diagonal),
        lambda arrays: is_gram_of(face_matrix(edges))(sparse.csr_array(arrays)),
        faces.shared.pins.size,
    )


def sparse_kernels():
    n, k, rng = 1_000_000, 4, np.random.default_rng(0)
    raw, truth = planted(n, 10 * n, k=k)
    edges, pins, matrix = hp.Hypergraph(raw)._edges, raw.size, incidence(raw)
    walk, affinity = _core.Walk(Context(), edges, True), _core.Affinity(Context(), edges)
    degrees, x = matrix.sum(axis=1), rng.normal(size=n)
    points = np.float32(np.eye(k)[truth] + rng.normal(0, 0.15, (n, k)))

    def is_planted(labels):
        return hp.misclustered(truth[: len(labels)], labels) < 0.01 * len(labels)

    def filtered(context):
        block = _core.Block(context, walk, 15, 8, 0)
        block.filter(context, -0.25, 0.25, 9, 1)
        return block.vectors

    yield canonical_form("canonical form, sparse", raw)
    apart = hp.Hypergraph(raw[np.ptp(truth[raw], axis=1) == 0], nodes=range(n))._edges
    yield Kernel("components", apart.components, is_planted, apart.pins.size)
    yield Kernel(
        "linking nodes",
        lambda c: _core.Walk(c, edges, True),
        lambda found: np.array_equal(found.degrees, 2 * degrees),
        pins,
    )
    yield Kernel(
        "one product",
        lambda c: affinity.product(c, x),
        lambda y: np.allclose(y, matrix @ (matrix.T @ x) - degrees * x),
        2 * pins,
        "reads",
    )
    yield Kernel(
        "10 products of 8 vectors",
        filtered,
        lambda found: is_planted(
            kmeans(unit_rows(found[:, : k - 1]), k, Context(), 0, quick_starts=4)
        ),
        20 * pins,
        "reads",
    )
    yield Kernel(
        "k-means, 10 starts",
        lambda c: kmeans(points[: n // 2], k, c, 0),
        is_planted,
        n // 2,
        "points",
    )
    yield from model_kernels(edges, truth, k, is_planted)


def model_kernels(edges, truth, k, is_planted):
    rng, pins, labels = np.random.default_rng(0), edges.pins.size, truth.astype(np.int32)
    noisy = np.where(rng.random(len(labels)) < 0.1, (labels + 1) % k, labels)
    problem = Problem(edges, np.zeros(len(labels), int), 0, Context())
    data = problem.observed

    def on(context):
        problem.context = context
        return problem

    # With k equal blocks, an edge lies within one with chance `pure`, and with 1 / k² by chance.
    pure = np.mean(np.ptp(labels[edges.pins.reshape(-1, 3)], axis=1) == 0)
    gain = edges.count * (
        pure * np.log(pure * k**2) + (1 - pure) * np.log((1 - pure) / (1 - k**-2))
    )
    yield Kernel(
        "score",
        lambda c: urn.score(on(c), labels),
        lambda x: abs(x.gain[0] / gain - 1) < 0.02,
        pins,
    )
    yield Kernel("a sweep of moves", lambda c: urn.refine(on(c), noisy, 1), is_planted, pins)
    yield Kernel(
        "belief propagation",
        lambda c: propagate(on(c), data, CopyModel, noisy, None),
        lambda found: is_planted(found.labels),
        pins,
    )
    yield Kernel(
        "sampling the cliques",
        lambda c: Cliques(on(c)).graph,
        lambda found: np.allclose(found.inside_and_volumes()[1], data.degrees),
        pins,
    )
    yield Kernel("that and multilevel", lambda c: Cliques(on(c)).multilevel(k), is_planted, pins)


def copy_rate(threads):
    """Bytes read and written a second by a plain copy, as a yardstick for memory traffic."""
    source, target = np.ones((threads, 2**26 // threads)), np.ones((threads, 2**26 // threads))
    with ThreadPoolExecutor(threads) as pool:
        seconds = race({"copy": lambda: list(pool.map(np.copyto, target, source))})[0]["copy"]
    return 2 * source.nbytes / np.median(seconds)


def main():
    threads = Context().threads
    print(f"\n{_core.active_isa()}; a copy moves {copy_rate(threads) / 1e9:.0f} GB/s")
    header("Kernel", "Time", "Rate", f"{threads} threads over 1", "Peak memory")
    for kernels in (dense_kernels, medium_kernels, sparse_kernels):
        for name, kernel, is_right, work, unit in kernels():
            runs = {count: lambda k=kernel, t=count: k(Context(t)) for count in (1, threads)}
            seconds, answers = race(runs, 3)
            if not all(map(is_right, answers.values())):
                raise AssertionError(f"{name} gave a wrong answer")
            del answers
            rate = work / np.median(seconds[threads]) / 1e6
            row(
                name,
                duration(seconds[threads]),
                f"{rate:,.0f}M {unit}/s" if rate < 1e4 else f"{rate / 1e3:,.0f}G {unit}/s",
                f"{np.median(seconds[1] / seconds[threads]):.2f}×",
                f"{peak_bytes(runs[threads]) / 2**20:.0f} MiB",
            )


if __name__ == "__main__":
    print(hardware())
    main()
