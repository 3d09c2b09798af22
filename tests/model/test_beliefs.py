"""One sweep of belief propagation, against sums over every combination of labels."""

import itertools

import numpy as np
import pytest

from hyperpart import _core
from hyperpart._hypergraph import Hypergraph
from hyperpart._runtime.execution import Context

EDGES = [[0, 1], [2, 3], [1, 2, 4], [0, 4, 5], [1, 3, 5, 6]]


def swept(k, rng, update):
    """Return the beliefs after one sweep from random ones, and what they should be."""
    listed = k if k <= 8 else 7
    candidates, start = np.full((7, 8), k, np.int32), np.zeros((7, 8), np.float32)
    candidates[:, :listed] = [rng.permutation(k)[:7] if k > 8 else range(k) for _ in range(7)]
    start[:, : min(k, 8)] = rng.dirichlet(np.ones(min(k, 8)), 7)
    context, shares = Context(), np.float32(rng.dirichlet(np.full(k, 5)))
    beliefs = _core.Beliefs(context, Hypergraph(EDGES)._edges, 1, k, candidates, start)
    odds_of = update(beliefs, context, shares)
    beliefs.update_nodes(context, shares, np.zeros(k, np.float32))

    # The pooled lane's belief is spread over the unlisted clusters by their shares.
    lane = np.array(
        [[row.index(a) if a in row else 7 for a in range(k)] for row in candidates.tolist()]
    )
    pooled = np.array([np.bincount(row, shares, 8)[row] for row in lane])
    first, after = np.take_along_axis(start, lane, 1) * shares / pooled, np.tile(shares, (7, 1))
    for edge in EDGES:
        for place, i in enumerate(edge):
            message = np.moveaxis(odds_of(len(edge)), place, 0)
            for j in reversed([j for j in edge if j != i]):
                message = message @ first[j]
            after[i] *= np.bincount(lane[i], shares * message, 8)[lane[i]] / pooled[i]
    expected = np.array([np.bincount(*row, 8) for row in zip(lane, after, strict=True)])
    return beliefs.marginals, expected / expected.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("k", [2, 3, 8, 12])
def test_messages_under_the_copy_model(k, instruction_set):
    rng, purity = np.random.default_rng(k), 0.8

    def update(beliefs, context, shares):
        # The pooled clusters count as background at their own shares.
        copied = rng.uniform(0.1, 0.6, k) if k <= 8 else np.full(k, 0.4)
        chance, background = copied * shares / purity, (1 - copied) / (1 - copied @ shares)
        latents = np.float32(
            np.stack(np.broadcast_arrays(chance, background, chance.sum(), purity), 1)
        )
        beliefs.update_by_copies(context, shares, np.stack([latents, latents]))
        draws = np.vstack([background, (1 - purity) * background + purity * np.eye(k) / shares])

        def odds_of(size):
            cells = np.array(list(itertools.product(range(k), repeat=size)))
            odds = np.r_[1 - chance.sum(), chance] @ draws[:, cells].prod(axis=2)
            return odds.reshape((k,) * size)

        return odds_of

    np.testing.assert_allclose(*swept(k, rng, update), atol=1e-3)


@pytest.mark.parametrize("k", [2, 3, 5])
def test_messages_under_tables(k, instruction_set):
    rng = np.random.default_rng(k)
    tables = {size: rng.uniform(0.1, 3, (k,) * size) for size in (2, 3)}

    def update(beliefs, context, _):
        beliefs.update_by_tables(context, np.float32(np.r_[tables[2].flat, tables[3].flat]), 3)
        return lambda size: tables.get(size, np.ones((k,) * size))

    np.testing.assert_allclose(*swept(k, rng, update), atol=1e-3)
