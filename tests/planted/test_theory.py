"""Population quantities against enumeration, and the paper's formulas and their corrections."""

import functools
import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import normalised
from scipy.linalg import orthogonal_procrustes

import hyperpart as hp


def random_tensor(rng, k, order):
    blocks = np.sort(np.indices((k,) * order), axis=0)
    return rng.random((k,) * order)[tuple(blocks)]


def two_level_tensor(k, order, p, q):
    B = np.full((k,) * order, float(q))
    B[np.diag_indices(k, order)] = p
    return B


def expected_tensor(labels, B, repeats):
    A = B[np.ix_(*[labels] * B.ndim)]
    return A if repeats else A * np.diff(np.sort(np.indices(A.shape), axis=0), axis=0).all(axis=0)


def enumerated_W(labels, B, repeats=False):
    unfolded = expected_tensor(labels, B, repeats).reshape(len(labels), -1)
    W = unfolded @ unfolded.T
    np.fill_diagonal(W, unfolded.sum(axis=1))
    return W


@pytest.mark.parametrize("sizes", [[7], [4, 4], [2, 5, 3], [1, 6, 1], [1] * 5])
@pytest.mark.parametrize("order", [2, 3, 4, 5])
@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("form", ["tensor", "p and q"])
def test_population_against_enumeration(sizes, order, repeats, form):
    rng, k = np.random.default_rng(order), len(sizes)
    if form == "tensor":
        B = random_tensor(rng, k, order)
        model = hp.PlantedModel(sizes, B=B)
    else:
        p, q = rng.random(k), rng.random()
        B, model = two_level_tensor(k, order, p, q), hp.PlantedModel(sizes, order, p, q)
    labels, population = model.labels, model.population(repeats=repeats)
    W = enumerated_W(labels, B, repeats)
    L = normalised(W)
    spectrum = np.linalg.eigvalsh(L)[::-1]

    assert_allclose(population.cooccurrence(), W, atol=1e-10)
    assert_allclose(population.degrees[labels], W.sum(axis=1))
    assert_allclose(population.edges_per_node[labels], W.diagonal() / math.factorial(order - 1))
    bulk = np.repeat(population.bulk_eigenvalues, population.sizes - 1)
    assert_allclose(np.sort([*population.eigenvalues, *bulk])[::-1], spectrum, atol=1e-12)
    X = population.eigenvectors[labels]
    assert_allclose(L @ X, X * population.eigenvalues, atol=1e-12)
    assert_allclose(X.T @ X, np.eye(k), atol=1e-12)
    assert population.eigengap == pytest.approx(spectrum[k - 1] - np.append(spectrum, 0)[k])
    if not repeats:
        assert_allclose(model.expected_cooccurrence(), W, atol=1e-10)
        assert model.eigengap() == population.eigengap

    if k > 1 and min(sizes) > 1:
        pairs = expected_tensor(labels, B, repeats).reshape(*W.shape, -1).sum(axis=2)
        first = np.cumsum(sizes) - sizes
        branching = pairs[np.ix_(first, first + 1)] * sizes / math.factorial(order - 2)
        *_, second, largest = np.sort(np.abs(np.linalg.eigvals(branching)))
        assert model.kesten_stigum(repeats=repeats) == pytest.approx(second**2 / largest)


def test_expected_cooccurrence_is_the_mean_over_every_hypergraph():
    B = random_tensor(np.random.default_rng(0), 2, 3)
    model = hp.PlantedModel([2, 3], B=B)
    sets = np.array(list(itertools.combinations(range(5), 3)))
    chance, mean = B[tuple(model.labels[sets].T)], np.zeros((5, 5))
    for drawn in list(itertools.product([False, True], repeat=len(sets)))[1:]:
        W = hp.cooccurrence(hp.Hypergraph(sets[list(drawn)], nodes=range(5)), dense=True)
        mean += np.where(drawn, chance, 1 - chance).prod() * W
    assert_allclose(model.expected_cooccurrence(), mean)


@pytest.mark.parametrize("order", [2, 3, 4])
def test_the_papers_convention_gives_equations_8_and_9(order):
    s, B = np.array([30, 50, 90]), random_tensor(np.random.default_rng(1), 3, order)
    population = hp.PlantedModel(s, B=B).population(repeats=True)
    unfolded, faces = B.reshape(3, -1), functools.reduce(np.kron, [s] * (order - 1))
    C = np.sqrt(np.outer(s, s)) * (unfolded * faces @ unfolded.T)
    D = (unfolded * (1 - unfolded + s @ unfolded)) @ faces
    assert_allclose(population.P, (unfolded - unfolded**2) @ faces)
    assert_allclose(population.degrees, D)
    assert_allclose(population.C, C)
    delta = np.linalg.eigvalsh(C)[0] / D.max() - 2 * 170 ** (order - 1) / D.min()
    assert population.delta == pytest.approx(delta)


