"""Which bundles a data set gives: one a task. This module needs no torch."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from headway.core.config import CALIBRATION
from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.evaluation.calibration.false_alarm_rate import require_enough
from headway.recordings.episode import Episode, read_each
from headway.recordings.tasks import chosen_tasks
from headway.recordings.truth import learnable, without_retried
from headway_export.config import TrainingConfig

log = logging.getLogger(__name__)


class Job(NamedTuple):
    """One bundle to train: a task and its episodes."""

    task: str
    episodes: list[Episode]
    folder: str
    """Where the bundle goes inside the output; "" for the output itself."""
    has_instruction: bool = True
    """False if the task is only named after its folder."""


def plan_bundles(
    episodes: Sequence[Episode],
    data: Sequence[Path],
    task: str | None,
    config: TrainingConfig,
    *,
    has_teachers: bool = False,
) -> list[Job]:
    """A job for each task with enough successes. Teachers, if any, settle outcomes later."""

    # A wrong or unreadable input is reported first, as it takes no time to find.
    def opened(episode: Episode) -> Episode:
        episode.find_cameras(config.cameras)
        return episode

    tasks = {
        name: list(read_each((without_retried if has_teachers else learnable)(group), opened))
        for name, group in chosen_tasks(episodes, task).items()
    }
    successes = {name: sum(e.outcome != "failure" for e in group) for name, group in tasks.items()}
    where = " and ".join(map(str, data))
    if len(tasks) == 1:
        [(name, demos)] = tasks.items()
        require_enough(successes[name], where, CALIBRATION.fewest_demonstrations)
        return [Job(name or data[0].resolve().stem, demos, "", has_instruction=bool(name))]
    if config.base or config.subgoals:
        raise HeadwayError(
            f"{where} holds {len(tasks)} tasks, but --from and --subgoal are for one. "
            "Pick it with --task."
        )

    if max(successes.values()) < CALIBRATION.fewest_demonstrations:
        raise HeadwayError(
            f"{where} holds {len(tasks)} tasks, and none has {CALIBRATION.fewest_demonstrations} "
            "successful episodes. Record more; if they are one task, say so in episodes.csv's "
            "task column."
        )
    jobs: dict[str, Job] = {}
    for number, (name, demos) in enumerate(tasks.items(), start=1):
        if successes[name] < CALIBRATION.fewest_demonstrations:
            log.warning(
                "Skipping '%s': it has only %d successful episode(s).", name, successes[name]
            )
            continue
        folder = task_key(name)[:60]
        folder = f"{folder}_{number}" if folder in jobs else folder
        jobs[folder] = Job(name, demos, folder)
    return list(jobs.values())
