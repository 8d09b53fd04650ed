"""From what a user writes after --teacher to a teacher. This module needs no torch."""

import inspect
import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from math import isfinite
from pathlib import Path
from typing import Any

from headway.errors import HeadwayError
from headway_export.teachers.contract import Teacher

GROUP = "headway.teachers"
_EXTRA = ("torch", "transformers", "PIL", "safetensors", "huggingface_hub", "urllib3")
"""The command line has a remedy for these, when they are missing."""
# Not entry points themselves, because a colcon install has no pip metadata.
_BUILT_IN = {
    "successvqa": "vlm.successvqa:SuccessVQA",
    "topreward": "vlm.topreward:TOPReward",
    "gvl": "vlm.gvl:GVL",
    "rlvlmf": "vlm.rlvlmf:RLVLMF",
    "subgoals": "vlm.subgoals:Subgoals",
    "similarity": "similarity:Similarity",
    "preferences": "preferences:Preferences",
    "pearl": "pearl:PEARL",
    "rank2reward": "rank2reward:Rank2Reward",
    "program": "program:Program",
    "robometer": "vlm.robometer:Robometer",
}


@dataclass(frozen=True)
class TeacherSpec:
    """A teacher, with the name and the options that it was asked for by."""

    name: str
    options: Mapping[str, Any]
    teacher: Teacher = field(repr=False)
    words: str = field(repr=False)
    """The text after --teacher, from which another process loads the same teacher."""

    def __str__(self) -> str:
        """The name for cards and label files. They are shared, so it has no address or path."""
        shown = [
            f"{key}={Path(value).name if isinstance(value, Path) or _is_folder(value) else value}"
            for key, value in self.options.items()
            if not re.search("(url|key|token|secret|password)$", key)
        ]
        return f"{self.name}:{','.join(shown)}".rstrip(":")


def load_teacher(words: str) -> TeacherSpec:
    """Make the teacher that `words` name: NAME, or NAME:option=value,option=value."""
    name, _, rest = (part.strip() for part in words.partition(":"))
    if name.lower().endswith(".safetensors"):
        raise HeadwayError(f"{name} is no teacher by itself. Write successvqa:tuned={name}.")
    kind = _find(name.lower())
    parameters = {
        key: each
        for key, each in inspect.signature(kind).parameters.items()
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    usage = f"Write {name}:option=value,option=value, with any of {', '.join(parameters)}."
    options = {}
    for pair in re.split(r",\s*(?=[\w-]+\s*=)", rest) if rest else ():
        key, _, text = (part.strip() for part in pair.partition("="))
        key = key.replace("-", "_")
        if key not in parameters or not text:
            # The text is left out, in case it is a key that was typed in the wrong place.
            raise HeadwayError(f"The teacher {name} got an unknown or empty option. {usage}")
        options[key] = _convert(text, parameters[key], f"option {key} of the teacher {name}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in options:
            raise HeadwayError(f"The teacher {name} needs the option {key}. {usage}")
    with reporting_errors(name, "as it started"):
        return TeacherSpec(name.lower(), options, kind(**options), words)


@contextmanager
def reporting_errors(name: str, when: str) -> Iterator[None]:
    """Report a teacher's exception with its file and line, as it may be anybody's code."""
    try:
        yield
    except Exception as error:
        lacking = isinstance(error, ModuleNotFoundError) and error.name in _EXTRA
        if isinstance(error, HeadwayError) or lacking:
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise HeadwayError(
            f"The teacher {name} failed {when}: {error!r}, at {place.filename}, line "
            f"{place.lineno}. Check its code, model and options. Any answers so far are kept."
        ) from error


def _find(name: str) -> type[Teacher]:
    points = {point.name.lower(): point for point in entry_points(group=GROUP)}
    points |= {n: EntryPoint(n, f"{__package__}.{place}", GROUP) for n, place in _BUILT_IN.items()}
    if name not in points:
        raise HeadwayError(f"There is no teacher '{name}'. Choose from {', '.join(points)}.")
    try:
        kind = points[name].load()
    except Exception as error:
        if name in _BUILT_IN:
            raise
        raise HeadwayError(
            f"The teacher {name} does not load from {points[name].value}: {error!r}. "
            "Install its package again."
        ) from error
    if not (isinstance(kind, type) and issubclass(kind, Teacher)) or inspect.isabstract(kind):
        raise HeadwayError(
            f"{points[name].value} is no teacher. Subclass headway_export.teachers.Teacher, "
            "and give it a `judge`."
        )
    return kind


def _convert(text: str, parameter: inspect.Parameter, what: str) -> Any:
    """Convert an option to the type of its annotation, which may be text, or of its default."""
    hint = (
        type(parameter.default) if parameter.annotation is parameter.empty else parameter.annotation
    )
    kinds = re.findall(r"\w+", str(hint))
    if "Path" in kinds or "PosixPath" in kinds:
        path = Path(text).expanduser()
        if not path.exists():
            raise HeadwayError(f"{path}, the {what}, does not exist. Check the path.")
        return path
    if "bool" in kinds:
        if text.lower() not in ("yes", "no", "true", "false"):
            raise HeadwayError(f"The {what} cannot be '{text}'. Write yes or no.")
        return text.lower() in ("yes", "true")
    for kind, name in ((float, "a number"), (int, "a whole number")):
        if kind.__name__ in kinds:
            with suppress(ValueError, OverflowError):
                if isfinite(number := kind(text)):
                    return number
            raise HeadwayError(f"The {what} cannot be '{text}'. Write {name}.")
    return text


def _is_folder(value: object) -> bool:
    return isinstance(value, str) and value.startswith(("/", "~", "."))
