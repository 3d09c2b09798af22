import numpy as np
import pytest
from scenes import flats, with_scattered
from scipy.stats import multivariate_normal, ortho_group

import hyperpart as hp
from hyperpart import _core
from hyperpart._runtime.execution import Context
from hyperpart._vision.points import nearest_neighbours


@pytest.mark.parametrize(
    ("sizes", "dim", "d", "noise"),
    [
        ([100] * 3, 1, 2, 0.02),
        ([60] * 5, 1, 3, 0.02),
        ([150] * 3, 2, 3, 0.02),
        ([300, 25, 25, 75], 2, 3, 0.005),
        ([40] * 5, 5, 30, 0.05),
        ([20] * 3, 2, 500, 0.01),
    ],
)
def test_nearly_as_good_as_knowing_the_flats(sizes, dim, d, noise):
    points, truth, nearest = flats(sizes, dim, d, noise, seed=1)
    labels = hp.cluster_subspaces(points, len(sizes), dim)
    assert hp.misclustered(truth, labels) <= hp.misclustered(truth, nearest) + 0.02 * len(truth)


@pytest.mark.parametrize(("dim", "d"), [(1, 2), (2, 3), (3, 10)])
def test_exact_flats_are_recovered_exactly(dim, d, instruction_set):
    points, truth, _ = flats([50] * 3, dim, d, 0)
    np.testing.assert_array_equal(hp.cluster_subspaces(points, 3, dim), truth)


def test_close_parallel_lines_are_not_cut_across():
    rng = np.random.default_rng(0)
    truth = np.repeat(range(4), 80)
    points = np.c_[rng.uniform(-1, 1, 320), rng.normal(0.1 * truth, 0.008)]
    np.testing.assert_array_equal(hp.cluster_subspaces(points, 4, 1), truth)


def test_a_line_beside_a_plane():
    line, plane = flats([80], 1, 3, 0.002, seed=1)[0], flats([160], 2, 3, 0.002, seed=2)[0]
    labels = hp.cluster_subspaces(np.vstack([line, plane]), 2, 2)
    assert hp.misclustered([0] * 80 + [1] * 160, labels) <= 2


@pytest.mark.parametrize("scale", [1e-170, 1, 1e170])
def test_units_origin_rotation_and_order_change_nothing(scale):
    points, _, _ = flats([120] * 3, 2, 3, 0.03)
    order = np.random.default_rng(0).permutation(len(points))
    moved = (points[order] @ ortho_group.rvs(3, random_state=0) + 1000) * scale
    expected = hp.cluster_subspaces(points, 3, 2)[order]
    assert hp.misclustered(expected, hp.cluster_subspaces(moved, 3, 2)) == 0


