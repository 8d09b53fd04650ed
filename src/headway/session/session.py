"""A run of episodes. The node drives one, and so can any Python loop."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from headway.core.reading import Outcome, Place, Reading
from headway.core.status import (
    INTERRUPTIONS,
    Interruption,
    SessionEvent,
    SessionListener,
    Status,
    StepInputs,
)
from headway.errors import HeadwayError
from headway.logs.log_format import episode_name
from headway.runtime import inputs
from headway.runtime.camera_check.knocks import Alignment
from headway.runtime.monitor import Monitor
from headway.runtime.record_only import RecordOnly
from headway.session.automatic import BEGUN, AutomaticEpisodes, IdleTrial
from headway.session.calls import call_all

if TYPE_CHECKING:
    from headway.logs.episode_log import Log

BLIND = Reading(blind=True, cause="absent")
BUDGET = 10.0
"""The gigabytes that a log folder may hold, by default."""
RATE = 10.0
"""The frames a second that a log keeps, by default."""
RESTART_AFTER = 0.5
"""The seconds of an episode before which a reset of the clock is part of its start."""
AnyMonitor = Monitor | RecordOnly


class Session:
    """Puts episodes, the reasons for a pause and listeners around a monitor, which keeps the time.

    Use it from one thread at a time. Between episodes, only `blind` can be true.
    """

    def __init__(
        self,
        monitor: AnyMonitor | None = None,
        *,
        task: str = "",
        automatic: bool = False,
        tag: str = "",
        time_limit: float = 0.0,
        log: str | os.PathLike[str] | None = None,
        log_budget: float = BUDGET,
        log_rate: float = RATE,
    ) -> None:
        """Without a monitor, it only records, and `task` says what."""
        if not isinstance(monitor, AnyMonitor | None):
            raise HeadwayError(f"The monitor is {monitor!r}. Pass Monitor.load(BUNDLE), or None.")
        self.monitor = monitor = monitor or RecordOnly(task)
        if automatic and isinstance(monitor, RecordOnly):
            raise HeadwayError("Automatic episodes need a bundle. Call start and stop instead.")
        self.automatic, self.tag, self.time_limit = automatic, tag, time_limit
        self.listeners: list[SessionListener] = []
        self.status = Status(BLIND, monitor.task)
        self._named = datetime.min.replace(tzinfo=timezone.utc)
        self.moved_cameras: Mapping[str, Alignment] = {}
        """The cameras that had been knocked at the last step between episodes."""
        self._pause_causes: set[str] = set()
        self._rewound = self._closed = False
        self._idle_trial = IdleTrial()
        self._begin(Status(BLIND), new_monitor=True)
        self._log = None
        if log is not None:
            self._log = log_class()(
                Path(log).expanduser(), log_budget, log_rate, lambda: self.monitor
            )
            self.listeners.append(self._log)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End any episode, and finish the log."""
        try:
            if self.episode:
                self.stop(cause="shutdown")
            self._log_idle_trial()
        finally:
            self._closed = True
            if self._log is not None:
                self._log.close()

    @property
    def log_error(self) -> str | None:
        """What the latest episode's log has lost, if anything, and what to do about it."""
        return self._log.error if self._log else None

    @property
    def episode(self) -> str:
        """The running episode's name: when it began, in UTC. Empty between episodes."""
        return self.status.episode

    @property
    def taken_over(self) -> bool:
        """Whether anything but a recovery has paused it, so that a person may have the robot."""
        return bool(self._pause_causes - {"recovery"})

    def start(self, *, tag: str = "", time_limit: float = 0.0, cause: str = "requested") -> str:
        """End any episode, begin another, and give its name. The session's own values fill in."""
        if self._closed:
            raise HeadwayError("The session is closed. Make another.")
        limit = inputs.seconds(time_limit or self.time_limit, "time_limit")
        if self.episode:
            self.stop(cause="restarted")
        self._announce("start")
        self._idle_trial = IdleTrial(counted=cause != "automatic")
        self._named = max(datetime.now(timezone.utc), self._named + timedelta(milliseconds=1))
        if self._log is not None:
            self._named = self._log.reserve(self._named)
        name = episode_name(self._named)
        self._begin(Status(BLIND, episode=name, attempt=1, tag=str(tag or self.tag)))
        self._limit, self._automatic_start = limit, cause == "automatic"
        self.emit("start", cause, self.status.tag)
        for pause in sorted(self._pause_causes):
            self.emit("pause", pause)
        self._publish(None)
        return name

    def stop(self, outcome: Outcome | None = None, *, cause: str = "") -> Outcome:
        """End the episode, and give its outcome: the caller's, or else the monitor's."""
        self._require_episode()
        if outcome not in (None, "success", "failure", "unknown"):
            raise HeadwayError(f"{outcome!r} is no outcome. Pass success, failure or unknown.")
        cause = cause or ("labelled" if outcome else "requested")
        outcome = outcome or self._verdict(cause)
        self._announce("stop")
        try:
            self.emit("stop", cause, outcome)
        finally:
            self._pause_causes -= {"requested", "recovery"}
            self._begin(Status(BLIND))
        self._publish(None)
        return outcome

    def pause(self, *, cause: str = "requested") -> None:
        """Hold progress and every clock until each `cause` has been resumed."""
        if cause == "requested":
            self._require_episode()
        if cause not in self._pause_causes:
            self._pause_causes.add(cause)
            try:
                self._pause_changed("pause", cause)
            finally:
                if cause != "recovery":
                    self._announce("take_over")

    def resume(self, *, cause: str = "requested") -> None:
        if cause == "requested":
            self._require_episode()
        if cause in self._pause_causes:
            self._pause_causes.remove(cause)
            self._pause_changed("resume", cause)

    def retry(self, *, cause: str = "requested") -> None:
        """Begin another attempt, from the last subgoal that still holds."""
        self._require_episode()
        self._announce("retry")
        self.monitor.retry()
        self.status = replace(self.status, attempt=self.status.attempt + 1)
        self.emit("retry", cause)
        self._publish_cleared()

    def dismiss(self) -> None:
        """Clear the present alarms, and mark them as false."""
        reading = self.status.reading
        if not (reading.stalled or reading.failing):
            raise HeadwayError("There is no stall or failure to dismiss.")
        self._announce("dismissal")
        self.monitor.dismiss()
        for kind in ("failure",) * reading.failing + ("stall",) * reading.stalled:
            self.emit("dismissed", kind)
        self._publish_cleared()

    def switch_to(self, monitor: AnyMonitor) -> None:
        """Change the monitor. A running episode ends, and another begins."""
        if monitor is self.monitor:
            return
        self._idle_trial = IdleTrial(counted=self._log_idle_trial() or self._idle_trial.counted)
        again = self._interrupt("task_changed")
        self.monitor, self.moved_cameras = monitor, {}
        self._begin(Status(BLIND), new_monitor=True)
        again()
        self._publish(None)

    def rewind(self, *, surely: bool) -> None:
        """After time went back, begin a new episode if `surely` or if the next frame is a start."""
        if surely:
            self._log_idle_trial()
            self.forget_idle_trial()
        if surely and self.status.elapsed > RESTART_AFTER:
            self._interrupt("clock_reset")()
        self._rewound = not surely and self.status.reading.progress >= BEGUN

    def step(self, rgb: inputs.Images, t: float, state: inputs.State = None) -> Reading:
        """As `Monitor.step`. The episode may start or end with it."""
        if self.monitor.cameras:  # A tensor is then converted only once.
            rgb = inputs.images_by_camera(rgb, self.monitor.cameras)
        if self._rewound:
            self._look_for_a_start(rgb, t - 1e-7)
        reading = self.monitor.step(rgb, t, state)
        if self._may_start and self._automatic.starts(self.monitor.scene):
            self.monitor.check_cameras()  # What moved may be a camera.
            if not self.monitor.moved_cameras:
                self.start(cause="automatic")
                reading = self.monitor.step(rgb, t, state)
        images = inputs.images_by_camera(rgb, self.monitor.cameras)
        self._record(reading, judged=bool(images))
        step_inputs = StepInputs(images, inputs.named_positions(state, self.monitor.joints))
        self._publish(step_inputs)
        shown = self.status.reading
        if cause := self._end(shown):
            self.stop(cause=cause)
        elif self.automatic and not self.episode:
            self._watch_idle_trial(reading, step_inputs)
        return shown

    def forget_idle_trial(self) -> None:
        """Begin the wait for an automatic episode afresh."""
        self._idle_trial = IdleTrial()

    def emit(self, kind: str, cause: str, detail: str = "", place: Place | None = None) -> None:
        status = self.status
        where = status.episode, status.attempt, status.elapsed
        event = SessionEvent(*where, kind, cause, detail, self._subgoal, place)
        call_all(*(partial(each.on_event, event, status) for each in self.listeners))

    def _announce(self, kind: Interruption) -> None:
        call_all(*(partial(each.on_interruption, kind) for each in self.listeners))

    def _watch_idle_trial(self, reading: Reading, step_inputs: StepInputs) -> None:
        scene = self.monitor.scene
        if scene.visible and not scene.at_start:
            if self.taken_over:  # Otherwise an episode would have begun, and would be the trial.
                self._log_idle_trial()
            self.forget_idle_trial()
            return
        usual = sum(bundle.profile.duration for bundle in self.monitor.bundles)
        patience = inputs.seconds(self.time_limit, "time_limit") or usual
        ready = self.status.ready and self._may_start
        self._idle_trial.update(reading, step_inputs, patience, ready=ready)

    def _log_idle_trial(self) -> bool:
        """Make an episode of one frame for a policy that never moved, if there was one."""
        if (frame := self._idle_trial.frame) is not None:
            self.start(cause="automatic")
            self.status = replace(self.status, reading=frame[0])
            self._publish(frame[1])
            self.stop(cause="false_start")
        return frame is not None

    def _verdict(self, cause: str) -> Outcome:
        judged = self._judged and cause != "false_start" and isinstance(self.monitor, Monitor)
        cut_short = cause in INTERRUPTIONS and not self.status.reading.succeeded
        return self.status.reading.outcome if judged and not cut_short else "unknown"

    def _publish_cleared(self) -> None:
        """Publish the cleared reading now, or the old alarms would pass for the new attempt's."""
        self.status = replace(self.status, reading=self.monitor.reading or self.status.reading)
        self._publish(None)

    def _begin(self, status: Status, *, new_monitor: bool = False) -> None:
        (self.monitor.reset if new_monitor else self.monitor.next_episode)()
        held = 0.0 if status.episode else self.status.reading.progress
        self.status = replace(
            status, reading=_idle(self.status.reading, held), task=self.monitor.task
        )
        self._automatic = AutomaticEpisodes()
        self._subgoal = next(iter(self.monitor.subgoals), "") if status.episode else ""
        self._limit = 0.0
        self._judged = self._automatic_start = self._rewound = self._invalid_start_sent = False
        self._apply_pause()

    def _interrupt(self, cause: str) -> Callable[[], object]:
        """End any episode, and give a way to begin its like."""
        if not self.episode:
            return lambda: None
        tag, limit, automatic = self.status.tag, self._limit, self._automatic_start
        held = self._pause_causes & {"requested"}
        self.stop(cause=cause)
        if automatic and cause == "task_changed":
            return lambda: None

        def again() -> None:
            self._pause_causes |= held  # The person who paused it has not handed back.
            self.start(tag=tag, time_limit=limit, cause="automatic" if automatic else cause)

        return again

    def _look_for_a_start(self, rgb: inputs.Images, t: float) -> None:
        self._rewound = False
        self.monitor.pause()
        reading = self.monitor.step(rgb, t)
        self._apply_pause()
        for event in reading.events:
            self.emit(event.kind, event.cause)
        if self.monitor.scene.at_start:
            self._interrupt("clock_reset")()

    def _record(self, reading: Reading, *, judged: bool) -> None:
        if not self.episode:
            before, self.moved_cameras = self.moved_cameras, self.monitor.moved_cameras
            if before.keys() - self.moved_cameras.keys():
                self._begin(Status(BLIND))  # A camera that is back is registered afresh.
            idle = _idle(reading, self.status.reading.progress)
            self.status = replace(self.status, reading=idle, ready=self.monitor.ready)
            return
        self._judged |= judged
        self.status = replace(self.status, reading=reading, elapsed=self.monitor.clock.elapsed)
        for event in reading.events:
            self.emit(event.kind, event.cause, event.detail, event.place)
        self._subgoal = reading.subgoal or ""
        invalid = self.monitor.scene.began_well is False or self.moved_cameras
        if invalid and not self._invalid_start_sent:
            self._invalid_start_sent = True
            self.emit("invalid_start", "not_ready")

    @property
    def _may_start(self) -> bool:
        return self.automatic and not self.episode and not self._pause_causes

    def _end(self, reading: Reading) -> str | None:
        if not self.episode or self._pause_causes:
            return None
        if 0 < self._limit <= self.monitor.clock.running:
            return "time_limit"
        return self._automatic.end(self.monitor.scene, reading) if self._automatic_start else None

    def _pause_changed(self, kind: str, cause: str) -> None:
        self._apply_pause()
        if self.episode:
            self.emit(kind, cause)

    def _apply_pause(self) -> None:
        self.status = replace(self.status, paused=bool(self._pause_causes))
        # Between episodes the monitor is paused, which leaves it watching for blindness.
        if self._pause_causes or not self.episode:
            self.monitor.pause()
        else:
            self.monitor.resume()

    def _publish(self, step_inputs: StepInputs | None) -> None:
        call_all(*(partial(each.on_status, self.status, step_inputs) for each in self.listeners))

    def _require_episode(self) -> None:
        if not self.episode:
            raise HeadwayError("No episode is running. Call start first.")


def log_class() -> "type[Log]":
    """Import the log only when needed: a robot that keeps none need not have its libraries."""
    try:
        from headway.logs.episode_log import Log
    except ImportError as error:
        raise HeadwayError(
            f"The log needs {error.name}. Run `pip install mcap mcap-ros2-support`."
        ) from error
    return Log


def _idle(reading: Reading, progress: float) -> Reading:
    cause = reading.cause if reading.blind else None
    return Reading(reading.t, progress, blind=reading.blind, cause=cause)
