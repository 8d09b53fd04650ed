"""One run of `refine`: each setup learns from its own runs, and runs in no setup make a new one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rich.progress import Progress

from headway.errors import HeadwayError
from headway.recordings.episode import Episode
from headway.runtime.bundle import Bundle, setup_folder
from headway_export.config import TrainingConfig
from headway_export.hindsight.runs import Run, UnknownSetup
from headway_export.hindsight.teacher import RunLabel, label_runs
from headway_export.labelling.labels import Labels
from headway_export.labelling.load_labels import teachers_outcomes
from headway_export.refining.comparison import Comparison
from headway_export.refining.pipeline import known_endings, refine
from headway_export.refining.setups import (
    add_setup,
    copy_setup,
    episodes_of_new_setup,
    join_setups,
)
from headway_export.teachers.registry import TeacherSpec
from headway_export.training_set import TrainingSet
from headway_export.validation import ValidationReport


class Refined(NamedTuple):
    """A setup that the bundle had, before and after."""

    setup: int
    old: Bundle
    new: Bundle
    labels: Sequence[RunLabel]
    comparison: Comparison


class Added(NamedTuple):
    """A new setup."""

    setup: int
    bundle: Bundle
    report: ValidationReport


@dataclass(frozen=True)
class Job:
    """What there is to learn. The sequences have an entry for each of the old bundle's setups."""

    old: Bundle
    known: Sequence[TrainingSet]
    labels: Sequence[Sequence[RunLabel]]
    elsewhere: Sequence[Episode]
    """The episodes for a new setup."""

    @classmethod
    def of(
        cls,
        old: Bundle,
        known: Sequence[TrainingSet],
        runs: Sequence[Run | UnknownSetup],
        teachers: Sequence[TeacherSpec | Labels],
        bar: Progress,
    ) -> "Job":
        seen = [each for each in runs if isinstance(each, Run)]
        unknown = [each for each in runs if isinstance(each, UnknownSetup)]
        elsewhere = episodes_of_new_setup(unknown, old, alone=not seen)
        if not runs:
            raise HeadwayError(
                f"{old.folder} has learned from all of these runs. Give it new ones."
            )
        episodes, cameras = [each.episode for each in seen], runs[0].stats.cameras
        votes = teachers_outcomes(teachers, episodes, old.task, cameras, bar) if seen else {}

        def label(number: int, setup: Bundle) -> list[RunLabel]:
            if not (own := [each for each in seen if each.setup == number]):
                return []
            return label_runs(own, known_endings(setup, known[number], own), setup.profile, votes)

        return cls(old, known, [label(*each) for each in enumerate(old.setups)], elsewhere)

    @property
    def all_labels(self) -> list[RunLabel]:
        return [label for labels in self.labels for label in labels]

    @property
    def teaches(self) -> bool:
        return bool(self.elsewhere) or _any_answered(self.all_labels)

    def run(
        self, folder: Path, config: TrainingConfig, bar: Progress
    ) -> tuple[list[Refined], Added | None]:
        """Write the new bundle to `folder`."""
        refined, added, setups = [], None, list(self.old.setups)
        for number, (old, labels) in enumerate(zip(self.old.setups, self.labels, strict=True)):
            place, rate = setup_folder(folder, number), config.false_alarm_rate
            if _any_answered(labels):
                setups[number], found = refine(old, self.known[number], labels, place, rate, bar)
                refined.append(Refined(number, old, setups[number], labels, found))
            else:
                copy_setup(old, place)
        if self.elsewhere:
            place = setup_folder(folder, len(setups))
            added = Added(len(setups), *add_setup(self.old, self.elsewhere, place, config, bar))
            setups.append(added.bundle)
        join_setups(folder, setups)
        return refined, added


def _any_answered(labels: Sequence[RunLabel]) -> bool:
    return not all(each.abstention for each in labels)