def test_threads_change_nothing():
    points, _, _ = flats([2000] * 3, 2, 3, 0.03)
    one, three = (hp.cluster_subspaces(points, 3, 2, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_a_small_flat_among_100000_points_is_found():
    points, truth, nearest = flats([60_000, 39_900, 100], 1, 3, 0.005)
    labels = hp.cluster_subspaces(points, 3, 1)
    assert hp.misclustered(truth, labels) <= hp.misclustered(truth, nearest) + 50


def test_copies_share_a_label_and_count_once():
    points, _, _ = flats([40] * 2, 1, 2, 0.01)
    rows = np.r_[np.arange(80), np.full(500, 3), np.arange(80)]
    expected = hp.cluster_subspaces(points, 2, 1)[rows]
    np.testing.assert_array_equal(hp.cluster_subspaces(points[rows], 2, 1), expected)


def test_any_array_layout_works():
    points = np.round(1000 * flats([40] * 2, 1, 2, 0.01)[0])
    expected = hp.cluster_subspaces(points, 2, 1)
    frozen = np.asfortranarray(points)
    frozen.flags.writeable = False
    for form in (points.astype(">i2"), points.astype("f4"), points.tolist(), frozen):
        np.testing.assert_array_equal(hp.cluster_subspaces(form, 2, 1), expected)


@pytest.mark.parametrize("seed", range(8))
def test_every_label_is_used_even_without_structure(seed):
    rng = np.random.default_rng(seed)
    k, dim = rng.integers(2, 7), rng.integers(1, 3)
    points = rng.normal(size=(k * (dim + 2) + seed, 3))
    assert set(hp.cluster_subspaces(points, k, dim)) == set(range(k))


def test_more_clusters_than_exact_flats_still_keeps_the_flats_apart():
    points, truth, _ = flats([60] * 2, 1, 2, 0)
    labels = hp.cluster_subspaces(points, 4, 1)
    assert len(set(labels)) == len(set(zip(truth, labels, strict=True))) == 4


def test_one_cluster_needs_no_structure():
    assert hp.cluster_subspaces([[0, 0], [1, 1]], 1, 1).tolist() == [0, 0]


GOOD = flats([20] * 2, 1, 3, 0.01)[0]


@pytest.mark.parametrize(
    ("points", "k", "dim", "error", "message"),
    [
        (np.where(GOOD[7, 1] == GOOD, np.nan, GOOD), 2, 1, ValueError, r"points\[7, 1\] is NaN"),
        (np.ma.masked_equal(GOOD, GOOD[7, 1]), 2, 1, ValueError, r"points\[7, 1\] .* masked"),
        (GOOD.T, 2, 1, ValueError, "transpose"),
        (GOOD[:5], 2, 1, ValueError, "too few points"),
        (GOOD[:0], 1, 1, ValueError, "too few points"),
        (np.ones((40, 3)), 2, 1, ValueError, "distinct points, and there are 1;"),
        (np.outer(range(40), [0.1, 0.2, 0.3]) + 5, 2, 1, ValueError, "collinear"),
        (GOOD * [1, 1, 0], 2, 2, ValueError, "one flat of dimension 2"),
        (GOOD[:, 0], 2, 1, ValueError, r"shape \(n, d\)"),
        ([[1, 2], [3]], 2, 1, ValueError, r"shape \(n, d\), must be made of real numbers"),
        (GOOD + 1j, 2, 1, TypeError, "real numbers"),
        (GOOD, 2, 3, ValueError, "dim must be below"),
        (GOOD, 0, 1, ValueError, "k must be at least 1"),
        (GOOD, 10**12, 1, ValueError, "too few points"),
        (GOOD, 2.5, 1, TypeError, "k must be an integer"),
    ],
)
def test_bad_input_names_its_cause(points, k, dim, error, message):
    with pytest.raises(error, match=message):
        hp.cluster_subspaces(points, k, dim)


def test_work_that_cannot_fit_is_refused():
    points = np.random.default_rng(0).normal(size=(300_000, 2))
    with pytest.raises(MemoryError, match="GiB"):
        hp.cluster_subspaces(points, 90_000, 1)


def test_affinities_match_least_squares(instruction_set):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 5)).astype(np.float32)
    faces = np.array([rng.permutation(30)[:3] for _ in range(64)], np.int32)
    faces[0, 2] = faces[0, 1]  # spans only a line
    distances = np.empty((30, 64))
    for f, face in enumerate(faces):
        offsets = (points - points[face[0]]).T.astype(float)
        axes = offsets[:, face[1:]]
        distances[:, f] = np.sum((offsets - axes @ np.linalg.lstsq(axes, offsets)[0]) ** 2, axis=0)
        distances[face, f] = np.inf
    expected = np.exp(-distances / np.sort(distances)[:, 4:5])
    found = _core.flat_affinities(Context(), points, faces, 4)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_neighbours_match_sorting():
    points = np.random.default_rng(0).normal(size=(50, 7))
    expected = np.argsort(np.linalg.norm(points[:, None] - points, axis=2))
    for count in (1, 6, 49):
        found = nearest_neighbours(points, count, Context())
        np.testing.assert_array_equal(found, expected[:, 1 : count + 1])


