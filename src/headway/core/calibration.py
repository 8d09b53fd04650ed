"""Fits the alarms to successful episodes that the network never trained on."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, inf

import numpy as np

from headway.arrays import Array
from headway.core.alarms import SHORTEST_STALL, SMALLEST_SETBACK, Symptoms
from headway.core.observation import Evidence, Observation
from headway.core.profile import Profile, Thresholds
from headway.core.tracker import Tracker

Trace = Sequence[tuple[float, Observation]]
"""An episode's observations, each with its time."""

NOVELTY_MARGIN = 2.0
LEAST_NOVELTY = 0.03
"""Blindness is for another scene altogether, not for an unusual moment in this one."""


def supported_rate(asked: float, episodes: int) -> float:
    """The false-alarm rate that so many episodes can promise, when `asked` is wanted."""
    return max(asked, 1 / (episodes + 1))


def episodes_needed(rate: float) -> int:
    return ceil(1 / rate - 1 - 1e-9)


def conformal_threshold(scores: Sequence[float], rate: float) -> float:
    """A bar that a fresh score of the same kind exceeds with probability at most `rate`."""
    rank = ceil((len(scores) + 1) * (1 - rate) - 1e-9)
    return sorted(scores)[rank - 1] if rank <= len(scores) else inf


def fit_scales(profile: Profile, traces: Sequence[Trace]) -> Profile:
    """Learn how long each part of the task takes, and how far progress wavers."""
    runs = [np.array(_symptoms(profile, trace)) for trace in traces]
    steps = np.linspace(0, 1, 21)
    # Each episode's longest wait near each step of progress.
    waits = np.array(
        [[run[np.abs(run[:, 0] - step) <= 0.1, 1].max(initial=0) for step in steps] for run in runs]
    )
    # A high quantile for each step would follow single episodes, and fresh ones would exceed it.
    shape = np.maximum(waits.mean(axis=0), SHORTEST_STALL / 2)
    worst = [(run[:, 1] / np.interp(run[:, 0], steps, shape)).max() for run in runs]
    return replace(
        profile,
        usual_wait=tuple(map(float, shape * max(_high(np.array(worst)), 1.0))),
        usual_setback=max(_high(np.array([run[:, 2].max() for run in runs])), SMALLEST_SETBACK),
    )


def fit_thresholds(profile: Profile, traces: Sequence[Trace], rate: float) -> Profile:
    """Set the alarms so that about `rate` of such successes raise any."""
    peaks = [max(max(s.scores(profile)) for s in _symptoms(profile, trace)) for trace in traces]
    novelties = [
        seen.novelty for trace in traces for _, seen in trace if isinstance(seen, Evidence)
    ]
    thresholds = replace(
        profile.thresholds,
        alarm=conformal_threshold(peaks, supported_rate(rate, len(traces))),
        novelty=max(NOVELTY_MARGIN * float(np.quantile(novelties or [0.0], 0.99)), LEAST_NOVELTY),
    )
    return replace(profile, thresholds=thresholds)


def _symptoms(profile: Profile, trace: Trace) -> list[Symptoms]:
    tracker = Tracker(replace(profile, thresholds=Thresholds(success=profile.thresholds.success)))
    symptoms = []
    for t, observation in trace:
        tracker.step(observation, t)
        symptoms.append(tracker.alarms.symptoms)
    return symptoms


def _high(values: Array) -> float:
    """A scale that grows with an outlier, so that one odd episode cannot mute the other alarm."""
    return float(values.mean() + 2 * values.std())
