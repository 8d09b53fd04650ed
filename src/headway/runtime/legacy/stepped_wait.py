"""The time without headway, as bundles of formats 1 to 3 were calibrated to count it."""

from headway.core.alarms.signal import SignalInput
from headway.core.profile import Profile
from headway.runtime.legacy.fine_wait import headway_step
from headway.runtime.legacy.floors import Floored


class SteppedWait(Floored):
    """The seconds since progress last gained a whole step."""

    name = "stepped_wait"
    cause = "no_headway"
    kind = "stall"
    by_stage = True
    least_usual = 2.0

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._may_retry = True

    def update(self, now: SignalInput) -> None:
        self.value += now.dt
        step = headway_step(self.profile)
        if now.progress >= self.stage + step:
            self._may_retry = now.progress >= now.best
            self.stage, self.value = now.progress, 0.0
        elif self._may_retry and now.progress < self.stage - step:
            self.stage = now.progress

    def rest(self, best: float) -> None:
        self.stage, self.value = best, 0.0

    def forgive(self) -> None:
        self.rest(0.0)
