"""What the scene is like, whatever the episode: whether it is a start, and whether it moves."""

import numpy as np

from headway.core.arrays import Array
from headway.core.config import SCENE, TRACKER
from headway.core.observation import Evidence, Observation
from headway.core.profile import Profile


def looks_like_a_start(evidence: Evidence, profile: Profile) -> bool:
    early = evidence.progress[: len(evidence.progress) // 8].sum()
    known = evidence.novelty <= profile.in_setup(evidence.setup).thresholds.novelty
    return bool(known and early > SCENE.start_mass and evidence.anomaly < TRACKER.anomalous)


def differs(thumbnail: Array, other: Array) -> bool:
    """Whether some part has changed, beyond a flicker of the whole."""
    change = thumbnail - other
    return bool(np.abs(change - change.mean()).max() > SCENE.change)


class Scene:
    """Whether the scene is a start and whether it moves. It is kept up to date during pauses."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._picture: Array | None = None
        self._moved = self._start_since = 0.0
        self.at_start = False
        """Whether the last frame looks like a start."""
        self.looks_done = 0.0
        """How much the objects in that frame look like the result."""
        self.stage = 0.0
        """The progress that this frame alone shows."""
        self.ready = False
        self.still_for = 0.0
        self._first: float | None = None
        self.began_well: bool | None = None
        """Whether the first frames showed a start. None until that is known."""

    @property
    def visible(self) -> bool:
        return self._picture is not None

    def update(self, observation: Observation, t: float) -> None:
        if observation == "repeated":
            return
        was_at_start = self.at_start
        if isinstance(observation, Evidence):
            self.at_start = looks_like_a_start(observation, self._profile)
            self.looks_done, self.stage = observation.goal_state, observation.stage
            self._first = t if self._first is None else self._first
            if self.began_well is None and (self.at_start or t - self._first >= SCENE.start_within):
                self.began_well = self.at_start
            if self._picture is None or differs(observation.thumbnail, self._picture):
                self._picture, self._moved = observation.thumbnail, t
        else:
            self.at_start, self._picture, self._moved = False, None, t
        if not was_at_start:
            self._start_since = t
        self.ready = self.at_start and t - self._start_since >= SCENE.ready_after
        self.still_for = t - self._moved
