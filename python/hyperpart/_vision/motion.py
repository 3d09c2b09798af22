"""Motion segmentation: under an affine camera, a rigid body's tracks lie in a 3-flat."""

from typing import Any

import numpy as np

from hyperpart._runtime.arguments import Array, whole_number
from hyperpart._vision.points import ROUNDING, coordinates
from hyperpart._vision.subspaces import Recipe, cluster_flats

_FEW_MOTIONS = 3  # beyond it, a second hypergraph halves the error
_FRAMES = 5  # evenly spaced; each pair of them has a fundamental matrix


def _epipolar_cost(points: Array, labels: Array) -> float:
    """Return the log of the mean square Sampson distance from each cluster's epipolar geometry.

    A rigid body obeys yᵀ F x = 0 between two frames under any perspective. So halving a body does
    not lower this cost, while joining two raises it. F is fitted by the eight-point algorithm.
    """
    tracks = points.reshape(len(points), -1, 2)
    frames = np.unique(np.linspace(0, tracks.shape[1] - 1, _FRAMES).round().astype(int))
    first, second = np.triu_indices(len(frames), 1)
    squares, freedom = np.zeros(len(first)), 1
    for label in np.flatnonzero(np.bincount(labels) > 8):
        own = tracks[:, frames][labels == label].transpose(1, 0, 2)
        own -= own.mean(axis=1, keepdims=True)
        variance = np.square(own).mean() + ROUNDING
        own = np.dstack([own / np.sqrt(variance), np.ones(own.shape[:2])])
        x, y = own[first], own[second]
        design = (y[..., None] * x[..., None, :]).reshape(len(first), -1, 9)
        values, vectors = np.linalg.eigh(design.mT @ design)
        F = vectors[..., 0].reshape(-1, 3, 3)
        slopes = np.square(np.dstack([x @ F[:, :2].mT, y @ F[:, :, :2]])).sum(axis=2).mean(axis=1)
        squares += variance * np.maximum(values[:, 0], 0) / (slopes + ROUNDING)
        freedom += own.shape[1] - 8
    return float(np.log(squares / freedom + ROUNDING).mean())


def segment_motion(
    tracks: Any, k: int, seed: int = 0, threads: int | None = None, *, outliers: bool = False
) -> Array:
    """Group points tracked through a video by the rigid motion that they follow.

    Parameters
    ----------
    tracks : array_like of shape (points, frames, 2)
        Each point's image position in every frame, in any units.
    k : int
        The number of motions. The background counts as one.
    seed : int
        Seeds the choice of faces.
    threads : int, optional
        By default, all that the process may use. It changes no label.
    outliers : bool
        Whether a track that follows no motion gets -1. Most tracks must follow one.

    Returns
    -------
    ndarray of shape (points,)
        Labels from 0 to k - 1, numbered by first appearance.

    Examples
    --------
    >>> import numpy as np
    >>> start = np.random.default_rng(0).uniform(0, 100, (40, 1, 2))
    >>> velocity = np.repeat([[[3, 0]], [[0, -2]]], 20, axis=0)
    >>> labels = segment_motion(start + velocity * np.arange(10)[:, None], k=2)
    >>> labels.tolist() == [0] * 20 + [1] * 20
    True
    """
    tracks = coordinates(tracks, "tracks", "(points, frames, 2)")
    points, frames, axes = tracks.shape
    if axes != 2:
        raise ValueError(
            f"tracks must have shape (points, frames, 2), not {tracks.shape}; transpose it so "
            "that x and y come last, and drop any homogeneous coordinate"
        )
    if frames < 2:
        raise ValueError(f"motion needs at least 2 frames, but tracks has shape {tracks.shape}")
    if _frames_come_first(tracks):
        raise ValueError(
            f"tracks of shape {tracks.shape} moves smoothly along its first axis and jumps along "
            "its second, so it looks like (frames, points, 2); pass tracks.transpose(1, 0, 2)"
        )
    # Perspective bends a large background, so the likelihood alone would rather split it than find
    # a small mover. Each term resists that. Chosen on Hopkins 155 and on synthetic scenes.
    reaches = (1, 3) if whole_number(k, "k", 1) > _FEW_MOTIONS else (1,)
    recipe = Recipe(reaches, floor=2.0, label_cost=2.0, cut_cost=1.0, other_cost=_epipolar_cost)
    # Flat bodies that only slide span 2-flats, and two of those can fill a 3-flat.
    return cluster_flats(
        tracks.reshape(points, 2 * frames), k, range(2, 4), recipe, seed, threads, outliers
    )


def _frames_come_first(tracks: Array) -> bool:
    if min(tracks.shape[:2]) < 3:
        return False
    corner = tracks[:2000, :2000]
    corner = corner / (np.abs(corner).max() or 1)
    down, across, bends = (
        np.mean(np.diff(corner, order, axis) ** 2) for order, axis in ((1, 0), (1, 1), (2, 1))
    )
    return bool(4 * down < across < bends)
