"""Reads runs through a bundle, each in any process. This module needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import get_args
from uuid import uuid4

import numpy as np
from rich.progress import Progress

from headway.core.calibration import Trace
from headway.core.observation import BlindCause
from headway.core.reading import Reading
from headway.errors import HeadwayError, RecordingError
from headway.evaluation.attempts import is_whole
from headway.evaluation.replay import follow, hindsight_of, match_cameras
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


@dataclass(frozen=True)
class Run:
    """One episode's sampled frames, and what a bundle makes of them."""

    stats: EpisodeStats
    samples: Samples
    trace: Trace
    readings: Sequence[Reading]
    ending: Ending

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

    def __call__(self, episode: Episode) -> Run | None:
        """None for a run without a label that the bundle has learned from already."""
        bundle, network = _opened(self)
        cameras = match_cameras(episode, bundle.camera_names, self.cameras)
        # A run in which nothing moves is a failure, and no mistake.
        stats = episode_stats(episode if is_confirmed(episode) else _failed(episode), cameras)
        if stats.fingerprint in bundle.trained_on and not is_confirmed(episode):
            return None
        run = _observed(replace(stats, episode=episode), bundle, network)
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
        return _observed(
            replace(run.stats, ends=min(stats.ends, reset_at), length=reset_at), bundle, network
        )


def read_runs(
    episodes: Sequence[Episode], reader: RunReader, parallel: Parallel, bar: Progress
) -> list[Run]:
    """The runs that can be learned from. Of copies, one with a label is kept."""
    results = read_parallel(episodes, parallel.map(reader, episodes))
    distinct: dict[str, Run] = {}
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


def _observed(stats: EpisodeStats, bundle: Bundle, network: Network) -> Run:
    """Frames with a camera's fault are left out. Raises if one hides how the episode ended."""
    # A stalled arm repeats its pixels in a compressed video, and is worth learning from.
    episode, observer = stats.episode, Observer(replace(bundle, frozen_after=0), network)
    freezes = [FreezeDetector(bundle.frozen_after) for _ in bundle.cameras]
    count = np.clip(REFINING.frame_rate * (stats.ends - stats.begins), *DATA.frames_per_episode)
    samples, trace, outputs = Samples([], [], []), [], list[NetworkOutput]()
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
            samples.add(t, frame.views, joints)
            trace.append((t, replace(seen, views=None)))
            outputs = [*outputs[:1], *outputs[1:][1 - HINDSIGHT.last_frames :], output]
    readings = follow(bundle.profile, trace)
    lost += sum(each.blind for each in readings)
    if len(trace) < 2 or lost > len(trace) / 2:
        _require_ending(episode, last if last not in ("unrecognised", "moved") else "")
        raise _blind(episode, bundle)
    unfamiliar = "unrecognised" if readings[-1].blind else ""
    _require_ending(episode, blind_ending(episode), last, unfamiliar)
    return Run(stats, samples, trace, readings, Ending.of(outputs[0], outputs[1:]))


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
        f"'{bundle.task}'. For a moved camera or a new table, use `headway train --from`."
    )
