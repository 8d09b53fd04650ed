import cv2
import numpy as np
import pytest

from headway.runtime.bundle import read_bundle
from headway.runtime.images import prepare
from headway.runtime.start_view import camera_shift
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip

NUDGES = [(8, 0, 0), (-5, 4, 2), (0, -7, -2)]


def nudged(image, right, down, turn):
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), turn, 1)
    matrix[:, 2] += right, down
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("nudge", NUDGES)
@pytest.mark.parametrize("light", [1.0, 0.6])
def test_a_nudge_is_undone_at_the_start(nudge, light):
    bundle, (_, image) = read_bundle(DEMO_BUNDLE), clip("success")[0]
    image = cv2.convertScaleAbs(image, alpha=light)

    def view(image, shift=None):
        return prepare([image], bundle.cameras, bundle.size, {0: shift})[0]

    def error(other):
        return np.abs(other.astype(int) - view(image))[8:-8, 8:-8].mean()

    moved = nudged(image, *nudge)
    shift = camera_shift(bundle.start_view[0], view(moved))
    assert error(view(moved, shift)) < error(view(moved)) / 4


def test_a_camera_in_its_place_another_scene_and_a_blank_one_are_left_alone():
    bundle = read_bundle(DEMO_BUNDLE)
    [start] = bundle.start_view
    views = [prepare([image], bundle.cameras, bundle.size)[0] for _, image in clip("success")]
    blank = np.full_like(start, 128)
    for view in (*views, start[::-1].copy(), blank):
        assert camera_shift(start, view) is None
    assert camera_shift(blank, start) is None


@pytest.mark.parametrize("nudge", NUDGES)
def test_a_nudged_camera_raises_no_alarm_and_hides_no_failure(monitor, nudge):
    def readings(name):
        monitor.reset()
        monitor.step(None, -0.1)
        return [monitor.step(nudged(image, *nudge), t) for t, image in clip(name)]

    success = readings("success")
    assert success[-1].succeeded
    assert not any(each.failing or each.stalled for each in success)
    assert any(each.failing for each in readings("dropped_object"))
