"""One camera's subscription, where a frame enters the node. worker.py takes it from here."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from math import inf
from statistics import median
from typing import Any

from rclpy.node import Node
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from headway.core import arrays
from headway.recordings.encodings import colour_warning, decode
from headway.recordings.timeline import stamp_of
from headway.ros.config import CAMERA
from headway.ros.inputs.matched_subscription import MatchedSubscription, SubscriptionSpec
from headway.ros.middleware import discovery_remedy, loss_remedy

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


@dataclass(frozen=True, eq=False)
class ReceivedFrame:
    """An image message and its time of arrival. It is decoded only if it is used."""

    topic: str
    message: Any
    arrival: float
    """Seconds on the steady clock, which a paused simulator does not stop."""

    @property
    def stamp(self) -> float:
        return stamp_of(self.message)

    @cached_property
    def image(self) -> arrays.Image:
        return decode(self.message, self.topic)


class CameraSubscriber:
    """Keeps the newest frames of one image topic, and diagnoses the camera's problems."""

    def __init__(self, node: Node, topic: str, on_frame: Callable[[], None], keep: int = 1) -> None:
        self.topic, self._log, self._on_frame = topic, node.get_logger(), on_frame
        # Humble passes no message info to a callback.
        has_info = hasattr(Subscription, "CallbackType")
        callback = self._on_message if has_info else partial(self._on_message, info={})
        self.subscription = MatchedSubscription(node, topic, callback)
        self._intervals: deque[float] = deque(maxlen=CAMERA.intervals)
        self._recent: deque[ReceivedFrame] = deque(maxlen=keep)
        self._shape: tuple[int, ...] | None = None
        self.loss = FrameLoss()
        self.received = 0
        self.decode_error: str | None = None

    def _on_message(self, message: Any, info: dict[str, Any]) -> None:
        now = time.monotonic()
        if self._recent:
            self._intervals.append(now - self._recent[-1].arrival)
        elif warning := colour_warning(message, self.topic):
            self._log.warning(warning)
        self._recent.append(ReceivedFrame(self.topic, message, now))
        self.loss.add(stamp_of(message), info.get("publication_sequence_number"))
        self.received += 1
        self._on_frame()

    @property
    def period(self) -> float:
        """The usual seconds between two frames."""
        return median(self._intervals or [CAMERA.longest_period])

    def take_waiting(self) -> None:
        for message, info in self.subscription.take_waiting():
            self._on_message(message, info)

    def newest(self, now: float) -> ReceivedFrame | None:
        """Return the newest frame, or None if the camera has gone silent."""
        # A camera that has just slowed down is given that long again, but an outage earns nothing.
        slowest = CAMERA.silent_periods * CAMERA.longest_period
        longest = max((each for each in self._intervals.copy() if each < slowest), default=inf)
        timeout = min(max(CAMERA.silent_after, CAMERA.silent_periods * longest), slowest)
        alive = self._recent and now - self._recent[-1].arrival <= timeout
        return self._recent[-1] if alive else None

    def nearest_to(self, other: ReceivedFrame) -> ReceivedFrame:
        """Return the frame stamped nearest to another camera's, or the newest if clocks differ."""
        recent = self._recent.copy()
        skew = (recent[-1].arrival - recent[-1].stamp) - (other.arrival - other.stamp)
        if not other.stamp or abs(skew) > CAMERA.max_clock_skew:
            return recent[-1]
        return min(reversed(recent), key=lambda frame: abs(frame.stamp - other.stamp))

    def decode(self, frame: ReceivedFrame) -> arrays.Image | None:
        """Return the frame as RGB, or None after logging why it cannot be decoded."""
        try:
            image = frame.image
        except Exception as error:  # noqa: BLE001 (no message may end the thread)
            self.decode_error = str(error)
            self._log.error(self.decode_error, throttle_duration_sec=CAMERA.log_period)
            return None
        (height, width), before = image.shape[:2], self._shape or image.shape
        if abs(width * before[0] / height / before[1] - 1) > CAMERA.aspect_tolerance:
            self._log.warning(
                f"{self.topic} went from {before[1]}x{before[0]} to {width}x{height}. If its field "
                "of view changed, set it back: `headway doctor --live` checks it.",
                throttle_duration_sec=CAMERA.log_period,
            )
        self.decode_error, self._shape = None, image.shape
        return image

    def connect(self) -> None:
        """Match the subscription to the present publishers. Call it periodically."""
        if publishers := [p for p in self.subscription.publishers() if p.topic_type in _TYPES]:
            spec = SubscriptionSpec.matching(_TYPES[publishers[0].topic_type], publishers)
            # A latched frame would be an old one.
            self.subscription.connect(spec._replace(latched=False))
        elif self.subscription.spec is None:
            compressed = self.topic.endswith("/compressed")
            self.subscription.connect(SubscriptionSpec(CompressedImage if compressed else Image))

    def problem(self, now: float) -> str | None:
        """Describe the camera's most serious problem and its remedy, if it has one."""
        if not self.newest(now):
            return self._why_silent()
        if self.decode_error:
            return self.decode_error
        if (count := len(self.subscription.publishers())) > 1:
            return f"{self.topic} has {count} publishers. Stop all but the camera's own."
        if self.loss.share > CAMERA.max_loss:
            return (
                f"Many frames of {self.topic} are lost in transport. Unless this machine is "
                f"overloaded, {loss_remedy()}."
            )
        if len(self._intervals) > 2 and self.period > CAMERA.slow_factor * CAMERA.longest_period:
            return f"{self.topic} sends under one frame a second. Raise its rate."
        return None

    def _why_silent(self) -> str:
        types = {publisher.topic_type for publisher in self.subscription.publishers()}
        if not types:
            remedy = f"Start the camera, or check the topic's name. {discovery_remedy()}"
            return f"Nothing publishes {self.topic}. {remedy}".strip()
        if not types & set(_TYPES):
            return f"{self.topic} is {min(types)}. Give an Image or a CompressedImage topic."
        if self.subscription.spec != SubscriptionSpec(Image, reliable=False):
            return f"No frames arrive on {self.topic}. Check that it streams, at 1 Hz or more."
        return (
            f"No frames arrive on {self.topic}. If the camera is sending, they are lost in "
            f"transport: {loss_remedy()}."
        )


class FrameLoss:
    """Estimates the share of a camera's frames that never arrive.

    It uses the publisher's sequence numbers. Humble gives none, so there it uses the stamps.
    """

    def __init__(self) -> None:
        self._frames: deque[tuple[float, int | None]] = deque(maxlen=CAMERA.loss_window)

    def add(self, stamp: float, sequence_number: int | None) -> None:
        self._frames.append((stamp, sequence_number))

    @property
    def share(self) -> float:
        positions = [stamp if number is None else number for stamp, number in self._frames]
        gaps = sorted(after - before for before, after in pairwise(positions) if after > before)
        if len(gaps) < CAMERA.min_loss_gaps:
            return 0.0
        period = gaps[len(gaps) // 10] if self._frames[-1][1] is None else 1
        # The longest gap is left out, as it may be an outage.
        sent = sum(max(round(gap / period), 1) for gap in gaps[:-1])
        return 1 - (len(gaps) - 1) / sent
