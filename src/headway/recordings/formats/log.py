"""Headway's own logs: bags that also hold their task, their events and their outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headway.core.arrays import Array, Image
from headway.core.camera import HeatMap
from headway.core.estimation.subgoal_memory import completion_times
from headway.core.reading import Outcome
from headway.core.status import ALARMS, INTERRUPTIONS
from headway.errors import RecordingError
from headway.logs.log_format import (
    EVENTS,
    HEAT_MAPS,
    NEAREST,
    SIGNALS,
    STATE,
    episode_time,
    topic_of,
)
from headway.recordings.encodings import decode
from headway.recordings.episode import Episode, JointStream, Stream
from headway.recordings.formats.bag import Bag
from headway.recordings.formats.log_messages import as_damage
from headway.recordings.formats.log_messages import is_log as is_log
from headway.recordings.formats.log_messages import read_topics as read_topics
from headway.recordings.formats.reader import skipped

ROUNDING = 1e-4
"""The seconds by which a step's time may differ as it is read back from a stamp."""


@dataclass(frozen=True)
class LoggedAlarm:
    """A stall or a failure, with what the monitor saw in it."""

    t: float
    kind: str
    cause: str
    heat_maps: dict[str, HeatMap]
    nearest: Image | None = None
    """The cropped views of the demonstration's frame that is most alike, side by side."""


class Recovery(NamedTuple):
    """A retry, or a recovery rule that ran after an alarm."""

    t: float
    alarm: float | None
    """When the latest alarm before it began."""


@dataclass(frozen=True)
class Log(Bag):
    """One episode's log. Its times are the monitor's, and include the pauses."""

    pauses: tuple[tuple[float, float], ...] = ()
    """The start and end of each pause, in seconds."""
    recoveries: tuple[Recovery, ...] = ()
    false_start: bool = False
    """Whether an automatic episode never left its start. Its outcome is logged as unknown."""
    interrupted: bool = False
    """Whether its end is missing or was forced, so that its last frame shows no failure."""
    alarm_times: tuple[float, ...] = ()

    DESCRIPTION = "a Headway log"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.suffix.lower() == ".mcap" and is_log(path)

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        try:
            about, *events = (message for _, message in read_topics(path, EVENTS))
        except RecordingError as error:
            return skipped(path, error)
        outcome, by = logged_outcome(about, events)
        done = completion_times((event.elapsed, event.kind, event.cause) for event in events)
        stop = next((event.cause for event in events if event.kind == "stop"), None)
        source = cls(
            path,
            tuple(_pauses(events, about["since"])),
            tuple(_recoveries(events, about["since"])),
            false_start=stop == "false_start",
            interrupted=stop is None or stop in INTERRUPTIONS,
            alarm_times=tuple(e.elapsed - about["since"] for e in events if e.kind in ALARMS),
        )
        return [
            Episode(
                path.name,
                source,
                task=about["task"] or None,
                outcome=outcome,
                subgoals=tuple(done.items()) if outcome == "success" else (),
                labelled_by=by,
                marked_by="monitor",
                false_alarms=_dismissed(events, about["since"]),
                timed_from_start=True,
            )
        ]

    @cached_property
    def about(self) -> dict[str, Any]:
        """What the log says about itself. Format 1 names no bundle."""
        about: dict[str, Any] = next(read_topics(self.path))[1]
        return about

    @property
    def began(self) -> datetime:
        """When the episode began, by the robot's clock."""
        return episode_time(self.about["episode"])

    @property
    def cameras(self) -> tuple[str, ...]:
        return tuple(self.camera_topics)

    @property
    def resumptions(self) -> list[float]:
        """The times after which frames follow a pause."""
        return [until + ROUNDING for _, until in self.pauses]

    def paused(self, t: float) -> bool:
        return any(since < t - ROUNDING <= until for since, until in self.pauses)

    def clock(self, t: float) -> float:
        """Convert a time in the log to one of its frames."""
        return t

    def stream(self, camera: str, start: float, end: float) -> Stream:
        """The camera's images without those of a pause, which the monitor did not judge either."""
        topic = self.camera_topics.get(camera, camera)
        images = super().stream(topic, start, end) if topic else ()
        return (each for each in images if not self.paused(each[0]))

    def signals(self) -> list[tuple[float, dict[str, float]]]:
        """For each reading, its time and each cause's share of its limit. Format 1 has none."""
        about, *steps = (message for _, message in read_topics(self.path, SIGNALS))
        with as_damage(self.path):
            return [
                (
                    step["elapsed"] - about["since"],
                    {c: float(v) for c, v in step["signals"].items()},
                )
                for step in steps
            ]

    def alarms(self) -> list[LoggedAlarm]:
        """The stalls and failures. Format 1 has none."""
        alarms: list[LoggedAlarm] = []
        for topic, message in read_topics(self.path, HEAT_MAPS, NEAREST):
            if topic == HEAT_MAPS:
                with as_damage(self.path):
                    maps = {name: _heat_map(each) for name, each in message["cameras"].items()}
                    t = max(message["elapsed"] - self.about["since"], 0.0)
                    alarms.append(LoggedAlarm(t, message["kind"], message["cause"], maps))
            elif topic == NEAREST and alarms:
                alarms[-1] = replace(alarms[-1], nearest=decode(message, str(self.path)))
        return alarms

    @cached_property
    def camera_topics(self) -> dict[str, str]:
        """Each camera's topic, or "" if it sent nothing. The names are the same in each format."""
        silent = dict.fromkeys(self.about["cameras"] if self.about["log_rate"] else (), "")
        try:
            topics = super().cameras
        except RecordingError:
            blind = [each.blind for topic, each in read_topics(self.path, STATE) if topic == STATE]
            if not (silent and blind and all(blind)):
                raise self._no_video(blind) from None
            topics = ()
        if self.about["format_version"] == 1:
            return {topic: topic for topic in topics}
        given = silent | {next(self._messages(t, 0.0, inf))[1].header.frame_id: t for t in topics}
        usual = [topic_of(name) for name in given]
        # Cameras whose usual names would be the same keep the names that they were given.
        names = (u if usual.count(u) == 1 else name for u, name in zip(usual, given, strict=True))
        return dict(sorted(zip(names, given.values(), strict=True)))

    def _no_video(self, blind: list[bool]) -> RecordingError:
        rate = self.about["log_rate"]
        if not blind:
            why = "its episode ended before its first frame. Remove it"
        elif all(blind) and rate != 0:
            why = "its camera sent nothing. Check the camera and its topic before you record again"
        elif rate:
            why = "its frames are damaged, or were dropped by a slow disk. Copy it again"
        else:
            why = "it was logged without video. Record again with a log_rate above 0"
        rest = " `headway review` without a bundle still shows its readings." if blind else ""
        return RecordingError(f"{self.path} has no frames: {why}.{rest}")


