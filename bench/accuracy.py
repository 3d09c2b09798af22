"""Accuracy and time on labelled hypergraphs beside the peers, and near the detection threshold.

python -m bench.accuracy DATA [--seeds 3] [--limit 30] [--only NAME ...]

DATA holds hypergraphs/NAME/edges.txt (comma-separated ids from 1) and labels.txt (line i is node
i's class). Every method gets the whole hypergraph with its ids shuffled, in a process of its own.
Where there is a counts.txt, it gives each pin of edges.txt its count.
"""

import argparse
import contextlib
import importlib
import io
import multiprocessing
import resource
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import hyperpart as hp
from bench.harness import hardware, header, row
from bench.peers import FIND_K, PEERS

MEMORY = 5 << 30
TRUE_K, WITHOUT_K, COUNTS = "ARI, true k", "AMI, without k", "ARI, true k, with counts"


def hyperpart(matrix, k, seed):
    return hp.partition(hp.Hypergraph.from_incidence(matrix), k, seed=seed).labels


METHODS = {"hyperpart": (hyperpart, "scipy.linalg"), **PEERS}


def load(folder, seed, counts=False):
    """Return the incidence matrix, the classes and a mask of the largest component."""
    edges = [list(map(int, line.split(","))) for line in (folder / "edges.txt").read_text().split()]
    ids, pins = np.unique(np.concatenate(edges), return_inverse=True)
    names = np.random.default_rng(seed).permutation(len(ids)).astype(np.int32)
    offsets = np.cumsum([0, *map(len, edges)], dtype=np.int32)
    values = (
        (folder / "counts.txt").read_text().replace(",", " ").split() if counts else [1] * len(pins)
    )
    matrix = sparse.csc_array((np.array(values, float), names[pins], offsets))
    matrix.sum_duplicates()
    if not counts:
        matrix.data[:] = 1
    classes = np.array((folder / "labels.txt").read_text().splitlines())[ids - 1]
    both = sparse.block_array([[None, matrix], [matrix.T, None]])
    pieces = connected_components(both)[1][: len(ids)]
    return matrix, classes[np.argsort(names)], pieces == np.bincount(pieces).argmax()


def _work(method, folder, job, seeds, pipe):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    warnings.simplefilter("ignore")
    function, module = METHODS[method]
    agreement = adjusted_mutual_info_score if job == WITHOUT_K else adjusted_rand_score
    try:
        importlib.import_module(module)
        for seed in range(seeds):
            matrix, classes, main = load(folder, seed, job == COUNTS)
            start = time.perf_counter()
            with contextlib.redirect_stdout(io.StringIO()):
                labels = function(matrix, None if job == WITHOUT_K else len(set(classes)), seed)
            seconds = time.perf_counter() - start
            pipe.send((agreement(classes[main], labels[main]), seconds))
    except Exception as error:
        pipe.send("over 5 GiB" if isinstance(error, MemoryError) else type(error).__name__)


def measure(method, folder, job, seeds, limit):
    """Return (agreement, seconds) for each seed, or why there is none."""
    spawn = multiprocessing.get_context("spawn")
    reader, writer = spawn.Pipe(duplex=False)
    worker = spawn.Process(target=_work, args=(method, folder, job, seeds, writer))
    worker.start()
    writer.close()
    try:
        results = []
        while len(results) < seeds:
            results.append(reader.recv() if reader.poll(limit) else f"over {limit:g} s")
            if isinstance(results[-1], str):
                return results[-1]
        return np.array(results)
    except EOFError:
        return "crashed"
    finally:
        worker.kill()
        worker.join()


def real_sets(folders, job, methods, options):
    header(job, *methods)
    scores = {method: [] for method in methods}
    for folder in folders:
        cells = []
        for method in methods:
            found = measure(method, folder, job, options.seeds, options.limit)
            failed = isinstance(found, str)
            scores[method].append(0 if failed else found[:, 0].mean())
            cells.append(
                found if failed else f"{scores[method][-1]:.3f}, {np.median(found[:, 1]):.2g} s"
            )
        row(folder.name, *cells)
    row("mean, failures as 0", *(f"{np.mean(scores[method]):.3f}" for method in methods))


def kept_under_another_seed(first, second, main):
    """Return the share of nodes above 0.95, and how many of those keep their cluster."""
    one, other = (np.unique(x.labels[main], return_inverse=True)[1] for x in (first, second))
    rows, columns = linear_sum_assignment(contingency_matrix(one, other), maximize=True)
    partner = np.full(one.max() + 1, -1)
    partner[rows] = columns
    sure = first.confidence[main] > 0.95
    return sure.mean(), (partner[one] == other)[sure].mean() if sure.any() else np.nan


def stability(folders):
    header("Confidence, mean over the sets", "Nodes above 0.95", "Of those, kept by another seed")
    sets = [load(folder, 0) for folder in folders]
    for given in (True, False):
        found = []
        for matrix, classes, main in sets:
            H, k = hp.Hypergraph.from_incidence(matrix), len(set(classes)) if given else None
            results = [hp.partition(H, k, seed=seed) for seed in range(3)]
            found += [kept_under_another_seed(results[i - 1], results[i], main) for i in range(3)]
        row("true k" if given else "without k", *(f"{x:.1%}" for x in np.nanmean(found, axis=0)))


