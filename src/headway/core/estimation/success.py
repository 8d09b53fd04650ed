"""Success detection."""

from math import inf

from headway.core.config import SUCCESS
from headway.core.estimation.belief import Belief
from headway.core.estimation.heat_map import Baseline, weighted_rise, worst_patches
from headway.core.observation import Evidence
from headway.core.profile import Thresholds


class SuccessDetector:
    """Whether the task's result is there, debounced both ways.

    A success begins only if the work was seen, and then lasts as long as the result does.
    A scene that looks finished from the first frame was not reset, and is no success. An arm on
    its way home looks like an earlier stage, so progress has no say in whether a success lasts.
    """

    def __init__(self, thresholds: Thresholds) -> None:
        self._threshold, self._result_limit = thresholds.success, thresholds.result
        self._baseline = Baseline()
        self.result_distance = inf
        """How far the last frame is from the demonstrations' ends, where that was measured."""
        self._disputed: float | None = None
        self._seen_unfinished = 0.0
        self._achieved = 0.0
        self.probability = 0.0
        self.holds = False
        self.reached = False
        """Whether a success has held in this attempt, so that a failure undoes it."""

    def awaits_reset(self, evidence: Evidence) -> bool:
        """Whether the scene has looked finished in every frame, and still does."""
        return not self._seen_unfinished and self._looks_finished(evidence)

    def _looks_finished(self, evidence: Evidence) -> bool:
        early = evidence.progress[: round(SUCCESS.late * len(evidence.progress))].sum()
        return bool(evidence.success >= self._threshold / 2 and early <= 0.25)

    def _result_probability(self, evidence: Evidence, dt: float) -> float:
        """The heads can go by the arm alone, so every patch must also be as in a finished scene."""
        self.result_distance = inf
        if (distances := evidence.distances) is not None:
            baseline = self._baseline.update(distances.to_stage, dt)
            if distances.to_goal is not None:
                rise = weighted_rise(distances.to_goal - baseline, evidence)
                self.result_distance = worst_patches(rise)
        if self._result_limit is None:
            return 1.0
        return 1 / (1 + min(self.result_distance / self._result_limit, 10.0) ** SUCCESS.sharpness)

    def update(self, evidence: Evidence, belief: Belief, dt: float, *, barred: bool) -> None:
        """A success cannot begin while it is `barred`."""
        if not self._looks_finished(evidence):
            self._seen_unfinished += dt
        achieved = evidence.success * (1 - evidence.anomaly) * belief.mass_beyond(SUCCESS.late)
        achieved *= self._result_probability(evidence, dt)
        if self.holds:
            # The result was achieved and is still in place. One sure frame settles the first.
            self._achieved = max(self._achieved, achieved)
            in_place = max(evidence.success, evidence.goal_state) / (self._threshold / 2)
            self.probability = self._achieved * min(in_place, 1.0)
            agreed = in_place >= 1
        else:
            possible = self._seen_unfinished >= SUCCESS.rise_after and not barred
            self.probability = self._achieved = achieved * possible
            agreed = self.probability < self._threshold
        if agreed:
            self._disputed = None
            return
        # Timed from the first frame that disagrees, so that one frame of many never decides.
        first = 0.0 if self.holds else max(dt - SUCCESS.slow_interval, 0.0)
        self._disputed = first if self._disputed is None else self._disputed + dt
        if self._disputed >= (SUCCESS.fall_after if self.holds else SUCCESS.rise_after) - 1e-3:
            self.holds, self.reached, self._disputed = not self.holds, True, None
