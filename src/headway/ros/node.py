"""The lifecycle node: it loads when configured, and watches while active."""

from collections.abc import Callable
from functools import partial
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, State, TransitionCallbackReturn
from std_msgs.msg import String
from std_srvs.srv import Trigger

from headway.errors import HeadwayError
from headway.ros import parameters
from headway.ros.diagnostics import Diagnostics
from headway.ros.tasks import Tasks
from headway.ros.topics import Topics
from headway.ros.worker import Worker


class MonitorNode(LifecycleNode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("headway")
        parameters.declare(self)
        for warning in parameters.misspellings(self):
            self.get_logger().warning(warning)
        self._tasks: Tasks | None = None
        self._worker: Worker | None = None
        self._refusal: HeadwayError | None = None
        self._starting_itself = False
        self._topics = Topics(self)
        self._diagnostics = Diagnostics(self)
        for name in ("start", "stop", "pause", "resume"):
            self.create_service(Trigger, f"~/{name}", partial(self._serve, name))
        self.create_subscription(String, "~/task", self._choose_task, 10)
        # Under use_sim_time, a paused /clock must not silence the heartbeat.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1.0, self._heartbeat, clock=steady)
        self.create_timer(0.2, self._connect_cameras, clock=steady)

    def start_itself(self) -> None:
        """Configure and activate. Raises what would otherwise only fail a transition."""
        self._starting_itself = True
        for transition in (self.trigger_configure, self.trigger_activate):
            if transition() != TransitionCallbackReturn.SUCCESS:
                raise self._refusal or HeadwayError("The node did not start. See its log.")
        self._starting_itself = False

    def on_configure(self, state: State) -> TransitionCallbackReturn:
        return self._transition(self._load)

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        return self._transition(self._watch)

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        return self._transition(self.stop_watching)

    def on_cleanup(self, state: State) -> TransitionCallbackReturn:
        return self._transition(self.unload)

    on_shutdown = on_error = on_cleanup

    def stop_watching(self) -> None:
        if self._worker is not None:
            self._worker.close()
        self._worker = None

    def unload(self) -> None:
        self.stop_watching()
        if self._tasks is not None:
            self._tasks.close()
        self._tasks = None

    def _transition(self, action: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            action()
        except HeadwayError as error:
            self._refusal = error
            if not self._starting_itself:
                self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        except Exception as error:  # rclpy would swallow it without a word.
            self.get_logger().fatal(repr(error))
            raise
        return TransitionCallbackReturn.SUCCESS

    def _load(self) -> None:
        self._tasks = Tasks(parameters.read(self), self.get_logger().info)

    def _watch(self) -> None:
        assert self._tasks is not None
        self._worker = Worker(self, self._topics, self._tasks)
        self._diagnostics.restart()
        self._connect_cameras()
        topics = ", ".join(camera.topic for camera in self._worker.cameras)
        self.get_logger().info(
            f"Watching {topics} for '{self._tasks.current.task}'. "
            f"Call {self.resolve_service_name('~/start')} to begin an episode."
        )

    def _serve(self, name: str, request: Any, response: Any) -> Any:
        worker = self._worker
        if worker is None:
            response.message = "The node is not active. Configure and activate it first."
        elif name != "start" and not worker.in_episode:
            response.message = "No episode is running. Call start first."
        else:
            response.success = True
            if name == "start":
                worker.start()
            elif name == "stop":
                response.message = worker.stop()
            else:
                worker.set_paused(name == "pause")
            self.get_logger().info(f"{name} {response.message}".strip())
        return response

    def _choose_task(self, message: String) -> None:
        if self._tasks is None:
            self.get_logger().warning("Ignoring a task: the node is not configured.")
            return
        try:
            monitor = self._tasks.find(message.data)
        except HeadwayError as error:
            self.get_logger().error(f"{error} Keeping '{self._tasks.current.task}'.")
            return
        if monitor is not self._tasks.current:
            self._tasks.current = monitor
            self.get_logger().info(f"The task is now '{monitor.task}'.")
            if self._worker is not None:
                self._worker.switch_to(monitor)

    def _heartbeat(self) -> None:
        if self._worker is not None:
            self._topics.repeat_levels()
            self._diagnostics.publish(self._worker)

    def _connect_cameras(self) -> None:
        for camera in self._worker.cameras if self._worker else ():
            camera.connect()


def spin() -> None:
    node = MonitorNode()
    try:
        if parameters.read(node).autostart:
            node.start_itself()
        rclpy.spin(node)
    finally:
        node.unload()
        node.destroy_node()
