"""Publishes readings on the node's plain topics."""

from threading import Lock

from rclpy.node import Node
from std_msgs.msg import Bool, Float32

from headway.core.reading import Reading
from headway.ros.names import LEVEL_QOS, LEVELS, VALUE_QOS, VALUES


class Topics:
    def __init__(self, node: Node) -> None:
        self._values = {n: node.create_publisher(Float32, f"~/{n}", VALUE_QOS) for n in VALUES}
        self._levels = {n: node.create_publisher(Bool, f"~/{n}", LEVEL_QOS) for n in LEVELS}
        self._published: dict[str, bool] = {}
        self._lock = Lock()

    def publish_values(self, reading: Reading) -> None:
        for name, publisher in self._values.items():
            publisher.publish(Float32(data=float(getattr(reading, name))))

    def publish_levels(self, reading: Reading) -> None:
        """Publish the levels that changed, falling ones first, as some exclude others."""
        with self._lock:
            for name in sorted(LEVELS, key=lambda name: getattr(reading, name)):
                level = bool(getattr(reading, name))
                if level != self._published.get(name):
                    self._published[name] = level
                    self._levels[name].publish(Bool(data=level))

    def repeat_levels(self) -> None:
        with self._lock:
            for name, level in self._published.items():
                self._levels[name].publish(Bool(data=level))
