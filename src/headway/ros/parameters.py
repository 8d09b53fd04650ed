"""The node's parameters, each declared once. They are read when the node is configured."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from headway.errors import HeadwayError
from headway.runtime.backends.registry import NAMES


def _parameter(default: Any, accepts: type | tuple[type, ...], description: str) -> Any:
    return field(default=default, metadata={"accepts": accepts, "description": description})


@dataclass(frozen=True)
class Parameters:
    bundle: str = _parameter(
        "", str, "The path of a bundle, a plan, or a folder of them, such as ./2024."
    )
    cameras: tuple[str, ...] = _parameter(
        (), tuple, "A list of image topics, raw or compressed, in the bundle's order of cameras."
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
            yield f"Ignoring the unknown parameter {given}. Did you mean {meant[0]}?"


def read(node: Node) -> Parameters:
    values = {}
    for each in fields(Parameters):
        value = node.get_parameter(each.name).value
        if value is None:
            continue
        if each.default == () and isinstance(value, str | list):
            value = tuple(
                str(item) for item in ([value] if isinstance(value, str) else value) if item
            )
        if not isinstance(value, each.metadata["accepts"]):
            raise HeadwayError(
                f"The parameter {each.name} cannot be {value!r}. {each.metadata['description']}"
            )
        values[each.name] = value
    return Parameters(**values)
