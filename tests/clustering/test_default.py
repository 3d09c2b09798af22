import itertools

import numpy as np
import pytest
from models import ari, blocks, chain, cuts, parity, ring, star, torus

import hyperpart as hp
from hyperpart import _core
from hyperpart._clustering import starts
from hyperpart._model.problem import problem_within
from hyperpart._runtime.execution import Context


def accuracy(truth, labels):
    linked = labels >= 0
    return 1 - hp.misclustered(truth[linked], labels[linked]) / linked.sum()


@pytest.mark.parametrize("k", range(2, 13))
def test_clear_blocks_and_their_number_are_found(k):
    edges, truth = blocks(k, 100, order=2 + k % 4, degree=25, within=0.8)
    result = hp.partition(edges)
    assert result.k == k
    assert ari(truth, result.labels) > 0.99
    assert result.strength > 1
    assert result.embedding.shape == (100 * k, k)
    assert len(result.eigenvalues) >= k
    assert (np.diff(result.eigenvalues) <= 0).all()


@pytest.mark.parametrize("k", [2, None])
def test_parity_is_found(k):
    H, truth = parity(2000, 80_000)
    result = hp.partition(H, k)
    assert ari(truth, result.labels) > 0.99
    assert "of W" in repr(result)


def test_edges_that_take_one_node_of_each_kind_are_found():
    edges = np.random.default_rng(0).integers(0, 300, (4000, 3)) + [0, 300, 600]
    assert ari(np.arange(900) // 300, hp.partition(edges).labels) == 1


@pytest.mark.parametrize(("order", "k", "degree"), [(3, 2, 5), (4, 3, 6)])
def test_blocks_near_the_threshold_are_found_with_calibrated_confidence(
    order, k, degree, instruction_set
):
    H, truth = hp.PlantedModel.sparse([18_000 // k] * k, order, degree=degree, snr=1.5).sample(1)
    result = hp.partition(H, k)
    assert ari(truth, result.labels) > 0.2
    assert result.confidence[result.labels >= 0].mean() == pytest.approx(
        accuracy(truth, result.labels), abs=0.03
    )


@pytest.mark.parametrize(
    "model",
    [
        hp.PlantedModel.sparse([1000] * 2, 3, degree=6, snr=3),
        hp.PlantedModel.sparse([500] * 5, 3, degree=10, snr=4),
        hp.PlantedModel.sparse([1000] * 3, 2, degree=10, snr=2.5),
        hp.PlantedModel.sparse([800] * 4, 8, degree=6, snr=5),
        hp.PlantedModel.sparse([300] * 20, 3, degree=10, snr=3),
        hp.PlantedModel([60] * 2, 3, 0.225, 0.2),
        hp.PlantedModel([1000] * 2, 2, 0.002, 0.007),
    ],
)
def test_confidence_is_calibrated(model):
    H, truth = model.sample(0)
    result = hp.partition(H, len(model.sizes))
    right = accuracy(truth, result.labels)
    assert 0.8 < right < 1
    assert result.confidence[result.labels >= 0].mean() == pytest.approx(right, abs=0.03)


@pytest.mark.parametrize(("n", "order"), [(40, 3), (30, 4)])
def test_the_papers_small_dense_models_are_solved(n, order):
    samples = [hp.PlantedModel([n // 2] * 2, order, 0.3, 0.2).sample(seed) for seed in range(20)]
    assert np.mean([accuracy(truth, hp.partition(H, 2).labels) for H, truth in samples]) > 0.95


@pytest.mark.parametrize(
    ("n", "order", "p"),
    [
        (60, 3, 0.2),
        (30, 4, 0.3),
        (200, 2, 0.5),
        (3000, 3, 1e-6),
        (3000, 2, 1e-3),
        (12, 3, 1),
        (3000, 2, 2e-4),
    ],
)
def test_structureless_input_has_one_cluster_to_a_component(n, order, p):
    H = hp.PlantedModel([n], order, p, p).sample(0)[0]
    np.testing.assert_array_equal(hp.partition(H).labels, H._edges.components(Context()))


@pytest.mark.parametrize(
    "model",
    [
        hp.PlantedModel([60, 40, 20], 3, 0.5, 0.1),
        hp.PlantedModel([300, 150, 50], 3, 0.004, 0.0003),
        hp.PlantedModel([30, 20, 10], 4, 0.5, 0.1),
    ],
)
@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("seed", range(3))
def test_unequal_blocks_are_found(model, k, seed):
    H, truth = model.sample(seed)
    result = hp.partition(H, k)
    assert result.k == 3
    assert ari(truth, result.labels) > 0.98


@pytest.mark.parametrize(
    ("snr", "k", "has_its_own"), [(1.7, 2, False), (1.7, 3, True), (0.1, 2, True)]
)
def test_a_stray_takes_no_cluster_that_even_faint_structure_needs(snr, k, has_its_own):
    H = hp.PlantedModel.sparse([3000] * 2, 3, degree=10, snr=snr).sample(0)[0]
    result = hp.partition([*H.edges(), [7000, 7001, 7002]], k)
    assert (np.bincount(result.labels).min() == 3) == has_its_own


def test_faint_blocks_are_counted():
    H, truth = hp.PlantedModel.sparse([3000] * 3, 3, degree=12, snr=1.7).sample(0)
    result = hp.partition(H)
    assert (result.k, result.supported) == (3, 3)
    assert result.confidence.mean() == pytest.approx(accuracy(truth, result.labels), abs=0.03)


def test_small_sparse_blocks_beside_a_large_dense_one_are_found():
    H, truth = hp.PlantedModel([2000, 600, 200], 3, 3e-5, 1e-6).sample(0)
    assert ari(truth, hp.partition(H, 3).labels) > 0.85


@pytest.mark.parametrize("k", [2, None])
def test_strays_and_dangling_trees_take_no_cluster_from_the_blocks(k):
    edges, truth = blocks(2, 300, degree=12, within=0.6)
    pairs = [[1000 + 2 * i, 1001 + 2 * i] for i in range(4)]
    clique = list(itertools.combinations(range(2000, 2006), 3))
    tails = [[7, 3000], [400, 4000], *(chain(25) + 3000), *(chain(25) + 4000)]
    result = hp.partition([*edges, *pairs, *clique, *tails], k)
    assert result.k == (k or 2 + 5)
    assert ari(truth, result.labels[:600]) > 0.9


def test_a_small_component_is_a_cluster_if_the_large_one_has_no_structure():
    edges = np.vstack([blocks(1, 1000)[0], blocks(1, 30)[0] + 1000])
    assert np.bincount(hp.partition(edges, 2).labels).tolist() == [1000, 30]


@pytest.mark.parametrize("k", [1, 2, 3, 8])
def test_components_stay_whole_when_there_are_enough(k):
    edges = np.vstack([blocks(1, 50)[0] + 50 * i for i in range(8)])
    labels = hp.partition(edges, k).labels.reshape(8, 50)
    assert (labels == labels[:, :1]).all()
    assert np.ptp(np.bincount(labels[:, 0], minlength=k)) <= 1


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize(("n", "k"), [(12, 2), (60, 3), (1000, 4), (30_000, 2)])
def test_rings_and_chains_split_into_arcs(n, k, order):
    for edges, most_cuts in ((ring(n, order), k), (chain(n, order), k - 1)):
        labels = hp.partition(edges, k).labels
        assert cuts(labels) <= most_cuts
        assert np.bincount(labels).min() >= n / k / 4


def test_a_torus_splits_into_halves_and_not_a_chessboard():
    edges = torus(20)
    labels = hp.partition(edges, 2).labels
    assert np.count_nonzero(labels[edges[:, 0]] != labels[edges[:, 1]]) < 80


@pytest.mark.parametrize("spread", ["lognormal", "outlier"])
def test_weights_that_mean_nothing_do_not_hide_the_blocks(spread):
    edges, truth = blocks(3, 300)
    weights = np.random.default_rng(0).lognormal(0, 3 * (spread == "lognormal"), len(edges))
    weights[0] = 1e12
    assert ari(truth, hp.partition(hp.Hypergraph(edges, weights), 3).labels) > 0.95


@pytest.mark.parametrize("k", [3, None])
def test_structure_that_only_the_weights_hold_is_found(k):
    edges, truth = blocks(3, 40, degree=600, within=0)
    inside = np.ptp(truth[edges], axis=1) == 0
    assert ari(truth, hp.partition(hp.Hypergraph(edges, np.where(inside, 5, 1)), k).labels) == 1


def test_heavy_tailed_degrees_and_mixed_sizes_work():
    rng = np.random.default_rng(0)
    truth, pull = np.arange(2000) % 4, rng.pareto(1.5, 2000) + 1
    edges = []
    for size, home in zip(2 + rng.geometric(0.25, 5000), rng.integers(0, 4, 5000), strict=True):
        odds = pull * np.where(truth == home, 12, 1)
        edges.append(rng.choice(2000, size, p=odds / odds.sum()))
    result = hp.partition(hp.Hypergraph(edges, nodes=range(2000)))
    assert result.k == 4
    assert ari(truth, result.labels) > 0.85


def test_many_clusters_are_found():
    edges, truth = blocks(150, 20, degree=15, within=0.9)
    assert ari(truth, hp.partition(edges, 150).labels) > 0.99


def test_more_clusters_than_eigenvectors_can_serve():
    edges, truth = blocks(600, 8, degree=15, within=0.95)
    result = hp.partition(edges, 600)
    assert ari(truth, result.labels) > 0.99
    assert result.embedding.shape == (4800, 600)


def test_very_many_components_fill_very_many_clusters():
    labels = hp.partition(np.arange(200_000).reshape(-1, 2), 25_000).labels
    assert (labels[::2] == labels[1::2]).all()
    assert set(np.bincount(labels)) == {8}


def test_a_huge_star_is_partitioned():
    assert set(hp.partition(star(300_000), 2).labels) == {0, 1}


@pytest.mark.parametrize(
    ("order", "within", "weighted", "suffices"),
    [(2, 0.9, False, True), (3, 0.8, True, True), (5, 0.8, False, True), (3, 0.2, False, False)],
)
def test_a_sample_of_the_nodes_gives_the_labels_that_all_do(
    monkeypatch, order, within, weighted, suffices
):
    edges, truth = blocks(4, 1000, order=order, degree=60, within=within)
    H = hp.Hypergraph(
        edges, np.random.default_rng(0).uniform(1, 3, len(edges)) if weighted else None
    )
    whole = hp.partition(H, 4)
    monkeypatch.setattr(starts, "_WORTH_SAMPLING", 0)
    result = hp.partition(H, 4)
    problem = problem_within(H._edges, np.zeros(4000, int), 0, Context())
    assert (starts.Starts(problem).sampled(4) is not None) == suffices
    assert hp.misclustered(whole.labels, result.labels) <= 2
    assert ari(truth, result.labels) > 0.9
    np.testing.assert_allclose(result.eigenvalues[:4], whole.eigenvalues[:4], atol=0.01)
    np.testing.assert_array_equal(result.labels, hp.partition(H, 4, threads=5).labels)


def test_nodes_without_a_neighbour_in_their_cluster_are_found():
    rng = np.random.default_rng(0)
    edges = [rng.choice(300, size, False) for size in rng.integers(1, 7, 400)]
    H = hp.Hypergraph(edges, nodes=range(300))
    labels, asked = rng.integers(0, 9, 300, np.int32), rng.random(300) < 0.7
    tied = [i for edge in edges for i in edge if (labels[edge] == labels[i]).sum() > 1]
    found = _core.without_neighbour_in_cluster(Context(), H._edges, labels, asked)
    np.testing.assert_array_equal(found, asked & ~np.isin(range(300), tied))


def test_a_sample_that_misses_every_hub_is_not_used(monkeypatch):
    monkeypatch.setattr(starts, "_WORTH_SAMPLING", 0)
    hubs = np.argsort(np.random.default_rng(0).random(1000, np.float32))[-20:]
    edges = [(hub, node) for hub in hubs for node in np.setdiff1d(range(1000), hubs)]
    problem = problem_within(hp.Hypergraph(edges)._edges, np.zeros(1000, int), 0, Context())
    assert starts.Starts(problem).sampled(2) is None
