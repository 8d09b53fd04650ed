"""The time without headway."""

from collections import deque

from headway.core.alarms.setback import RETRY
from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.profile import Profile

HEADWAY = 0.03, 0.14
"""The gain that counts as headway: a share of the task or seconds of work, whichever is more."""


def headway_step(profile: Profile) -> float:
    share, seconds = HEADWAY
    return max(share * profile.grain, min(seconds / profile.duration, 0.1))


class Wait(AlarmSignal):
    """The seconds that the last step of progress has taken, whenever the frames happened to fall.

    Ground that is made up again counts as headway once, so that a loop still stalls.
    """

    name = "wait"
    cause = "no_headway"
    kind = "stall"
    by_stage = True
    floor = RETRY

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._clock = 0.0
        self._may_retry = True
        self._fell_from = 0.0
        self._records = deque([(0.0, 0.0)])
        """Each new high within a step of the latest, with its time."""

    def floor_at(self, stage: float) -> float:
        """What the stage takes, with the time for a second try."""
        return self.usual(stage)

    def update(self, now: SignalInput) -> None:
        self._clock += now.dt
        records, step = self._records, headway_step(self.profile)
        if now.progress > records[-1][0]:
            records.append((now.progress, self._clock))
        elif self._may_retry and now.progress < records[-1][0] - step:
            self._records = records = deque([(now.progress, records[0][1])])
            self._fell_from = now.best
        while records[0][0] <= records[-1][0] - step:
            records.popleft()
            self._may_retry = now.progress >= self._fell_from + step
        self.stage, self.value = records[-1][0], self._clock - records[0][1]

    def rest(self, best: float) -> None:
        self._records, self.stage, self.value = deque([(best, self._clock)]), best, 0.0

    def forgive(self) -> None:
        self.rest(0.0)
        self._may_retry, self._fell_from = True, 0.0
