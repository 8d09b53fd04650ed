"""A recovery rule and its steps."""

from dataclasses import dataclass
from typing import Any

from headway.core.status import SessionEvent
from headway.recovery.config import RECOVERY

LAST_STEPS = ("retry", "stop")
"""The steps that act on the episode, and not on the robot. Each ends its rule."""
PLACEHOLDERS = ("kind", "cause", "subgoal", "episode")
"""The fields of an event that a rule's text may use as $name."""


@dataclass(frozen=True)
class Step:
    """One thing that a rule does, such as calling a service."""

    line: str
    """The file and the line, for messages."""
    verb: str
    name: str = ""
    type: str = ""
    values: Any = None
    """The message's fields, as text, lists and dictionaries."""
    seconds: float = RECOVERY.timeout
    """The step's time-out, or the length of a wait."""
    awaited: bool = True
    optional: bool = False
    expected: Any = None
    """The fields that the reply must have, in the form of `values`."""
    speed: float = RECOVERY.rest_speed
    joints: tuple[str, ...] = ()
    """The joints that must come to rest; empty for all."""

    @property
    def irrevocable(self) -> bool:
        """Whether it goes on at its server after its rule has ended."""
        return self.verb in ("call", "cancel")

    def __str__(self) -> str:
        what = f"{self.seconds:g} s" if self.verb == "wait" else self.name
        return f"{self.verb} {what}".strip()


@dataclass(frozen=True)
class Rule:
    """The events that a rule fires on, the steps that it runs, and its limits."""

    name: str
    kinds: frozenset[str]
    causes: frozenset[str]
    subgoals: frozenset[str]
    """An empty set of subgoals matches any subgoal, and likewise for causes."""
    steps: tuple[Step, ...]
    escalation: tuple[Step, ...] = ()
    false_alarm_rate: float = 1.0
    cooldown: float = 0.0
    tries: int = 3
    monitors: tuple[object, ...] = ()
    """The monitors of the tasks that it is for; empty for all."""

    def matches(self, event: SessionEvent, monitor: object) -> bool:
        return (
            event.kind in self.kinds
            and monitor in (self.monitors or (monitor,))
            and event.cause in (self.causes or {event.cause})
            and event.subgoal in (self.subgoals or {event.subgoal})
        )