class _PausesCut(Log):
    """A log in which the frame after a pause comes one usual interval after the one before."""

    def stream(self, camera: str, start: float, end: float) -> Stream:
        return ((self.clock(t), image) for t, image in super().stream(camera, start, end))

    def joints(self, start: float, end: float) -> JointStream:
        return ((self.clock(t), state) for t, state in super().joints(start, end))

    def clock(self, t: float) -> float:
        """Convert a time in the log to one that leaves out the pauses before it."""
        return t - float(np.interp(t, self.times, self._cuts))

    @cached_property
    def times(self) -> Array:
        """The times of the frames outside the pauses, on the log's own clock."""
        topic = next(filter(None, self.camera_topics.values()), None)
        messages = self._messages(topic, 0.0, inf) if topic else ()
        return np.array([t for t, _ in messages if not self.paused(t)])

    @cached_property
    def _cuts(self) -> Array:
        """The seconds that are cut before each frame."""
        intervals = np.diff(self.times)
        across = np.diff(np.searchsorted(sorted(self.resumptions), self.times, "right")) > 0
        usual = np.median(intervals[~across]) if (~across).any() else inf
        return np.append(0.0, np.cumsum(across * np.maximum(intervals - usual, 0)))


def cut_pauses(episode: Episode) -> Episode:
    """The episode without its pauses' time, as a wait for a planner says nothing of the task."""
    log = episode.source
    if not (isinstance(log, Log) and log.pauses):
        return episode
    source = _PausesCut(*(getattr(log, each.name) for each in fields(log)))
    start = episode.start
    try:
        origin = source.clock(next(t for t in source.times.tolist() if t >= start - 1e-6))
    except (RecordingError, StopIteration):
        # Reading the episode raises the error, so that it skips only this one.
        return episode
    subgoals = tuple((name, source.clock(start + t) - origin) for name, t in episode.subgoals)
    onset = None if episode.onset is None else max(source.clock(start + episode.onset) - origin, 0)
    dismissed = tuple(max(source.clock(start + t) - origin, 0) for t in episode.false_alarms)
    episode = replace(episode, subgoals=subgoals, onset=onset, false_alarms=dismissed)
    return replace(episode, source=source, timed_from_start=False)


def resumptions(episode: Episode) -> list[float]:
    """The seconds into the episode after which frames follow a pause."""
    ends = episode.source.resumptions if isinstance(episode.source, Log) else ()
    return [t - episode.start for t in ends if episode.start < t < episode.end]


def logged_outcome(about: dict[str, Any], events: list[Any]) -> tuple[Outcome | None, str]:
    """The outcome and who decided it. It is unknown for a partial or cut-off episode."""
    stop = next((event for event in events if event.kind == "stop"), None)
    if stop is None or about["part"] > 1:
        return "unknown", ""
    if stop.cause == "labelled":
        return stop.detail, "person"
    if about["monitored"]:
        cut_short = stop.detail == "failure" and stop.cause in INTERRUPTIONS
        return "unknown" if cut_short else stop.detail, "monitor"
    return None if stop.cause == "requested" else "unknown", ""


def _dismissed(events: list[Any], since: float) -> tuple[float, ...]:
    """The time of each alarm that was dismissed. A dismissal names the kind of its alarm."""
    latest: dict[str, float] = {}
    times = set()
    for event in events:
        latest[event.kind] = event.elapsed - since
        if event.kind == "dismissed" and event.cause in latest:
            times.add(latest[event.cause])
    return tuple(sorted(times))


def _recoveries(events: list[Any], since: float) -> Iterator[Recovery]:
    alarm = None
    for event in events:
        recovering = alarm is not None and (event.kind, event.cause) == ("pause", "recovery")
        if event.kind in ALARMS:
            alarm = event.elapsed - since
        elif recovering or event.kind == "retry":
            yield Recovery(event.elapsed - since, alarm)


def _pauses(events: list[Any], since: float) -> Iterator[tuple[float, float]]:
    begun: dict[str, float] = {}
    for event in events:
        if event.kind == "pause":
            begun[event.cause] = event.elapsed - since
        elif event.kind == "resume":
            yield begun.pop(event.cause, 0.0), event.elapsed - since
    yield from ((t, inf) for t in begun.values())


def _heat_map(stored: dict[str, Any]) -> HeatMap:
    left, top, right, bottom = map(float, stored["crop"])
    rows = stored["values"]
    return HeatMap((left, top, right, bottom), np.array(rows, float).reshape(len(rows), -1))