@pytest.mark.parametrize(("n", "k", "m"), [(60, 2, 2), (60, 3, 3), (10**6, 4, 5), (10**6, 100, 3)])
def test_corollary_2(n, k, m):
    p, q = 0.7, 0.2
    C = hp.PlantedModel([n // k] * k, m, p, q).population(repeats=True).C
    *rest, first = np.linalg.eigvalsh(C)
    assert_allclose(rest, (n / k) ** m * (p - q) ** 2, rtol=1e-6)
    assert first == pytest.approx(
        n**m * (q**2 + 2 * q * (p - q) / k ** (m - 1) + (p - q) ** 2 / k**m)
    )


def test_delta_bounds_the_gap_only_with_the_largest_degree():
    rng, positive, transcription_exceeds = np.random.default_rng(0), 0, 0
    for _ in range(200):
        k, m = rng.integers(2, 5, 2)
        model = hp.PlantedModel(rng.integers(10**4, 10**5, k), B=random_tensor(rng, k, m))
        for population in (model.population(), model.population(repeats=True)):
            assert population.delta <= population.eigengap
        positive += population.delta > 0
        numerator = np.linalg.eigvalsh(population.C)[0] - 2 * float(model.sizes.sum()) ** (m - 1)
        transcription_exceeds += numerator / population.degrees.min() > population.eigengap
    assert positive > 100
    assert transcription_exceeds > 100


@pytest.mark.parametrize("m", [2, 3, 4])
@pytest.mark.parametrize("s", [10, 100])
def test_the_corrections_to_corollary_3(m, s):
    n, p, q = s * s, 0.5, 0.2
    population = hp.PlantedModel.dense_block(n, m, p=p, q=q).population(repeats=True)
    assert 0 < np.linalg.eigvalsh(population.C)[0] <= (p - q) ** 2 * s**m < q**2 * s * n ** (m - 1)
    assert population.delta < 0
    eta, gamma = n * q + s * (p - q), (n ** (m - 1) - s ** (m - 1)) * q * (1 - q + n * q)
    assert_allclose(population.degrees, [s ** (m - 1) * x * (1 - x + eta) + gamma for x in (p, q)])


@pytest.mark.parametrize(("k", "m"), [(2, 2), (3, 3), (4, 5)])
@pytest.mark.parametrize(("c_in", "c_out"), [(90, 7), (1, 30)])
def test_the_kesten_stigum_ratio_of_equal_blocks(k, m, c_in, c_out):
    n = 1_200_000
    model = hp.PlantedModel([n // k] * k, m, c_in / n ** (m - 1), c_out / n ** (m - 1))
    mu = (c_in - c_out) / (k ** (m - 1) * math.factorial(m - 1))
    ratio = (m - 1) * mu**2 / (c_out / math.factorial(m - 1) + mu)
    assert model.kesten_stigum(repeats=True) == pytest.approx(ratio)
    assert model.kesten_stigum() == pytest.approx(ratio, rel=1e-3)


def test_blocks_without_edges_and_sizes_beyond_reach():
    population = hp.PlantedModel([5, 5], p=[0.5, 0], q=0).population()
    assert_allclose(population.eigenvalues, [1, 0])
    assert population.delta == -np.inf
    assert hp.PlantedModel([5, 5], p=0, q=0).kesten_stigum() == 0
    with pytest.raises(MemoryError, match="expected W"):
        hp.PlantedModel([10**7] * 2, p=0.3, q=0.2).expected_cooccurrence()
    for ask in (hp.PlantedModel.eigengap, hp.PlantedModel.kesten_stigum):
        with pytest.raises(ValueError, match="overflow"):
            ask(hp.PlantedModel([10**6] * 2, order=100, p=0.3, q=0.2))


def test_the_report_measures_what_it_names():
    model, n = hp.PlantedModel([50, 70], p=0.8, q=0.1), 120
    bounds, (H, truth) = model.bounds(seed=3).bounds, model.sample(seed=3)
    expected = enumerated_W(truth, two_level_tensor(2, 3, 0.8, 0.1))
    L, population_L = normalised(hp.cooccurrence(H, dense=True)), normalised(expected)
    X, Y = (np.linalg.eigh(matrix)[1][:, -2:] for matrix in (L, population_L))
    norm = np.linalg.norm(L - population_L)
    distance = np.linalg.norm(X - Y @ orthogonal_procrustes(Y, X)[0])
    delta, gap, least = model.population().delta, model.eigengap(), expected.sum(axis=1).min()
    assert delta > 0
    for name, measured, bound in [
        ("Lemma 5", norm, 4 * n**2 * math.log(n) / least),
        ("Lemma 6", distance, 4 * norm / delta),
        ("Lemma 6, exact gap", distance, 4 * norm / gap),
        ("Lemma 8", 0, 8 * 70 * distance**2),
        ("Lemmas 6, 8, exact gap", 0, 8 * 70 * (4 * norm / gap) ** 2),
        ("Theorem 1", 0, 2048 * 70 * n**4 * math.log(n) ** 2 / (delta * least) ** 2),
    ]:
        assert_allclose([bounds[name].measured, bounds[name].bound], [measured, bound], rtol=1e-3)


def test_the_report_says_which_bounds_mean_something():
    clear = hp.PlantedModel([100, 100], p=0.9, q=0.1).bounds()
    assert [name for name, b in clear.bounds.items() if b.applies and not b.vacuous] == [
        "Lemma 6",
        "Lemma 6, exact gap",
        "Lemma 8",
        "Lemmas 6, 8, exact gap",
    ]
    assert "vacuous; unproved" in next(x for x in str(clear).splitlines() if "Theorem 1" in x)
    noise = hp.PlantedModel([20, 20], p=0.2, q=0.2).bounds()
    assert all(bound.vacuous for bound in noise.bounds.values())
    assert "FAILS  0 < δ" in str(noise)


def test_no_bound_is_exceeded_where_its_premises_hold():
    rng, informative = np.random.default_rng(0), 0
    for seed in range(40):
        k, m = rng.integers(1, 4), rng.integers(2, 4)
        model = hp.PlantedModel(rng.integers(20, 50, k), B=0.3 + 0.7 * random_tensor(rng, k, m))
        for bound in model.bounds(seed, threads=1).bounds.values():
            assert bound.measured <= bound.trivial
            assert bound.measured <= bound.bound or not bound.applies
            informative += bound.applies and not bound.vacuous
    assert informative > 20
