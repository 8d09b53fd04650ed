"""A subscription that takes its publishers' type and QoS. A mismatch would deliver nothing."""

from collections.abc import Callable, Iterator
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


class MatchedSubscription:
    """A subscription that is made again whenever its publishers' type or QoS changes."""

    def __init__(
        self, node: Node, topic: str, callback: Callable[..., None], depth: int = 1
    ) -> None:
        self._node, self.topic, self._callback, self._depth = node, topic, callback, depth
        self._subscription: Any = None
        self.spec: tuple[Any, bool, bool] | None = None
        """The message type, whether it is reliable, and whether it is latched."""

    def publishers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self.topic))

    def connect(self, message_type: Any, publishers: list[Any], *, latched: bool) -> None:
        """Take the strongest QoS that all the publishers offer, `latched` only if that is asked."""
        offers = [publisher.qos_profile for publisher in publishers]
        reliable = all(each.reliability == ReliabilityPolicy.RELIABLE for each in offers)
        latched &= all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offers)
        if (message_type, reliable, latched) == self.spec:
            return
        self.disconnect()
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy["RELIABLE" if reliable else "BEST_EFFORT"],
            durability=DurabilityPolicy["TRANSIENT_LOCAL" if latched else "VOLATILE"],
        )
        self._subscription = self._node.create_subscription(
            message_type, self.topic, self._callback, qos
        )
        self.spec = message_type, reliable, latched

    def take_waiting(self) -> Iterator[tuple[Any, Any]]:
        """Take the messages that the executor has not come to yet, each with its info."""
        for _ in range(self._depth if (each := self._subscription) is not None else 0):
            with each.handle:
                if (taken := each.handle.take_message(each.msg_type, each.raw)) is None:
                    return
            yield taken

    def disconnect(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self.spec = None
