"""The alarm signals that older bundles were calibrated with."""

from typing import Any

from headway.core.alarms.joint_deviation import JointDeviation
from headway.core.alarms.patch_anomaly import PatchAnomaly
from headway.core.alarms.setback import Setback
from headway.core.alarms.skipped_subgoal import SkippedSubgoal
from headway.core.alarms.wait import Wait
from headway.runtime.legacy.anomaly_level import AnomalyLevel
from headway.runtime.legacy.learned_anomaly import LearnedAnomaly
from headway.runtime.legacy.stepped_wait import SteppedWait

OLD_SIGNALS = (
    *(SteppedWait, Wait, LearnedAnomaly, PatchAnomaly, AnomalyLevel),
    *(JointDeviation, SkippedSubgoal, Setback),
)


def old_scales(profile: dict[str, Any]) -> dict[str, Any]:
    """The signals' scales, from the keys of formats 1 to 3."""
    return {
        SteppedWait.name: profile["usual_wait"],
        Setback.name: [profile["usual_setback"]],
        LearnedAnomaly.name: [profile.get("usual_oddity", 1.0)],
        JointDeviation.name: [profile.get("usual_strain", 1.0)],
        SkippedSubgoal.name: [profile.get("usual_skip", 1.0)],
    }
