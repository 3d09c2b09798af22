"""Building a Hypergraph from edges, matrices, long tables and tensors."""

import collections
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from contents import content, expect
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hyperpart import Hypergraph

IDS = st.sampled_from(
    [
        st.integers(0, 9),
        st.integers(-(2**64), 2**64),
        st.text("aé北\0\ud800", max_size=9),
        st.integers(0, 3) | st.text("ab", max_size=1) | st.tuples(st.integers(0, 2)),
    ]
)


@given(IDS.flatmap(lambda ids: st.lists(st.tuples(st.lists(ids, max_size=5), st.integers(0, 3)))))
def test_edges_are_sets_whose_weights_add(rows):
    wanted = collections.Counter()
    for edge, weight in rows:
        if edge:
            wanted[frozenset(edge)] += weight
    H = Hypergraph([edge for edge, _ in rows], [weight for _, weight in rows])
    assert content(H) == dict(wanted)
    nodes = H.nodes.tolist()
    assert (set(nodes), len(nodes)) == (set().union(*wanted), len(set(nodes)))
    if len(set(map(type, nodes))) == 1:
        assert nodes == sorted(nodes)
    assert content(pickle.loads(pickle.dumps(H))) == content(H)

    pairs = [(node, e, weight) for e, (edge, weight) in enumerate(rows) for node in edge][::-1]
    assert content(
        Hypergraph.from_pairs(*([pair[j] for pair in pairs] for j in range(3)))
    ) == content(H)


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "u4", ">i8", "u8", "f4", "f8", "O"])
def test_arrays_of_any_type_and_stride(dtype):
    edges = np.array([[9, 0, 1, 0, 2], [1, 0, 2, 0, 30]], dtype)[:, ::2]
    edges.flags.writeable = False
    H = Hypergraph(edges)
    assert (H.nodes.tolist(), content(H)) == ([1, 2, 9, 30], expect([9, 1, 2], [1, 2, 30]))


def test_other_containers():
    wanted = expect("a|b", "b|c")
    rows = [["a", "b"], ["b", "c"]]
    for edges in (np.array(rows), pd.DataFrame(rows), dict(enumerate(rows)), map(iter, rows)):
        assert content(Hypergraph(edges)) == wanted
    masked = np.ma.masked_less([[1, 2, -1], [1, 2, 3]], 0)
    assert content(Hypergraph(masked)) == expect([1, 2], [1, 2, 3])


def test_ids_of_another_kind_after_many():
    for many, last in ((range(200_000), "x"), (map(str, range(200_000)), 7)):
        many = list(many)
        assert set(Hypergraph([many, [last]]).nodes.tolist()) == {*many, last}


def test_declared_nodes_keep_their_order():
    H = Hypergraph([["a", "b"]], nodes=["z", "b", "a"])
    assert (H.nodes.tolist(), list(H.edges())) == (["z", "b", "a"], [("b", "a")])


MATRIX = np.array([[1, 0, 0], [2, 0, -1], [0, 0, 0.5], [0, 0, 0]])


@pytest.mark.parametrize(
    "form",
    [np.asarray, np.ndarray.tolist, np.asfortranarray, lambda x: x != 0, pd.DataFrame]
    + [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.dok_array, sparse.dia_array],
)
def test_from_incidence(form):
    H = Hypergraph.from_incidence(form(MATRIX), [3, 4, 5])
    assert (H.n_nodes, content(H)) == (4, expect([0, 1], [1, 2], weights=[3, 5]))


def test_from_incidence_with_stored_zeros_wide_indices_and_names():
    matrix = sparse.csr_array(([1, 0, 1], [0, 0, 0], [0, 1, 2, 3]))
    matrix.indices, matrix.indptr = matrix.indices.astype("i8"), matrix.indptr.astype("i8")
    assert content(Hypergraph.from_incidence(matrix, nodes=["x", "y", "a"])) == expect("x|a")
    assert matrix.nnz == 3
    table = pd.crosstab(pd.Series(["p", "q", "q"]), pd.Series([1, 1, 2]))
    assert content(Hypergraph.from_incidence(table)) == expect("p|q", "q")


