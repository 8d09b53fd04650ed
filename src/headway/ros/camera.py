"""One camera's subscription. It keeps the newest message and nothing else."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rclpy.exceptions import NameValidationException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from headway import arrays
from headway.errors import HeadwayError
from headway.recordings.encodings import decode, doubt_about

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
SILENT_AFTER = 0.4
SILENT_PERIODS = 3


@dataclass(frozen=True)
class Delivery:
    topic: str
    message: Any
    arrival: float
    """By the steady clock, which a paused simulator does not stop."""

    @cached_property
    def image(self) -> arrays.Image:
        return decode(self.message, self.topic)


class Camera:
    def __init__(self, node: Node, topic: str, on_frame: Callable[[], None]) -> None:
        try:
            self.topic: str = node.resolve_topic_name(topic)
        except (NameValidationException, RuntimeError, ValueError) as error:
            raise HeadwayError(
                f"'{topic}' is not a topic's name. Write the parameter cameras like "
                "[/camera/image_raw]."
            ) from error
        self._node = node
        self._on_frame = on_frame
        self._period = 0.25
        self._subscription: Any = None
        # The likeliest terms, until a publisher shows up with its own.
        kind = CompressedImage if self.topic.endswith("/compressed") else Image
        self._terms = kind, ReliabilityPolicy.RELIABLE
        self.newest: Delivery | None = None
        self.received = 0

    def fresh(self, now: float) -> Delivery | None:
        """The newest message, unless the camera has gone silent."""
        newest, patience = self.newest, max(SILENT_AFTER, SILENT_PERIODS * self._period)
        return newest if newest and now - newest.arrival <= patience else None

    def connect(self) -> None:
        """Subscribe on the publisher's terms. A mismatch would be met with silence."""
        offers = [each for each in self._publishers() if each.topic_type in _TYPES]
        terms = self._terms
        if offers:
            reliable = all(o.qos_profile.reliability == ReliabilityPolicy.RELIABLE for o in offers)
            reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            terms = _TYPES[offers[0].topic_type], reliability
        if self._subscription is None or terms != self._terms:
            self.disconnect()
            self._terms = terms
            qos = QoSProfile(depth=1, reliability=terms[1])
            self._subscription = self._node.create_subscription(
                terms[0], self.topic, self._keep, qos
            )

    def disconnect(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = None

    def why_silent(self) -> str:
        kinds = {publisher.topic_type for publisher in self._publishers()}
        if not kinds:
            return f"Nothing publishes {self.topic}. Start the camera, or check the topic's name."
        if not kinds & set(_TYPES):
            return f"{self.topic} is {min(kinds)}. Give an Image or a CompressedImage topic."
        if self._terms != (Image, ReliabilityPolicy.BEST_EFFORT):
            return f"No frames arrive on {self.topic}. Check that the camera is streaming."
        return (
            f"No frames arrive on {self.topic}. If the camera is sending, they are lost in "
            "transport: start its driver with Headway's launch/fastdds.xml, or compress them."
        )

    def _publishers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self.topic))

    def _keep(self, message: Any) -> None:
        now = time.monotonic()
        if self.newest is not None:
            # Bounded, so that an outage does not pass for a slow camera.
            interval = min(now - self.newest.arrival, 2 * self._period + 0.1)
            self._period += 0.2 * (interval - self._period)
        elif doubt := doubt_about(message, self.topic):
            self._node.get_logger().warning(doubt)
        self.newest = Delivery(self.topic, message, now)
        self.received += 1
        self._on_frame()
