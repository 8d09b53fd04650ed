"""Formats 1 to 4 were calibrated with a floor under each signal's limit."""

from headway.core.alarms.joint_deviation import JointDeviation
from headway.core.alarms.patch_anomaly import PatchAnomaly
from headway.core.alarms.setback import Setback
from headway.core.alarms.signal import AlarmSignal
from headway.core.alarms.skipped_subgoal import SkippedSubgoal
from headway.core.alarms.wait import Wait
from headway.core.profile import Profile


def floorless_threshold(profile: Profile) -> float:
    """The threshold at which today's signals are no stricter than a bundle's own."""
    return max(profile.thresholds.alarm, Wait.margin if profile.signals else 0.0)


class Floored(AlarmSignal):
    """A signal that raises no alarm under its floor, whatever the threshold."""

    def floor(self, stage: float) -> float:
        return self.least_usual

    @property
    def score(self) -> float:
        return super().score if self.value > self.floor(self.stage) else 0.0

    def limit(self, stage: float) -> float:
        return max(super().limit(stage), self.floor(stage))


class FlooredPatchAnomaly(PatchAnomaly, Floored):
    finished_weight = 1.0


class FlooredJointDeviation(JointDeviation, Floored): ...


class FlooredSkippedSubgoal(SkippedSubgoal, Floored): ...


class FlooredSetback(Setback, Floored): ...
