"""Finding each marked subgoal's look in demonstrations, with the demo's network for the patches."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from headway_export.heads.subgoal_looks import learn_looks

from headway import HeadwayError, Monitor
from headway.core.profile import Subgoal
from headway.runtime.backends.graphs import checksum
from headway.runtime.bundle import open_bundle, read_bundle
from headway.runtime.legacy.looks import LOOKS_FILE, LookFinder, pack_looks
from headway.shipped import DEMO_BUNDLE
from headway_export.data.demonstration import Demonstration
from tests.scenes import noisy

MARKS = {"lift": 0.2, "place": 0.4, "press": 0.65, "return": 1.0}
SHARES = np.concatenate([np.linspace(0, 1, 41), [1.0, 1.0]])
TRAY, LAMP, HOME = np.array([72, 76]), np.array([48, 84]), np.array([48, 8])


def draw(seed, shares=SHARES, block=None):
    """A hand takes a block to a tray, lights a lamp for a moment, and puts the block back."""
    rng = np.random.default_rng(seed)
    spot = np.array([20, 60 + 16 * (seed % 2)]) + rng.integers(-1, 2, 2)
    stops = [0, 0.15, 0.3, 0.4, 0.5, 0.64, 0.7, 0.75, 0.86, 0.9, 0.95, 1]
    up = np.array([0, -30])
    route = [HOME, spot, TRAY + up, TRAY, HOME, LAMP, LAMP, HOME, TRAY, TRAY + up, spot, HOME]
    views = []
    for share in shares:
        hand = np.array([np.interp(share, stops, axis) for axis in np.transpose(route)])
        held = 0.15 < share < 0.4 or 0.86 < share < 0.95
        at = hand if held else TRAY if 0.4 <= share <= 0.86 else spot
        view = np.full((96, 96, 3), (140, 110, 80), np.uint8)
        for centre, (width, height), colour in (
            (TRAY, (10, 10), (30, 60, 220)),
            (LAMP, (5, 4), (250, 230, 40) if 0.64 < share < 0.71 else (60, 60, 60)),
            (at if block is None else np.array(block), (3, 3), (220, 30, 30)),
            (hand - [0, 27], (8, 20), (235, 235, 235)),
        ):
            corners = [
                tuple(map(int, centre + sign * np.array([width, height]))) for sign in (-1, 1)
            ]
            cv2.rectangle(view, *corners, colour, -1)
        view = cv2.resize(view, (128, 128), interpolation=cv2.INTER_NEAREST)
        views.append(noisy(view, len(views))[None])
    return np.array(views)


@pytest.fixture(scope="module")
def learned():
    bundle, network = open_bundle(DEMO_BUNDLE)
    subgoals = tuple(Subgoal(*each) for each in MARKS.items())
    profile = replace(bundle.profile, duration=10.0, subgoals=subgoals)
    times = np.arange(len(SHARES)) / 4
    demos = [Demonstration(draw(n), SHARES, SHARES == 1, 10.0, times=times) for n in range(6)]
    subgoals, looks = learn_looks(profile, demos, network)
    return replace(bundle, profile=replace(profile, subgoals=subgoals), looks=looks), network


def seen(learned, views):
    """Each look in the last of the views: there (+), gone (-) or neither (?)."""
    bundle, network = learned
    finder = LookFinder(bundle.looks, bundle.cameras)
    last = [finder.sightings(network(each).patches) for each in views][-1]
    return "".join("+" if s.there > 0.5 else "-" if s.gone > 0.5 else "?" for s in last.values())


def test_each_subgoal_is_judged_by_what_it_leaves_behind(learned):
    kinds = [(each.kind, each.removed_by) for each in learned[0].profile.subgoals]
    assert kinds == [("held", None), ("result", 3), ("moment", None), ("result", None)]


@pytest.mark.parametrize(("share", "looks"), [(0.0, "--+"), (0.5, "+--"), (0.67, "++-")])
def test_the_looks_are_found_in_a_new_episode(learned, share, looks):
    assert seen(learned, draw(11, [0, 0, share])) == looks


def test_a_thing_beside_its_goal_is_no_result(learned):
    assert seen(learned, draw(11, [0.5], block=TRAY - [0, 18]))[0] == "-"


def test_a_thing_is_back_only_where_this_episode_began_whatever_a_stale_frame_showed(learned):
    own, other = draw(10, [0, 0, 1]), draw(11, [0, 0, 1])
    assert seen(learned, [other[0], *own])[-1] == "+"
    assert seen(learned, [*own, other[-1]])[-1] == "-"


@pytest.fixture
def folder(learned, tmp_path):
    bundle, folder = learned[0], shutil.copytree(DEMO_BUNDLE, tmp_path / "bundle")
    (folder / LOOKS_FILE).write_bytes(data := pack_looks(bundle.looks))
    replace(bundle, checksums={**bundle.checksums, LOOKS_FILE: checksum(data)}).save_manifest(
        folder
    )
    return folder


def test_a_bundle_keeps_its_looks(learned, folder):
    stored = read_bundle(folder)
    assert stored.profile == learned[0].profile
    views = draw(11, [0, 0, 0.67])
    assert seen((stored, learned[1]), views) == seen(learned, views)


@pytest.mark.parametrize("damage", ["file", "subgoal", "kind", "removed_by"])
def test_damaged_looks_are_refused_by_name(folder, damage):
    manifest = json.loads((folder / "bundle.json").read_text())
    if damage == "file":
        (folder / LOOKS_FILE).unlink()
    elif damage == "subgoal":
        del manifest["profile"]["subgoals"][2]
    else:
        manifest["profile"]["subgoals"][1][damage] = [7]
    (folder / "bundle.json").write_text(json.dumps(manifest))
    with pytest.raises(HeadwayError, match=LOOKS_FILE if damage in ("file", "subgoal") else damage):
        Monitor.load(folder, "cpu")
