"""Gets the labels that `--teacher` names, from a file or by asking."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.progress import Progress

from headway.core.reading import Outcome
from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.recordings.episode import Episode, read_each
from headway_export.config import TEACHERS
from headway_export.labelling.labeller import Labeller, with_unique_names
from headway_export.labelling.labels import Label, Labels, open_labels
from headway_export.labelling.pseudo_labels import TeacherLabels, audit_teachers, voted_outcome
from headway_export.teachers.clips import digest_of, take_clip
from headway_export.teachers.contract import Goal
from headway_export.teachers.registry import TeacherSpec, load_teacher

log = logging.getLogger(__name__)


def open_label_source(words: str) -> TeacherSpec | Labels:
    """Open what follows --teacher: a label file's path, or a teacher's name and options."""
    path = Path(words).expanduser() if words.startswith("~/") else Path(words)
    is_file = ":" not in words.split("/")[0] and ("/" in words or path.suffix.lower() == ".json")
    tuned = path.suffix.lower() == ".safetensors"
    return open_labels(path) if is_file and not tuned else load_teacher(words)


def load_labels(
    sources: Sequence[TeacherSpec | Labels],
    episodes: Sequence[Episode],
    goal: Goal,
    cameras: Sequence[str],
    bar: Progress,
    frames: int = TEACHERS.frames,
) -> Iterator[TeacherLabels]:
    """Each source's labels for these episodes. A teacher is asked, and a file is matched."""
    for source in sources:
        if isinstance(source, TeacherSpec):
            source = Labeller(source, episodes, goal, cameras, frames).label(bar)
        elif source.task and goal.text and task_key(source.task) != task_key(goal.text):
            log.warning(
                "%s was asked about '%s', not '%s'.", source.teacher, source.task, goal.text
            )
        yield source.teacher, match(source, episodes, cameras)


def teachers_outcomes(
    sources: Sequence[TeacherSpec | Labels],
    episodes: Sequence[Episode],
    task: str,
    cameras: Sequence[str],
    bar: Progress,
) -> dict[Episode, Outcome]:
    """The vote on each episode, of those teachers that pass their audit."""
    named = with_unique_names(episodes)
    audited = audit_teachers(list(load_labels(sources, named, Goal(task), cameras, bar)))
    return {
        episode: voted_outcome([(each, labels[own]) for each, labels in audited if own in labels])
        for episode, own in zip(episodes, named, strict=True)
    }


def match(
    labels: Labels, episodes: Sequence[Episode], cameras: Sequence[str]
) -> dict[Episode, Label]:
    """Find each episode's label by its pixels: another day's episodes may have the same names."""
    by_pixels = {label.digest: label for label in labels.episodes}
    clips = read_each(episodes, lambda each: (each, take_clip(each, cameras, labels.frames)))
    digests = {episode: digest_of(clip.images) for episode, clip in clips}
    found = {episode: by_pixels[key] for episode, key in digests.items() if key in by_pixels}
    if not found:
        raise HeadwayError(
            f"The labels of {labels.teacher} are for none of these episodes. "
            "Run `headway label` on the same data and camera."
        )
    if missing := len(episodes) - len(found):
        log.warning("%s has no label for %d of the episodes.", labels.teacher, missing)
    return found
