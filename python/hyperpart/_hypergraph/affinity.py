"""Edges among points, weighted by the caller's own affinity."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.conversions import ascending_indices
from hyperpart._hypergraph.edges import NO_WEIGHTS
from hyperpart._hypergraph.listing import Listing
from hyperpart._runtime.arguments import Array, real_array
from hyperpart._runtime.execution import Context

_TUPLES = 2_000_000  # scored by default: all there are, or about this many
_FACES = 300, 3000  # the default's least and most
_BATCH = 1 << 19  # coordinates in one call of the affinity


def affinity_edges(
    points: Array,
    affinity: Callable[[Array], Any],
    order: int,
    samples: int | None,
    seed: int,
    context: Context,
) -> Listing:
    """Score each chosen tuple once, and keep those of positive weight."""
    context.stage("choosing tuples")
    tuples = _tuples(len(points), order, samples, seed, context)
    weights, step = np.empty(len(tuples)), max(1, _BATCH // max(order * points[0].size, 1))
    context.stage("scoring tuples")
    for first in range(0, len(tuples), step):
        batch = tuples[first : first + step]
        weights[first : first + step] = _checked(affinity(points.take(batch, axis=0)), batch)
        context.advance(first / len(tuples))
    kept = weights > 0
    return Listing(tuples.compress(kept, axis=0).reshape(-1), order, weights[kept])


def _tuples(n: int, order: int, samples: int | None, seed: int, context: Context) -> Array:
    """Return distinct rows of ascending indices: all of them, or sampled faces with every point."""
    every = math.comb(n, order)
    if samples is None:
        samples = every if every <= _TUPLES else int(np.clip(_TUPLES // n, *_FACES))
    count = min(every, samples * (n - order + 1))
    context.require((24.0 + 16 * order) * min(count, 2**200), f"scoring {count:,} tuples")
    if count == every:
        return np.concatenate([block.T for block in ascending_indices(n, order)])
    # Faces cut from permutations use each point about equally often.
    rng, each = np.random.default_rng(seed), n // (order - 1)
    rounds = [rng.permutation(n)[: each * (order - 1)] for _ in range(-(-samples // each))]
    faces = np.reshape(rounds, (-1, order - 1))[:samples]
    others = np.ones((samples, n), bool)
    np.put_along_axis(others, faces, False, axis=1)
    rows = np.empty((samples, n - order + 1, order), np.int32)
    rows[..., :-1] = faces[:, None]
    rows[..., -1] = np.nonzero(others)[1].reshape(samples, -1)
    # Two faces can complete to one tuple, which is still one edge.
    no_offsets = np.empty(0, np.int64)
    distinct = _core.Edges(context, n, rows.reshape(-1), order, no_offsets, NO_WEIGHTS, NO_WEIGHTS)
    return distinct.pins.reshape(-1, order)


def _checked(returned: Any, batch: Array) -> Array:
    weights = real_array(returned, "what the affinity returns")
    if weights.shape != batch.shape[:1]:
        raise ValueError(
            f"the affinity returned shape {weights.shape} for {len(batch):,} tuples, from points "
            f"{tuple(batch[0].tolist())} on; it must return one weight for each"
        )
    if not (valid := np.isfinite(weights) & (weights >= 0) & ~np.ma.getmaskarray(returned)).all():
        at = int(valid.argmin())
        raise ValueError(
            f"the affinity of points {tuple(batch[at].tolist())} is {np.ma.asarray(returned)[at]}; "
            "it must be finite and not negative"
        )
    return weights
