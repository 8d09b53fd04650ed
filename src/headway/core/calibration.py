"""Fits the alarms to successful episodes that the network never trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil, inf

import numpy as np

from headway.core.alarms.signal import AlarmSignal
from headway.core.alarms.signals import signals_of
from headway.core.alarms.wait import Wait
from headway.core.arrays import Array
from headway.core.config import CALIBRATION, TRACKER
from headway.core.estimation.belief import Belief
from headway.core.observation import Evidence, Observation
from headway.core.profile import Band, Profile
from headway.core.tracker import Tracker

Trace = Sequence[tuple[float, Observation]]
"""An episode's observations, each with its time."""
Versions = Sequence[Trace]
"""An episode as all cameras see it, and then without each camera that may be lost."""


def supported_rate(asked: float, episodes: int) -> float:
    """The false-alarm rate that so many episodes can promise, when `asked` is wanted."""
    return max(asked, 1 / (episodes + 1))


def episodes_needed(rate: float) -> int:
    return ceil(1 / rate - 1 - 1e-9)


def conformal_threshold(scores: Sequence[float], rate: float) -> float:
    """A threshold that a fresh score of the same kind exceeds with probability at most `rate`."""
    rank = ceil((len(scores) + 1) * (1 - rate) - 1e-9)
    return sorted(scores)[rank - 1] if rank <= len(scores) else inf


def at_rate(profile: Profile, rate: float) -> Profile:
    """The profile with the threshold that its stored scores give for another false-alarm rate.

    Another setup with too few scores stays as it is, and its alarms state their own rate.
    """
    thresholds = replace(profile.thresholds, alarm=conformal_threshold(profile.peaks, rate))
    others = tuple(
        at_rate(each, rate) if len(each.peaks) >= episodes_needed(rate) else each
        for each in profile.other_setups
    )
    return replace(profile, thresholds=thresholds, other_setups=others)


def fit_belief(profile: Profile, episodes: Sequence[Versions]) -> Profile:
    """Choose how far the belief trusts the network, by how steadily the successes then advance."""

    def error(candidate: Profile) -> float:
        errors = []
        for trace, *_ in episodes:
            belief, start = Belief(candidate), trace[0][0]
            seen = [(t, each) for t, each in trace if isinstance(each, Evidence)]
            for (last, _), (t, evidence) in pairwise(seen[:1] + seen):
                belief.update(evidence, t - last)
                errors.append((belief.progress - (t - start) / (trace[-1][0] - start)) ** 2)
        return sum(errors)

    return min((replace(profile, full_peak=each) for each in CALIBRATION.full_peaks), key=error)


def stalled_episodes(profile: Profile, episodes: Sequence[Versions]) -> list[int]:
    """The few successes that plainly halted, and took longer for it. Their stalls are true ones."""
    if len(episodes) < CALIBRATION.fewest_episodes + 1:
        return []
    lengths = np.array([trace[-1][0] - trace[0][0] for trace, *_ in episodes])
    waits = np.array(
        [
            max(each.alarms.signals[Wait.name].value for each in _replayed(profile, one[:1]))
            for one in episodes
        ]
    )
    slowest = np.argsort(-waits)[: max(int(CALIBRATION.most_stalled * len(waits)), 1)]
    long = waits > CALIBRATION.stalled_factor * np.median(waits) + TRACKER.retry_seconds
    delayed = lengths - np.median(lengths) > waits / 2
    return [int(number) for number in slowest if long[number] and delayed[number]]


def without_stalled(profile: Profile, episodes: Sequence[Versions]) -> list[Versions]:
    stalled = stalled_episodes(profile, episodes)
    return [each for number, each in enumerate(episodes) if number not in stalled]


def fit_scales(profile: Profile, episodes: Sequence[Versions]) -> Profile:
    """Learn how much of each signal is usual, and for a wait, how long each stage takes."""
    runs = [
        np.array([[(s.stage, s.value) for s in each.alarms.signals.values()] for each in steps])
        for steps in (_replayed(profile, versions) for versions in episodes)
    ]
    scales = {
        signal.name: _usual(signal, [run[:, number].T for run in runs])
        for number, signal in enumerate(signals_of(profile))
    }
    return replace(profile, scales=scales)


