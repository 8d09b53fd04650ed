"""Whether each marked subgoal was seen on the way past it."""

from math import log10

import numpy as np

from headway.core.belief import NEAR
from headway.core.observation import Evidence
from headway.core.profile import Profile

WIDTH = 0.06
PASSED = 0.15
UNSEEN = 1e-4


class Checkpoints:
    """A step that leaves no trace, such as pressing a button, is known only by having seen it."""

    def __init__(self, profile: Profile) -> None:
        self._grain = profile.grain
        self._seen = dict.fromkeys(profile.checkpoints, UNSEEN)
        self.skipped = 0.0

    def update(self, evidence: Evidence, progress: float, *, after_gap: bool) -> None:
        """What may have happened during a gap in the frames gets the benefit of the doubt."""
        levels = np.linspace(0, 1, len(evidence.progress))
        for level, seen in self._seen.items():
            if abs(level - progress) <= NEAR * self._grain:
                there = evidence.progress[np.abs(levels - level) <= WIDTH * self._grain].sum()
                self._seen[level] = 1.0 if after_gap else max(seen, float(there))
        behind = progress - PASSED * self._grain
        passed = [seen for level, seen in self._seen.items() if level < behind]
        self.skipped = max(-log10(min(passed, default=1.0)), 0.0)
