import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import face_cooccurrence, unfolded_cooccurrence
from scipy import sparse

import hyperpart as hp
from hyperpart import _core
from hyperpart._runtime.execution import Context
from hyperpart._spectral import cooccurrence


def random_subsets(n, size, share, seed=0):
    rng = np.random.default_rng(seed)
    subsets = np.array(list(itertools.combinations(range(n), size)))
    return rng.permuted(rng.permutation(subsets[rng.random(len(subsets)) < share]), axis=1)


def by_kernel(kernel, H, threads):
    """The unordered W through one kernel, whatever its cost."""
    context, edges = Context(threads), H._edges
    if kernel == "bits":
        return _core.cooccurrence_by_bits(context, edges, 1.0)
    faces = _core.Faces(context, edges, np.empty(0), 3 if kernel == "colliding" else 64)
    diagonal = cooccurrence.diagonal_of(edges, context)
    if kernel == "counts":
        return _core.cooccurrence_by_counts(context, edges, 1.0, diagonal)
    if kernel == "sparse":
        return sparse.csr_array(_core.sparse_gram(context, faces, 1.0, diagonal)).toarray()
    if kernel == "operator":
        affinity = _core.Affinity(context, faces.shared)
        return np.diag(diagonal) + [affinity.product(context, x) for x in np.eye(H.n_nodes)]
    gram = _core.gram_by_panels if kernel == "panels" else _core.gram_by_pairs
    return gram(context, faces, 1.0, diagonal)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "kernel", ["bits", "counts", "pairs", "panels", "sparse", "colliding", "operator"]
)
@pytest.mark.parametrize(("n", "size"), [(70, 2), (41, 3), (19, 4), (11, 5)])
def test_every_kernel_equals_the_unfolding(n, size, kernel, threads, instruction_set):
    edges = random_subsets(n, size, 0.05 if kernel == "operator" else 0.3)
    H = hp.Hypergraph(edges, nodes=range(n))
    expected = unfolded_cooccurrence(n, edges, ordered=False)
    np.testing.assert_array_equal(by_kernel(kernel, H, threads), expected)
    if kernel not in ("bits", "counts"):
        weights = np.random.default_rng(1).random(len(edges))
        W = by_kernel(kernel, hp.Hypergraph(edges, weights, range(n)), threads)
        expected = unfolded_cooccurrence(n, edges, weights, ordered=False)
        np.testing.assert_allclose(W, expected, atol=1e-12)


@pytest.mark.parametrize("share", [0.1, 1.0])
def test_kernels_agree_across_many_chunks_and_blocks(share, instruction_set):
    n = 270  # rows longer than one call of the popcount
    every = np.argwhere(
        np.less.outer(*[np.arange(n)] * 2)[:, :, None] & np.less.outer(*[np.arange(n)] * 2)
    )
    edges = every[np.random.default_rng(0).random(len(every)) < share]
    a, b, c = edges.T
    unfolding = np.zeros((n, n * n), np.float32)
    unfolding[a, b * n + c] = unfolding[b, a * n + c] = unfolding[c, a * n + b] = 1
    H = hp.Hypergraph(edges[::-1, ::-1])
    for kernel in ("bits", "counts", "pairs", "panels", "sparse") if share < 1 else ("bits",):
        np.testing.assert_array_equal(by_kernel(kernel, H, 3), unfolding @ unfolding.T)


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 6), max_size=5), st.sampled_from([0, 0.5, 1, 3]))),
    st.booleans(),
)
def test_any_small_hypergraph_equals_the_unfolding(rows, ordered):
    edges, weights = [edge for edge, _ in rows], [weight for _, weight in rows]
    H = hp.Hypergraph(edges, weights, range(7))
    expected = unfolded_cooccurrence(7, edges, weights, ordered)
    np.testing.assert_array_equal(hp.cooccurrence(H, dense=True, ordered=ordered), expected)
    W = hp.cooccurrence(H, ordered=ordered)
    assert isinstance(W, sparse.csr_array)
    assert W.has_canonical_format
    assert W.nnz == np.count_nonzero(expected)
    np.testing.assert_array_equal(W.toarray(), expected)


@pytest.mark.parametrize("threads", [1, 2, 16])
@pytest.mark.parametrize("kernel", ["counts", "pairs"])
def test_counts_are_exact_whether_or_not_threads_share_them(kernel, threads):
    n, rng = 1100, np.random.default_rng(0)
    H = hp.Hypergraph(np.cumsum(rng.integers(1, [n - 400, 200, 200], (500_000, 3)), axis=1) % n)
    edges = H._edges.pins.reshape(-1, 3)
    H = hp.Hypergraph(edges)
    a, b, c = edges.T
    faces = np.r_[b * n + c, a * n + c, a * n + b]
    unfolding = sparse.csr_array((np.ones(len(faces)), (np.r_[a, b, c], faces)))
    np.testing.assert_array_equal(
        by_kernel(kernel, H, threads), (unfolding @ unfolding.T).toarray()
    )


def test_a_face_that_one_node_completes_twice_adds_nothing():
    context, edges = Context(), hp.Hypergraph.from_incidence([[1, 2], [1, 1], [1, 1]])._valued_edges
    faces = cooccurrence.group_faces(edges.with_values(context, np.empty(0)), context)
    assert faces.shared.pins.tolist() == [2, 2, 1, 1, 0, 0]
    assert not _core.gram_by_pairs(context, faces, 1.0, np.zeros(3)).any()


@pytest.mark.parametrize("sizes", [[30], [14, 15, 16, 200]])
def test_large_edges_are_counted_exactly(sizes):
    rng = np.random.default_rng(0)
    bases = [rng.choice(300, size + 2, replace=False) for size in sizes for _ in range(3)]
    edges = [rng.permutation(base)[2:] for base in bases for _ in range(20)]
    W = hp.cooccurrence(hp.Hypergraph(edges, nodes=range(300)), ordered=False)
    assert W.nnz > np.count_nonzero(W.diagonal())
    np.testing.assert_array_equal(W.toarray(), face_cooccurrence(300, edges))


def test_weighted_sums_do_not_depend_on_threads_or_edge_order():
    rng = np.random.default_rng(0)
    edges, weights = rng.integers(0, 60, (200_000, 3)), rng.random(200_000)
    order = rng.permutation(len(edges))
    first = hp.cooccurrence(hp.Hypergraph(edges, weights), dense=True, threads=1)
    second = hp.cooccurrence(hp.Hypergraph(edges[order], weights[order]), dense=True, threads=4)
    np.testing.assert_array_equal(first, second)


def test_the_largest_factorial_that_fits_is_exact():
    assert hp.cooccurrence([range(171)])[0, 0] == float(math.factorial(170))


@pytest.mark.parametrize(
    ("edge", "weight", "advice"),
    [(range(172), 1, "ordered=False"), (range(3), 1e170, "rescale"), (range(3), 1e-170, "rescale")],
)
def test_a_w_outside_float64_is_refused(edge, weight, advice):
    with pytest.raises(ValueError, match=advice):
        hp.cooccurrence(hp.Hypergraph([edge], [weight]))


@pytest.mark.parametrize("dense", [False, True])
def test_a_w_that_cannot_fit_is_refused_with_its_size(dense):
    star = np.c_[np.zeros(300_000, int), np.ones(300_000, int), np.arange(2, 300_002)]
    with pytest.raises(MemoryError, match=r"needs [\d.]+ GiB"):
        hp.cooccurrence(star, dense=dense)
