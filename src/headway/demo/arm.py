"""The simulated arm as a ROS node. It knows of a fault only if a recovery rule tells it."""

import time
from collections.abc import Iterator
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

from headway.demo.trials import Robot, Trial, takes
from headway.errors import HeadwayError
from headway.ros.context import ros_context
from headway.ros.image_messages import raw_message, stamped
from headway.sim.recording import RATE
from headway.sim.take import Take

PATIENCE = 60.0


class Arm:
    """It serves ~/halt, ~/go_home and ~/go, and starts and stops the monitor's episodes."""

    def __init__(self, namespace: str | None = None) -> None:
        self._node = node = rclpy.create_node("arm", namespace=namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._camera = node.create_publisher(Image, "camera/image_raw", 5)
        self._clients = {n: node.create_client(Trigger, f"headway/{n}") for n in ("start", "stop")}
        self._robot: Robot | None = None
        self._stamp, self._due = time.time(), 0.0
        self._heard: list[str] = []
        for name in ("halt", "go_home", "go"):
            obey = partial(self._obey, name)
            node.create_service(Trigger, f"~/{name}", obey, callback_group=ReentrantCallbackGroup())
        node.create_subscription(String, "headway/recovery", self._hear, 10)

    def run(self, episodes: list[Take]) -> Iterator[Trial]:
        deadline = time.monotonic() + PATIENCE
        while not self._camera.get_subscription_count():
            if time.monotonic() > deadline:
                raise HeadwayError("No monitor watches the arm's camera. Start the node beside it.")
            self._executor.spin_once(0.1)
        for take in episodes:
            robot = self._robot = Robot(take)
            for _ in range(RATE // 2):
                self._film(robot)
            self._heard.clear()
            self._call("start")
            while not robot.finished:
                robot.advance()
                self._film(robot)
            yield robot.trial(self._call("stop"), tuple(self._heard))

    def _film(self, robot: Robot) -> None:
        """One frame. Its stamp is the simulation's time, which a busy machine only slows."""
        self._stamp += 1 / RATE
        self._camera.publish(stamped(raw_message(robot.capture()), self._stamp))
        self._due = max(self._due + 1 / RATE, time.monotonic() + 0.01)
        while (remaining := self._due - time.monotonic()) > 0:
            self._executor.spin_once(remaining)

    def _call(self, name: str) -> str:
        self._clients[name].wait_for_service(PATIENCE)
        future = self._clients[name].call_async(Trigger.Request())
        self._executor.spin_until_future_complete(future, PATIENCE)
        if not future.done():
            raise HeadwayError(f"The monitor does not answer {name}. See its log.")
        return str(future.result().message)

    async def _obey(self, name: str, request: Any, response: Any) -> Any:
        if self._robot is not None and not self._robot.finished:
            if name == "go_home":
                arrived = Future(executor=self._executor)
                self._robot.go_home(partial(arrived.set_result, None))
                await arrived
            else:
                getattr(self._robot, name)()
            response.success = True
        return response

    def _hear(self, message: Any) -> None:
        if message.data.startswith("started"):
            self._heard.append(message.data.rsplit(" on ", 1)[-1])


def main(ros_args: list[str]) -> None:
    """For a launch file: episodes without end, beside a monitor that it starts."""
    with suppress(KeyboardInterrupt), ros_context(ros_args):
        for trial in Arm().run(takes(10**4)):
            print(trial, flush=True)
