"""A subscription that takes its publishers' type and QoS. A mismatch would deliver nothing."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


class SubscriptionSpec(NamedTuple):
    """A subscription's message type and quality of service (QoS)."""

    message_type: Any
    reliable: bool = True
    latched: bool = False

    @classmethod
    def matching(cls, message_type: Any, publishers: list[Any]) -> "SubscriptionSpec":
        """Return the strongest QoS that all of the publishers offer."""
        profiles = [publisher.qos_profile for publisher in publishers]
        return cls(
            message_type,
            all(each.reliability == ReliabilityPolicy.RELIABLE for each in profiles),
            all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in profiles),
        )


class MatchedSubscription:
    """A subscription that is made again whenever its spec changes."""

    def __init__(
        self, node: Node, topic: str, callback: Callable[..., None], depth: int = 1
    ) -> None:
        self._node, self.topic, self._callback, self._depth = node, topic, callback, depth
        self._subscription: Any = None
        self.spec: SubscriptionSpec | None = None

    def publishers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self.topic))

    def connect(self, spec: SubscriptionSpec) -> None:
        if spec == self.spec:
            return
        self.disconnect()
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy["RELIABLE" if spec.reliable else "BEST_EFFORT"],
            durability=DurabilityPolicy["TRANSIENT_LOCAL" if spec.latched else "VOLATILE"],
        )
        self._subscription = self._node.create_subscription(
            spec.message_type, self.topic, self._callback, qos
        )
        self.spec = spec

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
