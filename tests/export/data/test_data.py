from dataclasses import replace

import numpy as np
import pytest
from rich.progress import Progress

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from headway.recordings.formats.video import write_video
from headway_export.config import TrainingConfig
from headway_export.data.dataset import load_dataset, task_spec
from headway_export.data.demonstration import sample
from headway_export.data.episode_stats import episode_stats
from headway_export.data.subgoals import discover_subgoals
from headway_export.labelling.pseudo_labels import PseudoLabels
from tests.scenes import noisy, toy_episode, write_toy


@pytest.mark.parametrize(("by", "confirmed"), [("person", True), ("monitor", False)])
def test_an_episode_whose_last_subgoal_a_person_marked_is_known_to_succeed(tmp_path, by, confirmed):
    marks = ("fetch", 1.2), ("place", 2.4)
    episodes = [
        replace(each, subgoals=marks, marked_by=by)
        for each in find_episodes([write_toy(tmp_path, range(3))])
    ]
    config, bar = TrainingConfig(size=32), Progress(disable=True)
    data = load_dataset(PseudoLabels(episodes), "toy", None, None, config, bar)
    assert [each.confirmed for each in data.recordings] == [confirmed] * 3


def test_a_hesitation_is_a_plateau(tmp_path):
    images = toy_episode(0)
    pause = [noisy(images[15], n) for n in range(20)]
    write_video(tmp_path / "a.mp4", images[:15] + pause + images[15:], 10, quality=12)
    found = episode_stats(find_episodes([tmp_path])[0], [])
    demo = sample(found, task_spec("toy", [found], None, TrainingConfig()), 150, joints=False)
    assert demo.progress[34] - demo.progress[16] < 0.1 < demo.progress[44] - demo.progress[36]


@pytest.mark.slow
@pytest.mark.parametrize("gain", [0.7, 1.0, 1.3])
def test_an_exposure_that_settles_is_no_movement_and_is_not_learned_from(tmp_path, gain):
    images = toy_episode(0, idle=22)
    images[:4] = [(gain * each).clip(0, 255).astype(np.uint8) for each in images[:4]]
    write_video(tmp_path / "a.mp4", images, 10, quality=12)
    found = episode_stats(find_episodes([tmp_path])[0], [])
    demo = sample(found, task_spec("toy", [found], None, TrainingConfig()), 30, joints=False)
    assert (demo.times[0], found.begins) == pytest.approx((0.4 * (gain != 1), 2.2), abs=0.11)


@pytest.mark.parametrize("cuts", [[0.5], [0.25, 0.7], [0.2, 0.4, 0.8]])
def test_subgoals_are_found_where_the_scene_changes(cuts):
    progress = np.linspace(0, 1, 400)
    scenes = np.eye(4)[np.searchsorted(cuts, progress)] + np.random.default_rng(0).normal(
        0, 0.1, (400, 4)
    )
    assert [subgoal.progress for subgoal in discover_subgoals(scenes, progress)] == [*cuts, 1]


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (toy_episode(0, frames=3), "only 3 lit"),
        ([image // 30 for image in toy_episode(0)], "only 0 lit"),
        ([noisy(toy_episode(0)[0], n) for n in range(20)], "Nothing moves"),
    ],
)
def test_a_demonstration_that_shows_no_task_is_refused(tmp_path, frames, cause):
    write_video(tmp_path / "a.mp4", frames, 10)
    with pytest.raises(HeadwayError, match=cause):
        episode_stats(find_episodes([tmp_path])[0], [])


@pytest.mark.parametrize(("onset", "anomalous_from"), [(2.0, 2.0), (None, None), (99.0, None)])
def test_a_failure_is_anomalous_from_its_onset_and_never_ends_in_success(
    tmp_path, onset, anomalous_from
):
    write_video(tmp_path / "a.mp4", toy_episode(0, misses=True), 10)
    episode = replace(find_episodes([tmp_path])[0], outcome="failure", onset=onset)
    found = episode_stats(episode, [])
    demo = sample(found, task_spec("toy", [found], None, TrainingConfig()), 150, joints=False)
    assert min(np.array(demo.times)[demo.anomaly == 1], default=None) == pytest.approx(
        anomalous_from
    )
    assert (demo.anomaly[0], demo.success[-1]) == (0, 0)


def test_subgoals_marked_in_frames_are_refused(tmp_path):
    write_video(tmp_path / "a.mp4", toy_episode(0), 10)
    (tmp_path / "episodes.csv").write_text("episode,subgoal:fetch,subgoal:place\na,12,24")
    with pytest.raises(HeadwayError, match=r"lasts 2\.9 s.*'place' is marked at 24"):
        episode_stats(find_episodes([tmp_path])[0], [])
