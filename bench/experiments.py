"""Draw the paper's experiments on the planted model, and the detection threshold.

python -m bench.experiments [--out docs/images] [--seeds 10] [NAME ...]
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import hyperpart as hp

STYLES = {
    "hosvd": {"color": "#D55E00", "marker": "s", "markersize": 6, "markerfacecolor": "none"},
    "ttm": {"color": "#0072B2", "marker": "^", "markersize": 6, "markerfacecolor": "none"},
    "auto": {"color": "#009E73", "marker": "o", "markersize": 3},
}


def error_share(truth, labels):
    return hp.misclustered(truth, labels) / len(truth)


def accuracy(truth, labels):
    return 1 - error_share(truth, labels)


def block_overlap(truth, labels):
    """The Jaccard index of block 0 and its best cluster. One big cluster would have few errors."""
    block = truth == 0
    return max((block & (labels == c)).sum() / (block | (labels == c)).sum() for c in (0, 1))


def run(models, measure, seeds):
    """Return each method's scores by model and seed, with NaN where it gave no answer."""
    scores = {method: np.full((len(models), seeds), np.nan) for method in [*STYLES, "chance"]}
    for i, seed in np.ndindex(len(models), seeds):
        H, truth = models[i].sample(i * seeds + seed, threads=1)
        scores["chance"][i, seed] = measure(truth, np.random.default_rng(seed).permutation(truth))
        for method in STYLES:
            try:
                labels = hp.partition(H, len(models[i].sizes), method, threads=1).labels
            except ValueError:
                if method == "auto":
                    raise
            else:
                scores[method][i, seed] = measure(truth, labels)
    return scores


def draw(axes, title, xs, scores):
    """Plot the mean and standard error of the answers. A cross above marks any refusal."""
    for row, (method, style) in enumerate(STYLES.items()):
        answers = np.ma.masked_invalid(scores[method])
        mean = answers.mean(axis=1)
        spread = answers.std(axis=1) / np.ma.sqrt(answers.count(axis=1) - 1)
        axes.plot(xs, mean, label=method, linewidth=1.3, **style)
        axes.vlines(xs, mean - spread, mean + spread, color=style["color"], linewidth=1)
        refused = np.asarray(xs)[np.isnan(scores[method]).any(axis=1)]
        if len(refused):
            axes.plot(
                refused,
                np.full(len(refused), 1.025 + 0.04 * row),
                "x",
                color=style["color"],
                transform=axes.get_xaxis_transform(),
                clip_on=False,
                label=f"{method} refused",
            )
        print(f"{title:<26} {method:<6}", *(f"{x:5.3f}" for x in mean.filled(np.nan)), flush=True)
    axes.plot(xs, scores["chance"].mean(axis=1), ":", color="gray", label="shuffled labels")
    axes.set_title(title, fontsize=10, pad=16)
    axes.spines[["top", "right"]].set_visible(False)


def growing_n(panels, seeds):
    for axes, (m, sizes) in zip(
        panels,
        [(2, [20, 50, 100, 200, 400, 600, 1000]), (3, range(10, 101, 10)), (4, range(10, 61, 10))],
        strict=True,
    ):
        models = [hp.PlantedModel([n // 2] * 2, m, p=0.3, q=0.2) for n in sizes]
        draw(axes, f"m = {m}, p = 0.3, q = 0.2", sizes, run(models, error_share, 2 * seeds))
        axes.set_xlabel("nodes n, in 2 blocks")
    panels[0].set_ylabel("share misclustered")


def growing_k(panels, seeds):
    ks = [2, 3, 4, 6, 8, 12]
    for axes, (m, n) in zip(panels, [(2, 240), (3, 120), (4, 48)], strict=True):
        models = [hp.PlantedModel([n // k] * k, m, p=0.3, q=0.1) for k in ks]
        scores = run(models, error_share, math.ceil(seeds / 2))
        draw(axes, f"m = {m}, n = {n}, p = 0.3, q = 0.1", ks, scores)
        axes.set_xlabel("blocks k")
    panels[0].set_ylabel("share misclustered")


def dense_block(panels, seeds):
    for axes, q in zip(panels, [0.02, 0.05, 0.1], strict=True):
        ps = np.arange(3, 11) / 10
        models = [hp.PlantedModel.dense_block(100, p=p, q=q) for p in ps]
        draw(
            axes,
            f"m = 3, 10 of 100 nodes, q = {q}",
            ps,
            run(models, block_overlap, math.ceil(seeds / 2)),
        )
        axes.set_xlabel("p, within the block")
    panels[0].set_ylabel("overlap with the block (Jaccard)")


def threshold(panels, seeds):
    ratios = [0.6, 1, 1.25, 1.5, 2, 3, 4]
    for axes, (m, k, degree) in zip(panels, [(2, 2, 6), (3, 2, 4), (3, 4, 10)], strict=True):
        sizes = [8000 // k] * k
        models = [hp.PlantedModel.sparse(sizes, m, degree=degree, snr=snr) for snr in ratios]
        scores = run(models, accuracy, math.ceil(seeds / 3))
        draw(axes, f"m = {m}, k = {k}, mean degree {degree}", ratios, scores)
        axes.axvline(1, color="gray", linewidth=0.8, linestyle="--", label="threshold")
        axes.set_xlabel("Kesten–Stigum ratio")
    panels[0].set_ylabel("share right, of 8,000 nodes")


EXPERIMENTS = {f.__name__: f for f in (growing_n, growing_k, dense_block, threshold)}


def save(figure, path):
    entries = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=7,
        frameon=False,
        columnspacing=1.2,
    )
    figure.savefig(path)
    # A palette makes the file a third of the size.
    Image.open(path).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(EXPERIMENTS))
    parser.add_argument("--out", type=Path, default=Path("docs/images"))
    parser.add_argument("--seeds", type=int, default=6, help="scales the samples behind a point")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(EXPERIMENTS):
        parser.error(f"no experiment is named {unknown.pop()}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or EXPERIMENTS:
        start = time.perf_counter()
        figure = Figure(figsize=(9.6, 3.4), dpi=100, layout="constrained")
        EXPERIMENTS[name](figure.subplots(1, 3, sharey=True), arguments.seeds)
        path = arguments.out / f"{name}.png"
        save(figure, path)
        print(f"{path} in {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
