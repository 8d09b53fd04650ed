"""Fits a refined bundle's scales and thresholds to its held-out successes."""

from collections.abc import Sequence
from dataclasses import replace

from headway.core.alarms.anomaly_odds import AnomalyOdds
from headway.core.alarms.signals import SIGNALS
from headway.core.calibration import (
    Versions,
    fit_result,
    fit_scales,
    fit_thresholds,
    with_margin,
    without_stalled,
)
from headway.evaluation.calibration.false_alarm_rate import supported_calibration
from headway.runtime.bundle import Bundle
from headway.runtime.legacy.floors import floorless_threshold


def recalibrate(
    bundle: Bundle, runs: Sequence[Versions], rate: float, judged: int, *, partial: bool
) -> Bundle:
    """Stored frames are few and compressed, so they may show a need for more room, but not less.

    Nor is the threshold lowered if the runs are `partial`: some are not stored, or an alarm has
    cut the hardest ones short. The stated rate rests on the `judged` runs, whose outcomes are no
    monitor's.
    """
    old = bundle.profile
    result = max(old.thresholds.result or 0.0, fit_result(old, runs).thresholds.result or 0.0)
    profile = replace(
        old,
        thresholds=replace(old.thresholds, result=result),
        scales={
            signal.name: (1.0,)
            for signal in SIGNALS
            if signal.name in {*old.scales, AnomalyOdds.name}
        },
        signals=(),
    )
    runs = without_stalled(profile, runs)
    fitted = fit_scales(profile, runs).scales
    # The new heads change what their own signal means.
    kept = {n: sizes if n == AnomalyOdds.name else old.scales[n] for n, sizes in fitted.items()}
    wider = {name: tuple(map(max, sizes, kept[name])) for name, sizes in fitted.items()}
    alarm = floorless_threshold(old) if partial else 0.0
    profile = fit_thresholds(replace(profile, scales=kept), runs, rate) if partial else profile
    # Limits that can only widen would do so by chance in every round, so they need a reason.
    if not partial or sum(peak > alarm for peak in profile.peaks) > rate * len(runs):
        profile = with_margin(fit_thresholds(replace(profile, scales=wider), runs, rate))
        alarm = max(alarm, profile.thresholds.alarm)
    novelty = max(profile.thresholds.novelty, old.thresholds.novelty)
    thresholds = replace(profile.thresholds, alarm=alarm, novelty=novelty)
    judged = min(judged, len(runs))
    calibration = supported_calibration(rate, judged or len(runs), cross_validated=True)
    calibration = replace(calibration, episodes=judged)
    return replace(bundle, profile=replace(profile, thresholds=thresholds), calibration=calibration)
