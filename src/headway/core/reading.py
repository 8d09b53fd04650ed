"""The monitor's output: a reading, with its events."""

from dataclasses import dataclass, replace
from typing import Literal

Outcome = Literal["success", "failure", "unknown"]
Kind = Literal["subgoal_done", "subgoal_undone", "stall", "failure", "success", "blind", "cleared"]


@dataclass(frozen=True)
class Place:
    """A point in a camera's whole image, as shares of its width and height from the top left."""

    camera: str
    x: float
    y: float


@dataclass(frozen=True)
class Event:
    """A change of state. For a subgoal, `cause` is its name; for `cleared`, the kind that ended."""

    t: float
    kind: Kind
    cause: str
    place: Place | None = None
    """Where an alarm or a subgoal's result shows, if it shows in one place."""
    confidence: float | None = None
    """For `subgoal_done`, the probability that it is done."""

    @property
    def detail(self) -> str:
        return "" if self.confidence is None else f"confidence {self.confidence:.2f}"


@dataclass(frozen=True)
class Reading:
    """The state of the task at one step. Flags are true for as long as their state lasts."""

    t: float = 0.0
    progress: float = 0.0
    reward: float = 0.0
    success_probability: float = 0.0
    succeeded: bool = False
    stalled: bool = False
    failing: bool = False
    blind: bool = False
    subgoal: str | None = None
    completed: tuple[str, ...] = ()
    events: tuple[Event, ...] = ()
    uncertainty: float = 1.0
    """How far `progress` may be out, as a standard deviation; 1 while blind."""
    cause: str | None = None
    """Why the monitor is blind, or else why the task is failing, or else stalled."""
    place: Place | None = None
    alarm_rate: float = 1.0
    """The strictest false-alarm rate that would raise the present alarm; otherwise 1."""
    obscured: bool = False
    """Whether the last frames were of no use, though not yet for long enough to be `blind`."""

    @property
    def outcome(self) -> Outcome:
        """The episode's outcome, were it to end here."""
        if self.blind or (self.obscured and not (self.succeeded or self.failing or self.stalled)):
            return "unknown"
        return "success" if self.succeeded else "failure"


def without_alarms(reading: Reading) -> Reading:
    cause = reading.cause if reading.blind else None
    return replace(reading, stalled=False, failing=False, cause=cause, place=None, alarm_rate=1.0)
