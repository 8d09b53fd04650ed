"""What the monitor says."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["success", "failure", "unknown"]
Kind = Literal["subgoal_done", "subgoal_undone", "stall", "failure", "success", "blind", "cleared"]


@dataclass(frozen=True)
class Event:
    """A change of state. For a subgoal, `cause` is its name; for `cleared`, the kind that ended."""

    t: float
    kind: Kind
    cause: str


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

    @property
    def outcome(self) -> Outcome:
        """The episode's outcome, were it to end here."""
        if self.blind:
            return "unknown"
        return "success" if self.succeeded else "failure"
