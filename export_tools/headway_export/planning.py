"""Which bundles a data set gives: one a task. This module needs no torch."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from headway.errors import HeadwayError
from headway.evaluation.promise import FEWEST_EPISODES, require_enough, successes_among
from headway.recordings.episode import Episode, read_each
from headway.recordings.tasks import by_task, of_task
from headway.task_names import task_key

log = logging.getLogger(__name__)


class Plan(NamedTuple):
    task: str
    episodes: list[Episode]
    folder: str
    """Where the bundle goes inside the output; "" for the output itself."""


def plan_bundles(
    episodes: Sequence[Episode], data: Sequence[Path], task: str | None, cameras: Sequence[str]
) -> list[Plan]:
    # A wrong or unreadable input is the first thing to hear of, and takes no time to find.
    def opened(episode: Episode) -> Episode:
        episode.find_cameras(cameras)
        return episode

    tasks = {task: of_task(episodes, task)} if task else by_task(episodes)
    tasks = {name: list(read_each(successes_among(group), opened)) for name, group in tasks.items()}
    where = " and ".join(map(str, data))
    if len(tasks) == 1:
        [(name, demos)] = tasks.items()
        require_enough(len(demos), where)
        return [Plan(name or data[0].resolve().stem, demos, "")]

    if max(map(len, tasks.values())) < FEWEST_EPISODES:
        raise HeadwayError(
            f"{where} holds {len(tasks)} tasks, and none has {FEWEST_EPISODES} successful "
            "episodes. Record more; if they are one task, say so in episodes.csv's task column."
        )
    plans: dict[str, Plan] = {}
    for number, (name, demos) in enumerate(tasks.items(), start=1):
        if len(demos) < FEWEST_EPISODES:
            log.warning("Skipping '%s': it has only %d successful episode(s).", name, len(demos))
            continue
        folder = task_key(name)[:60]
        folder = f"{folder}_{number}" if folder in plans else folder
        plans[folder] = Plan(name, demos, folder)
    return list(plans.values())
