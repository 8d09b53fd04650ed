"""Judge the real sets' bundles without each alarm signal and each special case, in turn."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.real.figures import HEADER, cells
from benchmarks.real.sets import SPLITS, WITH_FAILURES, RealSet, is_even
from benchmarks.suite.tables import table
from benchmarks.suite.workers import worker_pool
from headway.core.alarms.anomaly_odds import AnomalyOdds
from headway.core.alarms.patch_anomaly import PatchAnomaly
from headway.core.alarms.setback import Setback
from headway.core.alarms.signals import SIGNALS
from headway.core.alarms.wait import Wait
from headway.core.calibration import fit_scales, fit_thresholds
from headway.core.estimation.heat_map import Baseline
from headway.core.profile import Profile
from headway.errors import HeadwayError
from headway.evaluation.metrics import Verdict, basic_verdict
from headway.evaluation.replay import follow
from headway_export.config import TrainingConfig

Variant = tuple[str, Profile, AbstractContextManager[Any]]
"""A title, the profile to calibrate anew, and what is changed in the code meanwhile."""


def variants(whole: Profile) -> Iterator[Variant]:
    yield "Nothing", whole, nullcontext()
    for signal in SIGNALS:
        scales = {name: each for name, each in whole.scales.items() if name != signal.name}
        yield f"`{signal.name}`", replace(whole, scales=scales), nullcontext()
    for title, owner, name, value in (
        ("The floor of `anomaly_odds`", AnomalyOdds, "least", 1e-6),
        ("Its limit for each stage", AnomalyOdds, "stage_window", 1e3),
        ("The floor of `patch_anomaly`", PatchAnomaly, "floor", 1e-6),
        ("The floor of `setback`", Setback, "floor", 1e-6),
        ("The stall's time for a second try", Wait, "floor", 1e-2),
        ("The stall's margin", Wait, "floor_at", lambda *_: 1e-6),
        ("The stall's allowance for a slow run", Wait, "slowest", 1.0),
        ("The patches' baseline", Baseline, "update", lambda *_: 0.0),
    ):
        yield title, whole, patch.object(owner, name, value)
    unchecked = replace(whole, thresholds=replace(whole.thresholds, result=None))
    yield "The result check", unchecked, nullcontext()


def ablate(real: RealSet, cache: Path, seed: int, tuning: bool) -> dict[str, list[Verdict]]:
    trained = real.cached_bundle(cache, TrainingConfig(seed=seed))
    trained.train()
    runs = [each for each in real.split()[1] if is_even(each.name) or not tuning]
    traces, held_out = [trained.observe(each).trace for each in runs], trained.held_out()
    rate, results = trained.config.false_alarm_rate, {}
    for title, profile, change in variants(trained.bundle.profile):
        with change:
            profile = fit_thresholds(fit_scales(profile, held_out), held_out, rate)
            results[title] = [
                basic_verdict(run.name, run.outcome or "success", follow(profile, trace), run.onset)
                for run, trace in zip(runs, traces, strict=True)
            ]
    return results


def main(words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real.ablation", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--sets", nargs="+", choices=SPLITS, default=list(WITH_FAILURES))
    parser.add_argument("--tuning", action="store_true", help="judge the even runs alone")
    parser.add_argument("--seed", type=int, default=TrainingConfig.seed)
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    given = parser.parse_args(words)
    sets = [RealSet(name, tuple(given.data)) for name in given.sets]
    work = partial(ablate, cache=given.cache, seed=given.seed, tuning=given.tuning)
    with worker_pool() as pool:
        results = list(pool.map(work, sets))
    rows = ([title, *cells([v for each in results for v in each[title]])] for title in results[0])
    print(table(f"{', '.join(given.sets)} together", ["Without", *HEADER[1:]], rows))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except HeadwayError as error:
        sys.exit(f"error: {error}")
