"""The panels."""

import dataclasses
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import hyperpart as hp
from hyperpart._plot import affinity as affinity_panel


@pytest.fixture(scope="module")
def result():
    H, _ = hp.PlantedModel([30, 20, 10], 3, 0.4, 0.01).sample()
    return hp.partition(hp.Hypergraph(H, nodes=np.random.default_rng(0).permutation(61)), 3)


def test_panels_show_the_result(result, tmp_path):
    spectrum, embedding, affinity, overview, tree = result.plot(tmp_path / "a.svg").axes
    assert b"<svg" in (tmp_path / "a.svg").read_bytes()
    drawn, gap = np.concatenate([x.get_ydata() for x in spectrum.lines]), result.eigengap
    assert np.array_equal(drawn[: len(result.eigenvalues)], result.eigenvalues)
    assert drawn[2] - drawn[3] == pytest.approx(gap)
    assert spectrum.get_legend().get_texts()[-1].get_text() == f"gap after 3: {gap:.3g}"
    counts = np.unique(embedding.collections[0].get_facecolors(), axis=0, return_counts=True)[1]
    assert sorted(counts) == [10, 20, 30]
    assert affinity.images[0].get_array().shape == (60, 60)
    assert affinity.images[0].colorbar is not None
    widths = overview.collections[1].get_widths()
    assert widths**2 / (widths**2).sum() == pytest.approx([3 / 6, 2 / 6, 1 / 6])
    leaders = {str(members[0]) for members in result.clusters()}
    assert {text.get_text().split()[0] for text in overview.texts} == leaders
    assert sorted(line.get_xdata()[1] for line in tree.lines) == result.linkage[:, 2].tolist()


def test_names_are_drawn_as_typed(tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        hp.partition([["$\\no{$", "_b"], ["$x$", "<c>"]]).plot(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text().count("$x$") == 2


def test_many_clusters_share_colours_and_do_not_overlap():
    _, embedding, _, overview, tree = hp.partition(np.arange(1200).reshape(-1, 2)).plot().axes
    assert len(tree.get_yticks()) == len(embedding.get_legend().get_texts()) == 20
    assert overview.get_title() == "The largest 500 of 600 clusters of 1,200 nodes"
    discs = overview.collections[1]
    assert pdist(discs.get_offsets()).min() > discs.get_widths().max()


@pytest.mark.parametrize("by_faces", [False, True])
def test_the_matrix_is_the_affinity_over_the_degrees_in_cluster_order(result, by_faces):
    H = result.hypergraph
    wanted = hp.cooccurrence(H, dense=True) if by_faces else np.zeros((61, 61))
    for edge in [] if by_faces else H._edges.pins.reshape(-1, 3):
        wanted[np.ix_(edge, edge)] += 1
    np.fill_diagonal(wanted, 0)
    order = np.argsort(result.labels, kind="stable")[1:]
    wanted = wanted[np.ix_(order, order)]
    wanted *= wanted.sum() / np.outer(wanted.sum(axis=0), wanted.sum(axis=0))
    assert affinity_panel.relative_affinity(result, np.arange(3), by_faces) == pytest.approx(wanted)


def test_a_large_result_is_sampled_and_keeps_its_small_cluster(result, monkeypatch):
    monkeypatch.setattr(affinity_panel, "_PINS", 100_000)
    n = 200_000
    labels = np.where(np.arange(n) < 10, 2, np.arange(n) % 2)
    H = hp.Hypergraph((np.arange(n)[:, None] + [0, 2]) % n)
    large = dataclasses.replace(result, hypergraph=H, labels=labels)
    vars(large).update(embedding=np.eye(3)[labels], eigenvalues=np.ones(3), eigengap=0.5)
    _, embedding, affinity = large.plot().axes[:3]
    counts = np.unique(embedding.collections[0].get_facecolors(), axis=0, return_counts=True)[1]
    assert (counts.min(), counts.sum() < 21_000) == (10, True)
    matrix = affinity.images[0].get_array()
    assert matrix.shape == (150, 150)
    assert matrix[1:74, 76:149].sum() == 0 < matrix[1:74, 1:74].sum()


@pytest.mark.parametrize(("k", "method"), [(1, "auto"), (12, "auto"), (2, "ttm"), (4, "hosvd")])
def test_unusual_results(k, method, tmp_path):
    ring = hp.partition([[i, (i + 1) % 12] for i in range(12)], k, method)
    ring.plot(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_named_method_shows_its_gap(result):
    named = hp.partition(result.hypergraph, 3, "hosvd")
    legend = named.plot().axes[0].get_legend()
    assert legend.get_texts()[-1].get_text() == f"gap after 3: {named.eigengap:.3g}"


def test_pyplot_is_left_alone():
    code = (
        "import sys, hyperpart as hp; hp.partition([[1, 2], [3, 4]], 2).plot(); "
        "print('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"
