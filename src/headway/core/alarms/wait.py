"""The time without headway."""

from collections import deque

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.config import TRACKER
from headway.core.profile import Profile


def headway_step(
    profile: Profile, share: float = 0.03, seconds: float = 0.14, most: float = 0.1
) -> float:
    """The gain that counts as headway: a share of the task or seconds of work, if that is more."""
    return max(share * profile.progress_scale, min(seconds / profile.duration, most))


class Wait(AlarmSignal):
    """The seconds that the last step of progress has taken, whenever the frames happened to fall.

    Ground that is made up again counts as headway once, so that a loop still stalls. A cautious
    policy is slow at every stage, so its seconds count for less.
    """

    name = "wait"
    cause = "no_headway"
    kind = "stall"
    by_stage = True
    floor = TRACKER.retry_seconds
    margin = 1.2
    """A wait of up to this many times the usual one is never a stall."""
    slowest = 2.0
    """The most by which a run that has been slow throughout lengthens its limits."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._clock = 0.0
        self._may_retry = True
        self._fell_from = 0.0
        self._falling = False
        self._records = deque([(0.0, 0.0)])
        """Each new high within a step of the latest, with its time."""

    def floor_at(self, stage: float) -> float:
        """The time that the stage takes, with the time for a second try."""
        return self.margin * self.usual(stage)

    def update(self, now: SignalInput) -> None:
        self._clock += now.dt * (not now.starting)
        records, step = self._records, headway_step(self.profile)
        if now.progress > records[-1][0]:
            records.append((now.progress, self._clock))
            self._falling = False
        elif self._may_retry and now.progress < records[-1][0] - (0 if self._falling else step):
            self._records = records = deque([(now.progress, records[0][1])])
            self._fell_from, self._falling = now.best, True
        while records[0][0] <= records[-1][0] - step:
            records.popleft()
            self._may_retry = now.progress >= self._fell_from + step
        self.stage, since = records[-1][0], records[0][1]
        self.value = (self._clock - since) / self._slowness(since)

    def _slowness(self, seconds: float) -> float:
        """How slow the work so far has been, if it took `seconds`. Its first second says little."""
        usual = self.margin * (self.profile.duration * self.stage + 1)
        return min(max((seconds + 1) / usual, 1.0), self.slowest)

    def rest(self, best: float) -> None:
        self._clock = best * self.profile.duration
        self._records, self.stage, self.value = deque([(best, self._clock)]), best, 0.0

    def forgive(self) -> None:
        self.rest(0.0)
        self._may_retry, self._fell_from = True, 0.0
