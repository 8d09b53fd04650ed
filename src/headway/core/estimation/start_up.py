"""The wait before an episode's first movement."""

from math import inf

from headway.core.arrays import Array
from headway.core.config import TRACKER
from headway.core.estimation.scene import differs, looks_like_a_start
from headway.core.observation import Evidence
from headway.core.profile import Profile


class StartUp:
    """A policy takes its time to load, and an operator to begin. That is no stall, for a while."""

    def __init__(self, profile: Profile, seconds: float) -> None:
        self._profile, self._left = profile, seconds
        self._picture: Array | None = None
        self._still_for = inf

    def update(self, evidence: Evidence, progress: float, dt: float) -> bool:
        """Whether the robot still rests at the start. A hand may leave the view meanwhile."""
        if self._left <= 0 or progress > TRACKER.begun * self._profile.progress_scale:
            self._left = 0
            return False
        self._left, self._still_for = self._left - dt, self._still_for + dt
        if self._picture is None:
            self._picture = evidence.thumbnail
        elif differs(evidence.thumbnail, self._picture):
            self._picture, self._still_for = evidence.thumbnail, 0.0
        return self._still_for > TRACKER.settling and looks_like_a_start(evidence, self._profile)
