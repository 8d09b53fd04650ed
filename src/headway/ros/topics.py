"""Publishes readings on the node's plain topics."""

from threading import Lock

from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from std_msgs.msg import Bool, Float32, String

from headway.core.reading import Reading
from headway.ros.names import LEVEL_QOS, LEVELS, VALUE_QOS, VALUES


class Topics:
    def __init__(self, node: Node) -> None:
        self._values = {n: node.create_publisher(Float32, f"~/{n}", VALUE_QOS) for n in VALUES}
        self._levels = {n: node.create_publisher(Bool, f"~/{n}", LEVEL_QOS) for n in LEVELS}
        self._cause = node.create_publisher(String, "~/cause", LEVEL_QOS)
        self._place = node.create_publisher(PointStamped, "~/place", VALUE_QOS)
        self._clock = node.get_clock()
        self._told: str | None = None
        self._published: dict[str, bool] = {}
        self._lock = Lock()

    def publish_values(self, reading: Reading) -> None:
        for name, publisher in self._values.items():
            publisher.publish(Float32(data=float(getattr(reading, name))))
        if reading.place is not None:
            message = PointStamped()
            message.header.stamp = self._clock.now().to_msg()
            message.header.frame_id = reading.place.camera
            message.point.x, message.point.y = reading.place.x, reading.place.y
            self._place.publish(message)

    def publish_levels(self, reading: Reading) -> None:
        """Publish the levels that changed, falling ones first, as some exclude others."""
        with self._lock:
            # The cause goes first, to be there when a controller acts on the level.
            if (cause := reading.cause or "") != self._told:
                self._told = cause
                self._cause.publish(String(data=cause))
            for name in sorted(LEVELS, key=lambda name: getattr(reading, name)):
                level = bool(getattr(reading, name))
                if level != self._published.get(name):
                    self._published[name] = level
                    self._levels[name].publish(Bool(data=level))

    def repeat_levels(self) -> None:
        with self._lock:
            for name, level in self._published.items():
                self._levels[name].publish(Bool(data=level))
