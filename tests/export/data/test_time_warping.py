from dataclasses import replace

import numpy as np
import pytest
from rich.progress import Progress

from headway.core.camera import Camera
from headway.core.time_warping import matched_levels
from headway.runtime.images import prepare
from headway_export.config import TrainingConfig
from headway_export.data.demonstration import Demonstration
from headway_export.data.time_warping import warp_progress
from headway_export.models.encoder import load_encoder
from tests.scenes import toy_episode

GRASP = 12


def demonstration(seed, tries):
    """The hand goes back and forth near the block, once for each try after the first."""
    images = toy_episode(seed)
    again = images[GRASP - 1 : GRASP - 3 : -1] + images[GRASP - 1 : GRASP + 1]
    images = images[: GRASP + 1] + again * (tries - 1) + images[GRASP + 1 :]
    views = np.array([prepare([image], [Camera("front")], 64) for image in images])
    progress = np.linspace(0, 1, len(views))
    return Demonstration(views, progress, progress > 0.9, len(views) / 10)


@pytest.mark.slow
def test_a_stage_has_one_progress_however_many_tries_it_took_and_a_failure_keeps_its_labels():
    demos = [demonstration(seed, tries) for seed, tries in enumerate((1, 1, 3, 7))]
    failure = replace(demos[0], failed=True)
    encoder = load_encoder(TrainingConfig.encoder)
    *warped, same = warp_progress([*demos, failure], encoder, Progress(disable=True))
    before, after = ([each.progress[-15] for each in some] for some in (demos, warped))
    assert np.ptp(before) > 0.2
    assert np.ptp(after) < np.ptp(before) / 3
    assert all((np.diff(each.progress) >= 0).all() for each in warped)
    assert {(each.progress[0], each.progress[-1]) for each in warped} == {(0, 1)}
    assert same is failure


def test_episodes_that_tell_nothing_apart_keep_their_own_pace():
    assert matched_levels(np.ones((9, 9)), 0.1) == pytest.approx(np.linspace(0, 1, 9))
