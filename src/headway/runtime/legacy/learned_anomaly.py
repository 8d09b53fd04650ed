"""Scenes like the failures, real or synthetic, that the heads were trained on."""

from headway.core.alarms.signal import SignalInput
from headway.core.config import TRACKER
from headway.core.profile import Profile
from headway.runtime.legacy.floors import Floored


class LearnedAnomaly(Floored):
    """The seconds by which anomalous frames outweigh ordinary ones."""

    name = "learned_anomaly"
    cause = "unexpected_scene"
    least_usual = 0.2
    ceiling = 1.5
    """The most that it reaches, in limits. An unbounded value would take as long to clear."""
    longest_frame = 0.15
    """The most seconds that one frame counts for, so that no single frame raises the alarm."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        strictest = 1.01 * max(profile.peaks, default=0.0) * self.usual(0.0)
        self._highest = max(self.ceiling * self.limit(0.0), strictest)

    def update(self, now: SignalInput) -> None:
        excess = (now.evidence.anomaly - TRACKER.anomalous) / (1 - TRACKER.anomalous)
        change = min(now.dt, self.longest_frame) * max(excess, -1)
        self.value = min(max(self.value + change, 0.0), self._highest)
