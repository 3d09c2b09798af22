"""The default partition from a raw edge array to labels: beside its peers, and as it scales.

python -m bench.partition [--huge]
"""

import argparse
import warnings
from functools import partial

import numpy as np
from sklearn.metrics import adjusted_rand_score

import hyperpart as hp
from bench import peers
from bench.harness import duration, hardware, header, peak_bytes, race, ratio, row
from bench.inputs import heavy_tailed, planted

# n, edges, order, k, share within blocks
RACES = [
    (30, 100, 3, 2, 0.8),
    (1000, 10_000, 3, 3, 0.6),
    (500, 3_000_000, 3, 3, 0.1),
    (50_000, 200_000, 8, 10, 0.6),
    (20_000, 200_000, 3, 100, 0.6),
    (600_000, 2_000_000, 3, 8, 0.7),
    (600_000, 6_000_000, 3, 8, 0.6),
]


def beside_peers():
    header("Input", "Time", "ARI", "Zhou", "scikit-learn", "Times faster than the faster")
    for n, count, order, k, within in RACES:
        edges, truth = planted(n, count, order, k, within)
        present = np.bincount(edges.ravel(), minlength=n) > 0  # the peers need ids without gaps
        edges, truth = (np.cumsum(present, dtype=np.int32) - 1)[edges], truth[present]
        contenders = {
            "ours": lambda e=edges, k=k: hp.partition(e, k).labels,
            "zhou": lambda e=edges, k=k: peers.zhou(peers.incidence(e), k),
            "sklearn": lambda e=edges, k=k: peers.scikit_learn(peers.incidence(e), k),
        }
        if n > 100_000:  # it takes over a minute
            del contenders["sklearn"]
        seconds, labels = race(contenders, 9 if n < 10_000 else 2 if k > 50 else 3)
        ari = {name: f"{adjusted_rand_score(truth, found):.4f}" for name, found in labels.items()}
        row(
            f"{n:,} nodes, {count:,} edges of {order}, k={k}",
            duration(seconds["ours"]),
            ari["ours"],
            *(
                f"{duration(seconds[name])}, {ari[name]}" if name in ari else "not run"
                for name in ("zhou", "sklearn")
            ),
            ratio(min(list(seconds.values())[1:], key=np.median), seconds["ours"]),
        )


def _alone(name, edges, truth, k, weights=None, method="auto", node_of=None, rounds=1):
    def run():
        return hp.partition(hp.Hypergraph(edges, weights), k, method)

    seconds, results = race({"ours": run}, rounds)
    nodes, labels = results["ours"].nodes, results["ours"].labels
    ari = adjusted_rand_score(truth[nodes if node_of is None else node_of(nodes)], labels)
    pins = edges.size if isinstance(edges, np.ndarray) else sum(map(len, edges))
    row(name, duration(seconds["ours"]), f"{ari:.4f}", f"{peak_bytes(run) / pins:.0f}")


def alone(huge):
    header("Input, 10 edges a node", "Time", "ARI", "Peak bytes a pin")
    for n in (200_000, 2_000_000, 10_000_000)[: 2 + huge]:
        _alone(f"{n:,} nodes, k=4", *planted(n, 10 * n, k=4), 4, rounds=3 if n < 1e7 else 1)
    n, rng = 200_000, np.random.default_rng(0)
    edges, truth = planted(n, 10 * n, k=4)
    on_base = partial(_alone, edges=edges, truth=truth, k=4)
    on_base("200,000 nodes, k not given", k=None)
    on_base('200,000 nodes, "ttm"', method="ttm")
    on_base('200,000 nodes, "zhou"', method="zhou")
    on_base("200,000 nodes, weighted", weights=rng.uniform(0.5, 2, len(edges)))
    on_base(
        "200,000 nodes, 64-bit ids", edges=edges * np.int64(10**12), node_of=lambda x: x // 10**12
    )
    names = np.array([f"n{node}" for node in range(n)], object)
    on_base(
        "200,000 nodes, lists of names",
        edges=names[edges].tolist(),
        node_of=lambda x: [int(name[1:]) for name in x],
    )
    wide, truth = planted(n, 10 * n, 6, k=4)
    mixed = [
        edge[:size]
        for edge, size in zip(wide.tolist(), rng.integers(2, 7, len(wide)).tolist(), strict=True)
    ]
    _alone("200,000 nodes, lists of 2 to 6 integers", mixed, truth, 4)
    _alone("200,000 nodes, heavy-tailed degrees", *heavy_tailed(n, 10 * n, k=4), 4)
    _alone("200,000 nodes, weak blocks", *planted(n, 10 * n, k=4, within=0.2), 4, rounds=1)
    _alone("200,000 nodes, k=100", *planted(n, 10 * n, k=100), 100)
    _alone('5,000 nodes, 10M edges, "hosvd"', *planted(5000, 10**7, k=4), 4, method="hosvd")


def main(huge=False):
    warnings.simplefilter("ignore")  # the peers'
    beside_peers()
    alone(huge)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--huge", action="store_true", help="add 100M edges; needs 12 GiB")
    print(hardware())
    main(parser.parse_args().huge)
