"""The label file: one teacher's opinions of some episodes, and of their controls."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from headway.errors import HeadwayError
from headway.files.config import LIMITS
from headway.files.json_text import parse_json
from headway.files.outputs import refuse_existing, staged
from headway.files.text import read_text
from headway_export.teachers.contract import Moment, Opinion, Preference

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Label:
    """One teacher's opinion of one episode."""

    episode: str
    digest: str
    """A digest of the frames that the teacher saw."""
    t: Sequence[float]
    opinion: Opinion
    controls: Mapping[str, Opinion] = field(default_factory=dict)
    """Its opinions of altered clips that show no success, by kind, for the audit."""
    tuned_on: bool = False
    """Whether the teacher was tuned on this episode, so that getting it right shows nothing."""


@dataclass(frozen=True)
class Labels:
    """One teacher's labels for one task: the content of a label file."""

    teacher: str
    task: str
    frames: int
    episodes: Sequence[Label]

    def include(self, other: "Labels") -> bool:
        """Whether every answer in `other` is here too."""
        opinions = {label.digest: label.opinion for label in self.episodes}
        answered = (label for label in other.episodes if not label.opinion.abstention)
        return all(opinions.get(label.digest) == label.opinion for label in answered)

    def save(self, path: Path) -> None:
        whole = {
            "format_version": FORMAT_VERSION,
            "origin": "model-labelled",
            "teacher": self.teacher,
            "task": self.task,
            "frames": self.frames,
            "episodes": [_label_to_json(label) for label in self.episodes],
        }
        text = json.dumps(whole, indent=1) + "\n"
        # Each value has a line of its own.
        if len(text) > LIMITS.label_bytes or text.count("\n") > LIMITS.json_values:
            raise HeadwayError(
                f"{path} would be over the limit for a label file. Choose fewer with --episodes. "
                "The teacher's answers are in the cache, so it is not asked again."
            )
        with staged(path) as file:
            file.write_text(text, "utf-8")


def open_labels(path: Path) -> Labels:
    try:
        whole = parse_json(read_text(path, LIMITS.label_bytes))
        if whole["format_version"] > FORMAT_VERSION:
            raise HeadwayError(
                f"{path} is a newer label file (format {whole['format_version']}) than this "
                f"Headway reads (format {FORMAT_VERSION}). Upgrade Headway."
            )
        if not 2 <= (frames := int(whole["frames"])) <= 1000:
            raise ValueError(f"frames cannot be {frames}")
        labels = [_label_from_json(each) for each in whole["episodes"]]
        return Labels(str(whole["teacher"]), str(whole["task"]), frames, labels)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise HeadwayError(
            f"{path} is damaged, or is no label file: {cause}. Make it again with `headway label`."
        ) from error


def existing_labels(path: Path, teacher: str, task: str) -> Labels | None:
    """The labels at `path`, if they are this teacher's on this task. Anything else is refused."""
    with suppress(HeadwayError):
        if ((old := open_labels(path)).teacher, old.task) == (teacher, task):
            return old
    refuse_existing(path)
    return None


def opinion_to_json(opinion: Opinion) -> dict[str, Any]:
    """The keys are the public fields. Subgoals are a list, as tools may sort an object's keys."""
    return asdict(opinion) | {"subgoals": list(opinion.subgoals.items())}


def opinion_from_json(stored: Mapping[str, Any]) -> Opinion:
    # A misspelt key must not silently give the default.
    if unknown := stored.keys() - Opinion.__annotations__.keys():
        raise ValueError(f"it has the unknown key {min(unknown)!r}")
    preferences = [
        Preference(Moment(**each["better"]), Moment(**each["worse"]), each["probability"])
        for each in stored.get("preferences", ())
    ]
    return Opinion(**{**stored, "preferences": preferences})


def _label_to_json(label: Label) -> dict[str, Any]:
    return {
        "episode": label.episode,
        "digest": label.digest,
        "t": label.t,
        "opinion": opinion_to_json(label.opinion),
        "controls": {kind: opinion_to_json(each) for kind, each in label.controls.items()},
    } | ({"tuned_on": True} if label.tuned_on else {})


def _label_from_json(fields: Mapping[str, Any]) -> Label:
    name, t = str(fields["episode"]), tuple(map(float, fields["t"]))
    opinion = opinion_from_json(fields["opinion"])
    controls = {kind: opinion_from_json(each) for kind, each in fields.get("controls", {}).items()}
    if len(t) < 2 or not all(earlier < later for earlier, later in pairwise(t)):
        raise ValueError(f"the times of {name} do not rise")
    if any(len(each.progress) not in (0, len(t)) for each in (opinion, *controls.values())):
        raise ValueError(f"the progress of {name} does not have a number for each time")
    return Label(name, str(fields["digest"]), t, opinion, controls, bool(fields.get("tuned_on")))
