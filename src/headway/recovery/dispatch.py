"""Decides which rule fires, and when. Time is an argument, so this needs no clock."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from headway.core.status import SessionEvent, Status
from headway.recovery.rules import Rule

_LASTING = ("stall", "failure", "blind", "success")


@dataclass(frozen=True)
class Firing:
    """A rule that is due to run, and the event that it matched."""

    rule: Rule
    event: SessionEvent
    out_of_tries: bool
    """Whether the rule's tries are used up, so that it escalates."""


class RuleDispatcher:
    """Queues the events that match rules, and counts each rule's tries and cool-down.

    An event that begins a lasting state, such as a stall, waits out a cool-down, blindness or a
    stricter false-alarm rate for as long as that state lasts.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self.waiting: list[tuple[Rule, SessionEvent]] = []
        self._tries: Counter[str] = Counter()
        self._cooldown_ends: dict[str, float] = {}
        self._blindness: list[SessionEvent] = []
        """An event for each cause that it has had. A rule fires on the first that it matches."""

    def on_event(self, event: SessionEvent, now: float, monitor: object = None) -> None:
        """Take an event of an episode that `monitor` judges."""
        if event.kind == "start":
            self._tries.clear()
            self._cooldown_ends.clear()
        if event.kind in ("start", "retry", "stop"):
            self.waiting.clear()
        if event.kind in ("cleared", "dismissed"):
            self.waiting = [(rule, e) for rule, e in self.waiting if e.kind != event.cause]
        earlier = self._blindness
        if event.kind == "blind":
            self._blindness = [*(each for each in earlier if each.cause != event.cause), event]
        elif event.kind in ("start", "stop") or (event.kind, event.cause) == ("cleared", "blind"):
            self._blindness = []
        self.waiting += [
            (rule, event)
            for rule in self._rules
            if rule.matches(event, monitor)
            and (event.kind in _LASTING or not self._cooling(rule, now))
            and not (event.kind == "blind" and any(rule.matches(e, monitor) for e in earlier))
        ]

    def next(self, status: Status, now: float) -> Firing | None:
        """Return the next rule to run, if one is due. Call it only while no recovery runs."""
        self.waiting = [(r, e) for r, e in self.waiting if self._tries[r.name] <= r.tries]
        for rule, event in () if status.paused else self.waiting:
            strong_enough = status.reading.alarm_rate <= rule.false_alarm_rate + 1e-9
            unseen = status.reading.blind and event.kind != "blind"
            if strong_enough and not unseen and not self._cooling(rule, now):
                self.waiting.remove((rule, event))
                self._tries[rule.name] += 1
                return Firing(rule, event, self._tries[rule.name] > rule.tries)
        return None

    def drop(self, *, lasting_too: bool) -> list[tuple[Rule, SessionEvent]]:
        """Forget the waiting events that would be stale after a hold, and return them.

        Blindness is never stale, since it is judged during a pause too.
        """
        kept = ("blind",) if lasting_too else _LASTING
        dropped = [(rule, event) for rule, event in self.waiting if event.kind not in kept]
        self.waiting = [(rule, event) for rule, event in self.waiting if event.kind in kept]
        return [(rule, event) for rule, event in dropped if self._tries[rule.name] <= rule.tries]

    def finish(self, rule: Rule, now: float, *, escalated: bool) -> None:
        """Begin the rule's cool-down. One that has escalated fires no more in this episode."""
        self._cooldown_ends[rule.name] = now + rule.cooldown
        if escalated:
            self._tries[rule.name] = rule.tries + 1

    def _cooling(self, rule: Rule, now: float) -> bool:
        return now < self._cooldown_ends.get(rule.name, -inf)
