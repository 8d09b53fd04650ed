"""Fits the alarms to successful episodes that the network never trained on."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, inf

import numpy as np

from headway.arrays import Array
from headway.core.band import typical_band
from headway.core.observation import Evidence, Observation
from headway.core.profile import Profile, Thresholds
from headway.core.symptoms import Symptoms, floors
from headway.core.tracker import Tracker

Trace = Sequence[tuple[float, Observation]]
"""An episode's observations, each with its time."""
Versions = Sequence[Trace]
"""An episode as all cameras see it, and then without each camera that may be lost."""

FEWEST_EPISODES = 5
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


def fit_scales(profile: Profile, episodes: Sequence[Versions]) -> Profile:
    """Learn how long each part of the task takes, and how much of each symptom is usual."""
    runs = [np.array(_symptoms(profile, versions)) for versions in episodes]
    least, steps = floors(profile), np.linspace(0, 1, round(20 / profile.grain) + 1)
    # Each episode's longest wait near each step of progress.
    near = 0.2 * profile.grain
    waits = np.array(
        [[run[np.abs(run[:, 0] - s) <= near, 1].max(initial=0) for s in steps] for run in runs]
    )
    # A high quantile for each step would follow single episodes, and fresh ones would exceed it.
    shape = np.maximum(waits.mean(axis=0), least.waited / 4)
    worst = [(run[:, 1] / np.interp(run[:, 0], steps, shape)).max() for run in runs]
    peaks = np.array([run.max(axis=0) for run in runs])
    usual = Symptoms(*(max(_high(peak), floor) for peak, floor in zip(peaks.T, least, strict=True)))
    return replace(
        profile,
        usual_wait=tuple(map(float, shape * max(_high(np.array(worst)), 1.0))),
        usual_setback=usual.setback,
        usual_oddity=usual.oddity,
        usual_strain=usual.strain,
        usual_skip=usual.skipped,
    )


def fit_thresholds(profile: Profile, episodes: Sequence[Versions], rate: float) -> Profile:
    """Set the alarms so that about `rate` of such successes raise any."""
    peaks = [max(s.score(profile) for s in _symptoms(profile, versions)) for versions in episodes]
    frames = (seen for versions in episodes for trace in versions for _, seen in trace)
    novelties = [seen.novelty for seen in frames if isinstance(seen, Evidence)]
    thresholds = replace(
        profile.thresholds,
        alarm=conformal_threshold(peaks, supported_rate(rate, len(episodes))),
        novelty=max(NOVELTY_MARGIN * float(np.quantile(novelties or [0.0], 0.99)), LEAST_NOVELTY),
    )
    return replace(profile, thresholds=thresholds, peaks=tuple(sorted(map(float, peaks))))


def fit_band(profile: Profile, episodes: Sequence[Versions]) -> Profile:
    """Learn the progress that eight in ten successes have at each time."""
    curves = []
    for trace, *_ in episodes:
        tracker = Tracker(replace(profile, thresholds=Thresholds(profile.thresholds.success)))
        curves.append([(t, tracker.step(observation, t).progress) for t, observation in trace])
    return replace(profile, band=typical_band(curves))


def _symptoms(profile: Profile, versions: Versions) -> list[Symptoms]:
    symptoms = []
    for trace in versions:
        tracker = Tracker(replace(profile, thresholds=Thresholds(profile.thresholds.success)))
        for t, observation in trace:
            tracker.step(observation, t)
            symptoms.append(tracker.examiner.symptoms)
    return symptoms


def _high(values: Array) -> float:
    """A scale that grows with an outlier, so that one odd episode cannot mute the other alarms."""
    return float(values.mean() + 2 * values.std())