def fit_result(profile: Profile, episodes: Sequence[Versions], slack: float = 1) -> Profile:
    """Learn how near a success comes to the others' ends. `slack` raises the least limit."""
    nearest = [
        min(each.success.result_distance for each in _replayed(profile, [trace]))
        for trace, *_ in episodes
    ]
    reached = [distance for distance in nearest if distance < inf] or [CALIBRATION.least_result]
    limit = float(np.quantile(reached, CALIBRATION.result_quantile)) * (
        1 + CALIBRATION.result_margin / len(reached)
    )
    result = max(limit, slack * CALIBRATION.least_result)
    return replace(profile, thresholds=replace(profile.thresholds, result=result))


def fit_thresholds(profile: Profile, episodes: Sequence[Versions], rate: float) -> Profile:
    """Set the alarms so that about `rate` of such successes raise any."""
    peaks = [max(each.alarms.score for each in _replayed(profile, one)) for one in episodes]
    frames = (seen for versions in episodes for trace in versions for _, seen in trace)
    novelties = [seen.novelty for seen in frames if isinstance(seen, Evidence)]
    thresholds = replace(
        profile.thresholds,
        alarm=conformal_threshold(peaks, supported_rate(rate, len(episodes))),
        novelty=max(
            CALIBRATION.novelty_margin
            * float(np.quantile(novelties or [0.0], CALIBRATION.novelty_quantile)),
            CALIBRATION.least_novelty,
        ),
    )
    return replace(profile, thresholds=thresholds, peaks=tuple(sorted(map(float, peaks))))


def with_margin(profile: Profile) -> Profile:
    """Widen thresholds whose episodes also set the scales, which fit no new one so well."""
    factor = 1 + 1 / len(profile.peaks)
    thresholds = replace(profile.thresholds, alarm=factor * profile.thresholds.alarm)
    return replace(profile, thresholds=thresholds, peaks=tuple(factor * p for p in profile.peaks))


def fit_band(profile: Profile, episodes: Sequence[Versions]) -> Profile:
    """Learn the progress that eight in ten successes have at each time."""
    curves = []
    for trace, *_ in episodes:
        tracker = _without_alarms(profile)
        curves.append([(t, tracker.step(observation, t).progress) for t, observation in trace])
    return replace(profile, band=typical_band(curves))


def _without_alarms(profile: Profile) -> Tracker:
    thresholds = replace(profile.thresholds, alarm=inf, novelty=inf)
    return Tracker(replace(profile, thresholds=thresholds))


def _replayed(profile: Profile, versions: Versions) -> Iterator[Tracker]:
    """Yield the tracker after each frame."""
    for trace in versions:
        tracker = _without_alarms(profile)
        for t, observation in trace:
            tracker.step(observation, t)
            yield tracker


def _usual(signal: AlarmSignal, runs: Sequence[Array]) -> tuple[float, ...]:
    """The signal's usual size, from runs that are each a row of stages and a row of values."""
    if not signal.by_stage:
        return (
            max(_upper_bound(np.array([values.max() for _, values in runs])), signal.least_usual),
        )
    progress_scale = signal.profile.progress_scale
    steps = np.linspace(0, 1, round(CALIBRATION.stages / progress_scale) + 1)
    peaks = [
        [
            values[np.abs(stages - step) <= signal.stage_window * progress_scale].max(initial=0)
            for step in steps
        ]
        for stages, values in runs
    ]
    # A high quantile for each step would follow single episodes, and fresh ones would exceed it.
    shape = np.mean(peaks, axis=0) + signal.least_usual
    worst = [(values / np.interp(stages, steps, shape)).max() for stages, values in runs]
    return tuple(map(float, shape * max(_upper_bound(np.array(worst)), 1.0)))


def _upper_bound(values: Array) -> float:
    """A scale that grows with an outlier, so that one episode cannot mute the other alarms."""
    return float(max(values.mean() + 2 * values.std(), values.max() / CALIBRATION.highest_score))


def typical_band(curves: Sequence[Sequence[tuple[float, float]]]) -> Band:
    """The progress that successes usually have at each time, from their curves."""
    if not curves:
        return ()
    times = np.linspace(0, np.quantile([curve[-1][0] for curve in curves], 0.9), 40)
    progress = [np.interp(times, *np.transpose(curve)) for curve in curves]
    rows = np.column_stack([times, *np.quantile(progress, [0.1, 0.9], axis=0)])
    return tuple((t, low, high) for t, low, high in rows.round(3).tolist())
