"""Draw the pictures in docs/subspaces.md and docs/matching.md.

python -m bench.point_pictures
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import hyperpart as hp
from tests import scenes

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save(figure, name):
    for axes in figure.axes:
        axes.set(aspect="equal", xticks=[], yticks=[])
    figure.savefig(IMAGES / name, dpi=80, bbox_inches="tight")


def subspaces():
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6))
    points, _, _ = scenes.flats([150] * 4, 1, 2, 0.015, seed=1)
    left.scatter(*points.T, s=5, c=[f"C{c}" for c in hp.cluster_subspaces(points, 4, 1)])
    left.set_title("cluster_subspaces: four lines")
    tracks, _ = scenes.jointed_arm(4, seed=1)
    for track, label in zip(tracks, hp.segment_motion(tracks, 4), strict=True):
        right.plot(*track.T, color=f"C{label}", linewidth=0.4)
    right.set_title("segment_motion: a jointed arm")
    save(figure, "subspaces.png")


def matching():
    source, target, _ = scenes.two_views(14, 3, 5, stretch=1.3, seed=4)
    partners = hp.match_points(source, target)
    figure, panels = plt.subplots(1, 2, figsize=(8, 3.6))
    rows = np.flatnonzero(partners >= 0)
    sides = zip(panels, ("source", "target"), (source, target), (rows, partners[rows]), strict=True)
    for axes, title, points, matched in sides:
        axes.scatter(*np.delete(points, matched, axis=0).T, marker="x", color="grey")
        axes.scatter(*points[matched].T, s=150, c=rows, cmap="tab20", alpha=0.6)
        for row, point in zip(rows, points[matched], strict=True):
            axes.text(*point, row, ha="center", va="center", fontsize=8)
        axes.set_title(title)
        axes.margins(0.08)
    save(figure, "matching.png")


if __name__ == "__main__":
    subspaces()
    matching()
