"""Whether the monitor can see."""

from math import inf

from headway.core.config import BLINDNESS
from headway.core.observation import Evidence, Observation, Problem

_GRACES = {"frozen": 0.0, "unrecognised": BLINDNESS.unrecognised_grace}


class BlindDetector:
    """Decides which observations can be used, and when their lack makes the monitor blind."""

    def __init__(self, novelty_limit: float) -> None:
        self._novelty_limit = novelty_limit
        self._last_seen = -inf
        self._problem: tuple[Problem | None, float] = None, -inf
        """The latest problem, and since when every frame has had it."""
        self.blind: Problem | None = None
        self.obscured = False

    def usable(self, observation: Observation, t: float) -> Evidence | None:
        """The observation's evidence, if it can be trusted."""
        if isinstance(observation, Evidence):
            if observation.novelty <= self._novelty_limit:
                self._last_seen, self.blind, self._problem = t, None, (None, t)
                self.obscured = False
                return observation
            observation = "unrecognised"
        if observation == "repeated":
            return None
        if observation != self._problem[0]:
            self._problem = observation, t
        if self.blind:
            lasted = t - self._problem[1] >= BLINDNESS.grace or self.blind == "absent"
            self.blind = observation if lasted else self.blind
        elif t - self._last_seen >= _GRACES.get(observation, BLINDNESS.grace):
            self.blind = observation
        self.obscured = not self.blind and t - self._last_seen >= BLINDNESS.grace
        return None
