"""Input whose clusters are plain to a person, and input that plainly has none."""

import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest
from models import ari, blocks, grid, side_by_side

import hyperpart as hp

CASES = Path(__file__).parents[3] / "shared" / "cases"
needs_cases = pytest.mark.skipif(not CASES.exists(), reason="needs ../shared")
with_and_without_k = pytest.mark.parametrize("given", [True, False])


def noise(n, degree=12, seed=0):
    return blocks(1, n, degree=degree, seed=seed)[0]


def found(edges, truth, given):
    H = edges if isinstance(edges, hp.Hypergraph) else hp.Hypergraph(edges)
    result = hp.partition(H, len(set(truth)) if given else None)
    return ari(np.asarray(truth)[H.nodes], result.labels)


@with_and_without_k
@pytest.mark.parametrize("small", [4, 12, 19, 21, 60, 190, 210, 900])
def test_a_component_of_any_share_is_a_cluster(small, given):
    assert found(*side_by_side(noise(1000), noise(700, seed=1), noise(small, 30)), given) == 1


def test_separate_teams_are_the_clusters():
    result = hp.partition(np.arange(1000).reshape(200, 5))
    np.testing.assert_array_equal(result.labels, np.arange(1000) // 5)
    assert result.confidence.min() > 0.9


def test_structure_is_found_inside_components_of_any_size():
    parts = [blocks(2, size, degree=20, within=0.9, seed=size)[0] for size in (600, 200, 15, 12)]
    result = hp.partition(side_by_side(*parts)[0])
    assert ari(np.repeat(np.arange(8), np.repeat([600, 200, 15, 12], 2)), result.labels) > 0.999
    assert result.k == 8


def test_strays_get_only_the_clusters_that_real_structure_leaves():
    edges = side_by_side(blocks(3, 200)[0], noise(9), noise(6), np.array([[0, 1]]))[0]
    for k, sizes in ((3, [200, 200, 217]), (4, [9, 200, 200, 208]), (6, [2, 6, 9, 200, 200, 200])):
        result = hp.partition(edges, k)
        assert sorted(np.bincount(result.labels)) == sizes
        assert result.supported == k
        joined = np.bincount(result.labels)[result.labels[600:]] > 200
        assert (result.confidence[600:][joined] <= 1 / k).all()


@pytest.mark.parametrize("k", [4, 9, 40])
def test_spare_clusters_are_groups_and_the_result_says_so(k):
    edges, truth = blocks(3, 200, within=0.9)
    result = hp.partition(edges, k)
    assert result.supported == 3
    assert "only 3 supported" in repr(result)
    assert np.bincount(result.labels).min() > 1
    assert (
        np.mean([np.bincount(truth[result.labels == a]).max() for a in range(k)]) > 0.98 * 600 / k
    )


@pytest.mark.parametrize("edges", [[range(60)], list(itertools.combinations(range(40), 2))])
def test_input_with_no_better_cut_is_split_into_groups(edges):
    result = hp.partition(edges, 5)
    assert np.bincount(result.labels).min() > 1
    assert result.supported == 1
    assert result.confidence.mean() < 0.3


@pytest.mark.parametrize("k", [8, 9, 15, 16, 17, 64, 65, 256, 257])
def test_a_large_cluster_beside_small_ones_survives_any_k(k):
    edges, truth = side_by_side(noise(1500), *(noise(12, 18, seed) for seed in range(k - 1)))
    across = np.random.default_rng(0).integers(0, len(truth), (len(edges) // 20, 3))
    assert found([*edges, *across.tolist()], truth, True) > 0.99


@with_and_without_k
@pytest.mark.parametrize(
    "text",
    [
        "ab bc ac xy yz xz cx",
        "abc abd bcd acd wxy wxz xyz dw",
        "abcd abc bd cd pqr pqs qrs prs xyz xy yz xz dp sx",
    ],
)
def test_input_typed_by_hand(text, given):
    result = hp.partition(
        [list(edge) for edge in text.split()], (2 + ("p" in text)) if given else None
    )
    assert ari([(name > "d") + (name > "s") for name in result.nodes], result.labels) == 1


def test_a_small_grid_is_cut_off_and_a_large_one_is_not_halved():
    edges, truth = side_by_side(grid(24), grid(9))
    assert found([*edges, [575, 576]], truth, True) == 1


def test_a_separate_grid_comes_before_halving_a_large_one_but_not_before_blocks():
    assert found(*side_by_side(grid(36), grid(10)), True) == 1
    edges, truth = blocks(2, 648)
    labels = hp.partition(side_by_side(edges, grid(10))[0], 2).labels
    assert ari(truth, labels[:1296]) > 0.99


@with_and_without_k
def test_sparse_clusters_stand_beside_dense_ones(given):
    parts = (noise(150, degree, seed) for seed, degree in enumerate((7, 7, 60, 60)))
    edges, truth = side_by_side(*parts)
    across = np.random.default_rng(0).integers(0, 600, (40, 3))
    assert found([*edges, *across.tolist()], truth, given) > 0.98


def test_nested_blocks_give_the_finer_level():
    edges = np.vstack(
        [blocks(24, 50, degree=14, within=1)[0], blocks(6, 200, degree=8, within=0.8)[0]]
    )
    assert found(edges, np.arange(1200) // 50, False) > 0.99


def test_like_nodes_win_over_kinds_of_node():
    rng = np.random.default_rng(0)
    homes = np.where(
        rng.random((5000, 2)) < 0.7, rng.integers(0, 4, (5000, 1)), rng.integers(0, 4, (5000, 2))
    )
    buyers_and_goods = 100 * homes + rng.integers([0, 70], [70, 100], (5000, 2))
    assert found(buyers_and_goods, np.arange(400) // 100, False) > 0.95


def test_a_heavy_edge_outweighs_two_light_ones():
    cliques = [*itertools.combinations(range(8), 2), *itertools.combinations(range(8, 16), 2)]
    for heavy, side in ((10, 0), (1, 8)):
        H = hp.Hypergraph([*cliques, (16, 0), (16, 8), (16, 9)], [1] * 56 + [heavy, 1, 1])
        labels = hp.partition(H, 2).labels
        assert labels[16] == labels[side]


@with_and_without_k
def test_counts_are_used_and_their_unit_is_not(given):
    truth, rng = np.arange(90) % 3, np.random.default_rng(0)
    counts = 1 + rng.poisson(np.where(truth[:, None] == np.arange(60) % 3, 30, 4))
    for unit in (1, 1e-30, -7):
        assert found(hp.Hypergraph.from_incidence(counts * unit), truth, given) == 1


def test_the_published_methods_ignore_counts():
    counts = np.random.default_rng(0).poisson(1, (12, 300))
    valued, plain = (hp.Hypergraph.from_incidence(x) for x in (counts, counts > 0))
    np.testing.assert_array_equal(hp.cooccurrence(valued, True), hp.cooccurrence(plain, True))
    for method in ("hosvd", "ttm", "zhou"):
        one, other = (hp.partition(H, 3, method) for H in (valued, plain))
        np.testing.assert_array_equal(one.embedding, other.embedding)


def random_hypergraph(kind, rng):
    n = 600
    pull = (
        1 + rng.pareto(1, n)
        if kind == "hubs"
        else rng.lognormal(size=n)
        if "sizes" in kind
        else np.ones(n)
    )
    sizes = {"sizes": rng.integers(2, 150, 150), "giant sizes": [590, 300, *[4] * 900]}.get(
        kind, [3] * 2000
    )
    edges = [rng.choice(n, size, replace=False, p=pull / pull.sum()) for size in sizes]
    if kind == "counts":
        return hp.Hypergraph.from_incidence(rng.zipf(1.7, (n, 300)) * (rng.random((n, 300)) < 0.05))
    weights = {"repeats": rng.zipf(1.5, 2000), "weights": rng.lognormal(0, 4, 2000)}
    return hp.Hypergraph(edges, weights.get(kind))


@pytest.mark.parametrize("kind", ["weights", "repeats", "counts", "hubs", "sizes", "giant sizes"])
def test_noise_of_any_kind_is_one_cluster_and_has_no_strength(kind):
    H = random_hypergraph(kind, np.random.default_rng(0))
    assert hp.partition(H).k == 1
    result = hp.partition(H, 4)
    assert result.strength < 1
    assert result.supported == 1


@pytest.mark.parametrize("n", [5, 6, 8, 12])
def test_small_dense_noise_is_one_cluster(n):
    assert [hp.partition(noise(n, 20, seed)).k for seed in range(15)] == [1] * 15


def test_one_cluster_is_not_certain_where_a_split_is_nearly_as_likely():
    def two_cliques(bridges):
        within = [*itertools.combinations(range(5), 2), *itertools.combinations(range(5, 10), 2)]
        return hp.partition(within + [(i % 5, 5 + (i + i // 5) % 5) for i in range(bridges)])

    results = [two_cliques(bridges) for bridges in range(1, 26)]
    whole = [result.confidence.mean() for result in results if result.k == 1]
    assert results[0].k == 2
    assert 0.5 <= whole[0] < 0.9 < whole[-1]


def test_confidence_is_low_where_another_seed_cuts_elsewhere():
    first, second = (hp.partition(grid(60), 7, seed=seed) for seed in (0, 1))
    assert hp.misclustered(first.labels, second.labels) > 360
    assert np.mean(first.confidence > 0.95) < 0.3


@needs_cases
def test_the_shared_cases():
    script = runpy.run_path(CASES / "clusters.py")
    assert script["failures"](script["cases"](np.random.default_rng(0), 0.7)) == []


@needs_cases
def test_the_shared_files():
    def partition(name, **options):
        return hp.partition(hp.read(CASES / "files" / name), **options)

    result = partition("coauthors.csv")
    labels = result.to_dict()
    assert result.k == 60
    assert all(len({labels[node] for node in edge}) == 1 for edge in result.hypergraph.edges())
    result = partition("attendance.csv")
    assert ari([name[0] for name in result.nodes], result.labels) == 1
    assert "unlike nodes" in partition("cafe.csv").method
    results = [partition("overlapping_sets.csv", seed=seed) for seed in range(4)]
    assert max(x.k for x in results) < 2 * min(x.k for x in results)
    assert min(np.bincount(x.labels).min() for x in results) > 1


def test_noise_in_a_few_giant_edges_is_one_cluster():
    for seed in range(24):
        rng = np.random.default_rng(seed)
        pins = rng.permutation(np.repeat(np.arange(1000), 40))
        assert hp.partition(np.split(pins, np.cumsum(rng.integers(150, 350, 150)))).k == 1
