"""A bundle with two setups. In the second, the demo's scene fills half of a wider image."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from headway import Monitor
from headway.errors import BundleError
from headway.runtime.bundle import read_bundle, setup_folder
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip, noisy, write_quickly


@pytest.fixture(scope="module")
def two_setups(tmp_path_factory):
    folder = shutil.copytree(DEMO_BUNDLE, tmp_path_factory.mktemp("setups") / "bundle")
    first, place = read_bundle(folder), shutil.copytree(DEMO_BUNDLE, setup_folder(folder, 1))
    [camera] = first.cameras
    left, top, right, bottom = camera.crop
    crop = (1 + left) / 2, top, (1 + right) / 2, bottom
    profile = replace(first.profile, peaks=first.profile.peaks[-3:])
    cameras = (replace(camera, crop=crop, aspect=2 * camera.aspect),)
    (second := replace(first, cameras=cameras, profile=profile)).save_manifest(place)
    first.with_setups([second]).save_manifest(folder)
    return folder


def elsewhere(frames):
    return [(t, np.hstack([np.full_like(image, (20, 140, 40)), image])) for t, image in frames]


def watch(monitor, frames):
    monitor.next_episode()
    return [monitor.step(image, t) for t, image in frames]


def test_each_episode_is_judged_in_its_own_setup_and_the_first_is_as_it_was(two_setups, monitor):
    both, dropped = Monitor.load(two_setups), clip("dropped_object")[::2]
    assert watch(both, elsewhere(clip("success")[::2]))[-1].outcome == "success"
    here, there = watch(both, dropped), watch(both, elsewhere(dropped))
    assert here == watch(monitor, dropped)
    near, far = (next(each for each in run if each.failing) for run in (here, there))
    assert (far.t, far.place.x) == pytest.approx((near.t, (1 + near.place.x) / 2), abs=0.05)
    assert far.alarm_rate >= 0.25 > min(each.alarm_rate for each in here)
    assert both.heat_maps["camera"].crop[0] >= 0.5


def test_a_robot_that_is_moved_while_blind_is_found_again_but_a_cover_changes_nothing(two_setups):
    monitor, frames = Monitor.load(two_setups), clip("success")[::2]
    cover = np.random.default_rng(0).integers(0, 255, frames[0][1].shape, np.uint8)
    covered = [(t, noisy(cover, n)) for n, (t, _) in enumerate(frames[12:18])]
    assert watch(monitor, frames[:12] + covered)[-1].progress > 0.2
    moved = [monitor.step(image, 10 + t) for t, image in elsewhere(frames)]
    assert moved[-1].outcome == "success"


def test_a_batch_and_a_plan_may_be_in_either_setup(two_setups, tmp_path):
    monitor, frames = Monitor.load(two_setups), clip("success")[::2]
    forks = [monitor.fork(), monitor.fork()]
    for (t, here), (_, there) in zip(frames, elsewhere(frames), strict=True):
        readings = Monitor.step_batch(forks, [here, there], [t, t])
    assert [each.outcome for each in readings] == ["success"] * 2
    (plan := tmp_path / "plan.yaml").write_text(f"sequence: [once: {two_setups}]")
    assert watch(Monitor.load(plan), elsewhere(frames))[-1].completed == ("bundle",)


def test_calibrating_on_another_setups_episodes_names_its_folder(two_setups, headway, tmp_path):
    write_quickly(tmp_path / "run.mp4", [image for _, image in elsewhere(clip("success")[:9])])
    assert str(two_setups / "setups/2") in headway("calibrate", two_setups, tmp_path).refusal()


def test_a_copy_without_a_setup_is_refused(two_setups, tmp_path):
    copy = shutil.copytree(two_setups, tmp_path / "copy", ignore=shutil.ignore_patterns("setups"))
    with pytest.raises(BundleError, match="setups/2 is missing"):
        Monitor.load(copy)


def test_a_setup_with_another_number_of_cameras_is_refused(two_setups, tmp_path):
    place = setup_folder(shutil.copytree(two_setups, tmp_path / "bundle"), 1)
    manifest = json.loads((place / "bundle.json").read_text())
    manifest["cameras"].append(manifest["cameras"][0] | {"name": "wrist"})
    (place / "bundle.json").write_text(json.dumps(manifest))
    with pytest.raises(BundleError, match=r"setups/2"):
        read_bundle(tmp_path / "bundle")
