"""A client for each verb of a recovery step. Running one yields what it is waiting for."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default, qos_profile_sensor_data
from sensor_msgs.msg import JointState

from headway.errors import HeadwayError
from headway.recordings.joints import positions_of
from headway.recovery.rest import RestDetector
from headway.recovery.rules import PLACEHOLDERS, Step
from headway.recovery.run import StepError
from headway.ros.interface import import_type
from headway.ros.recovery.fields import build_message
from headway.ros.recovery.replies import objection

_BLANKS = dict.fromkeys(PLACEHOLDERS, "")
_UNFINISHED = GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING


class StepClient(ABC):
    """The connection to one ROS name, for all the steps that use it with one verb."""

    peer = "a server of that type"
    """What must be there for it to be ready."""

    def __init__(self, node: Node, step: Step) -> None:
        self._node = node

    def check(self, step: Step) -> None:  # noqa: B027 (a step without a message needs none)
        """Raise if the step could never run."""

    @abstractmethod
    def ready(self) -> bool: ...

    @abstractmethod
    def run(self, step: Step, variables: Mapping[str, str]) -> Iterator[str]:
        """Do the step, or raise StepError."""

    @abstractmethod
    def close(self) -> None: ...


class _TypedClient(StepClient):
    """A client that sends a message of the step's `type`, and may get a reply."""

    family: str
    _sent: Any
    _reply: Any = None

    def __init__(self, node: Node, step: Step) -> None:
        super().__init__(node, step)
        self._type = import_type(step.type, self.family)

    def check(self, step: Step) -> None:
        if import_type(step.type, self.family) is not self._type:
            raise HeadwayError(f"{step.name} has another type in an earlier step. Write the same.")
        build_message(self._sent, step.values, _BLANKS)
        if step.expected:
            build_message(self._reply, step.expected, _BLANKS, "expect")


