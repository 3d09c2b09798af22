"""partition(known=...)."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from models import ari, blocks, chain, nested, parity

import hyperpart as hp


def named(result):
    return np.array([[*result.names, -1][label] for label in result.labels])


@given(
    st.lists(st.lists(st.integers(0, 11), max_size=4), max_size=25),
    st.dictionaries(st.integers(0, 11), st.sampled_from(["a", "b", 0, -1]), min_size=1),
    st.none() | st.integers(0, 12),
)
def test_names_are_kept_together_and_apart(edges, known, extra):
    linked = {node for edge in edges if len(set(edge)) > 1 for node in edge}
    assume(linked)
    k = None if extra is None else len(set(known.values())) + min(extra, len(linked - set(known)))
    result = hp.partition(hp.Hypergraph(edges, nodes=range(12)), k, known=known)
    assert {node: result.names[result.labels[node]] for node in known} == known
    assert len(result.names) == result.k == (k or result.k) == len(set(result.labels) - {-1})
    assert result.k - result.names.count(None) == len(set(known.values()))
    assert set(np.flatnonzero(result.labels >= 0)) == linked | set(known)
    assert sum(map(len, result.coarsen(1).clusters())) == len(linked | set(known))
    assert result.summary().startswith(f"{result.k} cluster")


def test_a_few_names_help_where_blocks_are_faint():
    edges, truth = blocks(4, 2500, degree=8, within=0.27)
    H, known = hp.Hypergraph(edges, nodes=range(10_000)), pd.Series(truth)[::10]
    guided = hp.partition(H, known=known)
    assert guided.k == 4
    assert ari(truth, guided.labels) > ari(truth, hp.partition(H, 4).labels) + 0.1
    assert guided.confidence.mean() == pytest.approx((named(guided) == truth).mean(), abs=0.03)


@pytest.mark.parametrize("k", [None, 5])
def test_blocks_that_nobody_named_are_still_found(k):
    edges, truth = blocks(5, 100)
    result = hp.partition(edges, k, known={0: "first", 1: "first", 499: "last"})
    assert ari(truth, result.labels) == 1
    assert result.names == ["first", None, None, None, "last"]
    assert result.to_frame()["name"][[5, 495]].tolist() == ["first", "last"]
    assert result.coarsen(1).names == [None]


@pytest.mark.parametrize("k", [None, 2])
def test_clusters_of_unlike_nodes_get_their_names(k):
    H, truth = parity(60, 6000)
    assert (named(hp.partition(H, k, known={0: truth[0], 59: truth[59]})) == truth).all()
    orders = [[drink, food] for drink in range(5) for food in range(5, 17)]
    result = hp.partition(orders * 3, k, known={0: "drink", 16: "food"})
    assert named(result).tolist() == ["drink"] * 5 + ["food"] * 12


def test_names_choose_the_level():
    truth = np.arange(1200) // 200
    known = {node: truth[node] for node in range(0, 1200, 70)}
    assert (named(hp.partition(nested(50, 20, 0.6, 0.35), known=known)) == truth).mean() > 0.99


def test_names_reach_far_and_may_be_many():
    assert named(hp.partition(chain(1000), 2, known={0: 0, 999: 1}))[[400, 600]].tolist() == [0, 1]
    edges, truth = blocks(300, 12, within=0.9)
    known = {node: truth[node] for node in range(0, 3600, 6)}
    assert (named(hp.partition(edges, 300, known=known)) == truth).mean() > 0.98


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"known": {"1": "a"}}, "known has '1', which is not a node .* like 1"),
        ({"known": {1: None}}, r"known\[1\] is None"),
        ({"known": {1: ["a", "b"]}}, r"known\[1\] is \['a', 'b'\]"),
        ({"known": [0, 1, 1]}, "not be a list"),
        ({"known": pd.Series(["a", "b"], [2, 2])}, "node 2 two names"),
        ({"known": {1: "a", 2: "b"}, "k": 1}, "between 2 and 3"),
        ({"known": {1: "a"}, "method": "zhou"}, "needs method='auto'"),
    ],
)
def test_wrong_arguments_are_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        hp.partition([[1, 2, 3]], **arguments)
