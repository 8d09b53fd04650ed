"""Stall and failure: normalised scores that share one threshold."""

from typing import NamedTuple

import numpy as np

from headway.core.profile import Profile

HEADWAY = 0.05
"""The gain in progress that counts as headway."""
SHORTEST_STALL = 1.0
SMALLEST_SETBACK = 0.15
"""With the line above: very regular demonstrations must not make a hair trigger."""
RECOVERY = 0.5
"""Seconds for which lost ground must stay made up, so that a failure does not flicker."""


class Symptoms(NamedTuple):
    """What the scores are made from."""

    mark: float = 0.0
    """The progress at the last headway."""
    waited: float = 0.0
    """The seconds of watching since then."""
    setback: float = 0.0
    """How far progress is below its best."""

    def scores(self, profile: Profile) -> tuple[float, float]:
        """The stall score and the failure score."""
        steps = np.linspace(0, 1, len(profile.usual_wait))
        usual_wait = float(np.interp(self.mark, steps, profile.usual_wait))
        return (
            self.waited / usual_wait if self.waited >= SHORTEST_STALL else 0.0,
            self.setback / profile.usual_setback if self.setback >= SMALLEST_SETBACK else 0.0,
        )


def alarm_limits(profile: Profile) -> tuple[float, float, float]:
    """The shortest and the longest wait that make a stall, and the setback that makes a failure."""
    threshold = profile.thresholds.alarm
    waits = [max(threshold * wait, SHORTEST_STALL) for wait in profile.usual_wait]
    return min(waits), max(waits), max(threshold * profile.usual_setback, SMALLEST_SETBACK)


class Alarms:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._best = 0.0
        self._recovered_within = alarm_limits(profile)[2] / 2
        self._recovered_for = 0.0
        self.symptoms = Symptoms()
        self.stalled = False
        self.failing = False

    def update(self, progress: float, succeeded: bool, dt: float) -> None:
        self._best = max(self._best, progress)
        mark, waited, _ = self.symptoms
        if succeeded or progress >= mark + HEADWAY:
            mark, waited = self._best, 0.0
        else:
            waited += dt
        self.symptoms = Symptoms(mark, waited, 0.0 if succeeded else self._best - progress)

        stall, failure = self.symptoms.scores(self._profile)
        threshold = self._profile.thresholds.alarm
        self.stalled = stall > threshold
        recovered = self.symptoms.setback <= self._recovered_within
        self._recovered_for = self._recovered_for + dt if recovered else 0.0
        over = succeeded or self._recovered_for >= RECOVERY
        self.failing = failure > threshold or (self.failing and not over)
