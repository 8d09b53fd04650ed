"""Judges a service's reply or a goal's result: by its own verdict, and by the step's `expect`."""

from collections.abc import Iterator, Mapping
from math import isclose
from typing import Any

from headway.ros.recovery.fields import build_message, listed

_VERDICTS = ("success", "ok", "successful")
"""The fields by which ROS's services say that they did nothing."""


def objection(reply: Any, expected: Any, variables: Mapping[str, str]) -> str | None:
    """Say how the reply shows that the step had no effect, if it does."""
    expected = expected or {}
    # Setting parameters gives its verdicts under `result` or `results`.
    inner = [getattr(reply, name, None) for name in ("result", "results") if name not in expected]
    for part in (reply, *(each for field in inner for each in _parts(field))):
        if any(getattr(part, name, True) is False for name in _VERDICTS if name not in expected):
            reason = getattr(part, "message", "") or getattr(part, "reason", "")
            return f"it was refused. {reason}".strip(" .")
    wanted = build_message(type(reply), expected, variables)
    return "; ".join(_differences(reply, wanted, expected, "")) or None


def _parts(field: Any) -> list[Any]:
    return field if isinstance(field, list) else [field]


def _differences(actual: Any, wanted: Any, written: Any, path: str) -> Iterator[str]:
    """Compare only the fields that the rule has `written`. A list may have other items too."""
    if hasattr(wanted, "get_fields_and_field_types"):
        for name, value in (written or {}).items():
            where = f"{path}.{name}".lstrip(".")
            yield from _differences(getattr(actual, name), getattr(wanted, name), value, where)
    elif hasattr(wanted, "__len__") and not isinstance(wanted, str | bytes):
        if len(actual) and not len(wanted):
            yield f"{path} is not empty"
        for item, text in zip(wanted, listed(written), strict=True):
            if all(any(_differences(each, item, text, path)) for each in actual):
                yield f"{path} has no {text}"
    elif not _equal(actual, wanted):
        yield f"{path} is {actual!r}, not {wanted!r}"


def _equal(actual: Any, wanted: Any) -> bool:
    rounded = isinstance(wanted, float)  # A float32 comes back with fewer digits.
    return isclose(actual, wanted, rel_tol=1e-6) if rounded else bool(actual == wanted)
