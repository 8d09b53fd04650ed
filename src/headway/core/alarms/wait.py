"""The time without headway."""

from collections import deque

from headway.core.alarms.signal import AlarmSignal, SignalInput
from headway.core.config import BELIEF
from headway.core.profile import Profile


class Wait(AlarmSignal):
    """The seconds that the last step of progress has taken, whenever the frames happened to fall.

    Ground that is made up again counts as headway once, and not in a stall, so that fumbling is
    none. A cautious policy is slow at every stage, so its seconds count for less.
    """

    name = "wait"
    cause = "no_headway"
    kind = "stall"
    by_stage = True
    stage_window = 0.1
    least_usual = 0.7
    """The seconds that are left for a hesitation where the demonstrations have none."""
    step = 0.05
    """The gain that counts as headway. The estimate of a fumbling hand's progress wanders less."""
    spacing = 0.15
    """The seconds between two records of progress, where frames come more rarely than that."""
    margin = 1.2
    """A run that takes up to this many times the usual is not slow."""
    slowest = 2.0
    """The most by which a run that has been slow throughout lengthens its limits."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._clock = 0.0
        self._may_retry, self._fell_from, self._falling = True, 0.0, False
        self._records = deque([(0.0, 0.0)])
        """Each new high within a step of the latest, with its time."""

    def update(self, now: SignalInput) -> None:
        began, self._clock = self._clock, self._clock + now.dt * (not now.starting)
        records, step, headway = self._records, self.step, self._headway
        if now.progress > records[-1][0]:
            # A slow camera's gain was made over its whole interval, and not at the end of it.
            high, parts = records[-1][0], max(round(now.dt / self.spacing), 1)
            for left in (part / parts for part in reversed(range(parts))):
                at = self._clock - left * (self._clock - began)
                records.append((now.progress - left * (now.progress - high), at))
            self._falling = False
        elif self._retrying and now.progress < records[-1][0] - (0 if self._falling else step):
            self._records = records = deque([(now.progress, records[0][1])])
            self._fell_from, self._falling = now.best, True
        while records[0][0] <= records[-1][0] - headway:
            records.popleft()
            self._may_retry = now.progress >= self._fell_from + step
        self.stage, since = records[-1][0], records[0][1]
        self.value = (self._clock - since) / self._slowness(since)

    @property
    def _headway(self) -> float:
        """The gain that ends the wait. The longer a stall, the further the estimate may wander."""
        overdue = max(self.value / self.limit(self.stage), 1.0)
        return min(self.step * overdue**2, BELIEF.near)

    @property
    def _retrying(self) -> bool:
        """Whether a fall now may be the start of a second try."""
        return self._may_retry and (self._falling or self.value <= self.limit(self.stage))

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
