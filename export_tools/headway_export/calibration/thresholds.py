"""Fits a new bundle's scales and thresholds to its held-out successes."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from headway.core.alarms.signals import SIGNALS
from headway.core.calibration import (
    Versions,
    fit_band,
    fit_belief,
    fit_result,
    fit_scales,
    fit_thresholds,
    stalled_episodes,
    with_margin,
)
from headway.core.profile import JUMP_RATE
from headway.evaluation.calibration.false_alarm_rate import supported_calibration
from headway.runtime.bundle import Bundle
from headway_export.config import OBJECTS
from headway_export.models.finetune import BaseBundle

log = logging.getLogger(__name__)


def calibrate(
    bundle: Bundle,
    episodes: Sequence[tuple[str, Versions]],
    rate: float,
    base: BaseBundle | None,
    *,
    outlined: bool,
) -> Bundle:
    profile = replace(
        bundle.profile,
        scales={signal.name: (1.0,) for signal in SIGNALS if outlined or not signal.needs_outlines},
        signals=(),
        # A long task gives more frames in which a later stage that looks alike can win by chance.
        jump_rate=JUMP_RATE ** (bundle.profile.progress_scale**-0.5),
    )
    profile = fit_belief(profile, [versions for _, versions in episodes])
    stalled = stalled_episodes(profile, [versions for _, versions in episodes])
    for number in stalled:
        log.warning(
            "Demonstration %s halts for far longer than the others. It sets no limit, so a run "
            "that halts as it does will be reported as stalled.",
            episodes[number][0],
        )
    runs = [versions for number, (_, versions) in enumerate(episodes) if number not in stalled]
    profile = fit_scales(fit_result(profile, runs, OBJECTS.result_slack if outlined else 1), runs)
    profile = with_margin(
        fit_thresholds(base.with_scales(profile) if base else profile, runs, rate)
    )
    profile = base.no_stricter(profile) if base else profile
    calibration = supported_calibration(rate, len(runs), cross_validated=True)
    return replace(bundle, profile=fit_band(profile, runs), calibration=calibration)
