"""The topic that the parameter pause_topic names: any topic of the robot's that means a pause."""

from typing import Any

from rclpy.node import Node

from headway.errors import HeadwayError
from headway.ros.config import WORKER
from headway.ros.inputs.matched_subscription import MatchedSubscription, SubscriptionSpec
from headway.ros.interface import import_type


class PauseTopic:
    """Says whether the topic's last message asks for a pause.

    It is an input, like the joints. The session owns the pause, and the worker passes this request
    on at every step. The node keeps one PauseTopic through reloads and deactivation, because a
    volatile topic never sends its last message again to a new subscription.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._subscription = MatchedSubscription(node, "", self._on_message, WORKER.pause_depth)
        self._last_message: Any = None
        self._condition = ""
        self.requests_pause = False
        self.pauses = 0
        """How many pauses it has asked for, so that none goes unseen between two looks."""
        self.problem: str | None = None
        """Why it cannot tell whether a person has taken over."""
        self._left_paused = False

    def follow(self, topic: str, condition: str = "") -> None:
        """Follow `topic`, or none if it is empty. `condition` is the parameter pause_when."""
        topic = topic and self._node.resolve_topic_name(topic)
        if topic != self._subscription.topic:
            self._subscription.disconnect()
            self._subscription.topic, self._last_message = topic, None
            self.requests_pause, self._left_paused, self.problem = False, False, None
        self._condition = condition
        if self._last_message is not None:
            self._on_message(self._last_message)

    def connect(self) -> None:
        """Match the publishers' type. Without a publisher, the request for a pause ends."""
        if not (topic := self._subscription.topic):
            return
        if not (publishers := self._subscription.publishers()):
            self.problem = f"Nothing publishes {topic}. Start it, or check pause_topic."
            self._left_paused |= self.requests_pause
            self._last_message, self.requests_pause = None, False
            return
        try:
            message_type = import_type(publishers[0].topic_type, "msg")
        except HeadwayError as error:
            self.problem = f"Cannot follow {topic}. {error}"
            return
        if self._last_message is None:
            unsure = f"The last publisher of {topic} ended during a pause. Publish on it again."
            self.problem = unsure if self._left_paused else None
        self._subscription.connect(SubscriptionSpec.matching(message_type, publishers))

    def take_waiting(self) -> None:
        for message, _ in self._subscription.take_waiting():
            self._on_message(message)

    def _on_message(self, message: Any) -> None:
        self._last_message, self._left_paused, before = message, False, self.requests_pause
        field, _, values = self._condition.replace("==", "=").replace("!=", "=!").partition("=")
        try:
            self.requests_pause, self.problem = _matches(message, field.strip(), values), None
            self.pauses += self.requests_pause and not before
        except (AttributeError, IndexError, TypeError, ValueError):
            self.requests_pause = False
            self.problem = (
                f"{self._subscription.topic} has no flag '{field.strip()}', and so pauses nothing. "
                "Set pause_when to FIELD, or for text to FIELD=VALUE. "
                f"Its fields are {', '.join(message.get_fields_and_field_types())}."
            )


def _matches(message: Any, field: str, values: str) -> bool:
    """Whether the field is one of the comma-separated values, or else true. A leading ! negates."""
    value = message
    for part in field.split("."):
        value = value[int(part)] if part.isdecimal() else getattr(value, part)
    wanted = {_comparable(each) for each in values.lstrip("!").split(",") if each.strip()}
    if isinstance(value, str) and not wanted:
        raise TypeError("any text would pause")
    return (_comparable(value) in wanted if wanted else bool(value)) != values.startswith("!")


def _comparable(value: object) -> object:
    """Normalise a value, so that 1, 1.0 and True are equal, and case does not count."""
    text = str(value).strip().lower()
    try:
        return float(text)
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(text, text)
