"""What a camera does to its view is undone or named, and is never a verdict."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.real.disturbances import (
    BLINDING,
    CROPPING,
    PARTIAL,
    UNDONE,
    blended,
    gained,
    half_covered,
)
from headway.core.camera import Camera
from headway.evaluation.replay import replay
from headway.recordings.episode import Frame
from headway.recordings.formats.video import write_video
from headway.runtime.camera_check.canvas import Canvas
from headway.runtime.camera_check.check import CameraCheck
from headway.runtime.camera_check.obstruction import ObstructionDetector, Sample
from headway.runtime.camera_check.reference import Probes, Reference
from headway.runtime.camera_check.repeats import FreezeDetector
from headway.runtime.camera_check.trained_view import TrainedView
from headway.runtime.images import thumbnail
from headway.runtime.memory_bank import Variation
from tests.scenes import NUDGES, clip, noisy, nudged, shifted

CAUSES = {
    "Knocked by 45%": "unrecognised",
    "Grey": "wrong_colours",
    "Red and blue swapped": "wrong_colours",
    "Swapped midway": "wrong_colours",
    "Three times the exposure": "overexposed",
    "Out of focus": "blurred",
    "Mostly covered": "unrecognised",
    "Green in its lowest third": "unrecognised",
    "Frozen on two buffers": "frozen",
}


def frames_of(name):
    return [Frame(t, (image,), {}) for t, image in clip(name)]


def spoilt_until_the_last_second(change):
    frames = frames_of("success")
    return list(change(frames, np.random.default_rng(0)))[:-10] + frames[-10:]


def readings_of(monitor, frames):
    return [reading for _, reading in replay(monitor, frames)]


def alarmed(readings):
    return any(each.failing or each.stalled for each in readings)


@pytest.mark.slow
@pytest.mark.parametrize("name", UNDONE | CROPPING)
def test_what_can_be_undone_raises_no_alarm_and_hides_no_failure(monitor, name):
    success, dropped = (
        readings_of(monitor, (UNDONE | CROPPING)[name](frames_of(each), np.random.default_rng(0)))
        for each in ("success", "dropped_object")
    )
    assert (success[-1].outcome, alarmed(success)) == ("success", False)
    assert (dropped[-1].outcome, alarmed(dropped)) == ("failure", True)


@pytest.mark.slow
@pytest.mark.parametrize("name", BLINDING)
def test_the_rest_is_blindness_with_its_cause_until_the_view_is_right_again(monitor, name):
    readings = readings_of(monitor, spoilt_until_the_last_second(BLINDING[name]))
    assert not alarmed(readings)
    assert {(each.outcome, each.cause) for each in readings[36:-10]} == {("unknown", CAUSES[name])}
    assert not readings[-1].blind


@pytest.mark.slow
@pytest.mark.parametrize("name", PARTIAL)
def test_a_fault_in_a_part_of_the_view_is_no_verdict_and_ends_with_the_fault(monitor, name):
    readings = readings_of(monitor, spoilt_until_the_last_second(PARTIAL[name]))
    assert not alarmed(readings)
    assert not readings[-1].blind


@pytest.mark.parametrize("every", [1, 3])
def test_a_finger_blinds_the_monitor_until_it_is_gone_and_then_hides_no_failure(monitor, every):
    frames = [
        Frame(t, (blended(image, (90, 55, 45), 0.7, 0.9, 0.4) if 1.5 < t < 4 else image,), {})
        for t, image in clip("dropped_object")[::every]
    ]
    readings = readings_of(monitor, frames)
    assert {each.cause for each in readings if 3.3 < each.t < 4} == {"unrecognised"}
    assert (readings[-1].outcome, readings[-1].failing) == ("failure", True)


@pytest.mark.parametrize("begins", [1.5, 3, 4.5])
def test_a_smudge_over_the_moving_arm_blinds_the_monitor(monitor, begins):
    def smudged(image):
        return blended(image, cv2.blur(image, (30, 30)), 0.5, 0.4, 0.35)

    frames = (Frame(t, (smudged(i) if t > begins else i,), {}) for t, i in clip("success"))
    readings = readings_of(monitor, frames)
    assert (readings[-1].cause, alarmed(readings)) == ("unrecognised", False)


def test_a_frame_that_happens_to_look_clear_does_not_end_a_fault():
    detector, view = ObstructionDetector(), np.zeros((32, 32, 3), np.uint8)

    def obstructed(t, level):
        small, distances = np.full((8, 8, 3), 100), np.zeros((8, 8))
        small[:3], distances[:3] = 100 + level, level / 100
        return detector.update(Sample(t, view, small, distances), np.ones((8, 8)))

    levels = [0] * 5 + [50] * 6 + [0, 0, 50] + [0] * 5
    found = [obstructed(number / 8, level) for number, level in enumerate(levels)]
    assert found == [False] * 5 + [True] * 11 + [False] * 3


def test_a_cover_that_hides_all_movement_is_no_frozen_camera(monitor):
    frames = clip("success")
    covered = half_covered(frames[20][1])
    readings = readings_of(monitor, (Frame(t, (covered if t > 2 else i,), {}) for t, i in frames))
    assert {each.cause for each in readings if each.blind} == {"unrecognised"}


@pytest.mark.parametrize(("gain", "offset"), [(0.6, 70), (0.8, 20), (1.15, -20)])
def test_another_contrast_is_undone_in_the_dark_tones_that_no_fixture_has(gain, offset):
    rng, whole = np.random.default_rng(0), np.ones((60, 60), bool)
    first, steady = rng.integers(170, 180, (60, 60, 3), np.uint8), np.indices((60, 60))[0] > 20
    first[:20] = rng.integers(20, 60, (20, 60, 3), np.uint8)
    live = cv2.convertScaleAbs(first, alpha=gain, beta=offset)
    table = Reference(first, steady, whole).tone_curve(live, whole, 0.025, None)
    assert cv2.absdiff(cv2.LUT(live, table), first).max() <= 3


@pytest.mark.parametrize("side", [6, 12, 25])
@pytest.mark.parametrize("overlap", [0, 0.5, 0.8])
def test_things_that_lie_elsewhere_on_a_plain_table_are_no_change_of_contrast(side, overlap):
    first, whole = np.full((60, 60, 3), 100, np.uint8), np.ones((60, 60), bool)
    first[:side, :side] = 240
    live = noisy(np.roll(first, round(side * (1 - overlap)), axis=1), 0)
    assert Reference(noisy(first, 1), whole, whole).tone_curve(live, whole, 0.025, None) is None


def test_colours_that_change_and_keep_their_mean_are_looked_at():
    """A blue wall over an orange table has the same mean and the same green when swapped."""
    image = noisy(np.repeat([(60, 120, 180), (180, 120, 60)], 120 * 320, 0).reshape(240, 320, 3), 0)
    probes = Probes(Canvas(Camera(""), image), image, np.argwhere(np.ones((96, 128)))[::31, ::-1])
    assert (probes.changed(image), probes.changed(image[..., ::-1])) == (False, True)


@pytest.mark.parametrize("name", ["success", "stall", "dropped_object"])
def test_a_camera_in_its_place_is_left_alone(monitor, name):
    check, frames = CameraCheck(monitor.bundles[0], 0), clip(name)
    checked = [check.check(image, t) for t, image in frames]
    assert not any(each.fault or each.unseen is not None for each in checked)


def test_a_camera_that_no_longer_sees_the_task_has_moved(monitor):
    frames = (Frame(t, (nudged(i, 0, 70 * (t > 2), 0),), {}) for t, i in clip("success"))
    readings = readings_of(monitor, frames)
    assert (readings[-1].cause, alarmed(readings)) == ("moved", False)


@pytest.mark.parametrize("name", ["Upside down", "Wider"])
def test_a_moving_camera_that_flips_or_widens_is_put_right(monitor, name):
    wrist = replace(monitor.bundles[0], variation=Variation(*np.ones((2, 1, 4, 4))))
    frames = [Frame(t, (nudged(image, 4 * t, 0, t),), {}) for t, image in clip("success")]
    changed, views = UNDONE[name](frames, None), []
    for each in (frames, changed):
        check = CameraCheck(wrist, 0)
        views.append([check.check(frame.images[0], frame.t).view for frame in each])
    assert np.abs(np.subtract(*views, dtype=int)).mean() < 2


def test_a_moving_camera_is_blind_for_as_long_as_its_colours_are_swapped(monitor):
    wrist = replace(monitor.bundles[0], variation=Variation(*np.ones((2, 1, 4, 4))))
    check = CameraCheck(wrist, 0)
    for t, image in clip("success"):
        view, swapped = nudged(image, 4 * t, 0, t), 2 < t < 4
        fault = check.check(view[..., ::-1].copy() if swapped else view, t).fault
        assert fault == ("wrong_colours" if swapped else None)


@pytest.mark.slow
@pytest.mark.parametrize("buffers", [1, 2, 3])
def test_a_freeze_is_seen_through_a_lossy_codec(monitor, tmp_path, buffers):
    images = [image for _, image in clip("success")]
    write_video(tmp_path / "a.mp4", images[:30] + images[30 : 30 + buffers] * (45 // buffers), 10)
    readings = readings_of(monitor, (Frame(t, (i,), {}) for t, i in clip("a", tmp_path)))
    assert {each.cause for each in readings[40:]} == {"frozen"}
    assert not alarmed(readings)


@pytest.mark.parametrize("last_step", [0.2, 1])
@pytest.mark.parametrize("settling", [0, 4])
def test_a_coded_freeze_may_follow_a_small_step_and_take_time_to_settle(last_step, settling):
    def picture(left, number):
        image = np.full((96, 96, 3), 100, np.uint8)
        image[:, round(left) : round(left) + 20] = 128
        image[0, : 40 if number < 10 + settling else 1] += number % 7 + 1  # The codec's doing.
        return image

    detector, places = FreezeDetector(0.5), [*range(0, 45, 5), *[40 + 5 * last_step] * 16]
    images = [picture(left, number) for number, left in enumerate(places)]
    faults = [detector.fault(i, thumbnail(i[None])[0], n / 20) for n, i in enumerate(images)]
    assert set(faults[:9]) == {None}
    assert "frozen" in faults[19:23]


@pytest.mark.parametrize("right", [-40, -15, 25, 60])
def test_the_pose_that_one_torn_frame_suggests_is_dropped_again(monitor, right):
    check, image = CameraCheck(monitor.bundles[0], 0), clip("success")[-1][1]
    images = [noisy(image, seed) for seed in range(8)]
    images[4][110:] = np.roll(images[4][110:], right, axis=1)
    *_, last = (check.check(each, number / 10) for number, each in enumerate(images))
    assert (last.fault, last.unseen) == (None, None)


@pytest.mark.parametrize("gains", [(1.08, 0.92, 1.08), (0.85, 1, 1.1)])
def test_a_colour_correction_outlasts_a_change_of_the_scene_and_ends_with_the_cast(gains):
    rng, whole = np.random.default_rng(0), np.ones((60, 60), bool)
    first = rng.integers(60, 200, (60, 60, 3), np.uint8)
    reference, changed = Reference(first, whole, whole), first.copy()
    changed[:20] = rng.integers(60, 200, (20, 60, 3), np.uint8)
    held = reference.tone_curve(gained(first, gains), whole, 0.025, None)
    assert held is not None
    assert reference.tone_curve(gained(changed, gains), whole, 0.025, None) is None
    assert reference.tone_curve(gained(changed, gains), whole, 0.025, held) is held
    assert reference.tone_curve(changed, whole, 0.025, held) is None


@pytest.mark.slow
@pytest.mark.parametrize("right", [-90, -50, 50, 110])
def test_a_camera_that_was_knocked_before_raises_no_alarm(monitor, right):
    frames = (Frame(t, (nudged(i, right, 0, 0),), {}) for t, i in clip("success"))
    readings = readings_of(monitor, frames)
    assert not alarmed(readings)
    assert readings[-1].succeeded or readings[-1].cause == "moved"


@pytest.mark.parametrize("miss", [3, 4])
def test_a_start_that_misses_the_trained_views_edges_is_not_blurred(miss):
    start, whole = np.full((128, 128, 3), 120, np.uint8), np.ones((128, 128), bool)
    start[:, 10::32] = start[:, 11::32] = 170
    reference = TrainedView(Canvas(Camera(""), start), start, whole, whole).reference
    missed = np.roll(start, miss, axis=1)
    faults = (
        reference.fault(i, whole, None, aligned=True) for i in (missed, cv2.blur(start, (7, 7)))
    )
    assert list(faults) == [None, "blurred"]


def test_a_camera_that_had_several_poses_in_training_may_begin_in_any(monitor):
    bundle = monitor.bundles[0]
    varied = bundle.variation._replace(overall=np.ones_like(bundle.variation.overall))
    image = nudged(clip("success")[0][1], 0, 70, 0)
    assert CameraCheck(bundle, 0).check(image, 0).fault == "moved"
    assert not CameraCheck(replace(bundle, variation=varied), 0).check(image, 0).fault


def test_other_things_may_be_put_in_view_of_a_camera_that_stays(monitor):
    check = CameraCheck(monitor.bundles[0], 0)
    frames = clip("stall")[:5] + shifted(clip("success"), 0.5)
    assert not any(check.check(image, t).fault for t, image in frames)


@pytest.mark.parametrize("nudge", NUDGES)
def test_a_slip_is_undone(monitor, nudge):
    def last_view(change):
        check = CameraCheck(monitor.bundles[0], 0)
        views = [check.check(change(i) if t > 1 else i, t).view for t, i in clip("success")[:20]]
        return views[-1][8:-8, 8:-8].astype(int)

    difference = last_view(lambda image: nudged(image, *nudge)) - last_view(lambda image: image)
    assert np.abs(difference).mean() < 1.5


@pytest.mark.slow
@pytest.mark.parametrize("nudge", NUDGES)
def test_a_camera_that_was_nudged_before_raises_no_alarm_and_hides_no_failure(monitor, nudge):
    success, dropped = (
        readings_of(monitor, (Frame(t, (nudged(image, *nudge),), {}) for t, image in clip(name)))
        for name in ("success", "dropped_object")
    )
    assert (success[-1].succeeded, alarmed(success), alarmed(dropped)) == (True, False, True)
