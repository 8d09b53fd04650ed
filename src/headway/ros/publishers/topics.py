"""Publishes the session's readings and events, where a frame's result leaves the node."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import Any

from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from std_msgs.msg import Bool, Float32, String

from headway.core.reading import Reading
from headway.core.status import SessionEvent, SessionListener, Status, StepInputs
from headway.logs.messages import event_fields, state_fields
from headway.ros.interface import FLAGS, VALUES, create_publisher, import_type

_WARNED_RESULTS = ("failed", "escalating", "abandoned", "skipped")


class PlainTopics(SessionListener):
    """The topics of standard types, one for each value or flag. They need nothing built."""

    def __init__(self, node: Node) -> None:
        names = (*VALUES, *FLAGS, "ready", "running", "cause", "place", "outcome", "recovery")
        self._publishers = {name: create_publisher(node, f"~/{name}") for name in names}
        self._clock, self._log = node.get_clock(), node.get_logger()
        self._last_cause: str | None = None
        self._last_flags: dict[str, bool] = {}
        self._lock = Lock()

    def on_status(self, status: Status, inputs: StepInputs | None) -> None:
        self._publish_changed_flags(status)
        if inputs and inputs.images and status.reading.cause != "absent":
            self._publish_values(status.reading)

    def on_event(self, event: SessionEvent, status: Status) -> None:
        text = ": ".join(filter(None, (event.cause, event.detail)))
        if event.kind == "stop":
            self._publishers["outcome"].publish(String(data=event.detail))
        if event.kind == "recovery":
            self._publishers["recovery"].publish(String(data=text))
        if event.kind == "recovery" and event.cause in _WARNED_RESULTS:
            self._log.warning(f"{event.kind}: {text}")
        else:
            self._log.info(f"{event.kind}: {text}")

    def heartbeat(self) -> None:
        """Publish every flag again."""
        with self._lock:
            for name, flag in self._last_flags.items():
                self._publishers[name].publish(Bool(data=flag))

    def _publish_values(self, reading: Reading) -> None:
        for name in VALUES:
            self._publishers[name].publish(Float32(data=float(getattr(reading, name))))
        if reading.place is not None:
            message = PointStamped()
            message.header.stamp = self._clock.now().to_msg()
            message.header.frame_id = reading.place.camera
            message.point.x, message.point.y = reading.place.x, reading.place.y
            self._publishers["place"].publish(message)

    def _publish_changed_flags(self, status: Status) -> None:
        flags = {name: bool(getattr(status.reading, name)) for name in FLAGS}
        flags |= {"ready": status.ready, "running": bool(status.episode)}
        with self._lock:
            # The cause goes first, to be there when a controller acts on the flag.
            if (cause := status.reading.cause or "") != self._last_cause:
                self._last_cause = cause
                self._publishers["cause"].publish(String(data=cause))
            # Flags that turn false go first, as some flags exclude others.
            for name in sorted(flags, key=flags.__getitem__):
                if flags[name] != self._last_flags.get(name):
                    self._publishers[name].publish(Bool(data=flags[name]))
            self._last_flags = flags


class StampedTopics(SessionListener):
    """~/state and ~/events. Making them raises HeadwayError unless headway_msgs is built."""

    def __init__(self, node: Node, stamp: Callable[[], Any]) -> None:
        self._place_type, self._stamp = import_type("headway_msgs/Place", "msg"), stamp
        self._states = create_publisher(node, "~/state")
        self._events = create_publisher(node, "~/events")
        self._last_status: Status | None = None
        self._changed_since_heartbeat = False
        self._event_number = 0

    def on_status(self, status: Status, inputs: StepInputs | None) -> None:
        before, self._last_status = self._last_status, status
        if (inputs and inputs.images) or not before or _untimed(before) != _untimed(status):
            self._changed_since_heartbeat = True
            if self._states.get_subscription_count():
                self._states.publish(self.state_message(status))

    def on_event(self, event: SessionEvent, status: Status) -> None:
        self._event_number += 1
        fields = event_fields(event, self._event_number)
        self._events.publish(self._message(self._events.msg_type, fields))

    def heartbeat(self) -> None:
        """Publish the state again, unless it has been published since the last heartbeat."""
        if not self._changed_since_heartbeat and self._last_status is not None:
            self._states.publish(self.state_message(self._last_status))
        self._changed_since_heartbeat = False

    def state_message(self, status: Status) -> Any:
        return self._message(self._states.msg_type, state_fields(status))

    def _message(self, message_type: Any, fields: dict[str, Any]) -> Any:
        message = message_type(**{**fields, "place": self._place_type(**fields["place"])})
        message.header.stamp = self._stamp()
        return message


def _untimed(status: Status) -> Status:
    """Blank the fields that change with time alone."""
    reading = replace(status.reading, t=0.0, events=(), uncertainty=0.0)
    return replace(status, reading=reading, elapsed=0.0)
