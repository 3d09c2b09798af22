"""Each pin's value is kept wherever it can be."""

import io
import json
import pickle

import numpy as np
import pytest
from scipy import io as scipy_io
from scipy import sparse

import hyperpart as hp

# The first three columns are one set; the first two also have the same values.
COUNTS = np.array([[3, 3, 1, 0], [0.5, 0.5, 7, 1], [0, 0, 0, -2]])
COLUMNS = [[0, 1, 2], [1, 7, 0], [3, 0.5, 0], [3, 0.5, 0]]


def columns(H):
    hp.write(H, file := io.BytesIO(), format="mtx")
    return sorted(scipy_io.mmread(io.BytesIO(file.getvalue()), spmatrix=False).T.toarray().tolist())


def through(H, format):
    hp.write(H, file := io.BytesIO(), format=format)
    return hp.read(io.BytesIO(file.getvalue()), format)


@pytest.mark.parametrize(
    "copy",
    [
        lambda H: H,
        hp.Hypergraph,
        lambda H: pickle.loads(pickle.dumps(H)),
        lambda H: through(H, "hif"),
        lambda H: through(H, "mtx"),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_array])
def test_values_survive(form, copy):
    H = copy(hp.Hypergraph.from_incidence(form(COUNTS)))
    assert columns(H) == COLUMNS
    assert (list(H.edges()), H.weights.tolist()) == ([(0, 1), (1, 2)], [3, 1])


def test_the_order_of_the_edges_changes_nothing():
    counts = np.random.default_rng(0).integers(0, 3, (4, 500))
    one, other = (hp.Hypergraph.from_incidence(x) for x in (counts, counts[:, ::-1]))
    assert pickle.dumps(one) == pickle.dumps(other)


def test_repeated_entries_add_up_and_the_matrix_is_left_alone():
    matrix = sparse.csc_array(([1, 1, 1, 0], [1, 0, 1, 2], [0, 4]))
    assert columns(hp.Hypergraph.from_incidence(matrix)) == [[1, 2, 0]]
    assert matrix.indices.tolist() == [1, 0, 1, 2]


def test_new_weights_and_nodes_keep_the_values():
    H = hp.Hypergraph(hp.Hypergraph.from_incidence(COUNTS), [6, 2], nodes=[2, 1, 0])
    assert columns(H) == sorted(column[::-1] for column in COLUMNS * 2)


@pytest.mark.parametrize("format", ["csv", "hmetis", "npy"])
def test_a_format_without_values_says_so(format):
    with pytest.warns(UserWarning, match="not their values"):
        assert through(hp.Hypergraph.from_incidence(COUNTS), format).weights.tolist() == [3, 1]


def hif(*weights):
    records = [{"edge": 0, "node": i, "weight": w} for i, w in enumerate(weights)]
    return hp.read(io.StringIO(json.dumps({"incidences": records})))


@pytest.mark.parametrize("weight", [float("nan"), float("inf"), 10**400])
def test_a_value_that_is_not_finite_is_refused_by_record(weight):
    with pytest.raises(ValueError, match=r"incidences\[1\] has the weight"):
        hif(1, weight)


def test_a_member_of_value_zero_stays_a_member():
    H = hif(0, 0, 2)
    assert hp.partition(through(H, "hif")).labels.tolist() == [0, 0, 0]
    with pytest.raises(ValueError, match="value is 0"):
        columns(H)
