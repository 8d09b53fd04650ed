"""An object that the robot has reached, and then moves away from."""

import numpy as np

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.arrays import Array
from headway.core.estimation.smoothing import Sustained
from headway.core.profile import Profile


class LeftBehind(AlarmSignal):
    """How much further the robot is from the object than it has been, as a share of the view.

    One frame cannot tell a hand that comes for the object from one that leaves without it. A
    success leaves it too, but only at its goal, or at the stages where the demonstrations do.
    """

    name = "left_behind"
    cause = "unexpected_scene"
    by_stage = True
    stage_window = 0.1
    least_usual = 0.1
    needs_outlines = True
    waits_for_fetching = True
    seconds = 0.2
    """How long a gap must last."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.forgive()

    def forgive(self) -> None:
        self._nearest: Array = np.zeros(())
        self._near, self._lost, self.value = Sustained(self.seconds), Sustained(self.seconds), 0.0

    def update(self, now: SignalInput) -> None:
        if (masks := now.evidence.masks) is None:
            return
        nearness = 1 - np.array(list(map(_gap, masks.robot > 0.5, masks.object > 0.5)))
        self._nearest = np.maximum(self._nearest, self._near.update(np.fmax(nearness, 0), now.dt))
        lost = self._lost.update(np.fmax(self._nearest - nearness, 0), now.dt)
        self.value, self.stage = float(lost.max()) * (1 - now.evidence.goal_state), now.best
        self.place = masks.object_place or self.place


def _gap(robot: Array, thing: Array) -> float:
    """The least distance between two masks, or NaN if either is empty."""
    (rows, columns), (other_rows, other_columns) = robot.nonzero(), thing.nonzero()
    gaps = np.hypot(rows[:, None] - other_rows, columns[:, None] - other_columns)
    return float(gaps.min()) / len(robot) if gaps.size else np.nan
