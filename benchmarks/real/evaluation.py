"""Runs Headway and the baselines on one real set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.real.outlines import agreement
from benchmarks.real.pictures import draw_alarms
from benchmarks.real.probe import probe
from benchmarks.real.sets import WITH_FAILURES, RealSet, is_even
from benchmarks.suite.baselines import baselines
from benchmarks.suite.bundle_cache import CachedBundle
from benchmarks.suite.cache import SOURCES, cached, digest, of_sources
from headway.core.calibration import Trace, conformal_threshold, fit_thresholds, supported_rate
from headway.core.profile import Profile
from headway.core.reading import Reading
from headway.evaluation.controls import Controls
from headway.evaluation.metrics import Case, Share, Verdict, basic_verdict, judge
from headway.evaluation.replay import follow
from headway.recordings.episode import Episode
from headway_export.config import TrainingConfig

SPLITS = 1000
RATE = 0.2
"""The false-alarm rate to calibrate for. Half of a set's successes support no much lower one."""


@dataclass(frozen=True)
class SetResult:
    """The results on one real set, and the folder of its bundle."""

    verdicts: dict[str, list[Verdict]]
    """The verdicts of each monitor, by its name."""
    promised: float
    """The false-alarm rate that calibrating on half of the successes supports."""
    alarmed: Share
    """The successes that were alarmed, over all splits."""
    bundle: Path
    outlined: Share
    """The demonstrations in which the segmenter has outlined an object."""
    agreed: Share
    """The outlines on which the student finds it."""


def evaluate_set(
    real: RealSet, *, cache: Path, config: TrainingConfig, tuning: bool, alone: bool
) -> SetResult:
    """With `tuning`, only the even runs count. With `alone`, no baseline or control runs."""
    trained, (demos, runs) = real.cached_bundle(cache, config), real.split()
    trained.train()
    runs = [each for each in runs if is_even(each.name) or not tuning]
    profile, outputs = trained.bundle.profile, [trained.observe(each) for each in runs]
    readings = [follow(profile, each.trace) for each in outputs]
    draw_alarms(cache / f"alarms/{real.name}.png", list(zip(runs, readings, strict=True)))
    verdicts = {"Headway": _verdicts(runs, readings)}
    if not alone:
        verdicts["Headway"] = [
            verdict if run.outcome == "failure" else _with_controls(trained, run, each.trace)
            for run, each, verdict in zip(runs, outputs, verdicts["Headway"], strict=True)
        ]
        for name, monitor in baselines(trained).items():
            verdicts[name] = _verdicts(runs, [monitor(each) for each in outputs])
        if real.name in WITH_FAILURES:
            good = [demo for demo in demos if demo.outcome != "failure"]
            key = digest(of_sources(*SOURCES["probe"]), real, tuning)
            found = cached(cache / f"probe/{key}", list[list[Reading]], partial(probe, good, runs))
            verdicts["Patch probe"] = _verdicts(runs, found)
    successes = [s.trace for s, run in zip(outputs, runs, strict=True) if run.outcome != "failure"]
    outlined = Share(len({each.episode for each in trained.outlines()}), len(demos))
    promised, alarmed = _recalibrated(profile, () if alone else successes)
    return SetResult(verdicts, promised, alarmed, trained.folder, outlined, agreement(trained))


def _verdicts(runs: Sequence[Episode], readings: Sequence[Sequence[Reading]]) -> list[Verdict]:
    return [
        basic_verdict(run.name, run.outcome or "success", own, run.onset)
        for run, own in zip(runs, readings, strict=True)
    ]


def _with_controls(trained: CachedBundle, run: Episode, trace: Trace) -> Verdict:
    controls = Controls(trace[: len(trace) // 2 + 1], trained.observe(run, "held").trace)
    return judge(Case(run.name, trace, controls), partial(follow, trained.bundle.profile))


def _recalibrated(profile: Profile, successes: Sequence[Trace]) -> tuple[float, Share]:
    """Calibrate on half of the successes, and replay the other half, over many splits."""
    half, rng = len(successes) // 2, np.random.default_rng(0)
    if not half:
        return 1.0, Share(0, 0)
    peaks = [fit_thresholds(profile, [[trace]], RATE).peaks[0] for trace in successes]
    promised, alarmed, flags = supported_rate(RATE, half), {}, []
    for _ in range(SPLITS):
        order = rng.permutation(len(successes)).tolist()
        threshold = conformal_threshold([peaks[n] for n in order[:half]], promised)
        for number in order[half:]:
            if (number, threshold) not in alarmed:
                strict = replace(profile, thresholds=replace(profile.thresholds, alarm=threshold))
                readings = follow(strict, successes[number])
                alarmed[number, threshold] = any(r.stalled or r.failing for r in readings)
            flags.append(alarmed[number, threshold])
    return promised, Share.true(flags)
