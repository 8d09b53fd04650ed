"""Reads runs through a bundle, each in any process. This module needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import get_args
from uuid import uuid4

import numpy as np
from rich.progress import Progress

from headway.core.arrays import Array
from headway.core.calibration import Trace
from headway.core.observation import BlindCause
from headway.core.reading import Reading
from headway.core.tracker import Tracker
from headway.errors import HeadwayError, RecordingError
from headway.evaluation.attempts import is_whole
from headway.evaluation.replay import hindsight_of, match_cameras
from headway.parallel.pool import Parallel
from headway.recordings.episode import Episode, read_parallel
from headway.recordings.formats.log_replay import blind_ending
from headway.recordings.truth import is_confirmed
from headway.runtime.backends.network import Network, NetworkOutput
from headway.runtime.bundle import Bundle, open_bundle
from headway.runtime.camera_check.repeats import FreezeDetector
from headway.runtime.observer import Observer
from headway_export.config import DATA, HINDSIGHT, REFINING
from headway_export.data.demonstration import Samples, sampled_frames
from headway_export.data.episode_stats import EpisodeStats, episode_stats
from headway_export.hindsight.endings import Ending

_ELSEWHERE = ("unrecognised", "moved")


@dataclass(frozen=True)
class UnknownSetup:
    """A run at a table, or from a viewpoint, that the bundle does not know."""

    stats: EpisodeStats

    @property
    def episode(self) -> Episode:
        return self.stats.episode


@dataclass(frozen=True)
class Run:
    """One episode's sampled frames, and what the bundle for its setup makes of them."""

    stats: EpisodeStats
    samples: Samples
    trace: Trace
    readings: Sequence[Reading]
    shares: Array
    """For each frame, the highest alarm signal as a share of its limit."""
    ending: Ending
    setup: int = 0

    @property
    def episode(self) -> Episode:
        return self.stats.episode


@dataclass(frozen=True)
class RunReader:
    """It pickles, and each process opens the bundle once."""

    folder: Path
    cameras: tuple[str, ...] = ()
    key: str = field(default_factory=lambda: uuid4().hex)
    """A worker may outlive a command, and the bundle change."""

    def __call__(self, episode: Episode) -> Run | UnknownSetup | None:
        """None for a run without a label that the bundle has learned from already."""
        bundle, network = _opened(self)
        cameras = match_cameras(episode, bundle.camera_names, self.cameras)
        # A run in which nothing moves is a failure, and no mistake.
        stats = episode_stats(episode if is_confirmed(episode) else _failed(episode), cameras)
        if stats.fingerprint in bundle.trained_on and not is_confirmed(episode):
            return None
        stats = replace(stats, episode=episode)
        if (setup := _setup_of(stats, bundle, network)) is None:
            return UnknownSetup(stats)
        bundle, network = bundle.setups[setup], (network, *network.other_setups)[setup]
        run = _observed(stats, bundle, network, setup)
        if is_whole(episode):
            return run
        reset_at, attempts = hindsight_of(bundle.profile, run.trace)
        if attempts:
            raise RecordingError(
                f"{episode.source.path} holds {len(attempts)} attempts, so it has no one outcome. "
                "Give each a row with its start and end in episodes.csv."
            )
        if reset_at is None:
            return run
        stats = replace(stats, ends=min(stats.ends, reset_at), length=reset_at)
        return _observed(stats, bundle, network, setup)


def read_runs(
    episodes: Sequence[Episode], reader: RunReader, parallel: Parallel, bar: Progress
) -> list[Run | UnknownSetup]:
    """The runs that can be learned from. Of copies, one with a label is kept."""
    results = read_parallel(episodes, parallel.map(reader, episodes))
    distinct: dict[str, Run | UnknownSetup] = {}
    for episode, run in bar.track(results, len(episodes), description="Reading the runs"):
        if run is None:
            continue
        # What a worker sends back is a copy, without the episode's identity.
        run = replace(run, stats=replace(run.stats, episode=episode))
        twin = distinct.setdefault(run.stats.fingerprint, run).episode
        if is_confirmed(episode) and not is_confirmed(twin):
            distinct[run.stats.fingerprint] = run
        elif is_confirmed(episode) and twin.outcome != episode.outcome:
            raise HeadwayError(
                f"{episode.name} is a copy of {twin.name}, but has another outcome. Correct one."
            )
    return list(distinct.values())


