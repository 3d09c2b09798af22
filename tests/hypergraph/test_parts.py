"""Edge ids, subgraphs and unions."""

import pickle

import numpy as np
import pytest

import hyperpart as hp

H = hp.Hypergraph(
    {"p": list("abc"), "q": list("cba"), "r": list("cd"), "s": ["a"]},
    {"p": 1, "q": 3, "r": 2, "s": 5},
    list("dcbaz"),
)


def weights(H):
    return {"".join(sorted(map(str, x))): w for x, w in zip(H.edges(), H.weights, strict=True)}


def edge_ids(H):
    return list(hp.partition(H).edge_labels)


def test_a_subgraph_keeps_order_weights_and_ids():
    part = H.subgraph({"z", "a", "c"})
    assert (part.nodes.tolist(), weights(part)) == (["c", "a", "z"], {"a": 5, "ac": 4})
    assert edge_ids(part) == ["p", "q", "s"]
    assert weights(H.subgraph(H.nodes)) == weights(H)
    assert H.subgraph([]).n_nodes == 0


@pytest.mark.parametrize(
    ("nodes", "message"), [(["a", "x"], "'x'"), ("ab", "collection"), (H.nodes == "a", "mask")]
)
def test_a_subgraph_of_other_things_is_refused(nodes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        H.subgraph(nodes)


def test_a_union_matches_nodes_and_keeps_every_id():
    both = H.union({"r": list("dc"), "t": list("az")})
    assert both.nodes.tolist() == H.nodes.tolist()
    assert weights(both) == {"a": 5, "abc": 4, "cd": 3, "az": 1}
    assert edge_ids(both) == ["p", "q", "r", "s", ("r", 2), "t"]
    more = H.union(np.array([[1, 2]]))
    assert (set(more.nodes), edge_ids(more)[-1]) == ({*"abcdz", 1, 2}, (1, 2))


def test_values_go_along():
    counts = hp.Hypergraph.from_incidence([[3, 0], [1, 1], [7, 2]])
    assert counts.subgraph([0, 2])._valued_edges.values.tolist() == [3, 7]
    assert counts.union([[0, 5]])._valued_edges.values.tolist() == [1, 1, 1, 2, 3, 1, 7]


def test_ids_outlive_pickles_files_and_new_weights(tmp_path):
    hp.write(H, tmp_path / "a.json")
    for again in (pickle.loads(pickle.dumps(H)), hp.read(tmp_path / "a.json"), hp.Hypergraph(H)):
        assert (weights(again), edge_ids(again)) == (weights(H), list("pqrs"))
    doubled = hp.Hypergraph(H, 2 * H.weights)
    assert (doubled._named.weights.tolist(), edge_ids(doubled)) == ([2, 6, 4, 10], list("pqrs"))
