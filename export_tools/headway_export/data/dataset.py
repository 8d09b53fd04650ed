"""Reads one task's episodes into frames to learn from, and the outline of their bundle."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from rich.progress import Progress

from headway.core.camera import Camera
from headway.core.config import CALIBRATION
from headway.core.profile import Profile, Subgoal
from headway.errors import HeadwayError
from headway.evaluation.calibration.false_alarm_rate import require_enough
from headway.recordings.episode import Episode, read_each
from headway.recordings.truth import is_confirmed, marks_of
from headway.runtime.bundle import Bundle, Calibration
from headway.runtime.config import FRAMES
from headway_export.config import DATA, TrainingConfig
from headway_export.data.alignment import align_progress, place_subgoals
from headway_export.data.demonstration import Demonstration, joints_of, sample, thinned
from headway_export.data.episode_stats import EpisodeStats, episode_stats, find_workspace
from headway_export.data.subgoals import marked_subgoals
from headway_export.data.time_warping import warp_progress
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.models.encoder import Encoder
from headway_export.models.finetune import BaseBundle
from headway_export.parallel import run_all

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    """Where a demonstration came from."""

    index: int
    """Its place among the episodes that training was given."""
    name: str
    cameras: tuple[str, ...]
    fingerprint: str
    work: tuple[float, float]
    """The seconds from when things begin to move until its last frame."""
    confirmed: bool
    """Whether its outcome or its last subgoal was given, so it is not only taken for a success."""


@dataclass(frozen=True)
class Dataset:
    """One task's frames and labels. The later stages know an episode by its place in the lists."""

    bundle: Bundle
    """The bundle so far, with no network and no calibration."""
    demos: list[Demonstration]
    recordings: list[Recording]
    teacher_subgoals: tuple[Subgoal, ...]


def load_dataset(
    pseudo_labels: PseudoLabels,
    task: str,
    base: BaseBundle | None,
    encoder: Encoder,
    config: TrainingConfig,
    bar: Progress,
) -> Dataset:
    stats = _distinct(pseudo_labels.episodes, config, bar)
    successes = [each for each in stats if each.episode.outcome != "failure"]
    require_enough(len(successes), f"'{task}'", CALIBRATION.fewest_demonstrations)
    bundle = task_spec(task, successes, base, config)

    frames = config.frames // len(successes) // len(bundle.cameras)
    count = int(np.clip(frames, *DATA.frames_per_episode))

    def crop(each: EpisodeStats) -> Demonstration:
        return thinned(sample(each, bundle, count, joints=config.joints))

    episodes = [each.episode for each in stats]
    demos = run_all(crop, stats, bar, "Cropping")
    if not bundle.profile.checkpoints:  # Marked subgoals align the episodes already.
        demos = warp_progress(demos, encoder, bar)
    demos = align_progress(demos, episodes, pseudo_labels)
    if base and not bundle.joints and joints_of(demos):
        log.warning(
            "The joints are ignored, as %s has none. Train without --from to use them.",
            config.base,
        )
    recordings = [
        Recording(
            pseudo_labels.episodes.index(s.episode),
            s.episode.name,
            s.cameras,
            s.fingerprint,
            (s.begins, s.length),
            is_confirmed(s.episode) or bool(s.marks and marks_of(s.episode)),
        )
        for s in stats
    ]
    return Dataset(bundle, demos, recordings, place_subgoals(demos, episodes, pseudo_labels))


def _distinct(
    episodes: Sequence[Episode], config: TrainingConfig, bar: Progress
) -> list[EpisodeStats]:
    """The statistics of each episode that is readable, and is no copy of another."""
    tracked = bar.track(episodes, description="Reading")
    stats: dict[str, EpisodeStats] = {}
    for each in read_each(tracked, lambda episode: episode_stats(episode, config.cameras)):
        # A copy would be scored by a network that trained on its twin.
        twin = stats.setdefault(each.fingerprint, each)
        if twin is not each:
            log.warning(
                "Skipping episode %s: it is a copy of %s.", each.episode.name, twin.episode.name
            )
    return list(stats.values())


def task_spec(
    task: str,
    successes: Sequence[EpisodeStats],
    base: BaseBundle | None,
    config: TrainingConfig,
) -> Bundle:
    """The parts of a bundle that the demonstrations decide before any network is trained."""
    duration = float(np.median([each.done - each.begins for each in successes]))
    subgoals = marked_subgoals(successes)
    profile = Profile(
        duration,
        subgoals,
        scales={},
        progress_scale=round(
            float(np.clip(DATA.short_task / duration, DATA.finest_progress_scale, 1)), 2
        ),
        checkpoints=tuple(subgoal.progress for subgoal in subgoals[:-1]),
    )
    cameras = _cameras(successes, config)
    return Bundle(
        task=task,
        cameras=base.cameras(cameras) if base else cameras,
        size=config.size,
        frozen_after=_frozen_after(successes, config),
        profile=base.bundle.profile if base else profile,
        calibration=Calibration(1.0, config.false_alarm_rate, 0, cross_validated=True),
        trained_on=base.bundle.trained_on if base else (),
        checksums={},
        joints=base.bundle.joints if base and config.joints else (),
    )


def _cameras(stats: Sequence[EpisodeStats], config: TrainingConfig) -> tuple[Camera, ...]:
    cameras, spares = find_workspace(stats), config.spare_cameras
    names = stats[0].episode.find_cameras(spares) if spares else ()
    if names and (len(cameras) < 2 or not set(names) <= set(stats[0].cameras)):
        raise HeadwayError("A spare camera must be one of several. Give each with --camera too.")
    return tuple(replace(camera, spare=camera.name in names) for camera in cameras)


def _frozen_after(stats: Sequence[EpisodeStats], config: TrainingConfig) -> float:
    if config.frozen_after is not None:
        return config.frozen_after
    repeating = sum(each.longest_repeat >= FRAMES.frozen_after for each in stats)
    if repeating <= config.false_alarm_rate * len(stats) + 1:
        return FRAMES.frozen_after
    seconds = round(2 * max(each.longest_repeat for each in stats), 1)
    log.warning(
        "%d of %d episodes repeat identical frames for %s s or more, so a camera will count as "
        "frozen only after %s s. For a noiseless simulator, train with --frozen-after 0.",
        *(repeating, len(stats), FRAMES.frozen_after, seconds),
    )
    return seconds
