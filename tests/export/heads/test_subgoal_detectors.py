"""Learning the subgoals' states from a drawn task that ends as it began."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from rich.progress import Progress

from headway.core.profile import Subgoal
from headway.runtime.backends.onnx_runtime import open_session
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE
from headway_export.config import TrainingConfig
from headway_export.data.dataset import Dataset
from headway_export.data.demonstration import Demonstration
from headway_export.features.counterfactuals import Example
from headway_export.features.feature_cache import encode, extract_features
from headway_export.features.object_edits import object_editors
from headway_export.features.subgoal_labels import DONE, USED, SubgoalLabeller, with_kinds
from headway_export.features.targets import make_targets
from headway_export.heads.subgoal_detectors import train_detector
from headway_export.models.encoder import load_encoder
from headway_export.models.head import new_head
from headway_export.objects.outline import Outline
from tests.reuse import share_exports
from tests.scenes import noisy

pytestmark = pytest.mark.slow

MARKS = {"place": 0.425, "press": 0.65, "return": 1.0}
SHARES = np.concatenate([np.linspace(0, 1, 41), [1.0] * 3])
TRAY, LAMP, HOME = np.array([72, 76]), np.array([48, 84]), np.array([48, 8])


def draw(seed, shares=SHARES, block=None):
    """A hand takes a block to a tray, lights a lamp for a moment, and puts the block back."""
    rng = np.random.default_rng(seed)
    spot = np.array([20, 60 + 16 * (seed % 2)]) + rng.integers(-1, 2, 2)
    stops = [0, 0.15, 0.3, 0.425, 0.5, 0.64, 0.7, 0.75, 0.86, 0.92, 0.975, 1]
    up = np.array([0, -30])
    route = [HOME, spot, TRAY + up, TRAY, HOME, LAMP, LAMP, HOME, TRAY, TRAY + up, spot, HOME]
    views = []
    for share in shares:
        hand = np.array([np.interp(share, stops, axis) for axis in np.transpose(route)])
        held = 0.15 < share < 0.42 or 0.86 < share < 0.97
        at = hand if held else TRAY if 0.42 <= share <= 0.86 else spot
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
        view = cv2.resize(view, (80, 80), interpolation=cv2.INTER_NEAREST)
        views.append(noisy(view, len(views))[None])
    return np.array(views)


def demonstration(seed):
    times = np.arange(len(SHARES)) / 3
    return Demonstration(draw(seed), SHARES, SHARES == 1, 13.0, marked=True, times=times)


@pytest.fixture(scope="module")
def cache(shared_folder):
    config = TrainingConfig(examples=500)
    data = Dataset(read_bundle(DEMO_BUNDLE), list(map(demonstration, range(4))), [], ())
    subgoals, encoder = [Subgoal(*each) for each in MARKS.items()], load_encoder(config.encoder)
    with pytest.MonkeyPatch.context() as patch:
        share_exports(patch, shared_folder)
        return extract_features(data, [], subgoals, encoder, config, Progress(disable=True))


@pytest.fixture(scope="module")
def seen(cache):
    """Each state in a new frame: there (+), gone (-) or neither (?)."""
    torch.manual_seed(0)
    rows, encoder = np.arange(len(cache.labels)), open_session(cache.int8_encoder)
    head, rng = new_head(cache.features(rows[::5]), 11), np.random.default_rng(0)
    detector = train_detector(head, cache, rows, 250, rng, lambda: None)

    def states(share, **options):
        features = replace(cache, values=encode(encoder, draw(11, [share], **options)[0])[None])
        there, gone = detector(features.features([0]))[0] > 0
        return "".join("-" if g else "+" if t else "?" for t, g in zip(there, gone, strict=True))

    return states


def test_each_subgoal_is_judged_by_what_it_leaves_behind(cache):
    assert [each.kind for each in cache.subgoals] == ["result", "moment", "result"]


def test_an_outlined_object_that_rests_on_its_way_is_not_carried_meanwhile():
    demo, quiet = demonstration(0), Progress(disable=True)
    image = demo.views[0, 0]
    editors = object_editors([Outline("block", 0, 0, 0.0, image, image[..., 1] < 45)], [demo])
    subgoals = [Subgoal(*each) for each in {"lift": 0.25, **MARKS}.items()]
    subgoals = with_kinds(subgoals, make_targets([demo], quiet), editors)
    assert [each.kind for each in subgoals[:3]] == ["carried", "result", "moment"]
    # In each frame where an edit shows the block not lifted, the real frame must say otherwise.
    label, real = SubgoalLabeller(subgoals, demo, editors[0]), Example(image, 0, 0, 0, 0, real=True)
    (_, placed), (taken, _) = editors[0][0].moves
    assert {label(n, real)[0] for n in range(placed, taken)} <= {DONE, USED}


def test_a_thing_that_is_put_back_is_taught_as_the_object(cache):
    first = cache.real & (cache.progress == 0)
    assert np.mean(np.nanmax(np.nan_to_num(cache.masks[first, 1]), axis=(1, 2, 3)) > 0.5) > 0.7


@pytest.mark.parametrize(("share", "states"), [(0.0, "-?"), (0.5, "+?"), (0.67, "++"), (1, "-?")])
def test_the_states_are_found_in_a_new_episode(seen, share, states):
    assert seen(share) == states


def test_an_arm_that_has_gone_on_without_the_block_has_not_placed_it(seen):
    assert seen(0.5, block=(20, 70)) == "-?"
