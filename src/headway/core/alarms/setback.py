"""Progress that was lost."""

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.config import TRACKER


class Setback(AlarmSignal):
    """How far progress is below its best."""

    name = "setback"
    cause = "regressed"
    least, most = 0.15, 0.5
    """The bounds of `least_usual`, which is otherwise the work that a second try may lose."""

    @property
    def least_usual(self) -> float:
        retry = min(TRACKER.retry_seconds / self.profile.duration, self.most)
        return max(self.least * self.profile.progress_scale, retry)

    def update(self, now: SignalInput) -> None:
        self.value = max(now.best - now.progress, 0.0)

    def forgive(self) -> None:
        self.value = 0.0
