"""The time without headway, as bundles of format 4 were calibrated to count it."""

from headway.core.alarms.wait import Wait
from headway.core.profile import Profile
from headway.runtime.legacy.floors import Floored


def headway_step(
    profile: Profile, share: float = 0.03, seconds: float = 0.14, most: float = 0.1
) -> float:
    """The gain that counts as headway: a share of the task or seconds of work, if that is more."""
    return max(share * profile.progress_scale, min(seconds / profile.duration, most))


class FineWait(Wait, Floored):
    """It has a smaller step, and lets a second try end a stall."""

    stage_window = 0.2
    least_usual = 0.9

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.step = headway_step(profile)

    def floor(self, stage: float) -> float:
        return self.margin * self.usual(stage)

    @property
    def _headway(self) -> float:
        return self.step

    @property
    def _retrying(self) -> bool:
        return self._may_retry
