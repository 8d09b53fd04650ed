"""Whether each marked subgoal was seen on the way past it."""

from math import log10

import numpy as np

from headway.core.arrays import levels
from headway.core.config import BELIEF, SUBGOALS
from headway.core.observation import Evidence
from headway.core.profile import Profile


class Checkpoints:
    """The evidence that each marked subgoal happened.

    A step that leaves no trace, such as pressing a button, is known only by having seen it.
    """

    def __init__(self, profile: Profile) -> None:
        self._progress_scale, self._duration = profile.progress_scale, profile.duration
        self._seen = dict.fromkeys(profile.checkpoints, SUBGOALS.unseen)
        self._t: float | None = None
        self.skipped = 0.0

    def rewind(self, progress: float, most_skipped: float) -> float:
        """Begin a new attempt, and give the progress before the first subgoal that was skipped."""
        behind = progress - SUBGOALS.passed * self._progress_scale
        missed = [
            level - SUBGOALS.width * self._progress_scale
            for level, seen in self._seen.items()
            if level < behind and -log10(seen) > most_skipped
        ]
        self._t, self.skipped = None, 0.0
        return max(min([progress, *missed]), 0.0)

    def vouch_until(self, progress: float) -> None:
        """Take the subgoals before this progress as seen."""
        self._seen |= {level: 1.0 for level in self._seen if level < progress}

    def update(self, evidence: Evidence, progress: float, t: float) -> None:
        """A subgoal that may have happened during a gap in the frames counts as seen."""
        gap, self._t = 0.0 if self._t is None else t - self._t, t
        stages, near = levels(len(evidence.progress)), BELIEF.near * self._progress_scale
        for level, seen in self._seen.items():
            if gap > SUBGOALS.gap and -near <= level - progress <= near + gap / self._duration:
                self._seen[level] = 1.0
            elif abs(level - progress) <= near:
                there = evidence.progress[
                    np.abs(stages - level) <= SUBGOALS.width * self._progress_scale
                ].sum()
                self._seen[level] = max(seen, float(there))
        behind = progress - SUBGOALS.passed * self._progress_scale
        passed = [seen for level, seen in self._seen.items() if level < behind]
        self.skipped = max(-log10(min(passed, default=1.0)), 0.0)
