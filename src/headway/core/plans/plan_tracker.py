"""One episode of a plan, from each bundle's observations to one reading."""

from collections.abc import Iterator, Sequence

from headway.core.alarms.alarms import Alarms
from headway.core.estimation.subgoal_memory import Milestone
from headway.core.observation import Evidence, Observation
from headway.core.plans.step import Attempt, Step
from headway.core.reading import Reading
from headway.core.reading_builder import ReadingBuilder, States

DISORDERED = 2.0
"""The signal of a step that is undone or out of turn. It has no size, and is simply over 1."""


class PlanTracker:
    """Follows one episode of a plan.

    Every step has an attempt, so that one that is done out of turn, or undone, is seen too.
    """

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._attempts = [Attempt(step.profile, handover=False) for step in steps]
        self._done: list[int] = []
        self._undone: set[int] = set()
        self._readings = ReadingBuilder()
        self._seen = False
        self._lead = self._about = 0
        """The step in hand, and the step that an alarm is about."""

    @property
    def alarm_skill(self) -> int:
        """The skill of the step that an alarm in the last reading is about."""
        return self._steps[self._about].skill

    @property
    def alarms(self) -> Alarms:
        return self._attempts[self._about].tracker.alarms

    @property
    def signals(self) -> dict[str, float]:
        """The signals of the step in hand, with the plan's own two causes."""
        shares = self._attempts[self._lead].tracker.signals
        if self._disordered:
            shares["undone" if self._undone else "wrong_order"] = DISORDERED
        return shares

    @property
    def milestones(self) -> Sequence[Milestone]:
        attempts = (self._attempts[n] for n in (*self._done, *self._due))
        return [milestone for attempt in attempts for milestone in attempt.tracker.milestones]

    def step(
        self, seen: Sequence[Observation], t: float, *, paused: bool = False, resumed: bool = False
    ) -> Reading:
        """`seen` has an observation for each skill."""
        for number, (step, attempt) in enumerate(zip(self._steps, self._attempts, strict=True)):
            settled = step.once and number in self._done
            attempt.step(seen[step.skill], t, paused=paused or settled, resumed=resumed)
        self._seen |= isinstance(seen[0], Evidence) and not paused
        self._update_done()
        return self._reading(t)

    def retry(self) -> None:
        self._clear_order_faults()
        for number in self._due:
            self._attempts[number].tracker.retry()

    def dismiss(self) -> None:
        self._clear_order_faults()
        for number in self._due:
            self._attempts[number].tracker.dismiss()

    def _clear_order_faults(self) -> None:
        self._undone.clear()
        for number in list(self._out_of_turn()):
            self._attempts[number] = Attempt(self._steps[number].profile, handover=True)

    @property
    def _due(self) -> list[int]:
        """The steps that may be done now; of several with one skill, the first."""
        due: dict[int, int] = {}
        for number, step in enumerate(self._steps):
            if number not in self._done and step.after <= set(self._done):
                due.setdefault(step.skill, number)
        return list(due.values())

    def _update_done(self) -> None:
        for number in list(self._done):
            reading = self._attempts[number].reading
            if not (reading.succeeded or reading.blind):
                self._done.remove(number)
                self._undone.add(number)
                self._attempts[number] = Attempt(self._steps[number].profile, handover=True)
        finished = next((n for n in self._due if self._attempts[n].reading.succeeded), None)
        if finished is not None:
            self._done.append(finished)
            self._undone.discard(finished)
            # What the others made of this step's movements says nothing about their own.
            for number, step in enumerate(self._steps):
                if number not in self._done:
                    self._attempts[number] = Attempt(step.profile, handover=True)

    def _reading(self, t: float) -> Reading:
        due, attempts = self._due, self._attempts
        seconds = [step.profile.duration for step in self._steps]
        # Of steps in free order, the one in hand is the one that is going best.
        number = max(due or self._done[-1:], key=lambda n: _how_well(attempts[n].reading))
        lead = attempts[number].reading
        earned = sum(seconds[n] for n in self._done) + bool(due) * seconds[number] * lead.progress
        certainty = [attempts[n].reading.success_probability for n in range(len(seconds))]
        finishing = len(self._done) >= len(seconds) - 1
        disordered = self._disordered
        states = self._states(attempts[number], disordered=bool(disordered))
        most = 1.0
        if states.get("failure", "regressed") != "regressed":
            most = self._readings.progress or 0.0
        reading = self._readings.build(
            t,
            progress=min(earned / sum(seconds), most) if self._seen else None,
            obscured=lead.obscured,
            uncertainty=lead.uncertainty * seconds[number] / sum(seconds),
            success_probability=min(certainty) if finishing else 0.0,
            states=states,
            place=lead.place,
            milestones=self.milestones,
            subgoal=lead.subgoal or self._steps[number].profile.subgoals[0].name if due else None,
            # A step that is undone or out of turn has no score, and so counts at any rate.
            alarm_rate=0.0 if disordered else lead.alarm_rate,
        )
        failed = disordered and any(event.kind == "failure" for event in reading.events)
        self._lead, self._about = number, disordered[0] if failed else number
        return reading

    def _states(self, lead: Attempt, *, disordered: bool) -> States:
        own = lead.tracker.states
        states: States = {}
        if "blind" in own:
            states["blind"] = own["blind"]
        elif not self._due:
            states["success"] = "goal_reached"
        if disordered:
            states["failure"] = "undone" if self._undone else "wrong_order"
        elif "failure" in own:
            states["failure"] = own["failure"]
        if "stall" in own:
            states["stall"] = own["stall"]
        return states

    @property
    def _disordered(self) -> list[int]:
        """The steps that were undone, and then those that were done out of turn."""
        early = (n for n in self._out_of_turn() if self._attempts[n].reading.succeeded)
        return [*sorted(self._undone), *early]

    def _out_of_turn(self) -> Iterator[int]:
        allowed = {self._steps[number].skill for number in self._due}
        for number, step in enumerate(self._steps):
            if number not in self._done and step.skill not in allowed:
                yield number


def _how_well(reading: Reading) -> tuple[bool, bool, float]:
    return not reading.blind, not (reading.failing or reading.stalled), reading.progress
