"""Runs the rules that fire, and ends them when they may no longer move the robot."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from threading import Lock
from typing import Protocol

from headway.core.status import Interruption, SessionEvent, SessionListener, Status, StepInputs
from headway.errors import HeadwayError
from headway.recovery.awake_clock import AwakeClock
from headway.recovery.dispatch import Firing, RuleDispatcher
from headway.recovery.rules import Rule
from headway.recovery.run import Clients, Report, Run
from headway.session.calls import call_all
from headway.session.session import Session

log = logging.getLogger(__name__)

TAKEN_OVER = "a person took over"
_BLIND = "the monitor is blind"


class Worker(Protocol):
    """The thread that steps the session."""

    clock: AwakeClock

    @property
    def interlock(self) -> str | None:
        """Why no rule may act, for a reason that the session does not know, or not yet."""

    def lock_session(self) -> AbstractContextManager[Session]:
        """Lend the session to the caller's thread, or raise if inference has stopped."""


class RecoveryRunner(SessionListener):
    """Runs the rules that fire, one at a time, and pauses the session meanwhile.

    Only `advance` and `close` use the clients, and one thread calls both. The listener's methods
    may come from another, which has the session's lock. So inference never waits for a reply, and
    no step waits for inference.
    """

    def __init__(
        self,
        session: Session,
        rules: Sequence[Rule],
        clients: Clients,
        worker: Worker,
        request_advance: Callable[[], None],
    ) -> None:
        self._session, self._clients, self._worker = session, clients, worker
        self._now, self._request_advance = worker.clock.now, request_advance
        self.dry_run = False
        self._dispatcher = RuleDispatcher(rules)
        self._run: Run | None = None
        """The run that has started, and has no result yet."""
        self._advanced: Run | None = None
        """The run that may have a step to cancel."""
        self._lock = Lock()
        """Keeps a run from ending while a step starts."""

    @property
    def running(self) -> bool:
        return self._run is not None

    @property
    def busy(self) -> bool:
        """Whether a rule is at work on the present alarm, or may yet be."""
        return not self.dry_run and (self.running or bool(self._dispatcher.waiting))

    def on_interruption(self, kind: Interruption) -> None:
        if kind == "take_over":
            call_all(partial(self._abandon, TAKEN_OVER), partial(self._skip, TAKEN_OVER))
        else:
            self._abandon(f"a {kind} came")

    def on_event(self, event: SessionEvent, status: Status) -> None:
        monitor = self._session.monitor
        self._dispatcher.on_event(event, self._now(), monitor)
        if event.kind == "blind" and (run := self._run):
            run.for_blindness = run.firing.rule.matches(event, monitor)
        if event.kind == "stop":  # The episode takes along a pause that a person asked for.
            self._enforce()

    def on_status(self, status: Status, inputs: StepInputs | None) -> None:
        self._enforce()
        while self._dispatcher.waiting and not (self._run or self._hold):
            if not (firing := self._dispatcher.next(self._session.status, self._now())):
                break
            self._fire(firing)

    def advance(self) -> None:
        """Take the running rule one step further, if it may go on. Call it often."""
        if (run := self._run) is not self._advanced:
            self._cancel_step()
        with self._lock:
            if run is None or run is not self._run:
                return
            reason = self._hindrance(run)
            if not reason and not self._worker.clock.catching_up:
                self._advanced = run
                run.advance()
        if reason:
            self._cancel_step()
        if reason or run.report:
            with self._logging_errors():
                self._conclude(run, reason)

    def close(self) -> None:
        """Abandon any rule. Nothing else may be using the session."""
        self._cancel_step()
        with self._logging_errors():
            self._abandon("the node is shutting down or inactive")

    def _fire(self, firing: Firing) -> None:
        rule, trigger = firing.rule, _trigger(firing.event)
        if self.dry_run:
            self._dispatcher.finish(rule, self._now(), escalated=firing.out_of_tries)
            steps = ", ".join(map(str, rule.escalation if firing.out_of_tries else rule.steps))
            self._report(rule, "would_fire", f"{trigger}: {steps or 'gives up'}")
            return
        try:
            pause = partial(self._session.pause, cause="recovery")
            call_all(pause, partial(self._report, rule, "started", trigger))
        finally:
            self._run = Run(firing, self._clients, self._now)
            self._request_advance()

    @property
    def _hold(self) -> str | None:
        """Why no rule at all may act."""
        # The worker lifts its interlock only once the session knows, so that is read first.
        return self._worker.interlock or (TAKEN_OVER if self._session.taken_over else None)

    def _hindrance(self, run: Run) -> str | None:
        blind = self._session.status.reading.blind and not run.for_blindness
        return self._hold or (_BLIND if blind else "dry_run was set" if self.dry_run else None)

    def _enforce(self) -> None:
        """End the rules that may not act, whether they run or wait."""
        if (run := self._run) and (reason := self._hindrance(run)):
            self._abandon(reason)
        if self._dispatcher.waiting and (hold := self._hold):
            self._skip(hold)
        elif self._session.status.reading.blind:
            self._skip(_BLIND, lasting_too=False)

    def _skip(self, reason: str, *, lasting_too: bool = True) -> None:
        for rule, event in self._dispatcher.drop(lasting_too=lasting_too):
            self._report(rule, "skipped", f"{_trigger(event)}, as {reason}")

    def _conclude(self, run: Run, reason: str | None) -> None:
        """Give the run's report, unless it must be abandoned."""
        try:
            with self._worker.lock_session():
                if self._run is not run:
                    return
                if reason := reason or self._hindrance(run):
                    self._abandon(reason)
                elif run.report and run.report.result == "escalating":
                    report, run.report = run.report, None
                    self._report(run.firing.rule, report.result, report.detail)
                elif run.report and not self._worker.clock.catching_up:
                    self._run = None
                    self._end(run, run.report)
        except (Exception, SystemExit) as error:
            # Hung inference never gives up the lock, and the rule must still end.
            if self._run is run:
                self._abandon(reason or self._hold or f"there was an error: {error!r}")
            raise

    def _abandon(self, reason: str) -> None:
        with self._lock:
            if (run := self._run) is None:
                return
            self._run, report = None, run.abandoned(reason)
        call_all(self._request_advance, partial(self._end, run, report))

    def _end(self, run: Run, report: Report) -> None:
        rule, session = run.firing.rule, self._session
        self._dispatcher.finish(rule, self._now(), escalated=run.escalated)
        call_all(
            partial(self._report, rule, report.result, report.detail),
            partial(self._last_step, rule, report.last_step),
            partial(session.resume, cause="recovery"),
        )

    def _last_step(self, rule: Rule, verb: str) -> None:
        with suppress(HeadwayError):  # Without a bundle, there is nothing to retry.
            if verb == "retry":
                self._session.retry(cause=rule.name)
            elif verb == "stop":
                self._session.stop(cause="recovery")

    def _cancel_step(self) -> None:
        run, self._advanced = self._advanced, None
        if run is not None:
            with self._logging_errors():
                run.close()

    def _report(self, rule: Rule, result: str, detail: str) -> None:
        self._session.emit("recovery", result, ": ".join(filter(None, (rule.name, detail))))

    @contextmanager
    def _logging_errors(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:  # noqa: BLE001 (no rule may end the node)
            log.error("A recovery met an error: %r", error)


def _trigger(event: SessionEvent) -> str:
    return f"on {event.kind} ({event.cause})"
