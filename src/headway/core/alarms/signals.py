"""Every alarm signal. A new one is a file beside this one, and an entry in `SIGNALS`."""

from headway.core.alarms.anomaly_odds import AnomalyOdds
from headway.core.alarms.displaced_object import DisplacedObject
from headway.core.alarms.joint_deviation import JointDeviation
from headway.core.alarms.left_behind import LeftBehind
from headway.core.alarms.patch_anomaly import PatchAnomaly
from headway.core.alarms.setback import Setback
from headway.core.alarms.signal import AlarmSignal
from headway.core.alarms.skipped_subgoal import SkippedSubgoal
from headway.core.alarms.wait import Wait
from headway.core.arrays import levels
from headway.core.profile import Profile

SIGNALS: tuple[type[AlarmSignal], ...] = (
    Wait,
    AnomalyOdds,
    LeftBehind,
    DisplacedObject,
    PatchAnomaly,
    JointDeviation,
    SkippedSubgoal,
    Setback,
)
"""The signals that training fits. Of those that rise in one frame, the first gives the cause."""


def signals_of(profile: Profile) -> list[AlarmSignal]:
    """A bundle runs the signals that it was calibrated with, and no others."""
    return [each(profile) for each in profile.signals or SIGNALS if each.name in profile.scales]


def stall_limits(profile: Profile) -> list[float]:
    """The seconds without headway that make a stall, at equal steps of progress."""
    waits = [signal for signal in signals_of(profile) if signal.kind == "stall"]
    return [min(wait.limit(stage) for wait in waits) for stage in levels(21)]
