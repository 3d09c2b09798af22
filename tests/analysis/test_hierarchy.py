"""The merge tree, and coarser views."""

import numpy as np
import pytest
from models import ari, blocks, nested, side_by_side
from scipy.cluster import hierarchy

import hyperpart as hp


@pytest.mark.parametrize(
    "shape", [(50, 20, 0.8, 0.15), (50, 10, 0.6, 0.3), (200, 40, 0.4, 0.4), (25, 40, 0.3, 0.6)]
)
def test_nested_blocks_give_both_levels(shape):
    result = hp.partition(nested(*shape))
    assert result.k == 24
    assert ari(result.nodes // shape[0], result.labels) > 0.95
    assert ari(result.nodes // shape[0] // 4, result.coarsen(6).labels) > 0.99


@pytest.mark.parametrize("edges", [nested(20, 20, 0.8, 0.15), np.arange(60).reshape(-1, 2)])
def test_each_cut_is_scipys_and_nests(edges):
    finer = result = hp.partition(hp.Hypergraph(edges, nodes=range(-1, edges.max() + 1)))
    assert hierarchy.is_valid_linkage(result.linkage)
    assert len(hierarchy.dendrogram(result.linkage, no_plot=True)["leaves"]) == result.k
    for k in range(result.k, 0, -1):
        coarse, cut = result.coarsen(k), hierarchy.fcluster(result.linkage, k, "maxclust")
        assert list(dict.fromkeys(coarse.labels)) == [-1, *range(coarse.k)] == [-1, *range(k)]
        assert hp.misclustered(cut[result.labels[1:]], coarse.labels[1:]) == 0
        np.testing.assert_array_equal((finer := finer.coarsen(k)).labels, coarse.labels)
    assert finer.linkage.shape == (0, 4)


def test_large_components_merge_last_and_strays_first():
    edges, part = side_by_side(blocks(3, 60)[0], blocks(4, 50)[0], *[np.array([[0, 1]])] * 9)
    result = hp.partition(edges)
    assert result.k == 16
    assert ari(part[:380], result.coarsen(2).labels[:380]) == 1
    assert len(set(result.coarsen(7).labels[:380])) == 7


@pytest.mark.parametrize("method", ["auto", "zhou"])
def test_a_coarse_result_is_a_whole_result(method):
    result = hp.partition(nested(20, 30, 0.8, 0.15), 24, method).coarsen(6)
    assert (result.embedding.shape[1], len(result.clusters())) == (6, 6)
    expected = hp.score(result.hypergraph, result).strength if method == "auto" else None
    assert result.strength == expected
    with pytest.raises(ValueError, match="k=7 is more than the 6 clusters"):
        result.coarsen(7)
