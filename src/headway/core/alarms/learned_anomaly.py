"""Scenes like the failures, real or made, that the heads were trained on."""

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.profile import Profile

ODD = 0.5
"""The probability from which a frame counts towards an unexpected scene."""
CEILING = 1.5
"""Times the limit. A value that grew without bound would take as long to clear."""


class LearnedAnomaly(AlarmSignal):
    """The seconds by which odd frames outweigh ordinary ones."""

    name = "learned_anomaly"
    cause = "unexpected_scene"
    floor = 0.2

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        strictest = 1.01 * max(profile.peaks, default=0.0) * self.usual(0.0)
        self._ceiling = max(CEILING * self.limit(0.0), strictest)

    def update(self, now: SignalInput) -> None:
        change = min(now.dt, 0.15) * max((now.evidence.oddity - ODD) / (1 - ODD), -1)
        self.value = min(max(self.value + change, 0.0), self._ceiling)
