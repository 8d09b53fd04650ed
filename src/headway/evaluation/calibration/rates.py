"""The table that `headway calibrate` prints: what each false-alarm rate catches and costs."""

from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from headway.core.alarms.signals import stall_limits
from headway.core.calibration import at_rate, episodes_needed
from headway.evaluation.config import EVALUATION
from headway.evaluation.metrics import alarmed_times
from headway.evaluation.replay import Observed, follow
from headway.runtime.bundle import Bundle

HEADER = ("False-alarm rate", "Successes alarmed", "Failures alarmed", "Median time", "Stall")


def rows(bundle: Bundle, failures: Sequence[Observed]) -> Iterator[list[str]]:
    peaks, own = bundle.profile.peaks, bundle.calibration.false_alarm_rate
    strictest = 1 / (len(peaks) + 1)
    failures = _not_trained_on(bundle, failures)
    for rate in sorted(
        {own, strictest, *(r for r in EVALUATION.listed_rates if r > strictest)}, reverse=True
    ):
        profile = at_rate(bundle.profile, rate)
        runs = (alarmed_times(follow(profile, e.trace), e.episode.false_alarms) for e in failures)
        caught = [times[0] for times in runs if times]
        wait = max(stall_limits(profile))
        yield [
            # Rounded up, so that a rule can ask for the rate as it is printed.
            f"{np.ceil(rate * 1e4 - 1e-6) / 100:g}%" + " (the bundle's)" * (rate == own),
            f"{sum(peak > profile.thresholds.alarm for peak in peaks)} of {len(peaks)}",
            f"{len(caught)} of {len(failures)}" if failures else "",
            f"at {median(caught):.1f} s" if caught else "",
            f"within {wait:.1f} s",
        ]


def footnote(bundle: Bundle, failures: Sequence[Observed]) -> str:
    count = len(bundle.profile.peaks)
    words = "A recovery rule may ask for any rate in the table's range."
    if stricter := [rate for rate in EVALUATION.listed_rates if episodes_needed(rate) > count]:
        words += f" {stricter[0]:.1%} takes {episodes_needed(stricter[0])} successes."
    if not _not_trained_on(bundle, failures):
        words += " Add failed episodes to see what each rate catches."
    else:
        words += " Alarms count at any time here, from the episode's start and not from an onset."
    return words


def _not_trained_on(bundle: Bundle, failures: Sequence[Observed]) -> list[Observed]:
    return [each for each in failures if each.fingerprint not in bundle.trained_on]
