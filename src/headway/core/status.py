"""A session's status and events, and the listeners that receive them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from headway.core.arrays import Image
from headway.core.reading import Place, Reading

ALARMS = ("stall", "failure")
INTERRUPTIONS = ("shutdown", "clock_reset", "task_changed", "preempted", "monitor_error")
"""The causes of a stop that cut a policy short. Unless it had succeeded, the outcome is unknown."""
Interruption = Literal["start", "stop", "retry", "dismissal", "take_over"]


@dataclass(frozen=True)
class Status:
    """A reading, and the episode that it belongs to."""

    reading: Reading
    task: str = ""
    episode: str = ""
    """Empty between episodes."""
    attempt: int = 0
    tag: str = ""
    elapsed: float = 0.0
    paused: bool = False
    ready: bool = False


@dataclass(frozen=True)
class SessionEvent:
    """One of the monitor's events, or something that was done to the episode."""

    episode: str
    attempt: int
    elapsed: float
    kind: str
    cause: str
    detail: str = ""
    subgoal: str = ""
    """The subgoal that was being worked on."""
    place: Place | None = None


@dataclass(frozen=True)
class StepInputs:
    """The images and joint positions that a step was given."""

    images: Mapping[str, Image] = field(default_factory=dict)
    joints: Mapping[str, float] = field(default_factory=dict)


class SessionListener:
    """Follows a session. It is called from within the session's own calls, so it must be quick."""

    def on_interruption(self, kind: Interruption) -> None:
        """End any work on the episode as it was. Only a take-over has had its event by now."""

    def on_event(self, event: SessionEvent, status: Status) -> None:
        """Take an event. For a `stop`, the status is the episode's last."""

    def on_status(self, status: Status, inputs: StepInputs | None) -> None:
        """Take the status after a step and its events, or without `inputs` after another change."""
