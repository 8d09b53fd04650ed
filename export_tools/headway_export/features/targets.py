"""The labels of a demonstration's frames, given how much of the result each one shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rich.progress import Progress

from headway.core.arrays import Array
from headway_export.config import DETECTORS, SYNTHETIC
from headway_export.data.demonstration import Demonstration
from headway_export.features.changes import Change, differs, lasting_changes
from headway_export.features.resting_scene import ends_as_it_began
from headway_export.parallel import run_all


@dataclass(frozen=True)
class Targets:
    """The labels of each frame of one episode; NaN where there is none."""

    demo: Demonstration
    changes: list[Change]
    progress: Array
    success: Array
    """Whether the frame shows a success, which needs the result to be in view."""
    goal_state: Array
    """Whether the objects are as the task leaves them, wherever the arm is."""

    @property
    def put_back(self) -> list[Change]:
        """The taking of a thing and its return, if the task ends with that."""
        if not (self.demo.marked and self.changes) or (last := self.changes[-1]).removes:
            return []
        if self.demo.times[last.begins] < self.demo.time_of(1) - DETECTORS.near:
            return []
        taken = (c for c in self.changes if c.removes and c.camera == last.camera)
        return next(([each, last] for each in taken if (each.place & last.place).any()), [])


def make_targets(
    demos: Sequence[Demonstration], bar: Progress, traceless: bool | None = None
) -> list[Targets]:
    """`traceless` says whether the task leaves no trace. With None, the demonstrations decide."""
    changes = run_all(
        lambda d: [] if d.failed else lasting_changes(d), demos, bar, "Finding changes"
    )
    if traceless is None:
        good = [(d, found) for d, found in zip(demos, changes, strict=True) if not d.failed]
        # Real video seldom gives an outline, so the lack of one does not show that nothing changed.
        unchanged = [d.marked and not found and ends_as_it_began(d) for d, found in good]
        traceless = bool(np.mean(unchanged) > SYNTHETIC.traceless)
    if traceless:
        return [_without_result(demo) for demo in demos]
    return [_with_result(demo, found) for demo, found in zip(demos, changes, strict=True)]


def _with_result(demo: Demonstration, changes: list[Change]) -> Targets:
    """Labels for a task that leaves a visible result.

    While the hand hides the result, a network could only go by the hand, so success waits.
    """
    results = [c for c in changes if c.lasts == len(demo.views) - 1 and demo.progress[c.begins] < 1]
    hidden = np.array(
        [any(c.hidden(views) > SYNTHETIC.most_hidden for c in results[-1:]) for views in demo.views]
    )
    # Without a mark, the result may well be there in the frames that are in doubt.
    early = demo.success != 1 if demo.marked else demo.success == 0
    waits = np.logical_and.accumulate(hidden | early) & (demo.success != 0)
    if waits[-2:].any():
        waits[:] = False
    return Targets(demo, changes, demo.progress, np.where(waits, 0.0, demo.success), demo.success)


def _without_result(demo: Demonstration) -> Targets:
    """Labels for a task that leaves no trace, such as pressing a button.

    Only the moment itself is a success, and nothing undoes it.
    """
    moment = int((demo.success == 1).argmax())
    moved = np.array([sum(map(np.sum, map(differs, v, demo.views[moment]))) for v in demo.views])
    moved[: moment + 2] = 0
    after = np.logical_or.accumulate(moved > SYNTHETIC.arm_left * moved.max())
    progress, success = np.where(after, np.nan, demo.progress), np.where(after, 0.0, demo.success)
    return Targets(demo, [], progress, success, np.ones(len(after)))
