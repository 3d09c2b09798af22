"""Score and time segment_motion on Hopkins 155, beside sparse subspace clustering.

python -m bench.motion DATA [--no-peer]

DATA holds vision/hopkins155.npz. The peer takes minutes. Synthetic scenes and flats follow.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.linalg import helmert
from sklearn.cluster import spectral_clustering
from sklearn.linear_model import lars_path

import hyperpart as hp
from tests import scenes

SEEDS = range(5)
SSC_PENALTY = 1 / 800
SSC_KEPT = 0.9  # of each point's coefficient mass; the best of 0.7, 0.9, 1 on every sixth sequence
PLAIN_FACES = 300
PLAIN_QUANTILE = 0.6  # of random tuples' misfits, for σ²; the best of nine on every sixth sequence
CONTRASTS = helmert(5)  # which centre five points, and leave four rows


def ssc_graph(tracks):
    """Elhamifar and Vidal's graph: each track as a sparse, nearly affine mix of the others."""
    points = tracks.reshape(len(tracks), -1).astype(float)
    points -= points.mean(axis=0)
    points /= np.sqrt(np.mean(np.sum(points**2, axis=1)))
    points = np.column_stack([points, np.ones(len(points))])
    graph = np.zeros((len(points), len(points)))
    for i, point in enumerate(points):
        others = np.delete(np.arange(len(points)), i)
        penalty = SSC_PENALTY / len(point)
        fit = lars_path(
            points[others].T, point, alpha_min=penalty, method="lasso", return_path=False
        )
        sizes = np.abs(fit[2])
        order = np.argsort(-sizes)
        kept = order[: np.searchsorted(sizes[order].cumsum(), SSC_KEPT * sizes.sum()) + 1]
        graph[i, others[kept]] = sizes[kept] / sizes.max()
    return graph + graph.T


def plain(tracks, k, seed):
    """The paper's algorithm alone: five points are weighted by how well one 3-flat fits them."""
    points = tracks.reshape(len(tracks), -1).astype(float)
    left, values, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    points = (left * values)[:, : 4 * k]

    def misfit(tuples):
        sides = CONTRASTS @ tuples
        return np.maximum(np.linalg.eigvalsh(sides @ sides.mT)[:, 0], 0)

    pilot = np.random.default_rng(seed).random((2000, len(points))).argpartition(5)[:, :5]
    width = np.quantile(misfit(points[pilot]), PLAIN_QUANTILE)

    def affinity(tuples):
        return np.exp(-np.minimum(misfit(tuples) / (2 * width), 30))

    H = hp.Hypergraph.from_affinity(points, affinity, 5, PLAIN_FACES, seed)
    return hp.partition(H, k, "hosvd", seed).labels


def percent_wrong(truth, labels):
    return 100 * hp.misclustered(truth, labels) / len(truth)


def score(segment, sequences, seeds=SEEDS):
    """Errors (seeds x sequences), and the median seconds that a seed takes."""
    errors, seconds = [], []
    for seed in seeds:
        start = time.perf_counter()
        found = [segment(data, k, seed) for data, _, k in sequences]
        seconds.append(time.perf_counter() - start)
        errors.append([percent_wrong(s[1], f) for s, f in zip(sequences, found, strict=True)])
    return np.array(errors), np.median(seconds)


def hopkins(path, peer):
    archive = np.load(path)
    sequences = []
    for name in sorted({key.split("/")[0] for key in archive}):
        labels = archive[f"{name}/labels"]
        sequences.append((archive[f"{name}/tracks"], labels, len(np.unique(labels))))
    motions, tuned = np.array([k for *_, k in sequences]), np.arange(len(sequences)) % 3 == 0
    groups = [motions == 2, motions == 3, motions > 0, tuned, ~tuned]

    def row(name, errors, seconds):
        cells = (f"{errors[:, g].mean():.2f} / {np.median(errors[:, g]):.2f}" for g in groups)
        seeds = f"{errors.mean(axis=1).min():.2f} to {errors.mean(axis=1).max():.2f}"
        print("|", " | ".join([name, *cells, seeds, f"{seconds:.1f}"]), "|", flush=True)

    print("| Method | 2 motions | 3 motions | All | Every third | The others | By seed | Seconds |")
    errors, ours = score(hp.segment_motion, sequences)
    row("hyperpart", errors, ours)
    row("The paper's algorithm alone", *score(plain, sequences, SEEDS[:2]))
    if peer:
        start = time.perf_counter()
        graphs = [(ssc_graph(tracks), labels, k) for tracks, labels, k in sequences]
        building = time.perf_counter() - start
        errors, cutting = score(
            lambda graph, k, seed: spectral_clustering(graph, n_clusters=k, random_state=seed),
            graphs,
        )
        row("SSC with scikit-learn", errors, building + cutting)
        print(f"ratio: {(building + cutting) / ours:.0f}x")


