"""Pictures of a partition. Each panel draws a bounded amount, however large the hypergraph."""

import os
from typing import Any

import numpy as np

from hyperpart._hypergraph.edges import linking_edges, rescaled, weights_of
from hyperpart._hypergraph.hypergraph import edge_sizes
from hyperpart._io.files import replacing
from hyperpart._result import Partition
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context
from hyperpart._spectral.cooccurrence import group_faces

try:
    from matplotlib import colormaps, colors, ticker
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError("pictures need matplotlib: pip install 'hyperpart[plot]'") from error

_POINTS = 20_000  # more only hide each other
_POINTS_PER_CLUSTER = 20  # at least, so that small clusters show
_CELLS = 200  # along a side of the matrix: two or three pixels each
_PINS = 2_000_000  # sampled for the matrix: about 100 pairs to a cell


def picture_format(path: str | os.PathLike[str]) -> str:
    """Return the format that the name asks for, or raise."""
    extension = os.path.splitext(path)[1][1:].lower() or "png"
    if extension not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"a picture cannot be saved as .{extension}; use .png, .svg or .pdf")
    return extension


def plot_partition(result: Partition, path: str | os.PathLike[str] | None = None) -> Figure:
    """Draw the three panels, and save them if there is a path."""
    format = None if path is None else picture_format(path)
    figure = Figure(figsize=(12, 4), dpi=130, layout="constrained")
    spectrum, embedding, affinity = figure.subplots(1, 3)
    palette = _palette(result.k)
    _draw_spectrum(spectrum, result)
    _draw_embedding(embedding, result, palette)
    _draw_affinity(affinity, result, palette)
    for axes in (spectrum, embedding):
        axes.spines[["top", "right"]].set_visible(False)
    if path is not None:
        with replacing(path) as stream:
            figure.savefig(stream, format=format)
    return figure


def _palette(k: int) -> Array:
    if k <= 10:
        return colormaps["tab10"](np.arange(k))
    # Steps of the golden ratio keep neighbouring clusters' hues apart.
    return colormaps["turbo"](0.05 + 0.9 * (np.arange(k) * 0.618034 % 1))


def _absent(axes: Any, message: str) -> None:
    axes.text(0.5, 0.5, message, ha="center", color="0.4", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])


def _draw_spectrum(axes: Any, result: Partition) -> None:
    values, k = result.eigenvalues, result.k
    if len(values) == k and np.isfinite(result.eigengap):
        values = np.append(values, values[-1] - result.eigengap)
    axes.set(title="Spectrum", xlabel="rank", ylabel="eigenvalue")
    if not np.isfinite(values).any():
        return _absent(axes, "not computed")
    ranks, size = np.arange(1, len(values) + 1), 6 if len(values) < 40 else 2
    axes.plot(ranks[:k], values[:k], "o", color="0.1", markersize=size)
    axes.plot(ranks[k:], values[k:], "o", color="0.45", fillstyle="none", markersize=size)
    if len(values) > k and np.isfinite(gap := values[k - 1] - values[k]):
        label = f"gap after {k:,}: {gap:.3g}"
        axes.axhspan(values[k], values[k - 1], color="tab:orange", alpha=0.2, lw=0, label=label)
        axes.legend(frameon=False, loc="best")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))


def _draw_embedding(axes: Any, result: Partition, palette: Array) -> None:
    linked = np.flatnonzero(result.labels >= 0)
    sizes = np.bincount(result.labels[linked])
    least = min(_POINTS_PER_CLUSTER, _POINTS / len(sizes))
    chance = np.maximum(_POINTS / len(linked), least / np.maximum(sizes, 1))
    random = np.random.default_rng(0)
    shown = random.permutation(linked[random.random(len(linked)) < chance[result.labels[linked]]])
    some = f" ({len(shown):,} of {len(linked):,} nodes)" if len(shown) < len(linked) else ""
    axes.set_title("Embedding" + some)
    points, labels = np.nan_to_num(result.embedding[shown]).astype(float), result.labels[shown]
    if not points.any():
        return _absent(axes, "not computed")
    x, y = _view(points, labels).T
    size = np.clip(8000 / len(shown), 2, 30)
    axes.scatter(x, y, s=size, c=palette[labels], alpha=0.7, linewidths=0, rasterized=True)
    axes.set(xticks=[], yticks=[], xlabel="projected on a plane that parts the clusters")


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
    return points @ np.linalg.lstsq(centres - centres.mean(axis=0), corners, rcond=0.01)[0]


def _draw_affinity(axes: Any, result: Partition, palette: Array) -> None:
    by_faces = result.method == "hosvd" or "of W" in result.method
    matrix = binned_affinity(result, by_faces)
    sizes = np.bincount(result.labels[result.labels >= 0], minlength=result.k)
    n = int(sizes.sum())
    top = np.quantile(matrix[matrix > 0], 0.98) if matrix.any() else 1
    shade = colors.PowerNorm(0.6, 0, top)
    axes.imshow(matrix, cmap="Greys", norm=shade, extent=(0, n, n, 0), interpolation="nearest")
    # A strip along two sides ties each block to its colour in the embedding.
    middles = (np.arange(4 * _CELLS) + 0.5) * n / (4 * _CELLS)
    strip, width = palette[np.cumsum(sizes).searchsorted(middles)], 0.03 * n
    axes.imshow(strip[None], extent=(0, n, -width / 4, -width), interpolation="nearest")
    axes.imshow(strip[:, None], extent=(-width, -width / 4, n, 0), interpolation="nearest")
    axes.set(xlim=(-width, n), ylim=(n, -width), xticks=[], yticks=[], frame_on=False)
    axes.set_title(f"Affinity (shared {'faces' if by_faces else 'edges'})")
    axes.set_xlabel(f"{n:,} nodes, ordered by cluster")


def binned_affinity(result: Partition, by_faces: bool) -> Array:
    """Return the mean affinity between runs of linked nodes in cluster order, up to a factor."""
    from scipy import sparse

    context, labels = Context(), result.labels
    groups = rescaled(linking_edges(result.hypergraph._edges, context, labels >= 0), context)
    if by_faces:
        groups = group_faces(groups, context).shared
    labels = labels[labels >= 0]
    cells = min(_CELLS, len(labels))
    cell_of = np.empty(len(labels), np.int64)
    cell_of[np.argsort(labels, kind="stable")] = np.arange(len(labels)) * cells // len(labels)

    share = min(1, _PINS / max(groups.pins.size, 1))
    count = int(np.ceil(share * groups.count))
    chosen = np.sort(np.random.default_rng(0).choice(groups.count, count, replace=False))
    starts = chosen * groups.order if groups.order else groups.offsets[chosen]
    sizes = edge_sizes(groups)[chosen]
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    pins = groups.pins[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])]
    weights = np.repeat(weights_of(groups)[chosen] / (1 if by_faces else sizes - 1), sizes)
    plain, weighted = (
        sparse.csr_array((values, cell_of[pins], offsets.copy()), shape=(count, cells))
        for values in (np.ones(len(pins)), weights)
    )
    plain.sum_duplicates()
    sums = (weighted.T @ plain).toarray() - np.diag(np.bincount(cell_of[pins], weights, cells))
    held = np.bincount(cell_of)
    return np.maximum(sums, 0) / np.maximum(np.outer(held, held) - np.diag(held), 1)
