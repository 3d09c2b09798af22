"""Accuracy and time on labelled hypergraphs beside the peers, and near the detection threshold.

python -m bench.accuracy DATA [--seeds 3] [--limit 30] [--only NAME ...]

DATA holds hypergraphs/NAME/edges.txt (comma-separated ids from 1) and labels.txt (line i is node
i's class). Every method gets the whole hypergraph with its ids shuffled, in a process of its own.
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
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import hyperpart as hp
from bench.harness import hardware, header, row
from bench.peers import PEERS

MEMORY = 5 << 30


def hyperpart(matrix, k, seed):
    return hp.partition(hp.Hypergraph.from_incidence(matrix), k, seed=seed).labels


METHODS = {"hyperpart": (hyperpart, "scipy.linalg"), **PEERS}


def load(folder, seed):
    """Return the incidence matrix, the classes and a mask of the largest component."""
    lines = (folder / "edges.txt").read_text().split()
    edges = [sorted(set(map(int, line.split(",")))) for line in lines]
    ids, pins = np.unique(np.concatenate(edges), return_inverse=True)
    names = np.random.default_rng(seed).permutation(len(ids)).astype(np.int32)
    offsets = np.cumsum([0, *map(len, edges)], dtype=np.int32)
    matrix = sparse.csc_array((np.ones(len(pins)), names[pins], offsets))
    classes = np.array((folder / "labels.txt").read_text().splitlines())[ids - 1]
    pieces = connected_components(sparse.block_array([[None, matrix], [matrix.T, None]]))[1][
        : len(ids)
    ]
    return matrix, classes[np.argsort(names)], pieces == np.bincount(pieces).argmax()


def _work(method, folder, seeds, pipe):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    warnings.simplefilter("ignore")
    function, module = METHODS[method]
    try:
        importlib.import_module(module)
        for seed in range(seeds):
            matrix, classes, main = load(folder, seed)
            start = time.perf_counter()
            with contextlib.redirect_stdout(io.StringIO()):
                labels = function(matrix, len(set(classes)), seed)
            seconds = time.perf_counter() - start
            pipe.send((adjusted_rand_score(classes[main], labels[main]), seconds))
    except Exception as error:
        pipe.send("over 5 GiB" if isinstance(error, MemoryError) else type(error).__name__)


def measure(method, folder, seeds, limit):
    """Return (ARI, seconds) for each seed, or why there is none."""
    spawn = multiprocessing.get_context("spawn")
    reader, writer = spawn.Pipe(duplex=False)
    worker = spawn.Process(target=_work, args=(method, folder, seeds, writer))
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


def real_sets(options):
    methods = options.only or list(METHODS)
    header("Set", *methods)
    scores = {method: [] for method in methods}
    for folder in sorted((options.data / "hypergraphs").iterdir()):
        cells = []
        for method in methods:
            found = measure(method, folder, options.seeds, options.limit)
            failed = isinstance(found, str)
            scores[method].append(0 if failed else found[:, 0].mean())
            cells.append(
                found if failed else f"{scores[method][-1]:.3f}, {np.median(found[:, 1]):.2g} s"
            )
        row(folder.name, *cells)
    row("mean, failures as 0", *(f"{np.mean(scores[method]):.3f}" for method in methods))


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
    real_sets(options)
    near_threshold(options.seeds)
