"""Publishes the cameras with the reading drawn on them, for RViz and Foxglove."""

import time
from collections import deque
from collections.abc import Callable
from math import inf
from typing import Any

from rclpy.node import Node

from headway.core.status import SessionEvent, SessionListener, Status, StepInputs
from headway.ros.config import ANNOTATION, NODE
from headway.ros.image_messages import jpeg_message, publish_frame, raw_message
from headway.ros.interface import create_publisher
from headway.ros.publishers.picture import Sample, annotate
from headway.session.session import AnyMonitor


class AnnotatedTopics(SessionListener):
    """Publishes ~/annotated, raw and compressed. It draws only while something subscribes.

    The curves are kept regardless, for a viewer that is opened after an alarm.
    """

    def __init__(
        self, node: Node, stamp: Callable[[], Any], monitor: Callable[[], AnyMonitor]
    ) -> None:
        self._publishers = [
            (create_publisher(node, "~/annotated"), raw_message),
            (create_publisher(node, "~/annotated/compressed"), jpeg_message),
        ]
        self._stamp, self._monitor = stamp, monitor
        self._last_drawn = -inf
        self._samples: deque[Sample] = deque(maxlen=ANNOTATION.samples + 1)

    def on_event(self, event: SessionEvent, status: Status) -> None:
        if event.kind == "start":
            self._samples.clear()

    def on_status(self, status: Status, inputs: StepInputs | None) -> None:
        if not inputs:
            return
        if status.episode:
            self._sample(status)
        now = time.monotonic()
        period = NODE.annotated_period if inputs.images else NODE.annotated_idle_period
        if now - self._last_drawn < period:
            return
        self._last_drawn = now
        if wanted := [each for each in self._publishers if each[0].get_subscription_count()]:
            heat_maps = self._monitor().heat_maps if status.episode else {}
            picture = annotate(status, inputs.images, heat_maps, self._samples)
            for publisher, encode in wanted:
                message = encode(picture)
                message.header.stamp = self._stamp()
                publish_frame(publisher, message)

    def _sample(self, status: Status) -> None:
        t, reading = status.elapsed, status.reading
        if not self._samples or t - self._samples[-1].t >= ANNOTATION.seconds / ANNOTATION.samples:
            self._samples.append(Sample(t, reading.success_probability, self._monitor().signals))
