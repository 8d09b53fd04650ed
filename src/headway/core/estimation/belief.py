"""A Bayes filter that turns each frame's evidence into a belief about progress."""

from math import ceil

import numpy as np

from headway.core.arrays import Array, levels
from headway.core.config import BELIEF
from headway.core.observation import Evidence
from headway.core.profile import Profile


class Belief:
    """A distribution over progress that can wait, advance, jump and fall back.

    It moves only when the scene does. Seeing the same picture again is no new evidence, and
    without this rule the expected pace would carry a stopped robot forward.
    """

    def __init__(self, profile: Profile) -> None:
        self._duration, self._progress_scale = profile.duration, profile.progress_scale
        seconds = min(profile.duration / BELIEF.independent_frames, BELIEF.longest_correlation)
        self._correlation_time = seconds * profile.progress_scale
        self._jump_rate, self._full_peak = profile.jump_rate, profile.full_peak
        self._levels: Array = np.zeros(1)
        self._near: Array = np.ones((1, 1))
        self._mass: Array = np.ones(1)
        self._scene: Array | None = None
        self._unused = 0.0
        self._reopened = False

    @property
    def progress(self) -> float:
        return min(float(self._mass @ self._levels), 1.0)

    @property
    def spread(self) -> float:
        variance = self._mass @ (self._levels - self.progress) ** 2
        return float(np.sqrt(variance + (BELIEF.label_noise * self._progress_scale) ** 2))

    def mass_beyond(self, level: float) -> float:
        return min(float(self._mass[self._levels >= level].sum()), 1.0)

    def update(self, evidence: Evidence, dt: float) -> None:
        if self._scene is None:
            self._levels = levels(len(evidence.progress))
            self._near = (
                np.abs(self._levels[:, None] - self._levels) < BELIEF.near * self._progress_scale
            )
            self._mass = np.exp(-self._levels / BELIEF.start_width) + self._jump_rate
            self._correct(evidence, weight=BELIEF.first_weight)
            return
        self._unused = min(self._unused + dt, max(dt, self._correlation_time))
        moved = np.abs(evidence.thumbnail - self._scene).max() > BELIEF.still_change
        if moved or self._reopened or self._contradicted_by(evidence):
            self._predict(self._unused / self._duration)
            self._correct(
                evidence, weight=min(self._unused / self._correlation_time, BELIEF.most_weight)
            )

    def reopen(self, ceiling: float) -> None:
        """Start again from a progress of `ceiling` or below, the later stages being likelier."""
        if self._scene is not None:
            below = (ceiling - self._levels) / (BELIEF.near * self._progress_scale)
            mass = np.exp(-np.abs(below)) * (below >= 0) + self._jump_rate
            self._mass, self._unused, self._reopened = (
                mass / mass.sum(),
                self._correlation_time,
                True,
            )

    def _contradicted_by(self, evidence: Evidence) -> bool:
        """True after a sudden change, such as a passing occlusion, that left the scene still."""
        unsupported = self._near @ evidence.progress < BELIEF.plausible
        return bool(self._mass[unsupported].sum() > BELIEF.contradicted_mass)

    def _predict(self, episodes: float) -> None:
        steps = len(self._mass) - 1
        back = BELIEF.diffusion * steps**2 / 2 * episodes
        forward = back + BELIEF.drift * steps * episodes
        rounds = max(ceil(2 * (forward + back)), 1)
        mass = self._mass
        for _ in range(rounds):
            flow = (forward * mass[:-1] - back * mass[1:]) / rounds
            mass[:-1] -= flow
            mass[1:] += flow
        ahead = np.cumsum(mass[::-1])[::-1]
        self._mass = mass + (BELIEF.fall_back_rate * ahead + self._jump_rate) * episodes / len(mass)

    def _correct(self, evidence: Evidence, weight: float) -> None:
        # Between stages that look alike, the network's preference is an error that every frame
        # repeats. So each peak that is high enough counts in full, and the history decides.
        peaks = (self._near * (self._near @ evidence.progress)).max(axis=1)
        mass = (
            self._mass
            * (evidence.progress / np.maximum(peaks, self._full_peak) + BELIEF.evidence_floor)
            ** weight
        )
        self._mass = mass / mass.sum()
        self._scene = evidence.thumbnail
        self._unused, self._reopened = 0.0, False