def synthetic():
    print("\n| Scene | 3 motions | 5 motions | 8 motions |")
    for scene in (scenes.free_bodies, scenes.jointed_arm):
        cells = []
        for k in (3, 5, 8):
            films = (scene(k, seed) for seed in range(20))
            errors = [percent_wrong(truth, hp.segment_motion(tracks, k)) for tracks, truth in films]
            cells.append(f"{np.mean(errors):.2f} / {np.max(errors):.1f}")
        print("|", " | ".join([scene.__name__, *cells]), "|")

    print("\n| Flats | Points | Error | Nearest true flat | Seconds |")
    for k, dim, d, size in [(4, 1, 2, 250), (4, 2, 3, 250), (5, 5, 30, 200), (4, 2, 3, 25_000)]:
        results = []
        for seed in SEEDS:
            points, truth, nearest = scenes.flats([size] * k, dim, d, 0.01, seed)
            start = time.perf_counter()
            labels = hp.cluster_subspaces(points, k, dim)
            seconds = time.perf_counter() - start
            results.append([percent_wrong(truth, labels), percent_wrong(truth, nearest), seconds])
        cells = " | ".join(f"{value:.2f}" for value in np.mean(results, axis=0))
        print(f"| {k} of dimension {dim} in {d} | {k * size:,} | {cells} |")


def outliers(path):
    def motion(add, films):
        return [(partial(hp.segment_motion, k=len(set(y))), x, y, add) for x, y in films]

    def flats(k, dim, d, noise):
        sets = (scenes.flats([200] * k, dim, d, noise, seed)[:2] for seed in range(100, 120))
        cluster = partial(hp.cluster_subspaces, k=k, dim=dim)
        return [(cluster, *pair, scenes.with_scattered) for pair in sets]

    archive = np.load(path)
    names = sorted({key.split("/")[0] for key in archive})
    real = [
        (archive[f"{x}/tracks"].astype(float), archive[f"{x}/labels"].astype(int)) for x in names
    ]
    bodies = [scenes.free_bodies(3, seed) for seed in range(100, 120)]
    print("\n| Input | Outliers found | Error of the rest | Error without outliers |")
    for name, cases in {
        "3 lines in 2 dimensions, noise 0.002": flats(3, 1, 2, 0.002),
        "3 planes in 3 dimensions, noise 0.002": flats(3, 2, 3, 0.002),
        "4 planes in 5 dimensions, noise 0.01": flats(4, 2, 5, 0.01),
        "Free bodies, scattered tracks": motion(scenes.with_scattered, bodies),
        "Free bodies, drifting tracks": motion(scenes.with_drifting, bodies),
        "Hopkins 155, scattered tracks": motion(scenes.with_scattered, real),
        "Hopkins 155, drifting tracks": motion(scenes.with_drifting, real),
    }.items():
        results = []
        for label, points, truth, add in cases:
            found, rest = np.split(label(add(points, truth)[0], outliers=True), [len(truth)])[::-1]
            errors = percent_wrong(truth, rest), percent_wrong(truth, label(points))
            results.append([100 * np.mean(found == -1), *errors])
        cells = (
            f"{a:.1f} / {b:.1f}"
            for a, b in zip(np.mean(results, 0), np.median(results, 0), strict=True)
        )
        print("|", " | ".join([name, *cells]), "|", flush=True)


def large():
    print("\n| Large input | Error | Seconds |")
    points, truth, _ = scenes.flats([25_000] * 4, 2, 5, 0.01)
    mixed, labels = scenes.with_scattered(points, truth)
    start = time.perf_counter()
    found = hp.cluster_subspaces(mixed, 4, 2, outliers=True)
    seconds = time.perf_counter() - start
    error = percent_wrong(labels + 1, found + 1)
    print(f"| {len(mixed):,} points with outliers | {error:.2f} | {seconds:.1f} |")

    def collinear(triples):
        (a, b), (c, d) = (triples[:, 1:] - triples[:, :1]).transpose(1, 2, 0)
        squares = (a * d - b * c) ** 2 / (a * a + b * b + c * c + d * d)
        return np.exp(-np.minimum(squares / 0.005**2, 30))

    points, truth, _ = scenes.flats([20_000] * 3, 1, 2, 0.002)
    start = time.perf_counter()
    H = hp.Hypergraph.from_affinity(points, collinear, 3, 300)
    seconds = time.perf_counter() - start
    error = percent_wrong(truth, hp.partition(H, 3, "hosvd").labels)
    print(f"| from_affinity, {H.n_edges:,} triples | {error:.2f} | {seconds:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")  # SSC's graphs are often disconnected
    print(hp.build_info())
    hopkins(arguments.data / "vision" / "hopkins155.npz", not arguments.no_peer)
    synthetic()
    large()
    outliers(arguments.data / "vision" / "hopkins155.npz")
