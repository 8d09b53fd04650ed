"""The lifecycle node. It loads bundles when it is configured, and monitors while it is active.

A frame goes from inputs/camera.py through worker.py and the session to publishers/topics.py, on the
inference thread. This file's callbacks all run on the executor's thread.
"""

import signal
import time
from contextlib import suppress
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.action import ActionClient
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import State, TransitionCallbackReturn
from std_msgs.msg import String
from std_srvs.srv import Trigger

from headway.core.status import Status
from headway.errors import HeadwayError
from headway.ros import parameters
from headway.ros.active_state import ActiveState
from headway.ros.config import NODE
from headway.ros.inputs.pause_topic import PauseTopic
from headway.ros.interface import SERVICES, SUBSCRIBED
from headway.ros.lifecycle import ManagedNode
from headway.ros.memory import release_memory
from headway.ros.publishers.annotated import AnnotatedTopics
from headway.ros.publishers.diagnostics import Diagnostics
from headway.ros.publishers.topics import PlainTopics, StampedTopics
from headway.ros.tasks import Tasks
from headway.session.session import BLIND

_STOPS = signal.SIGINT, signal.SIGTERM


class MonitorNode(ManagedNode):
    """The node `headway`: its lifecycle, services, parameters and timers."""

    def __init__(self) -> None:
        super().__init__("headway")
        parameters.declare(self)
        self._tasks: Tasks | None = None
        self._active: ActiveState | None = None
        self._early_task: str | None = None
        """What ~/task asked for while the node was not configured."""
        self._worker_error: str | None = None
        self._request_update = self.create_guard_condition(self._update).trigger
        self._pause_topic = PauseTopic(self)
        self._create_publishers()
        for name in SERVICES:
            self.create_service(Trigger, name, partial(self._on_service, name.removeprefix("~/")))
        self.create_subscription(String, "~/task", self._on_task, SUBSCRIBED["~/task"].qos)
        self.add_on_set_parameters_callback(self._on_parameters)
        # Under use_sim_time, a paused /clock must not silence the heartbeat.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(NODE.heartbeat_period, self._heartbeat, clock=steady)
        self.create_timer(NODE.discovery_period, self._connect, clock=steady)
        self._recovery_timer = self.create_timer(
            NODE.recovery_period, self._request_update, clock=steady
        )

    def _create_publishers(self) -> None:
        self._plain, self._diagnostics = PlainTopics(self), Diagnostics(self)
        self._stamped = self._action = None
        try:
            self._stamped = StampedTopics(self, self._stamp)
        except HeadwayError:
            self.get_logger().info(
                "There is no ~/state, ~/events or ~/monitor_task, as headway_msgs is not built and "
                "sourced. In your own workspace, colcon needs --base-paths src "
                "src/headway/ros2_ws/src to find it."
            )
        else:
            from headway.ros.publishers.action import TaskActionServer

            self._action = TaskActionServer(
                self, self._stamped.state_message, self._require_active, self._request_update
            )
        annotated = AnnotatedTopics(
            self, self._stamp, lambda: self._require_active().session.monitor
        )
        every = (self._plain, self._stamped, self._action, annotated)
        self._listeners = [each for each in every if each is not None]

    def on_configure(self, state: State) -> TransitionCallbackReturn:
        return self.transition(lambda: self._configure(Tasks(self, parameters.read(self))))

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        return self.transition(self._activate)

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        return self.transition(self._deactivate)

    def on_cleanup(self, state: State) -> TransitionCallbackReturn:
        return self.transition(self.unload)

    on_shutdown = on_error = on_cleanup

    @property
    def cancelling(self) -> bool:
        """After `unload`, whether a rule's goal is still being cancelled."""
        return any(isinstance(each, ActionClient) for each in self.waitables)

    def unload(self) -> None:
        self._deactivate()
        if self._tasks is not None:
            self._tasks.close()
        self._tasks = None
        self._pause_topic.follow("")
        release_memory()

    def _configure(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._pause_topic.follow(tasks.parameters.pause_topic, tasks.parameters.pause_when)
        early, self._early_task = self._early_task, None
        if early is not None:
            self._on_task(String(data=early))

    def _activate(self) -> None:
        assert self._tasks is not None
        self._active = active = ActiveState(
            self, self._tasks, self._pause_topic, self._listeners, self._request_update
        )
        current = parameters.read(self)
        active.session.tag, active.session.time_limit = current.tag, current.time_limit
        active.recovery.dry_run = current.dry_run
        if count := len(self._tasks.rules):
            mode = "only say what they would do" if current.dry_run else "ACT on the robot"
            self.get_logger().info(f"{count} recovery rule(s) of {current.recovery} will {mode}.")
        self._diagnostics.restart()
        active.worker.start()
        self._connect()
        topics = ", ".join(camera.topic for camera in active.worker.cameras)
        begin = f"Call {self.resolve_service_name('~/start')} to begin an episode."
        self.get_logger().info(
            f"Watching {topics} for '{active.session.monitor.task}'. "
            + ("Episodes begin by themselves." if current.automatic else begin)
        )

    def _deactivate(self) -> None:
        if self._active is not None:
            self._active.close()
            self._active = None
            self._publish(Status(BLIND))
            self._update()

    def _reload(self) -> None:
        old = self._require_active()
        if old.session.episode or old.recovery.running:
            raise HeadwayError("An episode or its recovery is running. Call stop first.")
        old.tasks.clients.close()  # A new rule may give one of their names another type.
        try:
            tasks = Tasks(self, parameters.read(self))
        except Exception as error:  # noqa: BLE001 (no file may end a node that works)
            old.tasks.clients.open()
            unforeseen = f"The files did not load: {error!r}. Undo their last change."
            raise error if isinstance(error, HeadwayError) else HeadwayError(unforeseen) from None
        if tasks.parameters.task == old.tasks.parameters.task:
            with suppress(HeadwayError):
                tasks.current = tasks.find(old.tasks.name_of(old.session.monitor))
            if old.tasks.unknown is not None:
                with suppress(HeadwayError):
                    tasks.choose(old.tasks.unknown)
        old.session.forget_idle_trial()  # The policy may still begin.
        self._deactivate()
        old.tasks.close()
        self._configure(tasks)
        self._activate()

    def _require_active(self) -> ActiveState:
        if self._active is None:
            raise HeadwayError("The node is not active. Configure and activate it first.")
        return self._active

    def _on_service(self, name: str, request: Any, response: Any) -> Any:
        """Serve ~/reload here, and every other service by the session's method of that name."""
        try:
            if name == "reload":
                self._reload()
                release_memory()
            else:
                response.message = self._require_active().call(name)
            response.success = True
        except HeadwayError as error:
            response.message = str(error)
        return response

    def _on_task(self, message: String) -> None:
        if self._tasks is None:
            self._early_task = message.data
            return
        before = self._tasks.current
        try:
            (self._active or self._tasks).choose(message.data)
        except HeadwayError as error:
            self.get_logger().error(str(error))
        if self._tasks.current is not before:
            self.get_logger().info(f"The task is now '{self._tasks.current.task}'.")

    def _on_parameters(self, changes: list[Any]) -> Any:
        try:
            values = {each.name: parameters.validate(each.name, each.value) for each in changes}
            if self._tasks is not None and "false_alarm_rate" in values:
                self._tasks.set_false_alarm_rate(values["false_alarm_rate"])
        except HeadwayError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._active is not None:
            for name, value in values.items():
                if name in ("tag", "time_limit"):
                    setattr(self._active.session, name, value)
                elif name == "dry_run":
                    self._active.recovery.dry_run = value
                elif name not in ("use_sim_time", "false_alarm_rate"):
                    self.get_logger().warning(f"The new {name} takes effect at ~/reload.")
        return SetParametersResult(successful=True)

    def _heartbeat(self) -> None:
        if self._active is not None:
            self._plain.heartbeat()
            if self._stamped:
                self._stamped.heartbeat()
            if self._diagnostics.due:
                self._diagnostics.publish(self._active)

    def _connect(self) -> None:
        """Match the subscriptions to the publishers that are there now."""
        self._pause_topic.connect()
        if self._active is not None:
            self._active.worker.connect()
            self._request_update()

    def _update(self) -> None:
        """Advance a recovery, report a stopped worker, and end the goals that are over.

        The inference thread and the timers only request it. So it runs at most once in a pass of
        the executor, and the replies that are waiting get their turn in between.
        """
        active = self._active
        if active is not None:
            self._pause_topic.take_waiting()
            active.recovery.advance()
        reported, self._worker_error = self._worker_error, active.worker.error if active else None
        if active is not None and self._worker_error not in (None, reported):
            self._publish(active.status)
            self._diagnostics.publish(active)
        if self._action:
            self._action.finish_goals()
        if active is not None and active.recovery.running:
            self._recovery_timer.reset()
        else:
            self._recovery_timer.cancel()

    def _publish(self, status: Status) -> None:
        """Publish a status that no step of the session gave."""
        for listener in self._listeners:
            listener.on_status(status, None)

    def _stamp(self) -> Any:
        """Return the stamp of the frame that is being processed, or else the node's time."""
        active = self._active
        return (active and active.worker.frame_stamp) or self.get_clock().now().to_msg()


def spin() -> None:
    """Run the node until SIGINT or SIGTERM."""
    node, executor = MonitorNode(), SingleThreadedExecutor()
    executor.add_node(node)
    signals: list[int] = []
    try:
        if parameters.read(node).autostart:
            node.autostart()
        # A KeyboardInterrupt inside the executor could break it before it has sent the results.
        for number in _STOPS:
            signal.signal(number, lambda number, _: signals.append(number))
        while not signals:
            executor.spin_once()
    finally:
        for number in _STOPS:  # Python drops its handlers as it exits, and one more would kill it.
            signal.signal(number, signal.SIG_IGN)
        node.unload()
        deadline = time.monotonic() + NODE.cancel_wait
        while node.cancelling and time.monotonic() < deadline:
            executor.spin_once(timeout_sec=NODE.recovery_period)
        for timeout in NODE.shutdown_spins:
            executor.spin_once(timeout_sec=timeout)
        node.destroy_node()
