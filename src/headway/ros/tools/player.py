"""Publishes recorded episodes as live cameras, and tells the node where each begins and ends."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import cv2
import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image, JointState
from std_srvs.srv import Trigger

from headway.core import arrays
from headway.errors import HeadwayError
from headway.recordings.episode import Frame
from headway.ros.config import TOOLS
from headway.ros.image_messages import jpeg_message, publish_frame, raw_message
from headway.ros.tools.client import spin_until


class Player:
    """Plays episodes to the node named `monitor`, at `speed` times their recorded pace.

    With `frames_only` it starts and stops no episode, which is then a controller's job.
    """

    def __init__(
        self,
        node: Node,
        topics: Sequence[str],
        *,
        monitor: str = "headway",
        speed: float = 1.0,
        size: tuple[int, int] | None = None,
        compressed: bool = False,
        frames_only: bool = False,
    ) -> None:
        self._node, self._monitor, self._frames_only = node, monitor, frames_only
        self._speed, self._size, self._compressed = speed, size, compressed
        # Whatever else is on this node gets its messages while the player waits.
        self._spin_until = partial(spin_until, partial(rclpy.spin_once, node))
        message_type = CompressedImage if compressed else Image
        try:
            self._cameras = [node.create_publisher(message_type, topic, 5) for topic in topics]
            self._start = node.create_client(Trigger, f"{monitor}/start")
            self._stop = node.create_client(Trigger, f"{monitor}/stop")
        except NameValidationException as error:
            raise HeadwayError(
                f"ROS does not accept one of the names {', '.join([*topics, monitor])}. "
                "Use letters, digits, _ and / in --topic and --node."
            ) from error
        # Not on joint_states, where a real robot's stack would take the recording for the robot.
        self._joints = node.create_publisher(JointState, f"{monitor}/joint_states", 5)
        self._found = False
        self._stamp = 0
        self.published = 0

    def wait_for_monitor(self, seconds: float) -> str | None:
        """Wait until the node is listening. If it is not, say what is missing."""
        deadline = time.monotonic() + seconds
        while True:
            ready = self._start.service_is_ready() and self._stop.service_is_ready()
            self._found = ready or self._frames_only
            unmatched = [c.topic_name for c in self._cameras if not c.get_subscription_count()]
            if self._found and not unmatched:
                self._spin_until(time.monotonic() + TOOLS.match_delay)
                return None
            if time.monotonic() > deadline:
                if self._found:
                    return f"Nothing subscribes to {unmatched[0]}. Give --topic the node's cameras."
                return f"No node {self._monitor} answers, so episodes get no outcome."
            self._spin_until(time.monotonic() + 0.05)

    def play(self, frames: Iterator[Frame]) -> str | None:
        """Play one episode, and return the node's outcome."""
        first = next(frames)
        self._call(self._start)
        try:
            # A controller's episode may span recordings, and a fast one ends ahead of the clock.
            after_last = self._stamp + round(TOOLS.last_frame_delay * 1e9)
            began, origin = time.monotonic(), max(time.time_ns(), after_last * self._frames_only)
            for frame in chain([first], frames):
                # Stamps keep the recorded intervals at any speed, so that verdicts do too.
                self._stamp = origin + round(frame.t * 1e9)
                messages = [
                    (camera, self._message(image, self._stamp))
                    for camera, image in zip(self._cameras, frame.images, strict=True)
                    if image is not None
                ]
                self._spin_until(began + frame.t / self._speed)
                if frame.joints:
                    names, positions = list(frame.joints), list(frame.joints.values())
                    self._joints.publish(JointState(name=names, position=positions))
                # The first camera goes last: its frame is the node's cue to read the others.
                for camera, message in reversed(messages):
                    publish_frame(camera, message)
                self.published += 1
            self._spin_until(time.monotonic() + TOOLS.last_frame_delay)
        finally:
            outcome = self._call(self._stop)
        return outcome

    def _message(self, image: arrays.Image, nanoseconds: int) -> Any:
        if self._size:
            image = cv2.resize(image, self._size)
        message = (jpeg_message if self._compressed else raw_message)(image)
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(nanoseconds, 10**9)
        return message

    def _call(self, client: Any) -> str | None:
        if self._frames_only or not self._found:
            return None
        future = client.call_async(Trigger.Request())
        rclpy.spin_until_future_complete(self._node, future, timeout_sec=TOOLS.reply_timeout)
        reply = future.result() if future.done() else None
        if reply is None or not reply.success:
            self._found = False
            cause = reply.message if reply else "There was no reply. Check that the node runs."
            raise HeadwayError(f"{client.srv_name} failed. {cause}")
        return str(reply.message)
