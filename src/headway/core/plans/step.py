"""A plan's steps, and how far one attempt at one of them has got."""

from dataclasses import dataclass, replace

from headway.core.config import BELIEF, TRACKER
from headway.core.estimation.scene import looks_like_a_start
from headway.core.observation import Evidence, Observation
from headway.core.profile import Profile
from headway.core.reading import Reading
from headway.core.tracker import Tracker


@dataclass(frozen=True)
class Step:
    """One step of a plan. Sequences, repeats and free orders are all steps that wait for others."""

    skill: int
    """Which bundle watches it."""
    profile: Profile
    """The bundle's profile, with the subgoals that the plan names. The last is the step itself."""
    after: frozenset[int] = frozenset()
    once: bool = False
    """Whether it stays done when its result is gone."""


class Attempt:
    """Follows one step. It waits for the arm, which is still leaving the step before."""

    def __init__(self, profile: Profile, *, handover: bool) -> None:
        self._profile = profile
        self._patience = TRACKER.handover if handover else 0.0
        self._begun = False
        self._t: float | None = None
        self.tracker = Tracker(profile, start_up=0) if handover else Tracker(profile)
        self.reading = Reading(uncertainty=BELIEF.label_noise)

    def step(self, observation: Observation, t: float, *, paused: bool, resumed: bool) -> None:
        if isinstance(observation, Evidence) and not paused:
            self._patience -= 0.0 if self._t is None or resumed else t - self._t
            self._begun |= self._patience <= 0 or looks_like_a_start(observation, self._profile)
        self._t = t
        self.reading = self.tracker.step(
            observation, t, paused=paused or not self._begun, resumed=resumed
        )
        if not self._begun:
            self.reading = replace(self.reading, uncertainty=BELIEF.label_noise)
        if self.reading.failing and self._patience > 0:  # That was no start after all.
            self.tracker, self._begun = Tracker(self._profile, start_up=0), False
            self.reading = Reading(t, uncertainty=BELIEF.label_noise)
