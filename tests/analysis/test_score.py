"""hp.score, against NetworkX and direct counts."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from models import blocks, parity, side_by_side

import hyperpart as hp

TRIANGLES = hp.Hypergraph([["a", "b", "c"], ["c", "d"], ["d", "e", "f"], ["z"]])


@given(
    st.lists(st.tuples(st.sets(st.integers(0, 8)), st.sampled_from([0, 0.5, 1, 3])), min_size=1),
    st.lists(st.sampled_from(["x", "y", "z"]), min_size=9, max_size=9),
)
def test_measures_equal_networkx_and_direct_counts(rows, labels):
    graph = nx.empty_graph(9)
    for edge, weight in rows:
        for pair in itertools.combinations(edge, 2):
            before = graph.get_edge_data(*pair, {"weight": 0})["weight"]
            graph.add_edge(*pair, weight=before + weight / (len(edge) - 1))
    assume(graph.size("weight") > 0)
    found = hp.score(hp.Hypergraph(*zip(*rows, strict=True), range(9)), labels)
    spans = [(max(len({labels[i] for i in edge}) - 1, 0), weight) for edge, weight in rows]
    assert found.cut == sum(weight for span, weight in spans if span)
    assert found.connectivity == sum(span * weight for span, weight in spans)
    assert found.clusters.tolist() == sorted(set(labels))
    groups = [{i for i in range(9) if labels[i] == name} for name in found.clusters]
    assert found.modularity == pytest.approx(nx.community.modularity(graph, groups))
    expected = [
        nx.conductance(graph, x, weight="weight") if nx.cut_size(graph, x, weight="weight") else 0
        for x in groups
    ]
    np.testing.assert_allclose(found.conductance, expected, atol=1e-12)


@pytest.mark.parametrize(
    "labels",
    [
        [0, 0, 0, 1, 1, 1, -1],
        [(1, 2)] * 3 + [(3,)] * 4,
        dict(zip("zfedcba", [2.5] * 4 + ["x"] * 3, strict=True)),
        pd.Series(list("ppppqqq"), index=list("zfedcba")),
        pd.Series(list("qqqpppp")),
        hp.partition(hp.Hypergraph(TRIANGLES, nodes=list("zfedcba")), 2),
    ],
)
def test_labels_come_in_any_form(labels):
    found = hp.score(TRIANGLES, labels)
    assert (found.cut, found.modularity, found.conductance.tolist()) == (1, 0.25, [0.25] * 2)


@pytest.mark.parametrize(
    ("H", "k"),
    [
        (blocks(3)[0], 3),
        (parity(60, 6000)[0], 2),
        (side_by_side(blocks(2)[0], blocks(3)[0])[0], None),
    ],
)
def test_strength_is_that_of_the_result(H, k):
    result = hp.partition(H, k)
    assert hp.score(H, result).strength == pytest.approx(result.strength, rel=0.02)
    assert hp.score(H, np.random.default_rng(0).permutation(result.labels)).strength < 1
    assert hp.score(H, 0 * result.labels).strength is None


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], r"shape \(2,\), but there are 7 nodes"),
        (dict.fromkeys("abcdez", 0), "no entry for node 'f'"),
        ([0, 0, None, 1, 1, 1, 1], "node 'c' has the label None"),
        ("aaabbbb", "a str does not"),
        (hp.partition([[1, 2]]), "another hypergraph"),
    ],
)
def test_wrong_labels_are_named(labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        hp.score(TRIANGLES, labels)
