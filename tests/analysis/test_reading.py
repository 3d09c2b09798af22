"""Clusters as lists, a frame and a summary."""

import itertools
import pickle

import numpy as np
import pytest
from models import blocks, parity, side_by_side

import hyperpart as hp


def test_clusters_list_the_most_central_first():
    edges = [[hub, f"{hub}{i}", f"{hub}{(i + 1) % 8}"] for hub in "ab" for i in range(8)]
    result = hp.partition([*edges, ["a0", "b0"], ["a3", "a5"], ["alone"]], 2)
    first, second = result.clusters()
    assert (first[0], set(first[1:3]), second[0]) == ("a", {"a3", "a5"}, "b")
    assert sorted(first + second) == sorted(set(result.nodes) - {"alone"})
    frame = result.to_frame()
    assert list(frame) == ["node", "label", "confidence"]
    assert dict(zip(frame["node"], frame["label"], strict=True)) == result.to_dict()
    assert frame["confidence"].tolist() == result.confidence.tolist()


@pytest.mark.parametrize("method", ["auto", "zhou"])
@pytest.mark.parametrize("within", [0, 0.7])
def test_the_summary_says_when_clusters_could_be_chance(method, within):
    text = hp.partition(blocks(3, within=within)[0], 3, method).summary()
    assert ("chance" in text, "avoid" in text) == (within == 0, False)
    assert "1 component." in text


@pytest.mark.parametrize(
    "H", [list(itertools.product(range(5), range(5, 17))) * 3, parity(60, 6000)[0]]
)
def test_the_summary_says_when_members_avoid_each_other(H):
    assert "avoid each other" in hp.partition(H, 2).summary()


def test_the_summary_lists_the_largest_and_counts_the_rest():
    edges = side_by_side(*[np.arange(size)[None] for size in (2, 9, 3, 4, 1)])[0]
    lines = hp.partition(edges).summary(rows=2, members=3).splitlines()
    assert (
        lines[2]
        == "The input has 4 components, the largest of 9 nodes, and 1 node that no edge links."
    )
    assert [line.split()[:2] for line in lines[5:7]] == [["1", "9"], ["3", "4"]]
    assert lines[5].endswith("2, 3, 4, …")
    assert lines[7:] == ["… and 2 smaller clusters with 5 nodes"]


def test_names_stay_text():
    summary = hp.partition([["<b>x</b>", "a\x1b[2J\nb"]]).summary()
    assert r"<b>x</b>, a\x1b[2J\nb" in repr(summary)
    assert "&lt;b&gt;x&lt;/b&gt;" in summary._repr_html_()
    assert summary._repr_html_().count("<tr>") == 2


def test_nothing_is_computed_until_asked_and_all_of_it_pickles():
    result = hp.partition({"one": [1, 2, 3], "two": [4, 5]})
    lazy = ("linkage", "memberships", "edge_labels", "_central_first", "_judgement")
    assert not set(lazy) & set(vars(result))
    for name in lazy:
        getattr(result, name)
    again = pickle.loads(pickle.dumps(result))
    assert (again.summary(), again.edge_labels) == (result.summary(), {"one": 0, "two": 1})
