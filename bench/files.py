"""Time reading and writing edge lists beside pandas, and start-up beside importing SciPy.

python -m bench.files [--lines N] [--threads N]

`read` goes on to a finished Hypergraph, with its nodes numbered and its edges sorted and merged;
`pandas.read_csv` stops at a DataFrame.
"""

import argparse
import compileall
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import hyperpart as hp

ROUNDS = 3


def race(name, ours, theirs, rounds=ROUNDS):
    """Print both median times and the ratio's range; return the two last results."""
    times, results = ([], []), [None, None]
    for _ in range(rounds):
        for side, work in enumerate((ours, theirs)):
            results[side] = None
            start = time.perf_counter()
            results[side] = work()
            times[side].append(time.perf_counter() - start)
    ratios = sorted(b / a for a, b in zip(*times, strict=True))
    a, b, ratio = map(statistics.median, (*times, ratios))
    print(
        f"| {name} | {a:.2f} s | {b:.2f} s | {ratio:.1f}× ({ratios[0]:.1f} to {ratios[-1]:.1f}) |"
    )
    return results


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def peak_megabytes(module, call):
    """Return how far a fresh process's peak memory rises during the call (Linux only)."""
    peak = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    code = f"import {module}; before = {peak}; {module}.{call}; print({peak} - before)"
    return int(python("-c", code).stdout) / 1024


def same(a, b):
    arrays = [(H.nodes, H._edges.pins, H.weights) for H in (a, b)]
    return all(map(np.array_equal, *arrays, strict=True))


def files(folder, name, lines, named, weighted, threads):
    random, nodes = np.random.default_rng(0), lines // 10
    edges = random.integers(0, nodes // 3, (lines, 3)) * 3 + np.arange(3)
    weights = random.integers(1, 10_000, lines) / 16 if weighted else None
    names = np.array([f"user-{i:x}" for i in range(nodes)], object) if named else np.arange(nodes)
    H = hp.Hypergraph(names[edges], weights)
    frame = pd.DataFrame(names[edges], columns=["node1", "node2", "node3"])
    frame = frame.assign(weight=weights) if weighted else frame

    ours, shuffled = folder / "ours.csv", folder / "shuffled.csv"
    write = partial(hp.write, H, ours, threads=threads)
    race(f"write, {name}", write, partial(frame.to_csv, shuffled, index=False), rounds=1)
    assert same(hp.read(ours), H)
    read = partial(hp.read, shuffled, threads=threads)
    found, table = race(f"read, {name}", read, partial(pd.read_csv, shuffled))
    assert same(found, H)
    assert table.equals(frame)
    a = peak_megabytes("hyperpart", f"read({str(shuffled)!r})")
    b = peak_megabytes("pandas", f"read_csv({str(shuffled)!r})")
    print(f"| peak memory of that read | {a:,.0f} MB | {b:,.0f} MB | {b / a:.1f}× |")


def start_up(folder):
    compileall.compile_dir(Path(hp.__file__).parent, quiet=2)  # as installing it does
    path = folder / "small.csv"
    hp.write(hp.PlantedModel([30, 30], 3, 0.1, 0.01).sample()[0], path)
    command = partial(python, "-m", "hyperpart", "partition", path, "-k", 2)
    for name, ours, needed in (
        ("`import hyperpart`", partial(python, "-c", "import hyperpart"), "numpy"),
        ("`hyperpart partition`, 60 nodes", command, "scipy.sparse.linalg"),
    ):
        theirs = partial(python, "-c", f"import {needed}")
        race(f"{name}, beside `import {needed}`", ours, theirs, rounds=7)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    print(f"{platform.machine()}, {os.cpu_count()} cores, pandas {pd.__version__}")
    print(f"{args.lines:,} triples on {args.lines // 10:,} nodes\n")
    print("| Task | hyperpart | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files(folder, "integers", args.lines, False, False, args.threads)
        files(folder, "integers and weights", args.lines, False, True, args.threads)
        files(folder, "names", args.lines, True, False, args.threads)
        start_up(folder)


if __name__ == "__main__":
    main()
