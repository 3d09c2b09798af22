"""The links between nodes in cluster order, relative to what their degrees predict."""

from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator

from hyperpart._hypergraph.edges import edge_sizes, linking_edges, rescaled, weights_of
from hyperpart._hypergraph.labels import cluster_sums
from hyperpart._plot.colours import Colours
from hyperpart._result import Partition
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context
from hyperpart._spectral.cooccurrence import group_faces

_CELLS = 150  # along a side: two or three pixels each
_PINS = 2_000_000  # sampled: about 100 pairs to a cell


def draw(axes: Any, result: Partition, colours: Colours) -> None:
    """Draw shared edges, or shared faces where those and not pairs show the clusters."""
    by_faces = result.method == "hosvd" or _needs_faces(result)
    matrix = relative_affinity(result, colours.place_of, by_faces)
    order = np.argsort(colours.place_of)
    sizes = cluster_sums(result.labels)[order]
    n = int(sizes.sum())
    top = max(np.quantile(matrix[matrix > 0], 0.97) if matrix.any() else 0, 1.2)
    image = axes.imshow(
        matrix,
        cmap="Greys",
        norm=PowerNorm(0.7, 0, top),
        extent=(0, n, n, 0),
        interpolation="nearest",
    )
    # A strip along two sides ties each block to its colour.
    middles = (np.arange(4 * _CELLS) + 0.5) * n / (4 * _CELLS)
    strip = colours.palette[colours.group_of[order][np.cumsum(sizes).searchsorted(middles)]]
    width = 0.035 * n
    axes.imshow(strip[None], extent=(0, n, -width / 4, -width), interpolation="nearest")
    axes.imshow(strip[:, None], extent=(-width, -width / 4, n, 0), interpolation="nearest")
    axes.set(
        xlim=(-width, n),
        ylim=(n, -width),
        frame_on=False,
        xlabel="nodes, in the merge tree's order",
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, integer=True))
        axis.set_major_formatter("{x:,.0f}")
    axes.set_title(f"Affinity (shared {'faces' if by_faces else 'edges'})")
    bar = axes.inset_axes((1.04, 0, 0.04, 1))
    axes.figure.colorbar(image, cax=bar, extend="max", label="observed / expected from degrees")


def _needs_faces(result: Partition) -> bool:
    return result.hypergraph._edges.order > 2 and not result._judgement[1]


def relative_affinity(result: Partition, place_of: Array, by_faces: bool) -> Array:
    """Return the links between runs of nodes, over the product of the runs' volumes."""
    places = place_of[result.labels[result.labels >= 0]]
    cells = min(_CELLS, len(places))
    cell_of = np.empty(len(places), np.int64)
    cell_of[np.argsort(places, kind="stable")] = np.arange(len(places)) * cells // len(places)
    links = links_between(result, cell_of, cells, by_faces)
    volumes = links.sum(axis=1) + 1e-100
    return links * volumes.sum() / np.outer(volumes, volumes)


def links_between(result: Partition, cell_of: Array, cells: int, by_faces: bool) -> Array:
    """Sum the affinities of the labelled nodes by cell, on a sample and up to a factor."""
    from scipy import sparse

    context = Context()
    groups = rescaled(linking_edges(result.hypergraph._edges, context, result.labels >= 0), context)
    if by_faces:
        groups = group_faces(groups, context).shared
    share = min(1, _PINS / max(groups.pins.size, 1))
    count = int(np.ceil(share * groups.count))
    chosen = np.sort(np.random.default_rng(0).choice(groups.count, count, replace=False))
    starts = chosen * groups.order if groups.order else groups.offsets[chosen]
    sizes = edge_sizes(groups)[chosen]
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    at = np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
    values = groups.values[at] if groups.values.size else np.ones(len(at))
    weights = np.repeat(weights_of(groups)[chosen] / (1 if by_faces else sizes - 1), sizes)
    plain, weighted = (
        sparse.csr_array((x.copy(), cell_of[groups.pins[at]], offsets.copy()), shape=(count, cells))
        for x in (values, weights * values)
    )
    plain.sum_duplicates()
    own = np.bincount(cell_of[groups.pins[at]], weights * values**2, cells)
    return np.maximum((weighted.T @ plain).toarray() - np.diag(own), 0)
