"""What a result offers, on a large input, beside the partition that made it.

python -m bench.results
"""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np
from sknetwork.clustering import get_modularity

import hyperpart as hp
from bench import peers
from bench.harness import duration, hardware, header, race, ratio, row
from bench.inputs import power_law


def main():
    matrix, truth = power_law(400_000, 2000, 20_000)
    H, k = hp.Hypergraph.from_incidence(matrix), truth.max() + 1
    pins, n = matrix.tocoo(), len(truth)
    named = hp.Hypergraph.from_pairs(pins.row, pins.col, nodes=range(n))
    rows = [edge.tolist() for edge in np.split(matrix.indices, matrix.indptr[1:-1])]
    new = [[node + n * (node % 10 == 0) for node in edge] for edge in rows]
    known = {node: truth[node] for node in range(0, n, 20)}
    result = hp.partition(named, k)

    def fresh():
        return dataclasses.replace(result)

    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            f"`partition`, k={k}": lambda: hp.partition(H, k),
            "`partition`, 5% known": lambda: hp.partition(H, k, known=known),
            "`clusters()`": lambda: fresh().clusters(),
            "`to_frame()`": lambda: fresh().to_frame(),
            "`summary()`": lambda: fresh().summary(),
            "`linkage`": lambda: fresh().linkage,
            "`coarsen(6)`, after that": lambda: result.coarsen(6),
            "`edge_labels`": lambda: fresh().edge_labels,
            "`label_edges`, all as lists": lambda: result.label_edges(rows),
            "`memberships`": lambda: fresh().memberships,
            "`predict`, a tenth of the nodes new": lambda: fresh().predict(new),
            "`subgraph` of half the nodes": lambda: H.subgraph(np.arange(0, n, 2)),
            "`union` with itself": lambda: H.union(H),
            "`plot`": lambda: fresh().plot(Path(folder, "a.png")),
        }
        seconds, answers = race(jobs, 3)
    header(f"{n:,} nodes, {matrix.nnz:,} pins", "Time")
    for name, each in seconds.items():
        row(name, duration(each))
    predicted = answers["`predict`, a tenth of the nodes new"]
    agree = np.mean([label == result.labels[node - n] for node, label in predicted.items()])
    print(f"\n{agree:.1%} of the predictions equal the label that the node had")

    sides = {
        "ours": lambda: hp.score(H, truth).modularity,
        "theirs": lambda: get_modularity(peers.clique_expansion(matrix), truth),
    }
    seconds, answers = race(sides, 3)
    np.testing.assert_allclose(*answers.values(), rtol=1e-6)
    header("", "All of `hp.score`", "scikit-network's modularity", "Times faster")
    row("", *map(duration, seconds.values()), ratio(seconds["theirs"], seconds["ours"]))


if __name__ == "__main__":
    print(hardware())
    main()
