"""The frames that training learns from, each with its progress."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headway.arrays import Array
from headway.core.profile import Subgoal
from headway.runtime.images import Camera, prepare
from headway_export.survey import Survey

IDLE_FRAMES = 3
# The stretch of progress in which the result may or may not be there yet, so success has no
# label. It is short when the data marks the moment, and long when we only know when movement ends.
DOUBT_IF_MARKED = (0.94, 0.99)
DOUBT = (0.8, 0.93)


@dataclass(frozen=True)
class Demonstration:
    views: Array
    """Frames x cameras x size x size x 3."""
    progress: Array
    success: Array
    """0, 1, or NaN where it is in doubt."""


def sample(
    survey: Survey, cameras: Sequence[Camera], size: int, count: int, subgoals: Sequence[Subgoal]
) -> Demonstration:
    """Take about `count` frames from the work, and a few from each idle end."""
    wanted = np.concatenate(
        [
            np.linspace(0, survey.begins, IDLE_FRAMES, endpoint=False),
            np.linspace(survey.begins, survey.ends, count),
            np.linspace(survey.ends, survey.length, IDLE_FRAMES + 1)[1:],
        ]
    )
    times, views, passed = [], [], 0
    for t, images in survey.episode.frames(survey.cameras):
        due = int(np.searchsorted(wanted, t + 1e-6))
        if images is not None and due > passed:
            times.append(t)
            views.append(prepare(images, cameras, size))
            passed = due
    progress = np.interp(times, *_schedule(survey, subgoals))
    undone, done = DOUBT_IF_MARKED if survey.done < survey.ends else DOUBT
    success = np.select([progress < undone, progress > done], [0.0, 1.0], np.nan)
    return Demonstration(np.array(views), progress, success)


def _schedule(survey: Survey, subgoals: Sequence[Subgoal]) -> tuple[list[float], list[float]]:
    """Progress rises evenly with time, through the data's own subgoal times where it has them."""
    times, levels = [survey.begins], [0.0]
    marked = survey.episode.subgoals
    if [name for name, _ in marked] == [subgoal.name for subgoal in subgoals]:
        for (_, t), subgoal in zip(marked[:-1], subgoals[:-1], strict=True):
            if times[-1] < t < survey.done:
                times.append(t)
                levels.append(subgoal.progress)
    return [*times, survey.done], [*levels, 1.0]
