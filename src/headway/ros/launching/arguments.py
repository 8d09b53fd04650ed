"""The launch arguments: every parameter of the node, read from text."""

from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from headway.errors import HeadwayError
from headway.recovery.rule_file import BOOLEANS
from headway.ros.parameters import Parameters, validate

DESCRIPTIONS = {
    "params_file": "A YAML file of parameters. The other arguments override it.",
    "namespace": "The node's namespace.",
    **{each.name: each.metadata["description"] for each in fields(Parameters)},
    "use_sim_time": "If true, the node follows /clock.",
}
_ACCEPTS = {each.name: each.metadata["accepts"] for each in fields(Parameters)}
_ACCEPTS["use_sim_time"] = (bool,)
_INHERITED = ("params_file", "namespace")
"""What ROS's launch files take from those that include them, by custom."""
_LAUNCHS_OWN = (
    *("launch-prefix", "launch-prefix-filter"),
    *("emulate_tty", "sigterm_timeout", "sigkill_timeout"),
)


def choose(
    given: Mapping[str, str], around: Mapping[str, Any], typed: Mapping[str, str]
) -> dict[str, str]:
    """Return the arguments that count, and refuse an unknown one.

    `given` were passed to this very file. `around` are all of the launch's configurations, where
    a `log` or an `autostart` may be another node's. `typed` are those of the command line, whose
    dry run holds even if a file in between did not pass it on.
    """
    for name in given:
        if name not in (*DESCRIPTIONS, *_LAUNCHS_OWN):
            meant = get_close_matches(name.lower(), DESCRIPTIONS, n=1)
            remedy = f"Write {meant[0]}" if meant else f"Choose from {', '.join(DESCRIPTIONS)}"
            raise HeadwayError(f"Headway has no launch argument {name}. {remedy}.")
    chosen = {name: around[name] for name in _INHERITED if name in around}
    chosen |= {name: text for name, text in given.items() if name in DESCRIPTIONS}
    if _flag(typed.get("dry_run", "")):
        chosen["dry_run"] = "true"
    return chosen


def parameters_of(arguments: Mapping[str, str]) -> dict[str, Any]:
    """Read each argument that is a parameter as that parameter's type, and check it."""
    return {name: _value(name, text) for name, text in arguments.items() if name in _ACCEPTS}


def _value(name: str, text: str) -> Any:
    accepts = _ACCEPTS[name]
    if bool in accepts:
        if (flag := _flag(text)) is None:
            raise HeadwayError(
                f"The launch argument {name} cannot be '{text}'. Write true or false."
            )
        return flag
    if tuple in accepts:  # ROS has no empty list, and the node skips an empty name.
        return [each.strip(" '\"") for each in text.strip(" []").split(",")]
    if str in accepts:
        return "" if text in ("''", '""') else text  # `ros2 launch` refuses an empty value.
    try:
        return validate(name, float(text))
    except ValueError:
        return validate(name, text)


def _flag(text: str) -> bool | None:
    return (BOOLEANS | {"1": True, "0": False}).get(text.strip().lower())
