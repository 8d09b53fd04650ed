"""The simulated arm as a ROS node. It knows of a fault only if a recovery rule tells it."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import rclpy
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future
from sensor_msgs.msg import Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from headway.demo.trials import LINGER, Robot, Trial, alternating_takes
from headway.errors import HeadwayError
from headway.ros.context import ros_context
from headway.ros.image_messages import publish_frame, raw_message, with_stamp
from headway.ros.interface import import_type
from headway.ros.tools.client import spin_until
from headway.ros.tools.process import child_log, node_process, stay_on_this_machine
from headway.shipped import DEMO_BUNDLE, LAUNCH
from headway.sim.recording import RATE
from headway.sim.take import Take

MONITOR_TIMEOUT = 60.0
"""The most seconds to wait for the monitor, which may still be loading."""


class Arm:
    """A node that serves ~/halt, ~/go_home, ~/go and ~/resume, and begins and ends episodes."""

    def __init__(self, namespace: str | None = None) -> None:
        self._node = node = rclpy.create_node("arm", namespace=namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._camera = node.create_publisher(Image, "camera/image_raw", 5)
        self._clients = {n: node.create_client(Trigger, f"headway/{n}") for n in ("start", "stop")}
        self._robot: Robot | None = None
        self._stamp, self._due = time.time(), 0.0
        self._alarms: list[str] = []
        self._completed: Sequence[str] = ()
        for name in ("halt", "go_home", "go", "resume"):
            serve = partial(self._on_service, name)
            node.create_service(
                Trigger, f"~/{name}", serve, callback_group=ReentrantCallbackGroup()
            )
        node.create_subscription(String, "headway/recovery", self._on_recovery, 10)
        with suppress(HeadwayError):  # Without headway_msgs, ~/resume knows of nothing done.
            state = import_type("headway_msgs/State", "msg")
            node.create_subscription(state, "headway/state", self._on_state, 10)

    def run(self, episodes: list[Take], linger: float = LINGER) -> Iterator[Trial]:
        deadline = time.monotonic() + MONITOR_TIMEOUT
        while not self._camera.get_subscription_count():
            if time.monotonic() > deadline:
                raise HeadwayError("No monitor watches the arm's camera. Start the node beside it.")
            self._executor.spin_once(0.1)
        for take in episodes:
            robot = self._robot = Robot(take, linger)
            for _ in range(RATE // 2):
                self._publish_frame(robot)
            self._alarms.clear()
            self._call("start")
            while not robot.finished:
                robot.advance()
                self._publish_frame(robot)
            yield robot.trial(self._call("stop"), tuple(self._alarms))

    def _publish_frame(self, robot: Robot) -> None:
        """Publish a frame. Its stamp is the simulation's time, which a busy machine only slows."""
        self._stamp += 1 / RATE
        publish_frame(self._camera, with_stamp(raw_message(robot.camera.capture()), self._stamp))
        self._due = max(self._due + 1 / RATE, time.monotonic() + 0.01)
        spin_until(self._executor.spin_once, self._due)

    def _call(self, name: str) -> str:
        self._clients[name].wait_for_service(MONITOR_TIMEOUT)
        future = self._clients[name].call_async(Trigger.Request())
        self._executor.spin_until_future_complete(future, MONITOR_TIMEOUT)
        if not future.done():
            raise HeadwayError(f"The monitor does not answer {name}. See its log.")
        return str(future.result().message)

    async def _on_service(self, name: str, request: Any, response: Any) -> Any:
        if self._robot is not None and not self._robot.finished:
            if name == "go_home":
                arrived = Future(executor=self._executor)
                self._robot.go_home(partial(arrived.set_result, None))
                await arrived
            elif name == "resume":
                self._robot.resume(lambda: self._completed)
            else:
                getattr(self._robot, name)()
            response.success = True
        return response

    def _on_state(self, message: Any) -> None:
        self._completed = message.completed

    def _on_recovery(self, message: Any) -> None:
        if message.data.startswith("started"):
            self._alarms.append(message.data.rsplit(" on ", 1)[-1])


def run_closed_loop(
    episodes: list[Take], linger: float = LINGER, **parameters: object
) -> Iterator[Trial]:
    """Run the arm in this process and the monitor in another, with only ROS between them."""
    stay_on_this_machine()
    namespace = f"/demo_{os.getpid()}"
    parameters = {"bundle": DEMO_BUNDLE, "recovery": LAUNCH / "recovery/demo.yaml", **parameters}
    with child_log() as log, node_process(log, namespace, **parameters), ros_context():
        yield from Arm(namespace).run(episodes, linger)


def main() -> None:
    """Run episodes without end, for a launch file that also starts the monitor."""
    with suppress(KeyboardInterrupt), ros_context(sys.argv[1:]):
        for trial in Arm().run(alternating_takes(10**4)):
            print(trial, flush=True)


if __name__ == "__main__":
    main()
