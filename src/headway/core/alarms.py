"""Stall and failure: symptoms whose scores share one threshold, and so one false-alarm budget."""

from headway.core.profile import Profile
from headway.core.symptoms import Symptoms, limits

RECOVERY = 0.5
"""Seconds for which a symptom must stay away, so that a failure does not flicker."""


class Alarms:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._quiet_for: dict[str, float] = {}
        self._dismissed: set[str] = set()
        self.stalled = False

    @property
    def causes(self) -> list[str]:
        """Why the task is failing, the oldest cause first."""
        return list(self._quiet_for)

    def rate(self, symptoms: Symptoms) -> float:
        """The share of successes that get as bad as this: the conformal p-value."""
        score, peaks = symptoms.score(self._profile), self._profile.peaks
        return (1 + sum(peak >= score for peak in peaks)) / (1 + len(peaks))

    def dismiss(self) -> None:
        """Each present cause stays silent until its symptom has gone."""
        self._dismissed.update(self._quiet_for)
        self._quiet_for.clear()
        self.stalled = False

    def update(self, symptoms: Symptoms, succeeded: bool, dt: float) -> None:
        bars = limits(self._profile, symptoms.mark)
        signs = symptoms.by_cause()
        self.stalled = signs.pop("no_headway") > bars["no_headway"]
        for cause, sign in signs.items():
            if cause in self._dismissed:
                if sign <= bars[cause] / 2:
                    self._dismissed.remove(cause)
            elif sign > bars[cause]:
                self._quiet_for[cause] = 0.0
            elif cause in self._quiet_for:
                quiet = self._quiet_for[cause] + dt if sign <= bars[cause] / 2 else 0.0
                self._quiet_for[cause] = quiet
                if succeeded or quiet >= RECOVERY:
                    del self._quiet_for[cause]
