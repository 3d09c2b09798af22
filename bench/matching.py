"""Score and time match_points on CMU House, beside pygmtools' RRWM.

python -m bench.matching DATA [--pairs N] [--no-peer]

DATA holds vision/cmu-house.npy. Synthetic sets follow.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pygmtools
from scipy.spatial.distance import pdist, squareform

import hyperpart as hp
from tests import scenes

RRWM_WIDTH = 0.02  # the best of 0.005, 0.02 and 0.1 over the three sizes


def rrwm(source, target):
    """Complete graphs, with edges compared by length in units of each graph's mean."""
    a, b = (squareform(lengths / lengths.mean()) for lengths in map(pdist, (source, target)))
    np.fill_diagonal(a, np.inf)
    np.fill_diagonal(b, -np.inf)
    # pygmtools numbers candidate pairs with the source index running fastest.
    gaps = (b[:, None, :, None] - a[None, :, None, :]).reshape(len(a) * len(b), -1)
    affinity = np.exp(-np.minimum(gaps**2 / RRWM_WIDTH, 50))
    return pygmtools.hungarian(pygmtools.rrwm(affinity, len(a), len(b))).argmax(axis=1)


def house_pairs(frames, size, stretch, count):
    """Equally many pairs at each gap of 10, 20, ..., 100 frames."""
    rng = np.random.default_rng(0)
    for pair in range(count):
        gap = 10 * (1 + pair % 10)
        first, chosen = rng.integers(len(frames) - gap), rng.permutation(30)[:size]
        target, places = scenes.disguise(frames[first + gap], rng, stretch)
        yield frames[first, chosen], target, places[chosen]


def trial(match, source, target, truth):
    start = time.perf_counter()
    partners = match(source, target)
    return np.mean(partners == truth), time.perf_counter() - start


def house(path, count, matchers):
    frames = np.load(path).astype(float)
    print("| Source points | Stretch | Right | Seconds | RRWM right | RRWM seconds | Ratio |")
    for size, stretch in [(30, 1), (20, 1), (10, 1), (10, 1.5)]:
        pairs = house_pairs(frames, size, stretch, count)
        means = np.mean([[trial(match, *pair) for match in matchers] for pair in pairs], axis=0)
        cells = " | ".join(f"{right:.4f} | {seconds:.3f}" for right, seconds in means)
        print(f"| {size} | {stretch} | {cells} | {means[-1, 1] / means[0, 1]:.1f}x |", flush=True)


def synthetic():
    print("\n| Shared | Source only | Target only | Right | Seconds |")
    for sizes in [(25, 5, 5), (15, 15, 15), (200, 0, 0), (100, 100, 100), (20, 0, 180)]:
        views = (scenes.two_views(*sizes, seed=seed) for seed in range(10))
        right, seconds = np.mean([trial(hp.match_points, *view) for view in views], axis=0)
        print("|", " | ".join(map(str, sizes)), f"| {right:.3f} | {seconds:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", type=int, default=300)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    print(hp.build_info())
    matchers = [hp.match_points] if arguments.no_peer else [hp.match_points, rrwm]
    house(arguments.data / "vision" / "cmu-house.npy", arguments.pairs, matchers)
    synthetic()
