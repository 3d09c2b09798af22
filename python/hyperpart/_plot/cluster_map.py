"""The clusters as discs, near those that they are linked to."""

from typing import Any

import numpy as np
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.lines import Line2D

from hyperpart._hypergraph.labels import cluster_sums
from hyperpart._plot.affinity import links_between
from hyperpart._plot.colours import PLAIN, Colours, captions
from hyperpart._result import Partition
from hyperpart._runtime.arguments import Array

_DISCS = 500
_VISIBLE = 1e-4  # the share of the nodes that makes a disc a few pixels wide
_CAPTIONS = 40
_LINKS_EACH = 2
_COVERED = 0.3  # of the unit disc, by the clusters
_BACKING = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.65, "linewidth": 0}
_LETTER, _LINE = 0.015, 0.034  # about the room that text takes, as a share of the map's height


def draw(axes: Any, result: Partition, colours: Colours) -> None:
    """Draw the largest clusters, each one's heaviest links, and the names that fit."""
    sizes = cluster_sums(result.labels)
    shown = np.argsort(-sizes, kind="stable")[:_DISCS]
    shown = shown[sizes[shown] >= _VISIBLE * sizes[shown].sum()]
    count, cell_of = len(shown), np.full(result.k, len(shown))
    cell_of[shown] = np.arange(count)
    links = links_between(result, cell_of[result.labels[result.labels >= 0]], count + 1, False)
    volumes = links.sum(axis=1)[:count] + 1e-300
    links = links[:count, :count] * (1 - np.eye(count))
    radii = np.sqrt(_COVERED * sizes[shown] / sizes[shown].sum())
    points = _layout(
        links * volumes.sum() / volumes / volumes[:, None], radii, colours.place_of[shown]
    )

    heaviest = np.argsort(-links, axis=1)[:, :_LINKS_EACH]
    pairs = np.c_[np.repeat(np.arange(count), heaviest.shape[1]), heaviest.ravel()]
    pairs = np.unique(np.sort(pairs[links[tuple(pairs.T)] > 0]), axis=0)
    widths = links[tuple(pairs.T)] / (links.max() or 1) * min(6, 40 / np.sqrt(count))
    axes.add_collection(
        LineCollection(
            [*points[pairs]], linewidths=np.maximum(widths, 0.2), colors="0.65", zorder=1
        )
    )
    discs = EllipseCollection(
        2 * radii,
        2 * radii,
        0,
        units="xy",
        offsets=points,
        offset_transform=axes.transData,
        zorder=2,
    )
    discs.set(facecolor=colours.palette[colours.group_of[shown]], edgecolor="white", linewidth=0.6)
    axes.add_collection(discs)
    low, high = (points - radii[:, None]).min(axis=0), (points + radii[:, None]).max(axis=0)
    axes.update_datalim([low, high])
    axes.set_aspect("equal", "datalim")
    axes.autoscale_view()
    axes.set_axis_off()
    _name(
        axes,
        result,
        shown[:_CAPTIONS],
        points / max(high[1] - low[1], (high[0] - low[0]) / 1.3),
        points,
    )

    some = f"The largest {count} of " * (count < result.k)
    axes.set_title(f"{some}{result.k:,} cluster{'s' * (result.k > 1)} of {sizes.sum():,} nodes")
    keys = {
        f"area: nodes ({sizes[shown[-1]]:,} to {sizes.max():,})": Line2D(
            [], [], marker="o", ls="", ms=10, color="0.6"
        ),
        f"width: weight of links (each cluster's heaviest {_LINKS_EACH})": Line2D(
            [], [], lw=3, color="0.65"
        ),
    }
    axes.legend(
        keys.values(),
        keys,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=2,
        frameon=False,
        fontsize=9,
    )


def _layout(closeness: Array, radii: Array, places: Array) -> Array:
    """Majorise the stress of gaps that shrink with closeness, then push overlapping discs apart."""
    count = len(radii)
    angles = 2 * np.pi * np.argsort(np.argsort(places)) / count
    points = np.exp(1j * angles) * np.random.default_rng(0).uniform(0.8, 1, count)
    touching = 1.15 * (radii + radii[:, None]) + 0.2 / np.sqrt(count) / (1 + count / 100)
    apart = 1 - np.eye(count)
    nearest = np.sqrt(np.outer(*[closeness.max(axis=1)] * 2)) + 1e-300
    wanted = touching + min(0.8, 0.15 * count) * (1 - closeness / nearest) ** 3
    weights = apart / wanted**2
    for step in range(200 if count > 1 else 0):
        offsets = points[:, None] - points
        lengths = np.abs(offsets) + 1e-9
        if step < 100:
            points += (weights * offsets * (wanted / lengths - 1)).sum(axis=1) / weights.sum(axis=1)
        else:
            points += (apart * offsets * np.maximum(touching / lengths - 1, 0)).sum(axis=1) / 2
    points -= points.mean()
    points *= np.exp(-0.5j * np.angle((points**2).sum()))  # the long axis lies level
    return np.c_[points.real, points.imag]


def _name(axes: Any, result: Partition, labels: Array, scaled: Array, points: Array) -> None:
    """Caption the clusters from the largest, leaving out those that would cover another caption."""
    members = 4 if result.k <= 8 else 2 if result.k <= 25 else 1
    boxes = np.empty((0, 4))
    for at, lines in enumerate(captions(result, labels, members, 18)):
        half = np.array([_LETTER * max(map(len, lines)), _LINE * len(lines)]) / 2
        if (np.abs(boxes[:, :2] - scaled[at]) < boxes[:, 2:] + half).all(axis=1).any():
            continue
        boxes = np.vstack([boxes, np.r_[scaled[at], half]])
        axes.text(
            *points[at],
            "\n".join(lines),
            ha="center",
            va="center",
            fontsize=9,
            bbox=_BACKING,
            **PLAIN,
        )
