"""One run of a rule: its steps and its escalation, from the firing to the result."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from math import inf
from typing import Protocol

from headway.errors import HeadwayError
from headway.recovery.dispatch import Firing
from headway.recovery.rules import LAST_STEPS, PLACEHOLDERS, Step


class StepError(HeadwayError):
    """A recovery step was refused, was aborted, had no effect or timed out."""


class Clients(Protocol):
    """The way to the robot. No call may block."""

    def missing(self, step: Step) -> str | None:
        """What must appear before the step can be sent, if anything."""

    def run(self, step: Step, variables: Mapping[str, str]) -> Generator[str, None, None]:
        """Send the step at the first `next`, and yield what it waits for. Closing cancels it."""


@dataclass(frozen=True)
class Report:
    """A run's result, or the start of its escalation."""

    result: str
    detail: str = ""
    last_step: str = ""
    """`retry` or `stop`, if that is still to be done to the episode."""


class Run:
    """Works through a rule's steps. It knows nothing of the session, nor of why it may not go on.

    One `advance` starts at most one step, and waits for nothing. So a step starts only in the
    state that the caller has just checked.
    """

    def __init__(self, firing: Firing, clients: Clients, now: Callable[[], float]) -> None:
        self.firing, self._clients, self._now = firing, clients, now
        self.escalated = False
        self.for_blindness = firing.event.kind == "blind"
        """Whether its rule was written for the present blindness."""
        self.report: Report | None = None
        """What must be reported before it goes on."""
        self._left = deque(firing.rule.escalation if firing.out_of_tries else firing.rule.steps)
        self._begun = False
        """Whether the first of the steps that are left has begun."""
        self._problems: list[str] = []
        self._passed_over: list[str] = []
        self._work = self._recover()

    def advance(self) -> None:
        self.report = self.report or next(self._work)

    def close(self) -> None:
        """Cancel the step in hand."""
        self._work.close()

    def abandoned(self, reason: str) -> Report:
        """The result if it ends here, which names what is cut off."""
        parts, left = [reason, *self._problems, *self._passed_over], list(self._left)
        if self._begun:
            step = left.pop(0)
            parts.append(f"{'already sent' if step.irrevocable else 'cancelled'}: {step}")
        if left:
            parts.append(f"not run: {', '.join(map(str, left))}")
        return Report("abandoned", "; ".join(parts))

    def _recover(self) -> Generator[Report | None, None, None]:
        rule, result = self.firing.rule, "done"
        if self.firing.out_of_tries:
            self._problems.append(f"its {rule.tries} tries are used up")
        else:
            yield from self._run_steps()
        if self._problems:
            self.escalated, self._left = True, deque(rule.escalation)
        if self._problems and rule.escalation:
            yield Report("escalating", "; ".join(self._problems))
            result, self._problems = "escalated", []
            yield from self._run_steps()
        last = self._left[0].verb if self._left else ""
        if self._problems:
            result, last = "failed", last if last == "stop" else ""
        yield Report(result, "; ".join((*self._problems, *self._passed_over)), last)

    def _run_steps(self) -> Iterator[None]:
        """Run the steps until one fails. An escalation tries every step regardless."""
        while self._left and (step := self._left[0]).verb not in LAST_STEPS:
            try:
                yield from self._run_step(step)
            except (Exception, SystemExit) as error:  # noqa: BLE001 (whatever it was, it failed)
                problem = f"{step}: {error if isinstance(error, StepError) else repr(error)}"
                if step.optional:
                    self._passed_over.append(f"optional {problem}")
                else:
                    self._problems.append(problem)
            self._left.popleft()
            self._begun = False
            if self._problems and not self.escalated:
                return
            if self._left and self._left[0].verb not in LAST_STEPS:
                yield

    def _run_step(self, step: Step) -> Iterator[None]:
        deadline = self._now() + step.seconds
        if step.verb == "wait":
            self._begun = True
            while self._now() < deadline:
                yield
            return
        yield from self._until(deadline, step, iter(lambda: self._clients.missing(step), None))
        self._begun = True
        variables = {name: str(getattr(self.firing.event, name)) for name in PLACEHOLDERS}
        with closing(self._clients.run(step, variables)) as call:
            yield from self._until(deadline, step, call)

    def _until(self, deadline: float, step: Step, waits: Iterator[str]) -> Iterator[None]:
        # A reply that came in time may wait in a queue, so it gets one more advance.
        last_look = -inf
        for awaited in waits:
            if last_look > deadline:
                raise StepError(f"waited {step.seconds:g} s for {awaited}")
            last_look = self._now()
            yield
