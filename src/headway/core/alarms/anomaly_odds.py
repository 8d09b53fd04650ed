"""A scene that the heads find more anomalous than any success that had got as far."""

import numpy as np

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.arrays import Array
from headway.core.estimation.smoothing import Sustained
from headway.core.profile import Profile


class AnomalyOdds(AlarmSignal):
    """A root of the heads' odds of an anomaly, judged by the furthest stage that was reached.

    One frame cannot tell a hand that comes for the object from one that leaves without it. The
    first is usual before the grasp, and the second never is after it.
    """

    name = "anomaly_odds"
    cause = "unexpected_scene"
    by_stage = True
    stage_window = 0.05
    waits_for_fetching = True
    root = 4
    """It evens out the odds, which differ by orders of magnitude between ordinary frames."""
    least_usual = (1 / 3000) ** (1 / root)
    clears_at = 0.8
    seconds = 0.3
    """How long the odds must last, so that a brief doubt in mid-grasp counts for little."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._level = Sustained(self.seconds)

    def update(self, now: SignalInput) -> None:
        probability = self._level.update(np.array(now.evidence.anomaly), now.dt)
        self.value, self.stage = float(self._rooted(probability)), now.best
        if (log_odds := now.evidence.anomaly_map) is not None:
            self.heat_map = np.exp(log_odds.clip(-30, 30) / self.root)
        if not self.low:
            self.place = now.evidence.place

    def _rooted(self, probability: Array) -> Array:
        return np.asarray((probability / (1 - probability + 1e-6)) ** (1 / self.root))
