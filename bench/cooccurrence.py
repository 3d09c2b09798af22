"""From a raw edge array to a dense W, beside BLAS and SciPy.

python -m bench.cooccurrence
"""

import math
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.cluster import KMeans

import hyperpart as hp
from bench.harness import duration, hardware, header, peak_bytes, race, ratio, row
from bench.inputs import planted


def face_ranks(edges):
    """Yield each column of the sorted edges, with the rank of the face that it completes."""
    columns = np.sort(edges, axis=1).T
    order, n = len(columns), int(edges.max()) + 1
    tables = [np.array([math.comb(x, r) for x in range(n)]) for r in range(1, order)]
    for j, column in enumerate(columns):
        others = (columns[i] for i in range(order) if i != j)
        yield column, sum(table[other] for table, other in zip(tables, others, strict=True))


def with_blas(edges, weights):
    n, order = int(edges.max()) + 1, edges.shape[1]
    F = np.zeros((n, math.comb(n, order - 1)), np.float32 if weights is None else np.float64)
    for nodes, faces in face_ranks(edges):
        F[nodes, faces] = 1 if weights is None else weights
    return math.factorial(order - 1) * (F @ F.T)


def face_matrix(edges, weights):
    order = edges.shape[1]
    nodes, keys = map(np.concatenate, zip(*face_ranks(edges), strict=True))
    faces = np.unique(keys, return_inverse=True)[1]
    values = np.ones(len(nodes)) if weights is None else np.tile(weights, order)
    return sparse.csr_array((values, (nodes, faces)))


def with_scipy(edges, weights):
    F = face_matrix(edges, weights)
    return math.factorial(edges.shape[1] - 1) * (F @ F.T).toarray()


def hosvd_with_scipy(edges, k):
    """The paper's method without forming W."""
    F = face_matrix(edges, None)
    n, transposed = F.shape[0], F.T
    scale = (F @ (transposed @ np.ones(n))) ** -0.5
    L = LinearOperator((n, n), lambda x: scale * (F @ (transposed @ (scale * x))), dtype=float)
    vectors = eigsh(L, k, which="LA", tol=1e-4, rng=0)[1]
    return KMeans(k, n_init=3, random_state=0).fit_predict(vectors)


def with_hyperpart(edges, weights):
    return hp.cooccurrence(hp.Hypergraph(edges, weights), dense=True)


# n, order, edges, weighted, baseline
CASES = [
    (30, 3, 100, False, with_blas),
    (100, 3, 32_000, False, with_blas),
    (600, 3, 7_160_000, False, with_blas),
    (600, 3, 7_160_000, True, with_blas),
    (150, 4, 4_000_000, False, with_blas),
    (70, 5, 2_400_000, False, with_blas),
    (4500, 3, 9_000_000, False, with_scipy),
    (4500, 3, 9_000_000, True, with_scipy),
    (500, 4, 5_000_000, False, with_scipy),
    (200, 5, 3_000_000, False, with_scipy),
]


def main():
    header("m", "n", "Edges", "Time", "Peak memory", "Baseline", "Times faster")
    for n, order, count, weighted, baseline in CASES:
        edges = planted(n, count, order, within=0)[0]
        weights = np.random.default_rng(0).random(len(edges)) if weighted else None
        ours, theirs = (partial(side, edges, weights) for side in (with_hyperpart, baseline))
        seconds, W = race({"ours": ours, "theirs": theirs}, 2 if baseline is with_scipy else 3)
        np.testing.assert_allclose(W["ours"], W["theirs"], rtol=1e-10)
        row(
            order,
            f"{n:,}",
            f"{count:,}" + ", weighted" * weighted,
            duration(seconds["ours"]),
            f"{peak_bytes(ours) / 2**20:.0f} MiB",
            ("BLAS " if baseline is with_blas else "SciPy ") + duration(seconds["theirs"]),
            ratio(seconds["theirs"], seconds["ours"]),
        )
    edges, truth = planted(4500, 9_000_000, k=4)
    sides = {
        "ours": lambda: hp.partition(edges, 4, "hosvd").labels,
        "theirs": lambda: hosvd_with_scipy(edges, 4),
    }
    seconds, labels = race(sides, 2)
    np.testing.assert_equal([hp.misclustered(truth, found) for found in labels.values()], [0, 0])
    header('"hosvd" labels', "Time", "Matrix-free eigsh", "Times faster")
    row(
        "4,500 nodes, 9M triples, k=4",
        *map(duration, seconds.values()),
        ratio(seconds["theirs"], seconds["ours"]),
    )


if __name__ == "__main__":
    print(hardware())
    main()