def test_from_pairs_of_many_shuffled_rows():
    random = np.random.default_rng(0)
    edges = random.integers(0, 5000, (60_000, 3))
    order = random.permutation(edges.size)
    H = Hypergraph.from_pairs(edges.ravel()[order], order // 3 * 7, threads=3)
    assert content(H) == content(Hypergraph(edges))


def test_from_pairs_with_a_frame_and_a_dict_of_weights():
    table = pd.DataFrame({"who": list("abbc"), "paper": list("xxyy")}, index=[9, 3, 5, 1])
    H = Hypergraph.from_pairs(table["who"], table["paper"], {"y": 2, "x": 3}, list("abcd"))
    assert (H.n_nodes, content(H)) == (4, expect("a|b", "b|c", weights=[3, 2]))


@pytest.mark.parametrize("order", [2, 3, 4])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_from_tensor(order, dtype):
    raw = np.random.default_rng(0).random((6,) * order).astype(dtype)
    tensor = sum(raw.transpose(axes) for axes in itertools.permutations(range(order)))
    for axis in range(order):
        np.moveaxis(tensor, axis, 0)[5] = 0
    tensor[(0,) * order] = np.nan
    H = Hypergraph.from_tensor(tensor)
    wanted = {frozenset(at): tensor[at] for at in itertools.combinations(range(5), order)}
    assert (H.n_nodes, content(H)) == (6, pytest.approx(wanted, rel=1e-5))


def test_a_tensor_too_small_for_an_edge():
    assert Hypergraph.from_tensor(np.ones((2, 2, 2), bool)).n_edges == 0


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: Hypergraph("edges.csv"), TypeError, "hyperpart.read"),
        (lambda: Hypergraph(["ab", "bc"]), TypeError, "edge 0"),
        (lambda: Hypergraph(sparse.eye_array(2)), TypeError, "from_incidence"),
        (lambda: Hypergraph([[1, 2], ["a", None]]), ValueError, "edge 1.*missing"),
        (lambda: Hypergraph([[1, 2], [3, [4]]]), ValueError, "edge 1.*hashable"),
        (lambda: Hypergraph(np.array([[1, 2], [3, 0.5]])), ValueError, "edge 1.*weights="),
        (lambda: Hypergraph([[1], [2]], [1, -1]), ValueError, "edge 1 has weight"),
        (lambda: Hypergraph([[1], [2]], [np.nan, 1]), ValueError, "edge 0 has weight"),
        (lambda: Hypergraph([[1], [2]], [1]), ValueError, "2 edges"),
        (lambda: Hypergraph([[1], [2]], nodes=[1]), ValueError, "edge 1: node 2"),
        (lambda: Hypergraph([[1]], nodes=[1, 1]), ValueError, "more than once"),
        (lambda: Hypergraph([[1]], nodes=range(10**12)), MemoryError, "GiB"),
        (lambda: Hypergraph.from_incidence([[1, np.nan]]), ValueError, r"\(0, 1\) is nan"),
        (lambda: Hypergraph.from_incidence([1, 0]), ValueError, "nodes × edges"),
        (lambda: Hypergraph.from_incidence([["a"]]), TypeError, "real numbers"),
        (lambda: Hypergraph.from_incidence([[1]], nodes=[1, 2]), ValueError, "1 rows"),
        (lambda: Hypergraph.from_incidence(sparse.coo_array((2, 10**12))), MemoryError, "GiB"),
        (lambda: Hypergraph.from_pairs([1, 2], [1]), ValueError, "2 node ids but 1"),
        (lambda: Hypergraph.from_pairs("who", "paper"), TypeError, "column of ids"),
        (lambda: Hypergraph.from_pairs([1, 2], [1, None]), ValueError, r"edge_ids\[1\]"),
        (lambda: Hypergraph.from_pairs([1, 2], [1, 1], [1, 2]), ValueError, r"weights\[1\]"),
        (lambda: Hypergraph.from_pairs([1], [5], {}), ValueError, "edge 5"),
        (lambda: Hypergraph.from_tensor(np.ones((3, 3, 2))), ValueError, "shape"),
        (lambda: Hypergraph.from_tensor([[0, 1], [2, 0]]), ValueError, r"symmetric.*\(0, 1\)"),
        (lambda: Hypergraph.from_tensor([[0, 1], [-1, 0]]), ValueError, r"\(1, 0\) is -1"),
        (lambda: Hypergraph.from_tensor(np.broadcast_to(1, (10**5,) * 3)), MemoryError, "GiB"),
    ],
)
def test_bad_input_names_the_cause_and_the_place(build, error, message):
    with pytest.raises(error, match=message):
        build()


@pytest.mark.parametrize("threads", [1, 16])
@pytest.mark.parametrize("flaw", [None, "repeated edge", "repeated pin"])
@pytest.mark.parametrize(
    ("n", "size", "share"), [(700, 2, 0.1), (130, 3, 0.04), (30, 3, 1), (17, 7, 0.3)]
)
def test_dense_edges_come_in_order_with_their_weights(n, size, share, flaw, threads):
    rng = np.random.default_rng(0)
    edges = np.array(list(itertools.combinations(range(n), size)))
    edges = rng.permuted(rng.permutation(edges[rng.random(len(edges)) < share]), axis=1)
    if flaw:
        edges[5] = edges[0] if flaw == "repeated edge" else edges[5, 0]
    for weights in (np.ones(len(edges)), rng.random(len(edges))):
        expected = {}
        for edge, weight in zip(edges.tolist(), weights, strict=True):
            key = tuple(sorted(set(edge)))
            expected[key] = expected.get(key, 0) + weight
        H = Hypergraph(edges, weights, range(n), threads=threads)
        in_order = sorted(expected.items(), key=lambda item: (len(item[0]), item[0]))
        assert list(zip(H.edges(), H.weights, strict=True)) == in_order


@pytest.mark.parametrize("prefix", ["", "https://example.org/item/"])
def test_many_names_are_sorted(prefix):
    rng = np.random.default_rng(0)
    names = [prefix + "é" * (x % 7) + str(x) for x in rng.integers(10**5, size=10**5).tolist()]
    names[:2] = prefix, prefix + "\0"
    H = Hypergraph.from_pairs(names, np.arange(len(names)) // 2)
    assert H.nodes.tolist() == sorted(set(names))
    assert set(H.edges()) == {tuple(sorted(set(names[i : i + 2]))) for i in range(0, 10**5, 2)}
