"""What the node has only while it is active."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rclpy.node import Node

from headway.core.reading import Reading
from headway.core.status import SessionListener, Status
from headway.errors import HeadwayError
from headway.recovery.runner import RecoveryRunner
from headway.ros.inputs.pause_topic import PauseTopic
from headway.ros.tasks import Tasks
from headway.ros.worker import InferenceWorker
from headway.session.session import AnyMonitor, Session


class ActiveState:
    """The session, the inference worker and the recovery runner of an active node."""

    def __init__(
        self,
        node: Node,
        tasks: Tasks,
        pause_topic: PauseTopic,
        listeners: Sequence[SessionListener],
        wake_executor: Callable[[], None],
    ) -> None:
        self.tasks, parameters = tasks, tasks.parameters
        self.session = session = Session(
            tasks.current,
            automatic=parameters.automatic and not tasks.refusal,
            log=parameters.log or None,
            log_budget=parameters.log_budget,
            log_rate=parameters.log_rate,
        )
        self.worker = InferenceWorker(node, session, tasks, pause_topic, wake_executor)
        self.recovery = RecoveryRunner(
            session, tasks.rules, tasks.clients, self.worker, wake_executor
        )
        # The recovery goes last: its own events must follow the event that caused them.
        session.listeners += [*listeners, self.recovery]

    @property
    def status(self) -> Status:
        """The session's status, but blind if inference has stopped."""
        status = self.session.status
        if self.worker.error:
            return replace(status, reading=Reading(blind=True, cause="monitor_error"), ready=False)
        return status

    def monitor_for(self, task: str = "") -> AnyMonitor:
        """Return the monitor for a new episode of `task`, or else of the current task."""
        if not task and self.tasks.refusal:
            raise HeadwayError(self.tasks.refusal)
        return self.tasks.find(task) if task else self.session.monitor

    def choose(self, task: str) -> None:
        """Switch to a task. An unknown one raises, and lets only a running episode go on."""
        self.session.automatic = False
        # It stands if inference hangs, so that the old task does not run once that is over.
        self.tasks.refusal = f"The node was too busy to take the task '{task}'. Send it again."
        with self.worker.lock_session() as session:
            session.switch_to(self.tasks.choose(task))
            session.automatic = self.tasks.parameters.automatic

    def call(self, service: str) -> str:
        """Call the session's method of that name, and return the reply's message."""
        with self.worker.lock_session() as session:
            if service == "start" and self.tasks.refusal:
                raise HeadwayError(self.tasks.refusal)
            if service == "pause" and not session.episode and self.recovery.busy:
                self.recovery.on_interruption("take_over")
                return "No episode is running. The last one's recovery is abandoned."
            message: str = getattr(session, service)() or ""
            if service == "resume" and session.status.paused:
                return "Still paused, by pause_topic or a recovery."
            return message

    def close(self) -> None:
        self.worker.close()
        self.recovery.close()
        self.session.listeners.remove(self.recovery)
        if self.worker.error and self.session.episode:
            self.session.stop(outcome="unknown", cause="monitor_error")
        self.session.close()
