"""The subgoals that the student is to see, which for unmarked demonstrations are the objects'."""

from collections.abc import Sequence

import numpy as np

from headway.core.profile import Subgoal
from headway_export.config import OBJECTS
from headway_export.data.dataset import Dataset
from headway_export.data.demonstration import Demonstration
from headway_export.data.subgoals import FINISHED, spaced_subgoals
from headway_export.objects.outline import Outline
from headway_export.objects.teacher import FOUND
from headway_export.objects.track import ObjectTrack


def subgoals_to_teach(
    data: Dataset, outlines: Sequence[Outline], *, named: bool
) -> tuple[Subgoal, ...]:
    """The marked ones, an adapted bundle's, or else the objects', unless others are `named`."""
    given = data.bundle.profile
    if given.checkpoints or any(each.is_seen for each in given.subgoals):
        return given.subgoals
    return () if given.subgoals or named or not outlines else object_subgoals(outlines, data.demos)


def object_subgoals(
    outlines: Sequence[Outline], demos: Sequence[Demonstration]
) -> tuple[Subgoal, ...]:
    """An object with a goal is lifted and placed, and any other is moved."""
    levels: dict[str, float] = {}
    for name, camera in {each.name: each.camera for each in reversed(outlines)}.items():
        own = [each for each in outlines if (each.name, each.camera) == (name, camera)]
        tracks = [ObjectTrack(each, demos[each.episode]) for each in own]
        gone = float(np.median([each.demo.progress[each.gone_from] for each in tracks]))
        ends = float(np.median([each.demo.progress[each.moved_until] for each in tracks]))
        # A hand that has only covered the object has not taken it yet.
        taken = gone + OBJECTS.doubtful * max(ends - gone, 0)
        prefix = "object" if name == FOUND else name
        if np.mean([each.delivered_from > each.gone_from for each in tracks]) > 0.5:
            levels |= {f"{prefix} lifted": taken, f"{prefix} placed": ends}
        else:
            levels[f"{prefix} moved"] = taken
    names = sorted(levels, key=levels.__getitem__)
    if not (names[-1].endswith("placed") and levels[names[-1]] >= OBJECTS.arrived):
        names.append(FINISHED)
    return spaced_subgoals(names, np.array([levels[name] for name in names[:-1]]))