def label_spreading(matrix, classes, known):
    """Zhou's, for 30 steps at 0.9, with each class normalised to equal mass."""
    names, shares = np.unique(classes[known]), 1 / np.maximum(np.diff(matrix.indptr), 1)
    scale = matrix.sum(axis=1)[:, None] ** -0.5
    spread = seeds = (classes[:, None] == names) * known[:, None] * 0.1
    for _ in range(30):
        spread = 0.9 * scale * (matrix @ (shares[:, None] * (matrix.T @ (scale * spread)))) + seeds
    return names[(spread / spread.sum(axis=0)).argmax(axis=1)]


def known_labels(folders, seeds):
    header("Right, from 5% of each class", "With k", "Without k", "Label spreading")
    means = []
    for folder in folders:
        found = []
        for seed in range(seeds):
            matrix, classes, main = load(folder, seed)
            rng, known = np.random.default_rng(seed), np.zeros(len(classes), bool)
            for name in np.unique(classes[main]):
                members = np.flatnonzero(main & (classes == name))
                known[rng.choice(members, max(1, round(len(members) / 20)), replace=False)] = True
            H = hp.Hypergraph.from_incidence(matrix)
            given = dict(zip(np.flatnonzero(known), classes[known], strict=True))
            results = [
                hp.partition(H, k, seed=seed, known=given) for k in (len(set(given.values())), None)
            ]
            guesses = [np.array([*x.names, None])[x.labels] for x in results]
            guesses.append(label_spreading(matrix, classes, known))
            found.append([np.mean((x == classes)[main & ~known]) for x in guesses])
        means.append(np.mean(found, axis=0))
        row(folder.name, *(f"{x:.3f}" for x in means[-1]))
    row("mean", *(f"{x:.3f}" for x in np.mean(means, axis=0)))


def coarse_views(folders, seeds):
    header("ARI of coarsen(true k)", "Clusters found", "ARI")
    for folder in folders:
        found = []
        for seed in range(seeds):
            matrix, classes, main = load(folder, seed)
            result = hp.partition(hp.Hypergraph.from_incidence(matrix), seed=seed)
            labels = result.coarsen(min(result.k, len(set(classes)))).labels
            found.append([result.k, adjusted_rand_score(classes[main], labels[main])])
        row(folder.name, *map("{:.{}f}".format, np.mean(found, axis=0), (0, 3), strict=True))


def informed_beliefs(H, truth, k, order, degree, snr):
    """Belief propagation that is told the true model and starts from the true labels."""
    edges, n = H._edges.pins.reshape(-1, order), H.n_nodes
    within = np.sqrt(snr / (order - 1) / degree)
    contrast = within * k ** (order - 1) / (1 - within)
    cavity = np.eye(k)[truth][edges] / 2 + 0.5 / k
    marginals = np.full((n, k), 1 / k)
    for _ in range(80):
        messages = np.log1p(contrast * cavity.prod(axis=1, keepdims=True) / cavity)
        sums = np.stack(
            [np.bincount(edges.ravel(), messages[..., a].ravel(), n) for a in range(k)], 1
        )
        sums -= degree * (1 - within) * contrast * marginals.mean(axis=0) ** (order - 1)
        beliefs = np.exp(sums - sums.max(axis=1, keepdims=True))
        marginals = (marginals + beliefs / beliefs.sum(axis=1, keepdims=True)) / 2
        fresh = beliefs[edges] / np.exp(messages)
        cavity = (cavity + fresh / fresh.sum(axis=2, keepdims=True)) / 2
    return marginals.argmax(axis=1)


def near_threshold(seeds):
    header("n=30,000, 1.5 × threshold", "ARI", "Told the model", "Right", "Confidence")
    for order, k, degree in ((3, 2, 5), (3, 3, 6), (4, 2, 7), (4, 3, 5)):
        model, found = hp.PlantedModel.sparse([30_000 // k] * k, order, degree=degree, snr=1.5), []
        for seed in range(seeds):
            H, truth = model.sample(seed)
            result, told = hp.partition(H, k), informed_beliefs(H, truth, k, order, degree, 1.5)
            on = result.labels >= 0
            aris = [adjusted_rand_score(truth[on], labels[on]) for labels in (result.labels, told)]
            right = 1 - hp.misclustered(truth[on], result.labels[on]) / on.sum()
            found.append([*aris, right, result.confidence[on].mean()])
        row(f"m={order}, k={k}, degree {degree}", *(f"{x:.3f}" for x in np.mean(found, axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=float, default=30, help="seconds for one run")
    parser.add_argument("--only", nargs="+", choices=list(METHODS))
    options = parser.parse_args()
    print(hardware())
    folders = sorted((options.data / "hypergraphs").iterdir())
    methods = options.only or list(METHODS)
    real_sets(folders, TRUE_K, methods, options)
    real_sets(folders, WITHOUT_K, [x for x in methods if x in {"hyperpart", *FIND_K}], options)
    real_sets([x for x in folders if (x / "counts.txt").exists()], COUNTS, ["hyperpart"], options)
    stability(folders)
    known_labels(folders, options.seeds)
    coarse_views([x for x in folders if x.name.startswith(("cora", "dblp"))], options.seeds)
    near_threshold(options.seeds)
