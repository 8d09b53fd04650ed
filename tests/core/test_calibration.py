from dataclasses import replace
from math import inf

import numpy as np
import pytest

from headway.core.alarms.signals import signals_of
from headway.core.calibration import (
    at_rate,
    conformal_threshold,
    episodes_needed,
    fit_belief,
    fit_scales,
    fit_thresholds,
    stalled_episodes,
    supported_rate,
)
from headway.evaluation.replay import follow
from tests.core.evidence import LEVELS, PROFILE, moving, seeing, timed


@pytest.mark.parametrize(
    ("count", "rate", "rank"), [(19, 0.05, 19), (39, 0.05, 38), (9, 0.2, 8), (18, 0.05, inf)]
)
def test_the_threshold_is_the_conformal_rank(count, rate, rank):
    assert conformal_threshold(list(range(count, 0, -1)), rate) == rank


@pytest.mark.parametrize("count", range(5, 60))
def test_any_count_of_episodes_gives_a_finite_threshold(count):
    assert conformal_threshold(list(range(count)), supported_rate(0.01, count)) == count - 1


def test_five_percent_needs_nineteen_episodes():
    assert episodes_needed(0.05) == 19


def rough_success(rng):
    """It looks odd for a moment, pauses for a while, and then loses some ground."""
    slipped = 0.6 - rng.uniform(0.1, 0.45)
    pause = [seeing(0.6)] * round(5 * rng.exponential(1.5))
    odd = moving(0, 0.2, 1, 5, anomaly=rng.uniform(0.6, 1))
    steps = (
        odd + moving(0.2, 0.6, 2, 5) + pause + moving(0.6, slipped, 1, 5) + moving(slipped, 1, 3, 5)
    )
    return timed([*steps, seeing(1), seeing(1)], 5)


@pytest.mark.slow
def test_all_causes_together_keep_the_promised_rate():
    rng = np.random.default_rng(0)
    scaled = fit_scales(PROFILE, [[rough_success(rng)] for _ in range(20)])
    alarmed, kinds = [], set()
    for _ in range(30):
        profile = fit_thresholds(scaled, [[rough_success(rng)] for _ in range(14)], 0.2)
        for _ in range(10):
            readings = follow(profile, rough_success(rng))
            alarmed.append(any(reading.stalled or reading.failing for reading in readings))
            kinds |= {event.cause for reading in readings for event in reading.events}
    assert {"no_headway", "regressed", "unexpected_scene"} <= kinds
    assert np.mean(alarmed) == pytest.approx(0.2, abs=0.07)


def test_the_rate_sets_every_limit():
    rng = np.random.default_rng(0)
    episodes = [[rough_success(rng)] for _ in range(20)]
    profile = fit_thresholds(fit_scales(PROFILE, episodes), episodes, 0.05)
    limits = [
        [signal.limit(0.5) for signal in signals_of(at_rate(profile, rate))]
        for rate in (0.05, 0.3, 0.6, 0.9)
    ]
    assert (np.diff(limits, axis=0) < 0).all()


@pytest.mark.parametrize(
    ("pauses", "stalled"),
    [
        ([0, 0.2, 0, 8, 0.4, 0, 0.2], [3]),
        ([0, 0.2, 0, 1, 0.4, 0, 0.2], []),
        ([4, 5, 3, 8, 4, 6, 5], []),
        ([0, 0, 8], []),
    ],
)
def test_only_a_rare_long_halt_is_taken_for_a_true_stall(pauses, stalled):
    def pausing(seconds):
        halt = [seeing(0.5)] * round(5 * seconds)
        return [timed(moving(0, 0.5, 3, 5) + halt + moving(0.5, 1, 3, 5), 5)]

    assert stalled_episodes(PROFILE, [pausing(each) for each in pauses]) == stalled


def test_a_faint_peak_at_an_early_stage_does_not_hold_the_belief_back():
    def frame(progress):
        seen, broad = seeing(progress), np.exp(-(((LEVELS - progress) / 0.15) ** 2) / 2)
        faint = 0.05 * (abs(LEVELS - 0.2) < 0.01)
        return replace(seen, progress=0.95 * broad / broad.sum() + faint)

    trace = timed([frame(each) for each in np.linspace(0, 1, 60)], 10)
    assert follow(PROFILE, trace)[50].progress < 0.4
    assert follow(fit_belief(PROFILE, [[trace]]), trace)[50].progress > 0.7
