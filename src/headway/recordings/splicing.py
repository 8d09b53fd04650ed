"""Cuts the time of a log's pauses out, as a wait for a planner says nothing of the task."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from headway.arrays import Array
from headway.errors import RecordingError
from headway.recordings.episode import Episode, JointStream, Stream
from headway.recordings.log import Log


@dataclass(frozen=True)
class Spliced(Log):
    """The frame after a pause comes one usual interval after the frame before it."""

    def stream(self, camera: str, start: float, end: float) -> Stream:
        return ((self.clock(t), image) for t, image in super().stream(camera, start, end))

    def joints(self, start: float, end: float) -> JointStream:
        return ((self.clock(t), state) for t, state in super().joints(start, end))

    def clock(self, t: float) -> float:
        """The log's seconds, less those spent in pauses by then."""
        return t - float(np.interp(t, *self._cuts))

    @cached_property
    def _cuts(self) -> tuple[Array, Array]:
        """The times of the frames, and the seconds that are cut before each."""
        first, *later = (t for t, _ in self._messages(self.cameras[0], 0.0, inf))
        times = np.array([first, *(t for t in later if not self.paused(t))])
        intervals = np.diff(times)
        across = np.diff(np.searchsorted(sorted(self.resumptions), times, "right")) > 0
        usual = np.median(intervals[~across]) if (~across).any() else inf
        return times, np.append(0.0, np.cumsum(across * np.maximum(intervals - usual, 0)))


def spliced(episode: Episode) -> Episode:
    log = episode.source
    if not (isinstance(log, Log) and log.pauses):
        return episode
    source, start = Spliced(log.path, log.pauses, log.recovered), episode.start
    try:
        marks = [(n, source.clock(start + t) - source.clock(start)) for n, t in episode.subgoals]
    except RecordingError:  # Told when the episode is read, and fatal to it alone.
        return episode
    return replace(episode, source=source, subgoals=tuple(marks))