@lru_cache(maxsize=1)
def _opened(reader: RunReader) -> tuple[Bundle, Network]:
    return open_bundle(reader.folder)


def _failed(episode: Episode) -> Episode:
    return replace(episode, outcome="failure")


def _setup_of(stats: EpisodeStats, bundle: Bundle, network: Network) -> int | None:
    """None if it begins in another place, and most of it stays unrecognised.

    The camera check then has no view to go by, and may name any fault later on.
    """
    observer, causes = Observer(replace(bundle, frozen_after=0), network), list[str]()
    for t, images, _ in sampled_frames(stats, HINDSIGHT.setup_frames, joints=False):
        seen = observer.observe(images, t)
        known = observer.recognised and not isinstance(seen, str)
        if known and (t <= stats.begins or set(causes).isdisjoint(_ELSEWHERE)):
            return observer.setup
        causes.append(seen if isinstance(seen, str) else "" if known else "unrecognised")
    elsewhere = not set(causes).isdisjoint(_ELSEWHERE) and causes.count("") < len(causes) / 2
    return None if elsewhere else observer.setup


def _observed(stats: EpisodeStats, bundle: Bundle, network: Network, setup: int) -> Run:
    """Frames with a camera's fault are left out. Raises if one hides how the episode ended."""
    # A stalled arm repeats its pixels in a compressed video, and is worth learning from.
    episode, observer = stats.episode, Observer(replace(bundle, frozen_after=0), network)
    freezes = [FreezeDetector(bundle.frozen_after) for _ in bundle.cameras]
    count = np.clip(REFINING.frame_rate * (stats.ends - stats.begins), *DATA.frames_per_episode)
    frames, trace, outputs = [], [], list[NetworkOutput]()
    last, lost = "", 0
    for t, images, joints in sampled_frames(stats, int(count), joints=bool(bundle.joints)):
        if isinstance(frame := observer.prepare(images, t), str):
            last, lost = frame, lost + 1
        elif isinstance(
            seen := observer.conclude(frame, output := network(frame.views), joints), str
        ):
            last, lost = seen, lost + 1
        else:
            parts = zip(freezes, images, frame.thumbnail, strict=True)
            faults = [
                each.fault(image, small, t) for each, image, small in parts if image is not None
            ]
            last = "frozen" if "frozen" in faults else ""
            frames.append((t, frame.views, joints))
            trace.append((t, replace(seen, views=None)))
            outputs = [*outputs[:1], *outputs[1:][1 - HINDSIGHT.last_frames :], output]
    tracker, readings, shares = Tracker(bundle.profile), [], []
    for t, observation in trace:
        readings.append(tracker.step(observation, t))
        shares.append(max(tracker.alarms.shares.values()))
    lost += sum(each.blind for each in readings)
    if len(trace) < 2 or lost > len(trace) / 2:
        _require_ending(episode, last if last not in _ELSEWHERE else "")
        raise _blind(episode, bundle)
    unfamiliar = "unrecognised" if readings[-1].blind else ""
    _require_ending(episode, blind_ending(episode), last, unfamiliar)
    ending = Ending.of(outputs[0], outputs[1:])
    return Run(stats, Samples.of(frames), trace, readings, np.array(shares), ending, setup)


def _require_ending(episode: Episode, *faults: str) -> None:
    """A person may know a failure for one even so, if it only looks frozen or unfamiliar."""
    hiding = set(get_args(BlindCause))
    if is_confirmed(episode):
        hiding -= {"unrecognised", "frozen"} if episode.outcome == "failure" else {"unrecognised"}
    if fault := next((each for each in faults if each in hiding), None):
        raise RecordingError(
            f"The monitor is blind ({fault}) at the end of {episode.source.path}, so its frames do "
            "not show its outcome. If they do before that, give it an earlier end in episodes.csv."
        )


def _blind(episode: Episode, bundle: Bundle) -> RecordingError:
    return RecordingError(
        f"The bundle is blind for most of {episode.source.path}. Check that it shows "
        f"'{bundle.task}'. If it does, `headway score` says why."
    )
