"""Every topic, service and action of the node, declared once. docs/reference.md comes from here."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks  # Its own module was renamed after Humble.
from rclpy.qos import DurabilityPolicy, QoSProfile

from headway.errors import HeadwayError

VALUES = ("progress", "reward", "success_probability", "uncertainty")
"""The numbers of a reading that have a topic each."""
FLAGS = ("succeeded", "stalled", "failing", "blind")
"""The booleans of a reading, which have a topic each."""

VALUE_QOS = QoSProfile(depth=100)
# A deeper history would hand a late subscriber an earlier episode's success.
FLAG_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_IMAGE_QOS = QoSProfile(depth=1)


@dataclass(frozen=True)
class Endpoint:
    """The type, description and QoS of one topic, service or action."""

    type: str
    description: str
    qos: Any = None


_value = partial(Endpoint, "std_msgs/msg/Float32", qos=VALUE_QOS)
_flag = partial(Endpoint, "std_msgs/msg/Bool", qos=FLAG_QOS)
_trigger = partial(Endpoint, "std_srvs/srv/Trigger")

PUBLISHED = {
    "~/progress": _value("How much of the task is done, from 0 to 1"),
    "~/reward": _value("The change in progress since the last frame"),
    "~/success_probability": _value("The probability that the task has succeeded"),
    "~/uncertainty": _value("The standard deviation of progress"),
    "~/succeeded": _flag("The goal is reached, and still holds"),
    "~/stalled": _flag("There has been no progress for longer than this part of the task takes"),
    "~/failing": _flag("Something has gone wrong, and `~/cause` says what"),
    "~/blind": _flag("The monitor has no usable view, and so cannot judge the task"),
    "~/ready": _flag("No episode is running, and the scene is a valid start"),
    "~/running": _flag("An episode is running"),
    "~/cause": Endpoint(
        "std_msgs/msg/String",
        "Why the monitor is blind, or the task is failing or stalled; otherwise empty. It is "
        "published when it changes, just before the flag",
        FLAG_QOS,
    ),
    "~/place": Endpoint(
        "geometry_msgs/msg/PointStamped",
        "Where a failure shows in the image, or where the object is during another alarm. "
        "`frame_id` is the bundle's name for the camera. `x` and `y` are fractions of the image, "
        "not metres",
        VALUE_QOS,
    ),
    "~/outcome": Endpoint(
        "std_msgs/msg/String", "`success`, `failure` or `unknown`, as each episode ends", VALUE_QOS
    ),
    "~/recovery": Endpoint(
        "std_msgs/msg/String", "What a recovery rule did, as `RESULT: RULE: DETAIL`", VALUE_QOS
    ),
    "~/state": Endpoint(
        "headway_msgs/msg/State",
        "All values and flags in one message. It is published for each processed frame, on any "
        "change, and at 1 Hz while no frames arrive",
        VALUE_QOS,
    ),
    "~/events": Endpoint("headway_msgs/msg/Event", "Each event, once", VALUE_QOS),
    "~/annotated": Endpoint(
        "sensor_msgs/msg/Image",
        "The camera images with the heat map, above the curves of the alarm signals and the "
        "success probability, progress and flags. At up to 15 Hz, while something subscribes",
        _IMAGE_QOS,
    ),
    "~/annotated/compressed": Endpoint(
        "sensor_msgs/msg/CompressedImage", "`~/annotated` as JPEG", _IMAGE_QOS
    ),
    "/diagnostics": Endpoint(
        "diagnostic_msgs/msg/DiagnosticArray",
        "The node's health, at 1 Hz: the task, the episode, the true flags (as `levels`), the "
        "subgoals, the false-alarm rate, the joints received, the back end, frame rates, dropped "
        "frames, latency, and any alarm or problem with its remedy. It has the node's full name",
        QoSProfile(depth=10),
    ),
}
SUBSCRIBED = {
    "~/task": Endpoint(
        "std_msgs/msg/String",
        "Chooses a loaded bundle or plan by its task, or its folder's or file's name, ignoring "
        "case and punctuation. A change restarts a running episode. After an unknown or ambiguous "
        "task, a running episode goes on, but no other begins until a loaded task is chosen",
        QoSProfile(depth=10),
    ),
    "~/joint_states": Endpoint(
        "sensor_msgs/msg/JointState",
        "Joint positions, read along with the topics in `joints` if there is a log or a bundle "
        "uses joints. Messages are merged by joint name, and a position is valid for 0.5 s",
    ),
}
SERVICES = {
    "~/start": _trigger(
        "Ends any episode and begins a new one. `message` is its name. After an unknown task on "
        "`~/task`, it is refused, and `message` says why"
    ),
    "~/stop": _trigger(
        "Ends the episode. `message` is the outcome: `success`, `failure`, or `unknown` if the "
        "monitor is blind. So call it while the camera still runs"
    ),
    "~/pause": _trigger(
        "Holds progress, the stall clock and the time limit. It abandons a running recovery, and "
        "no rule acts until `~/resume` or the episode's end"
    ),
    "~/resume": _trigger("Ends the pause that `~/pause` began"),
    "~/retry": _trigger("Clears the alarms, and goes on from the last subgoal that still holds"),
    "~/dismiss": _trigger("Clears a stall or failure, and marks it as a false alarm"),
    "~/reload": _trigger(
        "Reads the parameters, bundles and rules again. It works only between episodes. If they "
        "do not load, the old ones stay"
    ),
}
ACTIONS = {"~/monitor_task": Endpoint("headway_msgs/action/MonitorTask", "Monitors one episode")}


def import_type(name: str, family: str) -> Any:
    """Import `package/FAMILY/Name` or `package/Name`. The family is msg, srv or action."""
    package, *middle, kind = name.split("/") if "/" in name else ("", name)
    if not package.isidentifier() or middle not in ([], [family]):
        raise HeadwayError(f"'{name}' is not of the form package/{family}/Name. Check the step.")
    try:
        found = getattr(import_module(f"{package}.{family}"), kind)
        type(found).__import_type_support__()
    except Exception as error:  # A package that is half installed raises types of its own.
        raise HeadwayError(
            f"There is no type {package}/{family}/{kind}. Check its spelling, and that {package} "
            "is installed and sourced."
        ) from error
    return found


def create_publisher(node: Node, name: str) -> Any:
    """Leave out rclpy's warnings of mismatched subscribers, which their own side gives too.

    The executor would poll two events for each publisher at every frame, which doubles its work.
    """
    kind = import_type(PUBLISHED[name].type, "msg")
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, name, PUBLISHED[name].qos, event_callbacks=events)


def resolve_name(node: Node, topic: str, remedy: str, what: str = "a topic's name") -> str:
    """Return the full ROS name, or raise an error that ends with the remedy."""
    try:
        return str(node.resolve_topic_name(topic))
    except Exception as error:  # Which one depends on the ROS release.
        raise HeadwayError(f"'{topic}' is not {what}. {remedy}") from error