def test_a_point_is_never_its_own_neighbour():
    found = nearest_neighbours(np.zeros((9, 2)), 3, Context())
    assert found.shape == (9, 3)
    assert (found != np.arange(9)[:, None]).all()


def test_shares_match_gaussian_densities(instruction_set):
    rng = np.random.default_rng(0)
    points, means = rng.normal(size=(37, 3)), rng.normal(size=(2, 1, 3))
    axes = np.eye(3) + rng.normal(0, 0.2, (2, 3, 3))
    whiteners = np.concatenate([-means @ axes, axes], axis=1)
    shares, moments = _core.share_points(Context(), points, whiteners, -np.log(np.linalg.det(axes)))
    covariances = np.linalg.inv(axes @ axes.transpose(0, 2, 1))
    densities = np.transpose(
        [multivariate_normal(means[c, 0], covariances[c]).pdf(points) for c in (0, 1)]
    )
    np.testing.assert_allclose(shares, densities / densities.sum(axis=1, keepdims=True))
    lifted = np.c_[np.ones(37), points]
    np.testing.assert_allclose(moments, np.einsum("ic,ia,ib->cab", shares, lifted, lifted))


def test_kernels_refuse_bad_arguments_and_survive_nan():
    context, points = Context(), np.full((5, 2), np.nan, np.float32)
    faces = np.zeros((32, 2), np.int32)
    for bad, rank in [(faces + 5, 0), (faces - 1, 0), (faces[:31], 0), (faces, 32), (faces[0], 0)]:
        with pytest.raises(ValueError, match="face|matrix"):
            _core.flat_affinities(context, points, bad, rank)
    with pytest.raises(ValueError, match="whitener"):
        _core.share_points(context, points, np.ones(5), np.ones(1))
    assert not _core.flat_affinities(context, points, faces, 3).any()


@pytest.mark.parametrize(
    ("k", "dim", "d", "noise"),
    [(3, 1, 2, 0.002), (3, 2, 3, 0.002), (1, 1, 3, 0.01), (3, 4, 30, 0.01), (2, 1, 3, 0)],
)
def test_scattered_points_get_minus_one_and_the_rest_keep_their_labels(k, dim, d, noise):
    points, truth, _ = flats([200] * k, dim, d, noise)
    plain = hp.misclustered(truth, hp.cluster_subspaces(points, k, dim))
    for data in (points, with_scattered(points, truth)[0]):
        labels = hp.cluster_subspaces(data, k, dim, outliers=True)
        assert np.count_nonzero(labels[len(truth) :] >= 0) <= 0.05 * (len(data) - len(truth))
        assert hp.misclustered(truth, labels[: len(truth)]) <= plain + 0.01 * len(truth)


def test_outliers_do_not_blur_two_nearly_parallel_lines_into_one():
    points, truth, _ = flats([200] * 3, 1, 2, 0.002, seed=113)
    labels = hp.cluster_subspaces(with_scattered(points, truth)[0], 3, 1, outliers=True)
    assert hp.misclustered(truth, labels[:600]) < 15


@pytest.mark.parametrize("count", [6, 7, 12])
def test_outliers_among_very_few_points_leave_k_clusters(count):
    points = np.random.default_rng(count).random((count, 3))
    assert set(hp.cluster_subspaces(points, 2, 1, outliers=True)) >= {0, 1}


@pytest.mark.parametrize(("sizes", "seed"), [([200] * 3, 122), ([100] * 4, 123), ([100] * 4, 130)])
def test_no_flat_is_spent_on_outliers_while_two_lines_are_joined(sizes, seed):
    points, truth, nearest = flats(sizes, 1, 2, 0.002, seed)
    labels = hp.cluster_subspaces(with_scattered(points, truth)[0], len(sizes), 1, outliers=True)
    assert hp.misclustered(truth, labels[: len(truth)]) <= hp.misclustered(truth, nearest) + 8
    assert np.mean(labels[len(truth) :] == -1) > 0.9
