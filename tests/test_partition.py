"""What holds for every method."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import ari, blocks, hypercube, parity

import hyperpart as hp

METHODS = ["auto", "hosvd", "ttm", "zhou"]
small_edges = st.lists(st.lists(st.integers(-3, 12), max_size=6), min_size=1, max_size=25)


@pytest.mark.parametrize("method", ["auto", "ttm", "zhou"])
@pytest.mark.parametrize("scale", [1, 1e-170, 1e170])
def test_a_cycle_splits_at_its_light_edges(method, scale):
    cycle = [[0, 1], [1, 2], [2, 3], [3, 0]]
    for weights, expected in (([9, 1, 9, 1], [0, 0, 1, 1]), ([1, 9, 1, 9], [0, 1, 1, 0])):
        H = hp.Hypergraph(cycle, scale * np.array(weights, float))
        assert hp.partition(H, 2, method).labels.tolist() == expected


@pytest.mark.parametrize("method", METHODS)
def test_the_unit_of_the_weights_changes_no_label(method):
    edges = blocks(3, 30, degree=100, within=0.1)[0]
    weights = np.random.default_rng(0).uniform(0.1, 3, len(edges))
    results = [
        hp.partition(hp.Hypergraph(edges, weights * s), 3, method) for s in (1, 1e-170, 1e170)
    ]
    assert results[0].to_dict() == results[1].to_dict() == results[2].to_dict()


@pytest.mark.parametrize(
    ("edges", "k", "method"),
    [
        (hypercube(15), 4, "auto"),
        (hypercube(15), 2, "zhou"),
        (blocks(3, 3000, degree=8, within=0.35)[0], 3, "auto"),
        (blocks(2, 500, order=9, degree=30, within=0.1)[0], None, "auto"),
        (np.array(list(parity(600, 40_000)[0].edges())), 2, "hosvd"),
    ],
)
def test_threads_and_edge_order_change_nothing(edges, k, method):
    rng = np.random.default_rng(0)
    first = hp.partition(edges, k, method, threads=1)
    second = hp.partition(rng.permuted(rng.permutation(edges), axis=1), k, method, threads=3)
    np.testing.assert_array_equal(first.labels, second.labels)
    np.testing.assert_array_equal(first.embedding, second.embedding)
    np.testing.assert_array_equal(first.confidence, second.confidence)


@settings(max_examples=300)
@given(small_edges, st.data())
def test_any_small_input_gets_exactly_k_clusters_in_order(edges, data):
    weight = st.sampled_from([1, 1, 1, 0, 1e-9, 0.5, 7, 1e30])
    weights = data.draw(st.none() | st.lists(weight, min_size=len(edges), max_size=len(edges)))
    H = hp.Hypergraph(edges, weights)
    linked = {
        n for edge, w in zip(H.edges(), H.weights, strict=True) if len(edge) > 1 and w for n in edge
    }
    if not linked:
        with pytest.raises(ValueError, match="nothing to cluster"):
            hp.partition(H)
        return
    k = data.draw(st.none() | st.integers(1, len(linked)))
    result = hp.partition(H, k)
    assert result.k == (k or result.k)
    assert list(dict.fromkeys(result.labels[result.labels >= 0])) == list(range(result.k))
    assert {node for node, label in result.to_dict().items() if label >= 0} == linked
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    assert result.embedding.shape[1] >= result.k <= len(result.eigenvalues)
    assert np.isfinite(result.embedding).all()
    assert (np.diff(result.eigenvalues) <= 0).all()
    assert not result.embedding[result.labels < 0].any()
    assert not result.confidence[result.labels < 0].any()


@given(small_edges, st.sampled_from(METHODS[1:]), st.integers(1, 16))
def test_a_named_method_gives_k_clusters_or_a_reason(edges, method, k):
    try:
        result, reason = hp.partition(edges, k, method), None
    except ValueError as error:
        result, reason = None, str(error)
    if result is None:
        assert any(
            cause in reason for cause in ("components", "more than the", "nothing to cluster")
        )
    else:
        assert set(result.labels) - {-1} == set(range(k))


@pytest.mark.parametrize("method", METHODS)
def test_odd_edges_and_ids_do_not_disturb_the_answer(method):
    edges, truth = blocks(2, 20, degree=100, within=0.9)
    ids = (np.arange(40) - 20) * 2**58
    odd = [[], [ids[0]], [ids[1], ids[1], ids[2], ids[3]], list(ids), [7], [8, 8]]
    result = hp.partition([*ids[edges].tolist(), *odd], 2, method)
    labels = result.to_dict()
    assert (labels[7], labels[8]) == (-1, -1)
    assert ari(truth, np.array([labels[i] for i in ids.tolist()])) == 1


@pytest.mark.parametrize("method", METHODS)
def test_k_can_be_one_or_every_node(method):
    edges = blocks(2, 10, degree=60)[0]
    assert hp.partition(edges, 1, method).labels.tolist() == [0] * 20
    assert hp.partition(edges, 20, method).labels.tolist() == list(range(20))


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"k": 0}, ValueError, "k must be at least 1"),
        ({"k": 4}, ValueError, "more than the 3 nodes"),
        ({"k": 2.5}, TypeError, "k must be an integer"),
        ({"k": True}, TypeError, "k must be an integer"),
        ({"method": "spectral"}, ValueError, "'hosvd'"),
        ({"threads": 0}, ValueError, "threads"),
        ({"seed": -1}, ValueError, "seed"),
    ],
)
def test_bad_arguments_are_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        hp.partition([[0, 1, 2]], **arguments)


def test_a_result_pickles():
    result = hp.partition([["a", "b", "c"], ["a", "b"], ["x", "y", "z"], ["lone"]], 2)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == {"a": 0, "b": 0, "c": 0, "lone": -1, "x": 1, "y": 1, "z": 1}
    assert repr(copy) == repr(result)
    assert list(copy.hypergraph.edges()) == list(result.hypergraph.edges())
