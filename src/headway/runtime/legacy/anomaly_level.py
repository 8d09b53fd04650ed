"""A scene that the heads find more anomalous than any success, though they are not sure."""

import numpy as np

from headway.core.alarms.signal import SignalInput
from headway.core.estimation.smoothing import Sustained
from headway.core.profile import Profile
from headway.runtime.legacy.floors import Floored


class AnomalyLevel(Floored):
    """The heads' anomaly probability. A real failure is less plain than a synthetic one."""

    name = "anomaly_level"
    cause = "unexpected_scene"
    least_usual = 0.1
    waits_for_fetching = True
    seconds = 0.1
    """How long the probability must last."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._level = Sustained(self.seconds)

    def update(self, now: SignalInput) -> None:
        self.value = float(self._level.update(np.array(now.evidence.anomaly), now.dt))
        if (log_odds := now.evidence.anomaly_map) is not None:
            self.heat_map = 1 / (1 + np.exp(-log_odds.clip(min=-30)))
        if self.value > self.least_usual:
            self.place = now.evidence.place
