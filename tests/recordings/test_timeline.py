from types import SimpleNamespace

import numpy as np
import pytest

from headway.recordings.episode import Episode
from headway.recordings.timeline import Timeline


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([1e9, 1e9 + 0.08, 1e9 + 0.21, 1e9 + 0.3], [0, 0.08, 0.21, 0.3]),
        ([0, 0, 0, 0], [0, 0.1, 0.2, 0.3]),
        ([7, 7, 7, 7], [0, 0.1, 0.2, 0.3]),
        ([7, 7.15, 7.1, 7.3], [0, 0.15, 0.25, 0.3]),
        ([7, 7.1, 1e9, 1e9 + 0.05], [0, 0.1, 0.2, 0.25]),
        ([100, 100.1, 1, 1.05], [0, 0.1, 0.2, 0.25]),
    ],
    ids=["sound", "zero", "repeated", "out of order", "clock set", "looped"],
)
def test_time_rises_whatever_the_stamps_do(stamps, expected):
    timeline = Timeline()
    times = [timeline.place(stamp, n / 10) for n, stamp in enumerate(stamps)]
    assert times == pytest.approx(expected, abs=1e-5)


def placed(stamps, arrivals):
    timeline = Timeline()
    times = [timeline.place(100 + s, a) for s, a in zip(stamps, arrivals, strict=True)]
    return np.array(times) - times[0]


TRUE = np.arange(60) / 10
JITTER = np.random.default_rng(0).uniform(0, 0.03, 60)


@pytest.mark.parametrize("leap", [0.8, 2, 4.5, 1000, -0.5, -2, -50])
@pytest.mark.parametrize("again", [False, True])
def test_a_leap_of_the_stamps_moves_nothing(leap, again):
    stamps = TRUE + leap * (TRUE > 2) + again * leap * (TRUE > 2.5)
    assert placed(stamps, TRUE + JITTER) == pytest.approx(TRUE, abs=0.06)


def test_two_clocks_on_one_topic_move_nothing():
    assert placed(TRUE + 2 * (np.arange(60) % 2), TRUE) == pytest.approx(TRUE, abs=1e-6)


@pytest.mark.parametrize("speed", [0.5, 1, 10, 50])
def test_frames_that_are_dropped_at_any_speed_are_no_leap(speed):
    kept = np.delete(TRUE, range(20, 45))
    assert placed(kept, kept / speed) == pytest.approx(kept, abs=1e-6)


def test_a_queue_that_falls_behind_and_then_drops_its_frames_is_no_leap():
    stamps = np.delete(TRUE, range(21, 40))
    arrivals = np.where(np.isclose(stamps, 2), 3.9, stamps)
    assert placed(stamps, arrivals) == pytest.approx(stamps, abs=1e-6)


def test_a_slow_second_camera_sets_the_pace_and_a_dead_one_is_absent():
    times = {"quick": np.arange(60) / 10, "slow": [0, 1, 2, 3]}
    source = SimpleNamespace(stream=lambda camera, *_: ((t, t) for t in times[camera]))
    frames = list(Episode("a", source).frames(["quick", "slow"]))
    assert max(t - images[1] for t, images, _ in frames if t < 3) < 0.4
    assert {images[1] for _, images, _ in frames} == {0, 1, 2, 3, None}
