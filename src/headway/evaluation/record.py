"""The monitor's readings of one episode, as plain values."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from headway.core.estimation.subgoal_memory import completion_times
from headway.core.reading import Event, Outcome
from headway.core.status import ALARMS
from headway.evaluation.attempts import AttemptFinder, Hindsight
from headway.evaluation.heat_maps import HeatMapSampler
from headway.evaluation.pace import pace_of
from headway.evaluation.replay import Fingerprint, replay
from headway.recordings.episode import Frame
from headway.runtime.monitor import Monitor
from headway.runtime.ranking import episode_score


@dataclass
class Record:
    """One episode's outcome, readings and events, ready for a table or for JSON."""

    outcome: Outcome = "unknown"
    frames: dict[str, list[Any]] = field(default_factory=dict)
    """A list of values for each column, with one value a frame."""
    events: list[dict[str, Any]] = field(default_factory=list)
    valid_start: bool = True
    looks_done: float = 0.0
    moving: tuple[float, float] = (0.0, 0.0)
    """The times between which the scene changes."""
    signals: dict[str, list[float]] = field(default_factory=dict)
    """For each alarm cause, a value a frame as a share of its limit. Over 1 is an alarm."""
    heat_maps: list[dict[str, Any]] = field(default_factory=list)
    """Some frames' heat maps, as `HeatMapSampler` keeps them, if they were asked for."""
    pace: list[float] = field(default_factory=list)
    """Its pace in each stage that it crossed, as `pace_of` gives it."""
    fingerprint: str = ""
    """The digest of its pixels, if it was replayed."""
    trained_on: bool = False
    """Whether the bundle has learned from it."""
    hindsight: Hindsight = field(default_factory=Hindsight)

    def add(self, t: float, reading: Any, signals: Mapping[str, float] | None = None) -> None:
        """Append a `Reading`, or a state message from a log, which has the same fields."""
        signals, earlier = signals or {}, len(self.frames.get("t", ()))
        # The steps of a plan may have different causes.
        self.signals |= {cause: [0.0] * earlier for cause in signals if cause not in self.signals}
        for cause, shares in self.signals.items():
            shares.append(_rounded_share(signals.get(cause, 0.0)))
        row = {
            "t": round(t, 6),
            "progress": round(reading.progress, 6),
            "reward": round(reading.reward, 6),
            "success_probability": round(reading.success_probability, 4),
            "uncertainty": round(reading.uncertainty, 4),
            "succeeded": bool(reading.succeeded),
            "stalled": bool(reading.stalled),
            "failing": bool(reading.failing),
            "blind": bool(reading.blind),
            "subgoal": reading.subgoal or None,
        }
        for column, value in row.items():
            self.frames.setdefault(column, []).append(value)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Record":
        """The record whose `vars` were stored, in a cache that lasts for one version."""
        reset_at, attempts = stored["hindsight"]
        hindsight = Hindsight(reset_at, tuple(attempts))
        return replace(cls(**stored), moving=tuple(stored["moving"]), hindsight=hindsight)

    def revise(self, hindsight: Hindsight) -> None:
        """A take is judged up to its reset, and one of several attempts not at all."""
        self.hindsight = hindsight
        if hindsight.attempts:
            self.outcome = "unknown"
        elif (end := hindsight.reset_at) is not None:
            self.outcome, self.moving = "success", (self.moving[0], end)
            self.events = [event for event in self.events if event["t"] <= end]

    def at_end(self, column: str) -> Any:
        """The column's last value, before any reset."""
        end = self.hindsight.reset_at
        return self.frames[column][-1 if end is None else bisect(self.frames["t"], end) - 1]

    @property
    def alarms(self) -> list[dict[str, Any]]:
        return [event for event in self.events if event["kind"] in ALARMS]

    @property
    def done(self) -> dict[str, float]:
        """The time of each subgoal that is still done at the end."""
        return completion_times((each["t"], each["kind"], each["cause"]) for each in self.events)

    @property
    def score(self) -> float:
        last = self.at_end("progress"), self.at_end("success_probability")
        return round(episode_score(self.outcome, *last, len(self.alarms), self.looks_done), 4)


def record_of(
    monitor: Monitor, frames: Iterable[Frame], *, heat_maps: bool = False, whole: bool = False
) -> Record:
    """Replay the frames through the monitor. A `whole` episode has no reset, and is one attempt."""
    record, still_until, moved, attempts = Record(), None, 0.0, AttemptFinder()
    sampler, stages, fingerprint = HeatMapSampler(), [], Fingerprint()

    def digested() -> Iterator[Frame]:
        for frame in frames:
            fingerprint.add(frame.whole)
            yield frame

    for t, reading in replay(monitor, digested()):
        if record.frames and not monitor.scene.still_for:
            still_until, moved = record.frames["t"][-1] if still_until is None else still_until, t
        record.outcome = reading.outcome
        attempts.add(reading, monitor.scene)
        record.add(t, reading, monitor.signals)
        record.events += map(_event_json, reading.events)
        stages += [] if reading.blind else [(t, monitor.scene.stage)]
        if heat_maps:
            sampler.add(t, monitor.heat_maps, alarm=any(e.kind in ALARMS for e in reading.events))
    record.heat_maps = sampler.samples
    record.pace = pace_of(stages, monitor.band)
    record.valid_start = monitor.scene.began_well is not False
    record.looks_done = monitor.looks_done
    record.moving = still_until or 0.0, moved
    record.fingerprint = str(fingerprint)
    record.trained_on = any(record.fingerprint in each.trained_on for each in monitor.bundles)
    # In a plan, a finished scene may be the first step's start.
    if not (whole or monitor.is_plan):
        record.revise(attempts.found)
    return record


def _rounded_share(share: float) -> float:
    """Three decimals, and never 1, so that rounding moves no value across its limit."""
    return max(round(share, 3), 1.001) if share > 1 else min(round(share, 3), 0.999)


def _event_json(event: Event) -> dict[str, Any]:
    at = event.place
    place = {"place": {"camera": at.camera, "x": at.x, "y": at.y}} if at else {}
    sure = event.confidence
    detail = {} if sure is None else {"confidence": round(sure, 2), "detail": event.detail}
    return {"t": round(event.t, 6), "kind": event.kind, "cause": event.cause, **place, **detail}
