"""Splits a data set into its tasks, each of which gets a bundle. This module needs no torch."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from headway.core.config import CALIBRATION
from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.evaluation.calibration.false_alarm_rate import require_enough
from headway.recordings.episode import Episode, read_each
from headway_export.config import TrainingConfig

log = logging.getLogger(__name__)


class Task(NamedTuple):
    """One bundle to train."""

    instruction: str
    """Empty if nothing names the task."""
    episodes: list[Episode]
    folder: str
    """Where the bundle goes inside the output; "" for the output itself."""


def trainable_tasks(
    groups: Mapping[str, Sequence[Episode]], where: str, config: TrainingConfig
) -> list[Task]:
    """The tasks that have enough successes. `where` names the data."""

    # A wrong or unreadable input is reported first, as it takes no time to find.
    def opened(episode: Episode) -> Episode:
        episode.find_cameras(config.cameras)
        return episode

    tasks = {name: list(read_each(group, opened)) for name, group in groups.items()}
    successes = {name: sum(e.outcome != "failure" for e in group) for name, group in tasks.items()}
    fewest = CALIBRATION.fewest_demonstrations
    if len(tasks) == 1:
        [(name, episodes)] = tasks.items()
        require_enough(successes[name], where, fewest)
        return [Task(name, episodes, "")]
    if config.base or config.subgoals:
        raise HeadwayError(
            f"{where} holds {len(tasks)} tasks, but --from and --subgoal are for one. "
            "Pick it with --task."
        )
    if max(successes.values()) < fewest:
        raise HeadwayError(
            f"{where} holds {len(tasks)} tasks, and none has {fewest} successful episodes. "
            "Record more; if they are one task, say so in episodes.csv's task column."
        )
    chosen: dict[str, Task] = {}
    for number, (name, episodes) in enumerate(tasks.items(), start=1):
        if (count := successes[name]) < fewest:
            log.warning("Skipping '%s': it has only %d successful episode(s).", name, count)
            continue
        folder = task_key(name)[:60]
        folder = f"{folder}_{number}" if folder in chosen else folder
        chosen[folder] = Task(name, episodes, folder)
    return list(chosen.values())
