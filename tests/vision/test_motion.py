from pathlib import Path

import numpy as np
import pytest
from scenes import free_bodies, jointed_arm, turn, with_drifting, with_scattered

import hyperpart as hp
from hyperpart._vision.motion import _epipolar_cost

HOPKINS = Path(__file__).parents[3] / "shared" / "data" / "vision" / "hopkins155.npz"


def error(tracks, truth):
    return hp.misclustered(truth, hp.segment_motion(tracks, len(set(truth)))) / len(truth)


@pytest.mark.parametrize("scene", [free_bodies, jointed_arm])
@pytest.mark.parametrize("k", [2, 3, 5, 7])
def test_many_and_articulated_motions(scene, k):
    assert np.mean([error(*scene(k, seed)) for seed in range(3)]) < 0.02


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("k", [2, 3])
def test_bodies_that_only_slide(k, noise):
    rng = np.random.default_rng(0)
    truth = np.repeat(range(k), 50)
    velocities = np.array([[0, 0], [3, 1], [-1, 2]])[truth, None]
    tracks = rng.uniform(0, 300, (len(truth), 1, 2)) + velocities * np.arange(15)[:, None]
    assert error(tracks + rng.normal(0, noise, tracks.shape), truth) == 0


def test_two_frames_are_enough():
    tracks, truth = free_bodies(2)
    assert error(tracks[:, [0, -1]], truth) < 0.03


def test_units_origin_rotation_order_and_threads_change_nothing():
    tracks, _ = jointed_arm(5)
    order = np.random.default_rng(0).permutation(len(tracks))
    moved = (tracks[order] @ turn(1) + [640, 480]) * 1e-200
    expected = hp.segment_motion(tracks, 5, threads=1)[order]
    assert hp.misclustered(expected, hp.segment_motion(moved, 5, threads=3)) == 0


def test_a_fast_grid_in_reading_order_is_not_taken_for_a_transpose():
    grid = np.mgrid[:8, :8].reshape(2, -1).T[:, None]
    steps = np.arange(10)[:, None]
    tracks = np.vstack([grid + steps * [50, 0], grid + steps * [50, 3]])
    assert error(tracks, [0] * 64 + [1] * 64) == 0


GOOD = free_bodies(2)[0]


@pytest.mark.parametrize(
    ("tracks", "message"),
    [
        (np.where(GOOD[7, 3, 1] == GOOD, np.nan, GOOD), r"tracks\[7, 3, 1\] is NaN"),
        (GOOD.transpose(1, 0, 2), r"looks like \(frames, points, 2\)"),
        (GOOD.T, "x and y come last"),
        (GOOD.reshape(len(GOOD), -1), r"shape \(points, frames, 2\)"),
        (GOOD[:, :1], "at least 2 frames"),
        (GOOD[:9], "too few points"),
        (GOOD[[0] * 50], "distinct points, and there are 1;"),
        (GOOD[:, [0] * 5], "one flat of dimension 2"),
        (np.arange(30)[:, None, None] + GOOD[0], "collinear"),
    ],
)
def test_bad_input_names_its_cause(tracks, message):
    with pytest.raises(ValueError, match=message):
        hp.segment_motion(tracks, 2)


@pytest.mark.skipif(not HOPKINS.exists(), reason="needs the Hopkins 155 data")
def test_hopkins_155_beats_the_published_error_of_rssc():
    archive = np.load(HOPKINS)
    names = {key.split("/")[0] for key in archive}
    assert np.mean([error(archive[f"{n}/tracks"], archive[f"{n}/labels"]) for n in names]) < 0.0095


@pytest.mark.parametrize("add", [with_scattered, with_drifting])
def test_stray_tracks_get_minus_one(add):
    tracks, truth = free_bodies(3)
    labels = hp.segment_motion(add(tracks, truth)[0], 3, outliers=True)
    assert np.mean(labels[len(truth) :] == -1) >= 0.95
    assert hp.misclustered(truth, labels[: len(truth)]) <= 0.01 * len(truth)


@pytest.mark.parametrize(("scene", "k", "seed"), [(free_bodies, 8, 4), (jointed_arm, 5, 13)])
def test_a_large_body_is_not_halved_while_two_small_ones_are_joined(scene, k, seed):
    assert error(*scene(k, seed)) < 0.03


def test_the_epipolar_cost_is_the_noise_under_any_perspective():
    tracks, truth = free_bodies(3)
    points, halved = tracks.reshape(len(tracks), -1), truth + 3 * (tracks[:, 0, 0] > 0)
    for labels in (truth, halved):
        assert _epipolar_cost(points, labels) == pytest.approx(np.log(0.5**2), abs=0.2)
    assert _epipolar_cost(points, np.minimum(truth, 1)) > np.log(0.5**2) + 1
