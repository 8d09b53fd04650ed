"""Reads the episodes that a person has corrected, and judges them with the old bundle."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
from rich.progress import Progress

from headway.core.calibration import Trace
from headway.core.observation import BlindCause, Evidence
from headway.core.reading import Reading
from headway.core.status import ALARMS
from headway.errors import HeadwayError, RecordingError
from headway.evaluation.metrics import basic_verdict
from headway.evaluation.replay import follow, match_cameras
from headway.recordings.config import RECORDING
from headway.recordings.episode import Episode, read_each
from headway.recordings.formats.log_replay import blind_ending
from headway.runtime.backends.network import Network
from headway.runtime.bundle import Bundle
from headway.runtime.images import thumbnail
from headway.runtime.observer import EVERYWHERE, Observer, Prepared, evidence_of
from headway_export.config import DATA, REFINING
from headway_export.data.demonstration import Demonstration, sample
from headway_export.data.episode_stats import episode_stats
from headway_export.parallel import run_all
from headway_export.refining.training_set import Judgement, StoredEpisode


def read_corrections(
    episodes: Sequence[Episode],
    cameras: Sequence[str],
    bundle: Bundle,
    network: Network,
    bar: Progress,
) -> dict[str, tuple[StoredEpisode, Episode]]:
    """The episodes that can be learned from, by fingerprint. Their folds are still to be chosen."""

    def read(episode: Episode) -> StoredEpisode | RecordingError:
        try:
            return _read(episode, cameras, bundle, network)
        except RecordingError as error:
            return error

    results = iter(run_all(read, episodes, bar, "Reading the corrections"))

    def take(episode: Episode) -> tuple[StoredEpisode, Episode]:
        if isinstance(result := next(results), RecordingError):
            raise result
        return result, episode

    distinct: dict[str, tuple[StoredEpisode, Episode]] = {}
    for each, episode in read_each(episodes, take):
        twin, _ = distinct.setdefault(each.fingerprint, (each, episode))
        if twin.demo.failed != each.demo.failed:
            raise HeadwayError(
                f"{each.name} is a copy of {twin.name}, but has another outcome. Correct one."
            )
    return distinct


def _read(
    episode: Episode, cameras: Sequence[str], bundle: Bundle, network: Network
) -> StoredEpisode:
    stats = episode_stats(episode, match_cameras(episode, bundle.camera_names, cameras))
    blind = _blind_times(episode, stats.cameras, bundle, network)
    count = np.clip(REFINING.frame_rate * (stats.ends - stats.begins), *DATA.frames_per_episode)
    demo = sample(stats, bundle, int(count), joints=bool(bundle.joints))
    demo = demo.subset(np.flatnonzero([t not in blind for t in demo.times]))
    trace = trace_of(demo, bundle, network)
    readings = follow(bundle.profile, trace)
    if sum(reading.blind for reading in readings) > len(readings) / 2:
        raise RecordingError(
            f"The bundle is blind for most of {episode.source.path}. Check that it shows "
            f"'{bundle.task}'. For a moved camera or a new table, use `headway train --from`."
        )
    judgement = judge(episode.name, demo, readings, episode.onset, episode.false_alarms)
    return StoredEpisode(episode.name, stats.fingerprint, demo, episode.onset, -1, judgement)


def judge(
    name: str,
    demo: Demonstration,
    readings: Sequence[Reading],
    onset: float | None,
    false_alarms: Sequence[float],
) -> Judgement:
    """A robot at rest is sampled sparsely, so an alarm may come well after its mark as false."""
    alarms = [event.t for each in readings for event in each.events if event.kind in ALARMS]
    lead, lag = RECORDING.same_alarm, DATA.idle_frames * np.diff(demo.times).max(initial=0)
    marks = [next((t for t in alarms if -lead <= t - mark <= lag), mark) for mark in false_alarms]
    truth = "failure" if demo.failed else "success"
    return Judgement.of(basic_verdict(name, truth, readings, onset, marks))


def _blind_times(
    episode: Episode, cameras: tuple[str, ...], bundle: Bundle, network: Network
) -> set[float]:
    """The times at which a camera is at fault. Raises if its fault hides how the episode ended."""
    # A stalled arm repeats its pixels in a compressed video, and is worth learning from.
    hiding = set(get_args(BlindCause)) - {"unrecognised"}
    hiding -= {"frozen"} if episode.outcome == "failure" else set()
    observer, blind, last = Observer(bundle, network), set[float](), ""
    for t, images, _ in episode.frames(cameras):
        checked = observer.prepare(images, t)
        last = "" if isinstance(checked, Prepared) else checked
        if last in hiding - {"frozen"}:
            blind.add(t)
    if fault := next((each for each in (blind_ending(episode), last) if each in hiding), None):
        raise RecordingError(
            f"The monitor is blind ({fault}) at the end of {episode.source.path}, so its frames do "
            "not show its outcome. If they do before that, give it an earlier end in episodes.csv."
        )
    return blind


def trace_of(
    demo: Demonstration, bundle: Bundle, network: Network, lost: Sequence[int] = ()
) -> Trace:
    """The evidence in an episode's sampled frames. `lost` numbers the cameras to do without."""
    trace: list[tuple[float, Evidence]] = []
    unseen = dict.fromkeys(lost, EVERYWHERE)
    for number, (t, views) in enumerate(zip(demo.times, demo.views.copy(), strict=True)):
        views[list(lost)] = 0
        state = demo.joints[number] if demo.joints else None
        seen = evidence_of(network(views), views, thumbnail(views), bundle, state, unseen)
        trace.append((t, replace(seen, views=None)))
    return trace
