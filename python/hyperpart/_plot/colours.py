"""What the panels share: each cluster's colour, place in order and caption."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps

from hyperpart._analysis.summary import shown_name
from hyperpart._result import Partition
from hyperpart._runtime.arguments import Array

_MOST_COLOURS = 20
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # for users' names


class Colours(NamedTuple):
    """Where clusters outnumber the colours, those on one branch of the merge tree share one."""

    groups: Partition
    palette: Array  # for each group
    group_of: Array  # each cluster
    place_of: Array  # each cluster, among the merge tree's leaves
    noun: str  # for what has one colour


def colours_of(result: Partition) -> Colours:
    """Colour a result's clusters."""
    groups = result.coarsen(min(result.k, _MOST_COLOURS))
    group_of = np.zeros(result.k + 1, int)
    group_of[result.labels] = groups.labels
    palette = colormaps["tab20"](np.r_[0:20:2, 1:20:2][: groups.k])
    noun = "cluster" if groups is result else "group"
    return Colours(groups, palette, group_of[:-1], _leaf_places(result.linkage), noun)


def _leaf_places(tree: Array) -> Array:
    from scipy.cluster.hierarchy import leaves_list

    return np.argsort(leaves_list(tree)) if len(tree) else np.zeros(1, int)


def captions(result: Partition, labels: Array, members: int, longest: int) -> list[list[str]]:
    """Return each cluster's name if it has one, or else its most central members."""
    names = result.names or [None] * result.k
    return [
        [shown_name(x, longest) for x in (leaders if names[a] is None else [names[a]])]
        for a, leaders in zip(labels, result._leaders(labels, members), strict=True)
    ]


def absent(axes: Any, message: str) -> None:
    """Say why a panel is empty."""
    axes.text(0.5, 0.5, message, ha="center", color="0.4", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])
