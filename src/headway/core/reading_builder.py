"""Turns a tracker's state into readings: flags, the reward, and an event for each change."""

from collections import Counter
from collections.abc import Iterator, Sequence

from headway.core.estimation.subgoal_memory import Milestone
from headway.core.reading import Event, Kind, Place, Reading
from headway.core.status import ALARMS

States = dict[Kind, str]
"""The cause of each of blind, success, failure and stall that holds, in that order."""


class ReadingBuilder:
    """Builds each reading, and derives its events and reward from the one before."""

    def __init__(self) -> None:
        self._states: States = {}
        self.progress: float | None = None
        self._completed: tuple[str, ...] = ()

    def build(
        self,
        t: float,
        *,
        progress: float | None,
        uncertainty: float,
        success_probability: float,
        states: States,
        place: Place | None,
        milestones: Sequence[Milestone],
        subgoal: str | None,
        alarm_rate: float,
        obscured: bool = False,
    ) -> Reading:
        """`progress` is None until a frame has been seen."""
        completed = tuple(milestone.name for milestone in milestones)
        events = (
            *(self._subgoal_events(t, milestones) if completed != self._completed else ()),
            *(Event(t, "cleared", kind) for kind in self._states if kind not in states),
            *(
                Event(t, kind, cause, place if kind in ALARMS else None)
                for kind, cause in states.items()
                if kind not in self._states or (kind == "blind" and cause != self._states[kind])
            ),
        )
        reward = 0.0 if progress is None or self.progress is None else progress - self.progress
        self._states, self.progress, self._completed = states, progress, completed
        return Reading(
            t=t,
            progress=progress or 0.0,
            reward=reward,
            success_probability=success_probability,
            succeeded="success" in states,
            stalled="stall" in states,
            failing="failure" in states,
            blind="blind" in states,
            subgoal=subgoal,
            completed=completed,
            events=events,
            uncertainty=1.0 if "blind" in states or progress is None else uncertainty,
            cause=next((cause for kind, cause in states.items() if kind != "success"), None),
            place=place,
            alarm_rate=alarm_rate if "stall" in states or "failure" in states else 1.0,
            obscured=obscured,
        )

    def _subgoal_events(self, t: float, milestones: Sequence[Milestone]) -> Iterator[Event]:
        named = {each.name: each for each in milestones}
        now, before = Counter(each.name for each in milestones), Counter(reversed(self._completed))
        yield from (Event(t, "subgoal_undone", name) for name in (before - now).elements())
        for name in (now - before).elements():
            yield Event(t, "subgoal_done", name, named[name].place, named[name].confidence)
