"""The eigenvalues, and the nodes as the eigenvectors place them."""

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.lines import Line2D

from hyperpart._plot.colours import Colours, absent
from hyperpart._result import Partition
from hyperpart._runtime.arguments import Array

_POINTS = 20_000  # more only hide each other
_POINTS_PER_CLUSTER = 20  # at least, so that small clusters show


def draw_spectrum(axes: Any, result: Partition) -> None:
    """Draw the eigenvalues, with the gap after the k-th shaded."""
    values, k = result.eigenvalues, result.k
    if len(values) == k and np.isfinite(result.eigengap):
        values = np.append(values, values[-1] - result.eigengap)
    axes.set(title="Spectrum", xlabel="rank", ylabel="eigenvalue")
    if not np.isfinite(values).any():
        return absent(axes, "not computed")
    ranks, size = np.arange(1, len(values) + 1), 6 if len(values) < 40 else 2
    axes.plot(ranks[:k], values[:k], "o", color="0.1", markersize=size, label=f"first {k:,}")
    axes.plot(
        ranks[k:],
        values[k:],
        "o",
        color="0.45",
        fillstyle="none",
        markersize=size,
        label="next" * (len(values) > k),
    )
    if len(values) > k and np.isfinite(gap := values[k - 1] - values[k]):
        label = f"gap after {k:,}: {gap:.3g}"
        axes.axhspan(values[k], values[k - 1], color="tab:orange", alpha=0.2, lw=0, label=label)
    axes.legend(frameon=False, loc="best", fontsize=9)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))


def draw_embedding(axes: Any, result: Partition, colours: Colours) -> None:
    """Draw a sample of the nodes on a plane."""
    linked = np.flatnonzero(result.labels >= 0)
    sizes = np.bincount(result.labels[linked])
    least = min(_POINTS_PER_CLUSTER, _POINTS / len(sizes))
    chance = np.maximum(_POINTS / len(linked), least / np.maximum(sizes, 1))
    random = np.random.default_rng(0)
    shown = random.permutation(linked[random.random(len(linked)) < chance[result.labels[linked]]])
    some = f" ({len(shown):,} of {len(linked):,} nodes)" if len(shown) < len(linked) else ""
    axes.set_title("Embedding" + some)
    points, labels = (
        np.nan_to_num(result.embedding[shown]).astype(float),
        colours.groups.labels[shown],
    )
    if not points.any():
        return absent(axes, "not computed")
    x, y = _view(points, labels).T
    size = np.clip(8000 / len(shown), 2, 30)
    axes.scatter(x, y, s=size, c=colours.palette[labels], alpha=0.7, linewidths=0, rasterized=True)
    axis = "principal axis" if colours.groups.k < 3 else "projection"
    axes.set(xlabel=f"{axis} 1", ylabel=f"{axis} 2")
    keys = [
        Line2D([], [], marker="o", ls="", ms=5, color=x, label=str(a))
        for a, x in enumerate(colours.palette)
    ]
    axes.legend(
        handles=keys,
        title=colours.noun,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        fontsize=8,
        title_fontsize=9,
        ncols=1 + (len(keys) > 10),
        columnspacing=0.3,
        handletextpad=0,
        borderpad=0,
    )


def _view(points: Array, labels: Array) -> Array:
    """Project on the plane that best carries the clusters' centres to the corners of a polygon.

    The centres form a simplex, so principal components would pile all but three of them up.
    """
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    points = points - points.mean(axis=0)
    if len(sizes) < 3:
        axes = np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :2]
        return np.pad(points @ axes, ((0, 0), (0, 2 - axes.shape[1])))
    centres = np.zeros((len(sizes), points.shape[1]))
    np.add.at(centres, labels, points / sizes[labels, None])
    angles = 2 * np.pi * np.arange(len(sizes)) / len(sizes)
    corners = np.column_stack([np.sin(angles), np.cos(angles)])
    say = np.sqrt(sizes)[:, None]
    return points @ np.linalg.lstsq(say * centres, say * corners, rcond=0.01)[0]
