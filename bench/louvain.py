"""The default beside NetworKit's parallel Louvain, from an incidence matrix to labels.

python -m bench.louvain DATA

DATA is as for bench.accuracy. The peer runs on the bipartite graph and on the clique expansion, and
the faster counts.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import hyperpart as hp
from bench import peers
from bench.accuracy import load
from bench.harness import duration, hardware, header, peak_bytes, race, row
from bench.inputs import power_law

LEAST_PINS = 90_000
MOST_LINKS = (
    200  # for each pin; a larger clique expansion takes longer to build than the other to run
)


def ours(matrix, k, threads=None):
    H = hp.Hypergraph.from_incidence(matrix, threads=threads)
    return hp.partition(H, k, threads=threads).labels


def beside_louvain(name, matrix, classes, main, rounds):
    """Print a row, and return how many times faster the default is with k and without."""
    jobs = {"k": partial(ours, matrix, len(set(classes))), "no k": partial(ours, matrix, None)}
    graphs = {"bipartite": partial(peers.networkit, matrix, None, cliques=False)}
    if peers.links_a_pin(matrix) <= MOST_LINKS:
        graphs["cliques"] = partial(peers.networkit, matrix, None, cliques=True)
    seconds, labels = race(jobs | graphs, rounds)
    graph = min(graphs, key=lambda each: np.median(seconds[each]))
    ratios = [np.median(seconds[graph]) / np.median(seconds[job]) for job in jobs]
    cells = (
        f"{duration(seconds[x])}, {adjusted_rand_score(classes[main], labels[x][main]):.2f}"
        for x in (*jobs, graph)
    )
    row(name, f"{matrix.nnz:,}", *cells, graph, *(f"{x:.1f}×" for x in ratios))
    return ratios


def main(data):
    columns = "Pins", "With k", "Without k", "NetworKit", "Its graph", "With k", "Without k"
    header("Real sets", *columns)
    sets = ((folder.name, *load(folder, 0)) for folder in sorted((data / "hypergraphs").iterdir()))
    ratios = [beside_louvain(*each, 3) for each in sets if each[1].nnz >= LEAST_PINS]
    row("Geometric mean", *[""] * 5, *(f"{x:.1f}×" for x in np.exp(np.log(ratios).mean(axis=0))))

    made = {
        f"{low:,} to {high:,}": power_law(400_000, low, high)
        for low, high in ((20, 2000), (10_000, 100_000))
    }
    header("Power laws, by cluster sizes", *columns)
    for name, (matrix, truth) in made.items():
        beside_louvain(name, matrix, truth, slice(None), 1)
    header("Cluster sizes", "k", "2 threads over 1", "Bytes a pin, 1 thread", "64 threads")
    for name, (matrix, truth) in made.items():
        for k in (len(set(truth)), None):
            runs = {threads: partial(ours, matrix, k, threads) for threads in (1, 2)}
            seconds, labels = race(runs, 1)
            np.testing.assert_array_equal(labels[1], labels[2])
            peaks = (peak_bytes(partial(ours, matrix, k, x)) / matrix.nnz for x in (1, 64))
            row(name, k, f"{seconds[1][0] / seconds[2][0]:.2f}×", *(f"{x:.0f}" for x in peaks))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    print(hardware())
    main(parser.parse_args().data)
