"""The signs of a task going wrong, and how much of each is too much."""

from typing import NamedTuple

import numpy as np

from headway.core.levels import levels
from headway.core.observation import Evidence
from headway.core.profile import Profile

HEADWAY = 0.03, 0.14
"""The gain that counts as headway: a share of the task or seconds of work, whichever is more."""
RETRY = 0.9
"""Seconds of work that may be lost in a second try."""
ODD = 0.5
"""The probability from which a frame counts towards an unexpected scene."""
LONGEST_ODDITY = 1.5
"""Times the limit. An oddity that grew without bound would take as long to clear."""


class Symptoms(NamedTuple):
    mark: float = 0.0
    """The progress at the last headway."""
    waited: float = 0.0
    """The seconds of watching since then."""
    setback: float = 0.0
    """How far progress is below its best."""
    oddity: float = 0.0
    """The seconds by which odd frames outweigh ordinary ones."""
    strain: float = 0.0
    """How far the joints have stayed from where demonstrations have them at this stage."""
    skipped: float = 0.0
    """The orders of magnitude by which the evidence for a passed subgoal fell short."""

    def by_cause(self) -> dict[str, float]:
        return {
            "no_headway": self.waited,
            "unexpected_scene": self.oddity,
            "unexpected_state": self.strain,
            "wrong_order": self.skipped,
            "regressed": self.setback,
        }

    def score(self, profile: Profile) -> float:
        """The least threshold at which these raise no alarm."""
        usual, least = _usual(profile, self.mark), floors(profile).by_cause()
        signs = self.by_cause().items()
        return max((s / usual[cause] for cause, s in signs if s > least[cause]), default=0.0)


FLOORS = Symptoms(waited=2.0, setback=0.15, oddity=0.2, strain=0.35, skipped=1.5)


def floors(profile: Profile) -> Symptoms:
    """What never raises an alarm: very regular demonstrations must not make a hair trigger."""
    setback = max(FLOORS.setback * profile.grain, min(RETRY / profile.duration, 0.5))
    return FLOORS._replace(setback=setback)


def limits(profile: Profile, mark: float) -> dict[str, float]:
    """For each cause, the most of its symptom that raises no alarm."""
    least, threshold = floors(profile).by_cause(), profile.thresholds.alarm
    return {c: max(threshold * usual, least[c]) for c, usual in _usual(profile, mark).items()}


def _usual(profile: Profile, mark: float) -> dict[str, float]:
    wait = float(np.interp(mark, levels(len(profile.usual_wait)), profile.usual_wait))
    others = profile.usual_setback, profile.usual_oddity, profile.usual_strain, profile.usual_skip
    return Symptoms(mark, wait, *others).by_cause()


class Examiner:
    """Keeps one episode's symptoms up to date."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        bars = limits(profile, 0.0)
        strictest = 1.01 * max(profile.peaks, default=0.0) * profile.usual_oddity
        self._most_oddity = max(LONGEST_ODDITY * bars["unexpected_scene"], strictest)
        self._most_skipped = bars["wrong_order"]
        self._best = 0.0
        self._may_retry = True
        self._strains: list[tuple[float, float]] = []
        self.symptoms = Symptoms()

    def update(
        self, evidence: Evidence, progress: float, skipped: float, succeeded: bool, dt: float
    ) -> None:
        if skipped <= self._most_skipped:  # Going back for a skipped subgoal loses nothing.
            self._best = max(self._best, progress)
        if succeeded:
            self.symptoms = Symptoms(self._best)
            return
        oddity = self.symptoms.oddity + min(dt, 0.15) * max((evidence.oddity - ODD) / (1 - ODD), -1)
        self.symptoms = Symptoms(
            *self._headway(progress, dt),
            setback=max(self._best - progress, 0.0),
            oddity=min(max(oddity, 0.0), self._most_oddity),
            strain=self._strain(evidence, progress, dt),
            skipped=skipped,
        )

    def forgive(self) -> None:
        """Count the wait and any setback from now."""
        self._best = 0.0
        self.symptoms = self.symptoms._replace(mark=0.0, waited=0.0, setback=0.0)

    def _headway(self, progress: float, dt: float) -> tuple[float, float]:
        """Ground that is made up again counts as headway once, so that a loop still stalls."""
        mark, waited = self.symptoms.mark, self.symptoms.waited + dt
        share, seconds = HEADWAY
        step = max(share * self._profile.grain, min(seconds / self._profile.duration, 0.1))
        if progress >= mark + step:
            self._may_retry = progress >= self._best
            return progress, 0.0
        if self._may_retry and progress < mark - step:
            return progress, waited
        return mark, waited

    def _strain(self, evidence: Evidence, progress: float, dt: float) -> float:
        """The least of the last half second, so that no single reading decides."""
        strain = evidence.strain
        now = 0.0 if strain is None else float(strain[round(progress * (len(strain) - 1))])
        aged = [(age + dt, value) for age, value in self._strains if age < 0.45]
        self._strains = [*(aged or [(0.0, 0.0)]), (0.0, now)]
        return min(value for _, value in self._strains)
