"""The frames that training learns from, each with its progress."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from headway.core.arrays import Array, Views
from headway.core.estimation.joints import Joint, fit_joints
from headway.core.profile import Subgoal
from headway.recordings.episode import Episode, Frame
from headway.runtime.bundle import Bundle
from headway.runtime.camera_check.check import CameraCheck
from headway.runtime.images import thumbnail
from headway_export.config import DATA
from headway_export.data.episode_stats import EpisodeStats


@dataclass(frozen=True)
class Demonstration:
    """The sampled frames of one episode, a success or a failure, with their labels."""

    views: Array
    """Frames x cameras x size x size x 3."""
    progress: Array
    success: Array
    """For each frame: 0, 1, or NaN where success is uncertain."""
    seconds: float
    """How long the movement lasts."""
    joints: Sequence[Mapping[str, float] | None] = ()
    failed: bool = False
    marked: bool = False
    """Whether the data says when the task is done, which is before the movement ends."""
    times: Sequence[float] = ()
    anomaly: Array | None = None
    """A failure's labels: 0 before it has gone wrong, 1 after, and NaN where that is not known."""

    @property
    def rate(self) -> float:
        """Frames a second, roughly."""
        return max(len(self.views) - 2 * DATA.idle_frames, 1) / self.seconds

    def time_of(self, progress: float) -> float:
        """When a success first reaches this progress."""
        reached = np.maximum.accumulate(self.progress)
        return float(np.interp(progress - 1e-6, reached, self.times))

    def subset(self, frames: Array) -> "Demonstration":
        """The episode with only the frames of these indices."""
        return replace(
            self,
            views=self.views[frames],
            progress=self.progress[frames],
            success=self.success[frames],
            joints=[self.joints[n] for n in frames] if self.joints else (),
            times=[self.times[n] for n in frames],
            anomaly=None if self.anomaly is None else self.anomaly[frames],
        )


class Samples(NamedTuple):
    """Some frames of an episode, with no labels yet."""

    times: Sequence[float]
    views: Array
    joints: Sequence[Mapping[str, float] | None]

    @classmethod
    def of(cls, frames: Sequence[tuple[float, Views, Mapping[str, float] | None]]) -> "Samples":
        times, views, joints = zip(*frames, strict=True)
        return cls(times, np.array(views), joints)


def sampled_frames(stats: EpisodeStats, count: int, *, joints: bool) -> Iterator[Frame]:
    """About `count` frames from the work, and a few from each idle end."""
    wanted = np.concatenate(
        [
            np.linspace(stats.exposed, stats.begins, DATA.idle_frames, endpoint=False),
            np.linspace(stats.begins, stats.ends, count),
            np.linspace(stats.ends, stats.length, DATA.idle_frames + 1)[1:],
        ]
    )
    passed = 0
    for frame in stats.episode.frames(stats.cameras, joints=joints):
        due = int(np.searchsorted(wanted, frame.t + 1e-6))
        if frame.whole and due > passed:
            yield frame
            passed = due


def sample(stats: EpisodeStats, bundle: Bundle, count: int, *, joints: bool) -> Demonstration:
    checks = [CameraCheck(replace(bundle, frozen_after=0), n) for n in range(len(bundle.cameras))]
    frames = []
    for frame in sampled_frames(stats, count, joints=joints):
        pairs = zip(checks, frame.whole, strict=True)
        views = np.array([each.check(image, frame.t).view for each, image in pairs])
        frames.append((frame.t, views, frame.joints))
    return labelled(Samples.of(frames), stats, bundle.profile.subgoals)


def labelled(samples: Samples, stats: EpisodeStats, subgoals: Sequence[Subgoal]) -> Demonstration:
    """The frames with the labels that their episode's outcome, times and marks give."""
    times, views, states = samples
    seconds = stats.ends - stats.begins
    if stats.episode.outcome == "failure":
        success, anomaly = failure_labels(np.array(times), stats.episode)
        unknown = np.full(len(times), np.nan)
        return Demonstration(views, unknown, success, seconds, states, True, False, times, anomaly)

    work = _moving_seconds(np.array(times), views)
    moments, levels = _schedule(stats, subgoals)
    progress = np.interp(work, np.interp(moments, times, work), levels)
    marked = stats.done < stats.ends
    undone, done = DATA.uncertain_if_marked if marked else DATA.uncertain_if_unmarked
    success = np.select([progress < undone, progress > done], [0.0, 1.0], np.nan)
    return Demonstration(views, progress, success, seconds, states, False, marked, times)


def joints_of(demos: Sequence[Demonstration]) -> tuple[Joint, ...]:
    """The joints' usual ranges; none, unless every successful demonstration has their state."""
    good = [demo for demo in demos if not demo.failed]
    if not all(any(demo.joints) for demo in good):
        return ()
    pairs = [(s, p) for demo in good for s, p in zip(demo.joints, demo.progress, strict=True) if s]
    return fit_joints([state for state, _ in pairs], np.array([level for _, level in pairs]))


def thinned(demo: Demonstration) -> Demonstration:
    """The frames to train on. A failure begins like any success, so a little of that is enough."""
    if demo.anomaly is None:
        return demo
    before, count = demo.anomaly == 0, len(demo.times)
    kept = ~before | (np.arange(count) % 3 == 0)
    if not (demo.anomaly == 1).any():
        kept &= before | (np.linspace(0, 1, count) >= 0.5)
    return demo.subset(np.flatnonzero(kept))


def failure_labels(t: Array, episode: Episode) -> tuple[Array, Array]:
    """Each frame's success and anomaly. An outcome alone says: it began well and ended badly."""
    shares, onset = np.linspace(0, 1, len(t)), episode.onset
    normal_until, bad_from = DATA.failure_shares
    before, after, ending = shares < normal_until, np.zeros(len(t), bool), shares > bad_from
    if onset is not None and onset <= t[-1]:
        before, after, ending = t < onset - DATA.onset_margin, t >= onset, t >= onset
    lead, lag = DATA.dismissed_window
    for alarm in episode.false_alarms:
        before |= (alarm - lead <= t) & (t <= alarm + lag) & ~after
    return np.where(ending, 0.0, np.nan), np.select([before, after], [0.0, 1.0], np.nan)


def _moving_seconds(times: Array, views: Array) -> Array:
    """The seconds of movement so far. A hesitation adds next to none, so it is a plateau."""
    steps = np.abs(np.diff([thumbnail(each) for each in views], axis=0))
    motion = np.maximum(steps - 2, 0).sum(axis=(1, 2, 3, 4))
    busy = np.clip(motion / max(DATA.hesitation_motion * np.median(motion), 1), 0.05, 1)
    return np.append(0, np.cumsum(busy * np.diff(times)))


def _schedule(stats: EpisodeStats, subgoals: Sequence[Subgoal]) -> tuple[list[float], list[float]]:
    """Times and their progress: the ends, and the data's own subgoal times where it has them."""
    times, levels = [stats.begins], [0.0]
    marked = stats.marks
    if [name for name, _ in marked] == [subgoal.name for subgoal in subgoals]:
        for (_, t), subgoal in zip(marked[:-1], subgoals[:-1], strict=True):
            if times[-1] < t < stats.done:
                times.append(t)
                levels.append(subgoal.progress)
    return [*times, stats.done], [*levels, 1.0]
