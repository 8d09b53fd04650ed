"""Simpler monitors. Each is fitted to the bundle's demonstrations, with the same promised rate."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.suite.bundle_cache import CachedBundle, EpisodeOutputs
from headway.core.calibration import Trace, conformal_threshold, supported_rate
from headway.core.observation import Evidence
from headway.core.plans.step import Step
from headway.core.profile import Profile, Subgoal, Thresholds
from headway.core.reading import Reading
from headway.evaluation.metrics import clock
from headway.evaluation.replay import follow

AnyMonitor = Callable[[EpisodeOutputs], Sequence[Reading]]
NAV2_GAIN = 0.1
"""The gain in progress that restarts the Nav2 baseline's timer."""


def baselines(trained: CachedBundle) -> dict[str, AnyMonitor]:
    episodes = [demo for demo in trained.demos if demo.outcome != "failure"]
    demos, profile = [trained.observe(each) for each in episodes], trained.bundle.profile
    rate = supported_rate(trained.config.false_alarm_rate, len(demos))
    ends = [
        each.subgoals[-1][1] if each.subgoals else 0.9 * demo.trace[-1][0]
        for each, demo in zip(episodes, demos, strict=True)
    ]
    return {
        "Clock": lambda outputs: clock(profile.duration)(outputs.trace),
        "Time-out": time_out([demo.trace[-1][0] for demo in demos], rate),
        "Nav2": nav2(profile, demos, rate),
        "One frame": one_frame(demos, ends),
    }


def time_out(lengths: Sequence[float], rate: float) -> AnyMonitor:
    """An alarm when the episode outlasts the demonstrations."""
    limit = conformal_threshold(lengths, rate)
    return lambda outputs: [Reading(t, stalled=t > limit) for t, _ in outputs.trace]


def nav2(profile: Profile, demos: Sequence[EpisodeOutputs], rate: float) -> AnyMonitor:
    """Nav2's progress checker, given Headway's progress: too small a gain in a set time."""
    quiet = replace(profile, thresholds=Thresholds())

    def waits(outputs: EpisodeOutputs) -> list[float]:
        best, since, waited = 0.0, 0.0, []
        for reading in follow(quiet, outputs.trace):
            if reading.succeeded or reading.progress >= best + NAV2_GAIN:
                best, since = reading.progress, reading.t
            waited.append(reading.t - since)
        return waited

    limit = conformal_threshold([max(waits(demo)) for demo in demos], rate)
    return lambda outputs: [
        Reading(t, stalled=wait > limit)
        for (t, _), wait in zip(outputs.trace, waits(outputs), strict=True)
    ]


def one_frame(demos: Sequence[EpisodeOutputs], ends: Sequence[float]) -> AnyMonitor:
    """A linear classifier of finished against unfinished frames, on Headway's encoder."""
    features = np.concatenate([demo.features for demo in demos]).astype(float)
    done = np.concatenate([_times(demo) >= end for demo, end in zip(demos, ends, strict=True)])
    mean, scale = features.mean(axis=0), features.std(axis=0) + 1e-3

    def inputs(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([(rows.reshape(-1, len(mean)) - mean) / scale, np.ones(len(rows))])

    x = inputs(features)
    weights, ridge = np.zeros(x.shape[1]), 10 * np.eye(x.shape[1])
    for _ in range(10):  # Newton's method for logistic regression.
        p = _sigmoid(x @ weights)
        weights -= np.linalg.solve(
            x.T * (p * (1 - p)) @ x + ridge, x.T @ (p - done) + ridge @ weights
        )

    def monitor(outputs: EpisodeOutputs) -> list[Reading]:
        chances = zip(_times(outputs), _sigmoid(inputs(outputs.features) @ weights), strict=True)
        return [Reading(t, success_probability=p, succeeded=p > 0.5) for t, p in chances]

    return monitor


def _times(outputs: EpisodeOutputs) -> np.ndarray:
    return np.array([t for t, each in outputs.trace if isinstance(each, Evidence)])


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


def by_progress(profile: Profile, trace: Trace) -> list[Reading]:
    """Headway with no subgoal detectors: each subgoal is done when progress passes it."""
    subgoals = tuple(Subgoal(each.name, each.progress) for each in profile.subgoals)
    return follow(replace(profile, subgoals=subgoals), trace)


def memoryless(profile: Profile, trace: Trace) -> list[Reading]:
    """Headway's network with memory off: each reading comes from one frame alone."""

    def read(t: float, evidence: Evidence) -> Reading:
        done = evidence.success > profile.thresholds.success
        progress = 1.0 if done else float(evidence.progress.argmax() / (len(evidence.progress) - 1))
        passed = (s for s in profile.subgoals if done or progress >= s.progress < 1)
        completed = tuple(subgoal.name for subgoal in passed)
        return Reading(t, progress, 0.0, evidence.success, done, completed=completed)

    return [
        read(t, evidence) if isinstance(evidence, Evidence) else Reading(t) for t, evidence in trace
    ]


def memoryless_plan(steps: Sequence[Step], traces: Sequence[Trace]) -> list[Reading]:
    """`memoryless` for a plan, whose progress is its steps' mean, weighted by duration."""
    weights = [step.profile.duration for step in steps]
    runs = [memoryless(step.profile, traces[step.skill]) for step in steps]
    return [
        Reading(
            t=now[0].t,
            progress=float(np.average([each.progress for each in now], weights=weights)),
            succeeded=all(each.succeeded for each in now),
            completed=tuple(name for each in now for name in each.completed),
        )
        for now in zip(*runs, strict=True)
    ]
