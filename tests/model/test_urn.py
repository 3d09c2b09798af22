"""The urn's score and refinement, against its equations written out in NumPy."""

import numpy as np
import pytest
from models import blocks, problem_of, varied
from scipy.special import logsumexp

import hyperpart as hp
from hyperpart import _core
from hyperpart._model import table, urn

INVERSE_ALPHAS = _core.inverse_alphas.astype(float)
KINDS = ["pairs", "triples", "mixed", "weighted", "valued", "two components"]


def members(problem):
    """Yield each edge's nodes, values and weight."""
    edges = problem.edges
    ends = (
        edges.offsets[1:-1] if not edges.order else range(edges.order, edges.pins.size, edges.order)
    )
    values = edges.values if edges.values.size else np.ones(edges.pins.size)
    weights = edges.weights if edges.weights.size else np.ones(edges.count)
    return zip(np.split(edges.pins, ends), np.split(values, ends), weights, strict=True)


def shares_and_prior(problem, labels):
    data, k = problem.observed, labels.max() + 1
    shares = np.bincount(labels, data.degrees) / data.volumes[problem.component_of(labels)]
    return shares, data.urn.prior(problem.context, labels, k).astype(float)


def rise(values, scale, use):
    unit = values @ values / values.sum()
    count = values.sum() / unit + 1e-9
    rest = count % 1
    r = np.r_[np.arange(int(count)), int(count) - (1 - rest) / 2]
    terms = np.log1p(np.outer(unit * scale * r / np.maximum(1 - use * r, 1e-9), INVERSE_ALPHAS))
    return unit * np.r_[np.ones(int(count)), rest] @ terms


def log_odds(problem, labels, shares, nodes, values):
    use = 0 * shares if problem.edges.values.size else 1 / np.bincount(labels)
    own = labels[nodes]
    clusters = sum(rise(values[own == a], 1 / shares[a], use[a]) for a in set(own))
    return clusters - rise(values, 1, np.mean((shares * use)[own]))


def size_class(nodes):
    return int(np.log2(len(nodes) - 1))


def gain(problem, labels, shares, prior):
    return sum(
        weight * logsumexp(log_odds(problem, labels, shares, nodes, x), b=prior[size_class(nodes)])
        for nodes, x, weight in members(problem)
    )


def conditionals(problem, labels):
    data, k = problem.observed, labels.max() + 1
    shares, prior = shares_and_prior(problem, labels)
    own, volumes = np.eye(k)[labels], data.volumes[problem.components]
    without = np.maximum(shares - own * (data.degrees / volumes)[:, None], 1e-9)
    logs = np.zeros(own.shape)
    for nodes, x, weight in members(problem):
        posterior = prior[size_class(nodes)]
        is_small = len(nodes) <= 3 and not problem.edges.values.size
        if not is_small:
            odds = log_odds(problem, labels, shares, nodes, x)
            posterior = posterior * np.exp(odds - odds.max())
        for i, value in zip(nodes, x, strict=True):
            r, fresh = x @ own[nodes] - value * own[i], posterior
            if is_small and len(nodes) == 3:  # α given the other two pins
                fresh = (
                    fresh * (1 + INVERSE_ALPHAS * ((r == 2) @ (1 / shares))) / (1 + INVERSE_ALPHAS)
                )
            fresh = fresh / (1 + INVERSE_ALPHAS * x.sum() * (1 - 1 / len(nodes)))
            logs[i] += (
                weight * value * np.log1p(fresh @ INVERSE_ALPHAS / fresh.sum() * r / without[i])
            )
    possible = problem.component_of(labels) == problem.components[:, None]
    logs = data.main_worth * logs + np.log((np.bincount(labels) - own + 1e-9) * possible + 1e-300)
    return np.exp(logs - logsumexp(logs, axis=1, keepdims=True))


