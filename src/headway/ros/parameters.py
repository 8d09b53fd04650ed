"""The node's parameters, each declared once. They are read when the node is configured."""

from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from math import inf
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from headway.errors import HeadwayError
from headway.runtime.backends.registry import NAMES
from headway.session.session import BUDGET, RATE


def _parameter(default: Any, description: str, *, also: Any = (), minimum: float = -inf) -> Any:
    """A parameter that accepts its default's type, and `also` some others."""
    accepts = (float, int) if isinstance(default, float) else (type(default), *also)
    metadata = {"accepts": accepts, "description": description, "minimum": minimum}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Parameters:
    """The node's ROS parameters. docs/reference.md shows each description."""

    bundle: str = _parameter(
        "",
        "The path of a bundle, a plan, or a folder of bundles and of plans named `*.plan.yaml`. "
        "If it is empty, the node only records episodes, to `log`.",
    )
    cameras: tuple[str, ...] = _parameter(
        (),
        "A list of image topics, raw or compressed. Write each as `NAME=TOPIC`, or list them in "
        "the bundle's order. If it is empty, one camera uses `camera/image_raw`, and several use "
        "the topics that they were recorded from, or else `NAME/image_raw`.",
    )
    joints: str | tuple[str, ...] = _parameter(
        "joint_states",
        "The JointState topic, or a list of them, such as an arm's and its gripper's. Empty means "
        "none.",
        also=(tuple,),
    )
    task: str = _parameter("", "The task to begin with, when several bundles are loaded.")
    sentence_model: str = _parameter(
        "",
        "Any value, such as `rules`, lets the node accept rephrased tasks. No model is loaded. "
        "Empty means exact names only.",
    )
    backend: str = _parameter("auto", f"The back end that runs the network: {', '.join(NAMES)}.")
    frozen_after: float = _parameter(
        -1.0,
        "The seconds of identical pixels after which a camera counts as frozen. 0 means never, "
        "and a negative number means the bundle's own value.",
    )
    false_alarm_rate: float = _parameter(
        0.0,
        "The share of successful episodes that may raise an alarm, such as 0.05. Each bundle's "
        "stored scores must support it. 0 means the bundle's own rate.",
        minimum=0,
    )
    automatic: bool = _parameter(False, "If true, episodes start and end by themselves.")
    tag: str = _parameter(
        "",
        "A text that is stored with the next episodes, such as the policy's name.",
        also=(int, float),
    )
    time_limit: float = _parameter(
        0.0,
        "The seconds after which an episode ends, not counting pauses. 0 means no limit.",
        minimum=0,
    )
    pause_topic: str = _parameter(
        "",
        "A topic of any type whose messages pause the monitor. No recovery rule acts during its "
        "pause, or while it cannot be read. Empty means none.",
    )
    pause_when: str = _parameter(
        "data",
        "Which messages of `pause_topic` mean a pause: those whose `FIELD` is true, or those with "
        "`FIELD=A,B`, or those with `FIELD!=A,B`.",
    )
    recovery: str = _parameter(
        "", "The path of a file of recovery rules. If it is empty, the node only reports."
    )
    dry_run: bool = _parameter(
        False, "If true, the node reports which rules would fire, and runs none."
    )
    log: str = _parameter(
        "", "The path of a folder that gets a log of each episode. Empty means no logs."
    )
    log_budget: float = _parameter(
        BUDGET,
        "The gigabytes that the log folder may hold. Past it, the oldest logs that a monitor "
        "judged and no person labelled are deleted. When none is left, logging stops.",
        minimum=1e-4,
    )
    log_rate: float = _parameter(
        RATE, "The frames a second in the log's video. 0 means no video.", minimum=0
    )
    autostart: bool = _parameter(True, "If true, the node configures and activates itself.")


def declare(node: Node) -> None:
    """Declare every parameter, and report misspelt ones."""
    for each in fields(Parameters):
        # Typed dynamically, so that 0 serves for 0.0 and a wrong type gets our own message.
        descriptor = ParameterDescriptor(
            description=each.metadata["description"], dynamic_typing=True
        )
        node.declare_parameter(each.name, None if each.default == () else each.default, descriptor)
    # ROS ignores an undeclared parameter. A shared file may hold other nodes' parameters too, so
    # only near misses are reported.
    names = [each.name for each in fields(Parameters)]
    for given in getattr(node, "_parameter_overrides", {}):
        if given not in names and (meant := get_close_matches(given, names, n=1, cutoff=0.75)):
            if meant == ["dry_run"]:  # The rules would act.
                raise HeadwayError(f"There is no parameter {given}. Write dry_run.")
            node.get_logger().warning(
                f"Ignoring the unknown parameter {given}. Did you mean {meant[0]}?"
            )


def validate(name: str, value: Any) -> Any:
    """Check a parameter's value, and return it in the type that `Parameters` holds."""
    declared = next((each for each in fields(Parameters) if each.name == name), None)
    if declared is None:
        return value
    if value is None:
        return declared.default
    metadata, kind = declared.metadata, type(getattr(Parameters, name))
    if kind is tuple and isinstance(value, str):
        value = [value]
    if isinstance(value, list) and tuple in metadata["accepts"]:
        return tuple(str(item) for item in value if item)
    if not isinstance(value, metadata["accepts"]) or (
        kind is float and not metadata["minimum"] <= value < inf
    ):
        quote = " Put text that looks like a number in quotes." * (kind is str)
        raise HeadwayError(
            f"The parameter {name} cannot be {value!r}. {metadata['description']}{quote}"
        )
    return kind(value)


def read(node: Node) -> Parameters:
    names = (each.name for each in fields(Parameters))
    return Parameters(**{name: validate(name, node.get_parameter(name).value) for name in names})
