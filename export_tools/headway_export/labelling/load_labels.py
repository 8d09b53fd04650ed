"""Gets the labels that `--teacher` names, from a file or by asking, and audits them."""

import logging
from collections.abc import Sequence
from pathlib import Path

from rich.progress import Progress

from headway.core.reading import Outcome
from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.recordings.episode import Episode
from headway_export.config import TEACHERS
from headway_export.labelling.audit import Audit, audit
from headway_export.labelling.labeller import Labeller, with_unique_names
from headway_export.labelling.labels import Label, Labels, open_labels
from headway_export.labelling.vote import voted_outcome
from headway_export.teachers.clips import digest_of, read_clips
from headway_export.teachers.contract import Goal
from headway_export.teachers.registry import TeacherSpec, load_teacher

log = logging.getLogger(__name__)


def open_label_source(words: str) -> TeacherSpec | Labels:
    """Open what follows --teacher: a label file's path, or a teacher's name and options."""
    path = Path(words).expanduser() if words.startswith("~/") else Path(words)
    is_file = ":" not in words.split("/")[0] and ("/" in words or path.suffix.lower() == ".json")
    tuned = path.suffix.lower() == ".safetensors"
    return open_labels(path) if is_file and not tuned else load_teacher(words)


def audit_teachers(
    sources: Sequence[TeacherSpec | Labels],
    episodes: Sequence[Episode],
    goal: Goal,
    cameras: Sequence[str],
    bar: Progress,
    frames: int = TEACHERS.frames,
) -> list[Audit]:
    """Each source's labels for these episodes, with its tests. The names must be unique."""
    audits = []
    for source in sources:
        if isinstance(source, TeacherSpec):
            found = audit(str(source), Labeller(source, episodes, goal, cameras, frames).label(bar))
        else:
            found = audit(source.teacher, _match(source, episodes, goal.text, cameras))
        if found.dropped:
            log.warning("Dropping the teacher %s: %s.", found.teacher, found.problem)
        audits.append(found)
    return audits


def teachers_outcomes(
    sources: Sequence[TeacherSpec | Labels],
    episodes: Sequence[Episode],
    task: str,
    cameras: Sequence[str],
    bar: Progress,
) -> dict[Episode, Outcome]:
    """The vote on each episode, of those teachers that pass their audit."""
    named = with_unique_names(episodes)
    audits = audit_teachers(sources, named, Goal(task), cameras, bar)
    return {each: voted_outcome(own, audits) for each, own in zip(episodes, named, strict=True)}


def _match(
    labels: Labels, episodes: Sequence[Episode], task: str, cameras: Sequence[str]
) -> dict[Episode, Label]:
    """Find each episode's label by its pixels: another day's episodes may have the same names."""
    if labels.task and task and task_key(labels.task) != task_key(task):
        log.warning("%s was asked about '%s', not '%s'.", labels.teacher, labels.task, task)
    by_pixels = {label.digest: label for label in labels.episodes}
    clips = read_clips(episodes, cameras, labels.frames)
    found = {
        each: label for each, clip in clips if (label := by_pixels.get(digest_of(clip.images)))
    }
    if not found:
        raise HeadwayError(
            f"The labels of {labels.teacher} are for none of these episodes. "
            "Run `headway label` on the same data and camera."
        )
    if missing := len(episodes) - len(found):
        log.warning("%s has no label for %d of the episodes.", labels.teacher, missing)
    return found