@pytest.mark.parametrize("k", [2, 5, 20])
@pytest.mark.parametrize("kind", KINDS)
def test_the_gain_is_the_log_likelihood_ratio_under_the_best_prior(kind, k, instruction_set):
    problem, labels = varied(kind, k)
    shares, prior = shares_and_prior(problem, labels)
    expected = gain(problem, labels, shares, prior)
    assert (
        urn.score(problem, labels, problem.observed).gain / problem.observed.worth
    ).sum() == pytest.approx(expected, rel=2e-3)
    assert expected > gain(problem, labels, shares, np.full_like(prior, 1 / 8))


@pytest.mark.parametrize("k", [2, 5, 20])
@pytest.mark.parametrize("kind", KINDS)
def test_conditionals_and_moves_follow_their_equation(kind, k, instruction_set):
    problem, labels = varied(kind, k)
    q, nodes = conditionals(problem, labels), np.arange(len(labels))
    likeliest, own = urn.conditionals(problem, labels, listed=True)
    np.testing.assert_allclose(own, q[nodes, labels], atol=5e-3)
    if labels.max() >= 8:  # a cluster that no neighbour is in is never listed
        assert np.mean(q[nodes, likeliest[:, 0]] > q.max(axis=1) - 5e-3) > 0.98
    refined = urn.refine(problem, labels, 30)
    assert urn.score(problem, refined).evidence > urn.score(problem, labels).evidence
    assert np.mean(conditionals(problem, refined).argmax(axis=1) == refined) > 0.95


def test_the_cost_states_the_labels_by_their_shares():
    problem, labels = varied("triples", 5)
    shares = shares_and_prior(problem, labels)[0]
    expected = -np.log(shares[labels]).sum() + 4 * (np.log(len(labels)) - 1)
    assert urn.score(problem, labels, problem.observed).cost == pytest.approx([expected])


@pytest.mark.parametrize("kind", ["triples", "mixed", "weighted", "two components"])
def test_the_cut_is_that_of_the_clique_expansion(kind):
    problem, labels = varied(kind, 5)
    expected = sum(
        weight * (labels[nodes] != labels[nodes, None]).sum() / (len(nodes) - 1)
        for nodes, _, weight in members(problem)
    )
    assert urn.score(problem, labels, problem.observed).cut.sum() == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("size", [13, 40, 150])
def test_the_gain_of_large_edges_is_the_sum_of_their_terms(size, instruction_set):
    rng, labels = np.random.default_rng(0), np.arange(600, dtype=np.int32) % 3
    odds = np.where(labels == rng.integers(0, 3, (9000 // size, 1)), 5 / 1400, 1 / 1400)
    problem = problem_of(hp.Hypergraph([rng.choice(600, size, False, p) for p in odds]))
    expected = gain(problem, labels, *shares_and_prior(problem, labels))
    assert urn.score(
        problem, labels, problem.observed
    ).gain / problem.observed.worth == pytest.approx([expected], rel=1e-4)


def test_more_clusters_than_a_row_holds_follow_the_same_equation(instruction_set):
    edges, truth = blocks(300, 6, order=4, degree=6, within=0.6)
    problem = problem_of(hp.Hypergraph(edges))
    labels = np.unique(truth[np.unique(edges)], return_inverse=True)[1].astype(np.int32)
    expected = conditionals(problem, labels)[np.arange(len(labels)), labels]
    np.testing.assert_allclose(urn.conditionals(problem, labels)[1], expected, atol=5e-3)


def test_an_edge_with_more_clusters_than_it_lists_changes_no_label():
    edges, truth = blocks(400, 8, degree=15, within=1)
    problem = problem_of(hp.Hypergraph([*edges.tolist(), range(3200)]))
    np.testing.assert_array_equal(urn.refine(problem, truth.astype(np.int32)), truth)


def test_the_tables_gain_is_that_of_the_combinations():
    rng = np.random.default_rng(0)
    edges = rng.integers(0, 3000, (30_000, 2)) + [0, 3000]
    edges[:3000] = np.arange(3000)[:, None] + [0, 3000]
    problem = problem_of(hp.Hypergraph(edges))
    sides = (np.arange(6000) // 3000).astype(np.int32)
    found = table.score(problem, sides)
    assert found.gain == pytest.approx([30_000 * np.log(2)], rel=0.01)
    assert found.cost == pytest.approx([6000 * np.log(2)])
