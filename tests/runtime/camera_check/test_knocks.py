"""A knocked camera is noticed between episodes, and nothing else passes for one."""

import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.knocks import lit_from_aside, with_forearm
from headway import Session
from headway.core.status import SessionListener
from headway.runtime.bundle import read_bundle
from headway.runtime.camera_check.fixtures import fixture_variation
from headway.runtime.camera_check.knocks import KnockDetector, Viewpoint
from headway.runtime.camera_check.stabiliser import Stabiliser
from headway.runtime.memory_bank import Variation
from headway.shipped import DEMO_BUNDLE
from tests.scenes import NUDGES, clip, demo_bank, noisy, nudged

START = clip("success")[0][1]
KNOCKED = nudged(START, 32, 0, 0)


@pytest.fixture(scope="module")
def demo():
    return read_bundle(DEMO_BUNDLE)


def moved(bundle, *images):
    detector = KnockDetector(bundle)
    for image in images:
        detector.check([image])
    return detector.moved.get(0)


def show(session, image, seconds):
    """Go on from the session's last step, at 5 Hz."""
    began = session.status.reading.t
    for number in range(1, round(5 * seconds) + 1):
        session.step(noisy(image, number), began + number / 5)


@pytest.mark.parametrize(
    ("right", "down", "turn"), [(30, 0, 0), (-25, 25, 0), (0, -35, 0), (0, 0, 15), (0, 0, 180)]
)
def test_a_knock_is_measured(demo, right, down, turn):
    found, side = moved(demo, nudged(START, right, down, turn)), 212
    assert found.rotation == pytest.approx(turn, abs=1)
    if not turn:
        assert (found.right, found.down) == pytest.approx((right / side, down / side), abs=0.02)


def test_the_arm_objects_a_person_other_light_and_a_nudge_are_no_knock(demo):
    rng = np.random.default_rng(0)
    scenes = [image for name in ("success", "dropped_object") for _, image in clip(name)[::15]]
    scenes += [change(s, None, rng) for s in scenes for change in (with_forearm, lit_from_aside)]
    scenes += [nudged(START, *nudge) for nudge in NUDGES]
    assert not any(moved(demo, scene) for scene in scenes)


@pytest.mark.parametrize("unseen", [None, START // 20, noisy(np.full_like(START, 120), 0)])
def test_a_camera_that_shows_no_fixtures_keeps_its_verdict(demo, unseen):
    assert not moved(demo, START, unseen)
    assert moved(demo, KNOCKED, unseen)


def test_a_camera_that_moved_in_the_demonstrations_is_not_checked(demo):
    bank, rng = demo_bank(), np.random.default_rng(0)
    carried = np.array([np.roll(each, rng.integers(4, size=2), (1, 2)) for each in bank.patches])
    assert not moved(replace(demo, variation=replace(bank, patches=carried).variation), KNOCKED)
    assert not moved(replace(demo, start_view=None), KNOCKED)


def test_the_monitor_says_which_cameras_it_checks(monitor, monkeypatch):
    assert monitor.fork().fixed_cameras == monitor.cameras
    monkeypatch.setitem(vars(monitor.bundles[0]), "variation", Variation(*np.ones((2, 1, 4, 4))))
    assert monitor.fork().fixed_cameras == ()


def test_ready_is_false_from_a_knock_until_the_camera_is_back(monitor):
    session, events = Session(monitor), []
    session.listeners.append(listener := SessionListener())
    listener.on_event = lambda event, _: events.append(event.kind)
    show(session, START, 1)
    assert session.status.ready
    show(session, KNOCKED, 1)
    assert (session.status.ready, monitor.ready) == (False, False)
    assert re.match(
        r"1[456]% right, 0% down(, zoomed by 1.01)?$", str(monitor.moved_cameras["camera"])
    )
    session.start()
    show(session, KNOCKED, 0.4)
    session.stop()
    assert events == ["start", "invalid_start", "stop"]
    show(session, KNOCKED, 0.4)  # It is registered to the knocked view now.
    show(session, START, 1.4)
    assert session.status.ready


def test_a_knock_starts_no_automatic_episode(monitor):
    session = Session(monitor, automatic=True)
    show(session, START, 1.4)
    show(session, KNOCKED, 0.2)
    assert not session.episode
    show(session, START, 1.6)
    show(session, clip("success")[15][1], 0.2)
    assert session.episode


def test_the_check_runs_twice_a_second_and_never_in_an_episode(monitor, monkeypatch):
    checks, align = [], Viewpoint.align
    monkeypatch.setattr(Viewpoint, "align", lambda *a, **k: checks.append(1) or align(*a, **k))
    session = Session(monitor)
    show(session, START, 2)
    assert len(checks) == 4
    session.start()
    show(session, START, 1)
    assert len(checks) == 4


@pytest.mark.parametrize(("always", "one_pose"), [(0, False), (1, False), (4, True), (10, True)])
def test_a_plain_strip_that_all_poses_share_does_not_make_them_one(always, one_pose):
    rows = np.arange(16).reshape(1, 16, 1).repeat(16, axis=2)
    variation = Variation(overall=1.0 * (rows >= always), within=1.0 * (rows >= 10))
    assert (fixture_variation(variation, 0) is not None) == one_pose


def test_a_wrist_camera_is_not_taken_for_fixed_by_its_dark_border(demo):
    border = np.ones((1, 16, 16))
    border[..., [0, -1]] = 0
    variation = Variation(border, border)
    assert fixture_variation(variation, 0) is None
    assert not Stabiliser(replace(demo, variation=variation), 0, START).fixed
