"""Each C++ kernel on large input: its rate, its gain from threads and its peak memory.

python -m bench.kernels
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import hyperpart as hp
from bench.harness import duration, hardware, header, peak_bytes, race, row
from bench.inputs import planted
from hyperpart import _core
from hyperpart._auto.beliefs import propagate
from hyperpart._auto.observations import Observations
from hyperpart._auto.score import Score
from hyperpart._cooccurrence import group_faces
from hyperpart._core import matrices, search
from hyperpart._execution import Context
from hyperpart._kmeans import kmeans


def dense_kernels():
    n, raw = 600, planted(600, 7_160_000, within=0)[0]
    edges, faces = hp.Hypergraph(raw)._edges, math.comb(n, 2)
    shared, diagonal = group_faces(edges, Context()), np.ones(n)
    yield "canonical form, dense", lambda c: hp.Hypergraph(raw, threads=c.threads), raw.size, "pins"
    yield (
        "W by bit rows",
        lambda c: matrices.cooccurrence_by_bits(c, edges, 1),
        n * (n + 1) / 2 * faces,
        "bits",
    )
    yield (
        "W by panels",
        lambda c: matrices.gram_by_panels(c, shared, 1, diagonal),
        n * n * faces,
        "flop",
    )


def medium_kernels():
    edges = hp.Hypergraph(planted(4500, 9_000_000, within=0)[0])._edges
    faces, diagonal, pins = group_faces(edges, Context()), np.ones(4500), edges.pins.size
    yield "grouping faces", lambda c: group_faces(edges, c), pins, "pins"
    yield "W by pairs", lambda c: matrices.gram_by_pairs(c, faces, 1, diagonal), pins, "pins"
    edges = hp.Hypergraph(planted(20_000, 9_000_000, within=0)[0])._edges
    rare, ones = group_faces(edges, Context()), np.ones(20_000)
    yield (
        "sparse W",
        lambda c: matrices.sparse_gram(c, rare, 1, ones),
        rare.shared.pins.size,
        "pins",
    )


def sparse_kernels():
    n, k = 1_000_000, 4
    raw, truth = planted(n, 10 * n, k=k)
    edges, labels, pins = hp.Hypergraph(raw)._edges, truth.astype(np.int32), raw.size
    walk, affinity, x = (
        search.Walk(Context(), edges),
        matrices.Affinity(Context(), edges),
        np.ones(n),
    )
    points = np.float32(np.eye(k)[truth] + np.random.default_rng(0).normal(0, 0.3, (n, k)))
    none, score = np.empty(0, np.float32), Score(0, 0, 0, concentration=1)
    yield "canonical form, sparse", lambda c: hp.Hypergraph(raw, threads=c.threads), pins, "pins"
    yield "components", edges.components, pins, "pins"
    yield "linking nodes", lambda c: search.Walk(c, edges), pins, "pins"
    yield "one product", lambda c: affinity.product(c, x), 2 * pins, "reads"
    yield (
        "10 products of 8 vectors",
        lambda c: walk.filter(c, 15, none, 8, -0.5, 0.2, 9, 0),
        20 * pins,
        "reads",
    )
    yield "k-means, 10 starts", lambda c: kmeans(points[: n // 2], k, c, 0), n // 2, "points"
    yield "score", lambda c: search.count_repeats(c, edges, labels, k), pins, "pins"
    yield "vote", lambda c: walk.vote(c, labels, k, np.r_[[-1.4] * k, [1] * k]), pins, "pins"
    yield (
        "2 sweeps of beliefs",
        lambda c: propagate(Observations(edges, c), labels, k, score, 2, False),
        2 * pins,
        "pins",
    )
    small = search.Walk(Context(), hp.Hypergraph(planted(n // 10, n, k=k)[0])._edges)
    yield "2 multilevel runs", lambda c: small.multilevel(c, k, 2, 0), 3 * n, "pins"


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
        for name, kernel, work, unit in kernels():
            runs = {count: lambda k=kernel, t=count: k(Context(t)) for count in (1, threads)}
            seconds = race(runs, 3)[0]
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
