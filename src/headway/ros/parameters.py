"""The node's parameters, each declared once. They are read when the node is configured."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from math import inf
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from headway.errors import HeadwayError
from headway.runtime.backends.registry import NAMES
from headway.session.session import BUDGET, RATE


def _parameter(
    default: Any, accepts: type | tuple[type, ...], description: str, least: float = -inf
) -> Any:
    about = {"accepts": accepts, "description": description, "least": least}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class Parameters:
    bundle: str = _parameter(
        "",
        str,
        "The path of a bundle, a plan, or a folder of bundles and of plans named `*.plan.yaml`. "
        "Empty: only record, to `log`.",
    )
    cameras: tuple[str, ...] = _parameter(
        (),
        tuple,
        "A list of image topics, raw or compressed: each `NAME=TOPIC`, or in the bundle's order. "
        "Empty: `camera/image_raw`, or for several cameras their own topics or `NAME/image_raw`.",
    )
    joints: str = _parameter(
        "joint_states", str, "The JointState topic, for bundles that use joints. Empty: none."
    )
    task: str = _parameter("", str, "The task to begin with, when several bundles are loaded.")
    sentence_model: str = _parameter(
        "", str, "A sentence model's folder or Hub name, to accept rephrased tasks. Empty: none."
    )
    backend: str = _parameter("auto", str, f"What runs the network: {', '.join(NAMES)}.")
    frozen_after: float = _parameter(
        -1.0,
        (int, float),
        "Seconds of identical pixels that mean a frozen camera. 0: never. Negative: the bundle's.",
    )
    automatic: bool = _parameter(False, bool, "True for episodes that start and end by themselves.")
    tag: str = _parameter(
        "", (str, int, float), "A text for the next episodes, such as who drives."
    )
    time_limit: float = _parameter(
        0.0,
        (int, float),
        "Seconds, without pauses, after which an episode ends. 0: never.",
        least=0,
    )
    pause_topic: str = _parameter("", str, "A topic of any type that pauses. Empty: none.")
    pause_when: str = _parameter(
        "data", str, "Its field that is true for a pause, or `FIELD=A,B`, or `FIELD!=A,B`."
    )
    recovery: str = _parameter("", str, "The path of recovery rules. Empty: only report.")
    dry_run: bool = _parameter(False, bool, "True to say which rules would fire, and do nothing.")
    log: str = _parameter("", str, "The path of a folder for each episode's log. Empty: none.")
    log_budget: float = _parameter(
        BUDGET, (int, float), "Gigabytes of logs, past which the oldest are deleted.", least=1e-4
    )
    log_rate: float = _parameter(
        RATE, (int, float), "Frames a second in the log's video. 0: none.", least=0
    )
    autostart: bool = _parameter(True, bool, "True to configure and activate without being told.")


def declare(node: Node) -> None:
    for each in fields(Parameters):
        # Typed dynamically, so that 0 serves for 0.0 and a wrong type gets our own message.
        descriptor = ParameterDescriptor(
            description=each.metadata["description"], dynamic_typing=True
        )
        node.declare_parameter(each.name, None if each.default == () else each.default, descriptor)


def misspellings(node: Node) -> Iterator[str]:
    """ROS ignores a parameter that was never declared. A shared file may hold other nodes' too."""
    names = [each.name for each in fields(Parameters)]
    for given in getattr(node, "_parameter_overrides", {}):
        if given not in names and (meant := get_close_matches(given, names, n=1, cutoff=0.75)):
            if meant == ["dry_run"]:  # The rules would act.
                raise HeadwayError(f"There is no parameter {given}. Write dry_run.")
            yield f"Ignoring the unknown parameter {given}. Did you mean {meant[0]}?"


def checked(name: str, value: Any) -> Any:
    """The value as `Parameters` holds it."""
    declared = next((each for each in fields(Parameters) if each.name == name), None)
    if declared is None:
        return value
    if value is None:
        return declared.default
    about, kind = declared.metadata, type(getattr(Parameters, name))
    if kind is tuple and isinstance(value, str | list):
        value = tuple(str(item) for item in ([value] if isinstance(value, str) else value) if item)
    if not isinstance(value, about["accepts"]) or (
        kind is float and not about["least"] <= value < inf
    ):
        quote = " Put text that looks like a number in quotes." * (kind is str)
        raise HeadwayError(
            f"The parameter {name} cannot be {value!r}. {about['description']}{quote}"
        )
    return kind(value)


def read(node: Node) -> Parameters:
    names = (each.name for each in fields(Parameters))
    return Parameters(**{name: checked(name, node.get_parameter(name).value) for name in names})
