"""The extension checks what it is given: any argument gets a result or an exception."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyperpart import _core
from hyperpart._runtime.execution import Context

NONE = np.empty(0)
integers = st.integers(-1, 9) | st.sampled_from([16, 2**31 - 1, -(2**31)])
floats = st.sampled_from([0.0, 1.0, -1.0, 0.5, 1e30, np.inf, np.nan])
refusals = (ValueError, TypeError, MemoryError)


def arrays(elements, dtype, size=None):
    sizes = st.integers(0, 12) if size is None else st.sampled_from([size, size, size, size + 1, 0])
    lists = sizes.flatmap(
        lambda n: st.lists(elements, min_size=min(n, 12), max_size=min(n, 12)).map(
            lambda x: np.resize(x, n)
        )
    )
    return lists.map(lambda values: values.astype(dtype))


@given(
    integers,
    arrays(integers, np.int32),
    integers,
    arrays(integers, np.int64),
    arrays(floats, float),
    arrays(floats, float),
)
def test_edges_are_checked(nodes, pins, order, offsets, weights, values):
    with contextlib.suppress(*refusals):
        edges = _core.Edges(Context(), nodes, pins, order, offsets, weights, values)
        assert ((edges.pins >= 0) & (edges.pins < nodes)).all()


@settings(max_examples=150)
@given(st.lists(st.lists(st.integers(0, 7), max_size=6), max_size=40), st.data())
def test_kernels_survive_any_arguments(rows, data):
    context, draw = Context(2), data.draw
    if draw(st.booleans()):
        rows = [row[:3] for row in rows if len(set(row[:3])) == 3]
    pins = np.array([pin for row in rows for pin in row], np.int32)
    edges = _core.Edges(context, 8, pins, 0, np.cumsum([0, *map(len, rows)]), NONE, NONE)
    with contextlib.suppress(ValueError):
        edges = edges.with_weights(context, draw(arrays(floats, float, edges.count)))
    faces = _core.Faces(context, edges, NONE, draw(st.sampled_from([1, 64])))
    edges = draw(st.sampled_from([edges, faces.shared]))
    walk, k = _core.Walk(context, edges, draw(st.booleans())), draw(st.just(3) | integers)
    labels = draw(arrays(st.integers(0, 2), np.int32, 8) | arrays(integers, np.int32))
    vector, number, count = draw(arrays(floats, float, 8)), draw(floats), draw(integers)
    points = draw(arrays(floats, np.float32, 16))[:16].reshape(-1, 2)

    def sweeps():
        lanes = draw(arrays(st.integers(0, 3), np.int32, 64) | arrays(integers, np.int32, 64))
        beliefs = _core.Beliefs(
            context, edges, number, k, lanes, draw(arrays(floats, np.float32, 64))
        )
        shares = draw(arrays(floats, np.float32, min(max(k, 0), 20)))
        for _ in range(2):
            if draw(st.booleans()):
                beliefs.update_by_copies(
                    context, shares, draw(arrays(floats, np.float32, 12 * len(shares)))
                )
            else:
                beliefs.update_by_tables(
                    context, draw(arrays(floats, np.float32, len(shares) ** 2)), 2
                )
            beliefs.update_nodes(context, shares, shares)

    def urn():
        return _core.Urn(context, edges, np.zeros(8, np.int32))

    def graph():
        return _core.Graph(context, edges, draw(st.sampled_from([0 * labels, labels])), 2, 0)

    calls = [
        lambda: edges.select(context, labels),
        lambda: (edges.components(context), edges.degrees(context)),
        lambda: _core.Faces(context, edges, vector, count),
        lambda: _core.gram_by_pairs(context, faces, number, vector),
        lambda: _core.gram_by_panels(context, faces, number, vector),
        lambda: _core.sparse_gram(context, faces, number, vector),
        lambda: _core.compress(context, vector, count),
        lambda: _core.cooccurrence_by_bits(context, edges, number),
        lambda: _core.cooccurrence_by_counts(context, edges, number, vector),
        lambda: _core.Affinity(context, edges).product(context, vector),
        lambda: _core.Block(context, walk, number, count, 0).filter(
            context, draw(floats), draw(floats), min(k, 9), 1
        ),
        lambda: (urn().prior(context, labels, k), urn().scores(context, labels, k)),
        lambda: urn().refine(context, walk, number, labels, k, 3, 0, vector > 0, True),
        lambda: urn().conditionals(context, walk, number, labels, k, True),
        lambda: graph().move_nodes(context, labels, number, draw(floats), count, 3, 0),
        lambda: (
            graph()
            .contract(context, labels, k)
            .merge_order(context, "evidence", number, 1, count, 1)
        ),
        lambda: _core.without_neighbour_in_cluster(context, edges, labels, vector > 0),
        lambda: _core.spread_labels(context, walk, labels, k, number, 2),
        lambda: _core.links_inside(context, edges, labels),
        lambda: _core.commonest_labels(context, labels, np.array([0, count, len(labels)]), labels),
        lambda: _core.count_combinations(context, edges, labels, k, count),
        lambda: _core.embedding(context, points, k, number, True),
        lambda: _core.kmeans(context, points, points[:5], k, count, 2, 0),
        sweeps,
    ]
    for call in calls:
        with contextlib.suppress(*refusals):
            call()
    assert edges.degrees(context).shape == (8,)


def test_what_kernels_rely_on_cannot_be_changed():
    edges = _core.Edges(Context(), 3, np.arange(3, dtype=np.int32), 3, NONE.astype(int), NONE, NONE)
    with pytest.raises(ValueError, match="WRITEABLE"):
        edges.pins.setflags(write=True)
    with pytest.raises(TypeError):
        edges.degrees(None)
