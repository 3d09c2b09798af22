"""Labels for edges, overlap, and nodes that a result has not seen."""

import collections

import numpy as np
import pandas as pd
import pytest
from models import blocks, chain, parity

import hyperpart as hp

BASKETS = {"b1": "abc", "b2": "cba", "b3": "xyz", "b4": "axy", "b5": "", "b6": "q", "b7": "abd"}
BASKETS = {name: list(members) for name, members in BASKETS.items()}
LABELS = {"b1": 0, "b2": 0, "b3": 1, "b4": 1, "b5": -1, "b6": -1, "b7": 0}


def test_edge_ids_survive_merging(tmp_path):
    pairs = [(node, edge) for edge, members in BASKETS.items() for node in members]
    hp.write(BASKETS, tmp_path / "a.json")
    (tmp_path / "a.csv").write_text("node,edge\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    assert hp.partition(BASKETS, 2).edge_labels == LABELS
    for H in (
        hp.Hypergraph.from_pairs(*zip(*pairs, strict=True)),
        hp.Hypergraph.from_incidence(pd.crosstab(*map(np.array, zip(*pairs, strict=True)))),
        hp.read(tmp_path / "a.json"),
        hp.read(tmp_path / "a.csv"),
    ):
        assert hp.partition(H, 2).edge_labels | {"b5": -1} == LABELS


def test_edges_without_ids_go_by_their_members():
    assert hp.partition([[2, 1], [1, 2], [3, 4]]).edge_labels == {(1, 2): 0, (3, 4): 1}


def test_edges_take_their_commonest_label_in_the_order_given():
    result = hp.partition(blocks(4, 30)[0], 4)
    label_of, rng = result.to_dict(), np.random.default_rng(0)
    edges = [rng.integers(-20, 120, size).tolist() for size in rng.integers(0, 40, 500)]
    for edge, label in zip(edges, result.label_edges(edges), strict=True):
        counts = collections.Counter(label_of[node] for node in set(edge) if node >= 0)
        assert counts[label] == max(counts.values()) if counts else label == -1
    assert result.label_edges(np.array([[0, 1], [119, 118], [0, 1]])).tolist() == [0, 3, 0]
    assert result.label_edges([]).tolist() == []


@pytest.mark.parametrize("order", [2, 3, 5])
def test_a_node_of_two_communities_shows_in_both(order):
    edges = blocks(3, 40, order, within=1)[0]
    bridge = np.vstack([edges[edges[:, 0] // 40 == a][:10] for a in (0, 2)])
    bridge[:, 0] = 120
    result = hp.partition(hp.Hypergraph(np.vstack([edges, bridge]), nodes=range(122)), 3)
    shares = result.memberships.toarray()
    assert shares[120:].tolist() == [[0.5, 0, 0.5], [0, 0, 0]]
    np.testing.assert_allclose(shares[:120].sum(axis=1), 1)
    assert shares[np.arange(120), result.labels[:120]].min() > 0.7


@pytest.mark.parametrize("unlike", [False, True])
def test_new_nodes_are_predicted(unlike):
    H, truth = parity(80, 12_000) if unlike else blocks(4, 100)
    edges = np.array(list(H.edges())) if unlike else H
    is_new = (edges % 10 == 0).any(axis=1)
    result = hp.partition(edges[~is_new], truth.max() + 1)
    found = result.predict(edges[is_new])
    assert list(found) == list(range(0, len(truth), 10))
    everyone = result.to_dict() | found
    assert hp.misclustered(truth, [everyone[node] for node in range(len(truth))]) == 0


def test_predictions_follow_paths_and_admit_none():
    result = hp.partition([[0, -1], [-2, -3]])
    found = result.predict([*chain(6).tolist(), [8, 9], [10], [11, -2]])
    assert found == dict.fromkeys(range(1, 6), 1) | {8: -1, 9: -1, 10: -1, 11: 0}
    assert result.predict([]) == result.predict([[0, -2]]) == {}
