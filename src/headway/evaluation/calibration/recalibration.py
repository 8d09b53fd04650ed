"""Refits a bundle's thresholds on successes that it was not trained on."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from headway.core.calibration import Trace, fit_thresholds
from headway.core.observation import Evidence
from headway.errors import HeadwayError
from headway.evaluation.calibration.false_alarm_rate import require_enough, supported_calibration
from headway.evaluation.replay import Observed, follow, versions
from headway.recordings.truth import is_monitors_word, was_retried
from headway.runtime.backends.network import Network
from headway.runtime.bundle import Bundle, setup_folder

log = logging.getLogger(__name__)


def recalibrate(
    bundle: Bundle, network: Network, observed: Sequence[Observed], rate: float, where: str
) -> Bundle:
    if elsewhere := [(e, n) for e in observed if (n := _setup_of(e.trace))]:
        assert bundle.folder is not None
        [(first, number), *_] = elsewhere
        raise HeadwayError(
            f"{first.episode.name} shows another of the bundle's setups, and each has its own "
            f"limits. Calibrate {setup_folder(bundle.folder, number)} on the episodes from there, "
            "and this bundle on those from its first table."
        )
    distinct = {each.fingerprint: each for each in observed}
    fresh = [each for key, each in distinct.items() if key not in bundle.trained_on]
    traces = [each.trace for each in fresh]
    if observed and not traces:
        raise HeadwayError(
            f"The bundle was trained on every episode in {where}, so they cannot test it. "
            "Calibrate on new successes."
        )
    if stale := len(observed) - len(traces):
        log.warning("Leaving out %d episode(s) that are copies or were trained on.", stale)
    judged = sum(not is_monitors_word(each.episode) for each in fresh)
    require_enough(judged, where)

    runs = [follow(bundle.profile, trace) for trace in traces]
    blind = [sum(reading.blind for reading in run) / len(run) for run in runs]
    if sum(blind) > len(runs) / 2:
        raise HeadwayError(
            f"The bundle is blind for most of {where}. Check that it shows '{bundle.task}' "
            "from the same camera, or train a new bundle on it."
        )
    profile = fit_thresholds(bundle.profile, [versions(e, bundle, network) for e in fresh], rate)
    runs = [follow(profile, trace) for trace in traces]
    if count := sum(any(reading.blind for reading in run) for run in runs):
        log.warning("%d of %d episodes go blind, which the rate does not cover.", count, len(runs))
    ends = [(e, run) for e, run in zip(fresh, runs, strict=True) if not was_retried(e.episode)]
    if uncalled := [each.episode.name for each, run in ends if run[-1].outcome != "success"]:
        log.warning(
            "The bundle does not call %d of these %d episodes a success: %s. Watch them, as "
            "failures among them would loosen the alarms.",
            *(len(uncalled), len(runs), ", ".join(uncalled)),
        )
    calibration = supported_calibration(rate, judged, cross_validated=False)
    return replace(bundle, profile=profile, calibration=calibration)


def _setup_of(trace: Trace) -> int:
    return next((each.setup for _, each in reversed(trace) if isinstance(each, Evidence)), 0)
