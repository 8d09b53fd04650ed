"""What an HDF5 group says of its episode: the rate, the outcome and the task."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from headway.files.config import LIMITS
from headway.files.json_text import parse_json
from headway.recordings.config import RECORDING
from headway.recordings.containers.hdf5_file import members, read, require_few
from headway.recordings.outcomes import FLAGS

_LONGEST_VALUE = 1 << 16
_RATES = ("fps", "frame_rate", "control_freq")
_TASKS = ("language_instruction", "lang", "instruction", "task", "current_task")
_CONVENTION = "macros_image_convention"


def attributes(path: Path, group: str) -> dict[str, Any]:
    """Those of a group's attributes, single values and JSON entries that are asked for below."""
    return read(path, _attributes, group)


def rate(about: dict[str, Any]) -> float | None:
    rates = (about.get(key) for key in _RATES)
    return next((float(r) for r in rates if isinstance(r, int | float) and 0 < r <= 1000), None)


def success(about: dict[str, Any]) -> Any:
    return next((about[key] for key in FLAGS if key in about), None)


def task(about: dict[str, Any]) -> str | None:
    texts = (text.strip() for key in _TASKS if isinstance(text := about.get(key), str))
    return next((sys.intern(text) for text in texts if 0 < len(text) < _LONGEST_VALUE), None)


def is_upside_down(about: dict[str, Any]) -> bool:
    """Whether the frames begin with their bottom row, as LIBERO's do."""
    return str(about.get(_CONVENTION)).lower() == "opengl"


def _attributes(file: Any, group_name: str) -> dict[str, Any]:
    group = file[group_name]
    require_few(group, len(group.attrs), RECORDING.max_arrays, "attributes")
    single = [
        name
        for name, each in members(group, RECORDING.max_episodes)
        if getattr(each, "size", None) == 1 and each.id.get_type().get_size() < _LONGEST_VALUE
    ]
    found: dict[str, Any] = {}
    # model_file is a whole scene in XML.
    for name in (name for name in (*single, *group.attrs) if name != "model_file"):
        with suppress(OSError, TypeError, ValueError, RecursionError, MemoryError):
            entries = _entries(name, group.attrs[name] if name in group.attrs else group[name][()])
            found |= {
                key: entries[key]
                for key in (*_RATES, *FLAGS, *_TASKS, _CONVENTION)
                if key in entries
            }
    return found


def _entries(name: str, value: Any) -> dict[str, Any]:
    """The value by its name, with what is inside it if it holds JSON."""
    value = value.item() if isinstance(value, np.ndarray | np.generic) else value
    value = value.decode(errors="replace") if type(value) is bytes else value
    if not isinstance(value, str):
        return {name: value} if isinstance(value, int | float | np.ndarray) else {}
    if len(value) > LIMITS.metadata_bytes:
        return {}
    # Numbers and booleans are saved as text too, and as Python spells them.
    with suppress(TypeError, ValueError):
        inner = parse_json(value if value.startswith("{") else value.lower())
        if isinstance(inner, dict):
            return {name: value} | inner | dict(inner.get("env_kwargs") or {})
        if isinstance(inner, int | float):
            return {name: inner}
    return {name: value}