class Publish(_TypedClient):
    """`publish`: it is done once it is sent, as a topic gives no reply."""

    family, peer = "msg", "a subscriber of that type"

    def __init__(self, node: Node, step: Step) -> None:
        super().__init__(node, step)
        self._sent, self._publisher = self._type, node.create_publisher(self._type, step.name, 10)

    def ready(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def run(self, step: Step, variables: Mapping[str, str]) -> Iterator[str]:
        self._publisher.publish(build_message(self._sent, step.values, variables))
        yield from ()

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


class Call(_TypedClient):
    """`call`: it is done when the reply is as expected."""

    family = "srv"

    def __init__(self, node: Node, step: Step) -> None:
        super().__init__(node, step)
        self._sent, self._reply = self._type.Request, self._type.Response
        self._client = node.create_client(self._type, step.name)

    def check(self, step: Step) -> None:
        super().check(step)
        if step.type.replace("/srv/", "/") == "controller_manager_msgs/SwitchController":
            request = build_message(self._sent, step.values, _BLANKS)
            if request.strictness < request.STRICT:
                self._node.get_logger().warning(
                    f"{step.line}: this switch can answer ok for a wrong controller name. Write "
                    "`strictness: STRICT`, as in Headway's launch/recovery/controller_switch.yaml."
                )

    def ready(self) -> bool:
        return bool(self._client.service_is_ready())

    def run(self, step: Step, variables: Mapping[str, str]) -> Iterator[str]:
        future = self._client.call_async(build_message(self._sent, step.values, variables))
        yield from _await_reply(self._client, future)
        if problem := objection(future.result(), step.expected, variables):
            raise StepError(problem)

    def close(self) -> None:
        self._node.destroy_client(self._client)


class Goal(_TypedClient):
    """`goal`: it is done when the goal has succeeded, with a result that is as expected."""

    family = "action"

    def __init__(self, node: Node, step: Step) -> None:
        super().__init__(node, step)
        self._sent, self._reply = self._type.Goal, self._type.Result
        self._client = ActionClient(node, self._type, step.name)
        self._holders = 1
        """The rules, until they close it, and each cancellation that has had no reply."""

    def ready(self) -> bool:
        return bool(self._client.server_is_ready())

    def run(self, step: Step, variables: Mapping[str, str]) -> Iterator[str]:
        sent = self._client.send_goal_async(build_message(self._sent, step.values, variables))
        try:
            while not sent.done():
                yield "its acceptance"
            if not sent.result().accepted:
                raise StepError("it was rejected")
            if not step.awaited:
                return
            ended = sent.result().get_result_async()
            while not ended.done():
                yield "its result"
        except GeneratorExit:
            self._holders += 1
            if sent.done():
                self._cancel(sent)
            else:
                sent.add_done_callback(self._cancel)
            raise
        if ended.result().status != GoalStatus.STATUS_SUCCEEDED:
            raise StepError("it was aborted or cancelled")
        if problem := objection(ended.result().result, step.expected, variables):
            raise StepError(problem)

    def close(self) -> None:
        """The client lives on while it has a goal to cancel, which may not be accepted yet."""
        self._holders -= 1
        if not self._holders:
            self._client.destroy()

    def _cancel(self, sent: Any) -> None:
        if (reply := cancel_goal(sent)) is None:
            self.close()
        else:
            reply.add_done_callback(lambda _: self.close())


class Cancel(StepClient):
    """`cancel`: it is done when the action's goals have ended.

    The reply does not tell: a goal may run on after it, and rclpy reports a refusal as no error.
    """

    def __init__(self, node: Node, step: Step) -> None:
        super().__init__(node, step)
        action = step.name.removesuffix("/_action/cancel_goal") + "/_action"
        self._unfinished: set[bytes] = set()
        self._client = node.create_client(CancelGoal, f"{action}/cancel_goal")
        self._statuses = node.create_subscription(
            GoalStatusArray, f"{action}/status", self._on_status, qos_profile_action_status_default
        )

    def _on_status(self, message: Any) -> None:
        goals = (each.goal_info for each in message.status_list if each.status in _UNFINISHED)
        self._unfinished = {bytes(goal.goal_id.uuid) for goal in goals}

    def ready(self) -> bool:
        if not (ready := bool(self._client.service_is_ready())):
            self._unfinished = set()  # A server's goals end with it.
        return ready

    def run(self, step: Step, variables: Mapping[str, str]) -> Iterator[str]:
        goals = self._unfinished
        future = self._client.call_async(CancelGoal.Request())  # With no goal's id, it is for all.
        yield from _await_reply(self._client, future)
        reply = future.result()
        if reply.return_code == reply.ERROR_REJECTED:
            raise StepError("it was refused")
        goals = goals | {bytes(goal.goal_id.uuid) for goal in reply.goals_canceling}
        while goals & self._unfinished:
            yield "its goals to end"

    def close(self) -> None:
        self._node.destroy_client(self._client)
        self._node.destroy_subscription(self._statuses)


class Rest(StepClient):
    """`rest`: it is done when the joints stand still.

    It subscribes only while it runs, as joints may come at a kilohertz.
    """

    peer = "a publisher of JointState"

    def __init__(self, node: Node, step: Step) -> None:
        super().__init__(node, step)
        self._topic = node.resolve_topic_name(step.name)
        node.destroy_subscription(self._subscribe(RestDetector(step.speed)))  # The type may clash.

    def _subscribe(self, detector: RestDetector) -> Any:
        def on_message(message: Any) -> None:
            detector.update(positions_of(message), time.monotonic())

        qos = qos_profile_sensor_data
        return self._node.create_subscription(JointState, self._topic, on_message, qos)

    def ready(self) -> bool:
        return bool(self._node.count_publishers(self._topic))

    def run(self, step: Step, variables: Mapping[str, str]) -> Iterator[str]:
        detector = RestDetector(step.speed, step.joints)
        subscription = self._subscribe(detector)
        try:
            while awaited := detector.awaited:
                yield awaited
        finally:
            self._node.destroy_subscription(subscription)

    def close(self) -> None:
        """It holds nothing between runs."""


CLIENTS: Mapping[str, type[StepClient]] = {
    "publish": Publish,
    "call": Call,
    "goal": Goal,
    "cancel": Cancel,
    "rest": Rest,
}


def cancel_goal(sent: Any) -> Any:
    """Cancel a goal if it was accepted. `sent` is the finished future of `send_goal_async`."""
    return sent.result().cancel_goal_async() if sent.result().accepted else None


def _await_reply(client: Any, future: Any) -> Iterator[str]:
    try:
        while not future.done():
            yield "its reply"
    finally:
        if not future.done():
            client.remove_pending_request(future)
