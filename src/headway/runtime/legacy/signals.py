"""The alarm signals that older bundles were calibrated with."""

from typing import Any

from headway.runtime.legacy.anomaly_level import AnomalyLevel
from headway.runtime.legacy.fine_wait import FineWait
from headway.runtime.legacy.floors import (
    FlooredJointDeviation,
    FlooredPatchAnomaly,
    FlooredSetback,
    FlooredSkippedSubgoal,
)
from headway.runtime.legacy.learned_anomaly import LearnedAnomaly
from headway.runtime.legacy.stepped_wait import SteppedWait

OLD_SIGNALS = (
    *(SteppedWait, FineWait, LearnedAnomaly, FlooredPatchAnomaly, AnomalyLevel),
    *(FlooredJointDeviation, FlooredSkippedSubgoal, FlooredSetback),
)


def old_scales(profile: dict[str, Any]) -> dict[str, Any]:
    """The signals' scales, from the keys of formats 1 to 3."""
    return {
        SteppedWait.name: profile["usual_wait"],
        FlooredSetback.name: [profile["usual_setback"]],
        LearnedAnomaly.name: [profile.get("usual_oddity", 1.0)],
        FlooredJointDeviation.name: [profile.get("usual_strain", 1.0)],
        FlooredSkippedSubgoal.name: [profile.get("usual_skip", 1.0)],
    }
