"""The merge tree, down to the groups that have a colour."""

from typing import Any

import numpy as np

from hyperpart._hypergraph.labels import cluster_sums
from hyperpart._plot.colours import PLAIN, Colours, absent, captions
from hyperpart._result import Partition


def draw(axes: Any, result: Partition, colours: Colours) -> None:
    """Draw the leaves down the left side, each with its size and names."""
    groups, is_cut = colours.groups, colours.groups is not result
    axes.set_title("Merge tree" + f", down to {groups.k} groups of clusters" * is_cut)
    if groups.k == 1:
        return absent(axes, "one cluster")
    first_place = np.full(groups.k, result.k)
    np.minimum.at(first_place, colours.group_of, colours.place_of)
    order, distances = np.argsort(first_place), groups.linkage[:, 2]
    is_wide = distances[-1] > 30 * distances[0]
    base = distances[0] / 3 if is_wide else 0
    x, y = [base] * groups.k, np.argsort(order).tolist()
    axes.scatter(x, y, s=60, c=colours.palette, zorder=3, clip_on=False)
    for left, right, distance, _ in groups.linkage.tolist():
        a, b = int(left), int(right)
        axes.plot([x[a], distance, distance, x[b]], [y[a], y[a], y[b], y[b]], color="0.3", lw=1)
        x.append(distance)
        y.append((y[a] + y[b]) / 2)
    sizes, held = cluster_sums(groups.labels), np.bincount(colours.group_of)
    texts = [
        f"{a}: {', '.join(names)} ({sizes[a]:,}" + f" in {held[a]:,}" * is_cut + ")"
        for a, names in zip(order, captions(groups, order, 2, 14), strict=True)
    ]
    axes.set(xscale="log" if is_wide else "linear", xlim=(base, None), ylim=(groups.k - 0.5, -0.5))
    axes.set_yticks(range(groups.k), texts, fontsize=9, **PLAIN)
    axes.tick_params(axis="y", length=0, pad=8)
    axes.spines["left"].set_visible(False)
    axes.set_xlabel("merge distance")
    axes.set_ylabel(
        f"{colours.noun}: central members (nodes{' in clusters' * is_cut})", color="0.4"
    )
