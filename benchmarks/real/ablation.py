"""Judge the real sets' bundles without each alarm signal and each special case, in turn."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.real.figures import HEADER, cells
from benchmarks.real.sets import SPLITS, WITH_FAILURES, RealSet, is_even
from benchmarks.suite.bundle_cache import CachedBundle
from benchmarks.suite.tables import table
from benchmarks.suite.workers import worker_pool
from headway.core.alarms.anomaly_odds import AnomalyOdds
from headway.core.alarms.patch_anomaly import PatchAnomaly
from headway.core.alarms.signals import SIGNALS
from headway.core.alarms.wait import Wait
from headway.core.calibration import (
    Versions,
    fit_scales,
    fit_thresholds,
    with_margin,
    without_stalled,
)
from headway.core.config import PATCHES
from headway.core.estimation import heat_map
from headway.core.estimation.heat_map import Baseline
from headway.core.estimation.success import SuccessDetector
from headway.core.profile import Profile
from headway.errors import HeadwayError
from headway.evaluation.metrics import Verdict, basic_verdict
from headway.evaluation.replay import follow
from headway.recordings.episode import Episode
from headway_export.config import TrainingConfig

_CHANGES = {
    **{f"`{signal.name}`": (signal, "update", lambda *_: None) for signal in SIGNALS},
    "The limit of `anomaly_odds` for each stage": (AnomalyOdds, "stage_window", 1e3),
    "The stall's time for a second try": (Wait, "least_usual", 1e-2),
    "Ground made up counting as headway": (Wait, "_retrying", False),
    "The stall's allowance for a slow run": (Wait, "slowest", 1.0),
    "The patches' baseline": (Baseline, "update", lambda *_: 0.0),
    "The robot's lower weight in the bank": (heat_map, "PATCHES", replace(PATCHES, robot_weight=1)),
    "The lower weight of unchanged patches": (PatchAnomaly, "unchanged_weight", 1.0),
    "The result check": (SuccessDetector, "_result_probability", lambda *_: 1.0),
}
"""What is taken away, with the attribute that is changed for it, and its new value."""


def ablate(trained: CachedBundle, runs: Sequence[Episode]) -> dict[str, list[Verdict]]:
    """Each variant's verdicts, with its limits fitted anew."""
    trained.train()
    traces, whole = [trained.observe(each).trace for each in runs], trained.bundle.profile
    every = list(trained.held_out().values())
    held_out = without_stalled(whole, every)

    def verdicts(profile: Profile, demos: Sequence[Versions] = held_out) -> list[Verdict]:
        rate = trained.config.false_alarm_rate
        profile = with_margin(fit_thresholds(fit_scales(profile, demos), demos, rate))
        return [
            basic_verdict(run.name, run.outcome or "success", follow(profile, trace), run.onset)
            for run, trace in zip(runs, traces, strict=True)
        ]

    results = {"Nothing": verdicts(whole)}
    for title, change in _CHANGES.items():
        with patch.object(*change):
            results[title] = verdicts(whole)
    return results | {"Leaving out a stalled demonstration": verdicts(whole, every)}


def _ablate_set(real: RealSet, cache: Path, seed: int, tuning: bool) -> dict[str, list[Verdict]]:
    runs = [each for each in real.split()[1] if is_even(each.name) or not tuning]
    return ablate(real.cached_bundle(cache, TrainingConfig(seed=seed)), runs)


def main(words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real.ablation", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--sets", nargs="+", choices=SPLITS, default=list(WITH_FAILURES))
    parser.add_argument("--tuning", action="store_true", help="judge the even runs alone")
    parser.add_argument("--seed", type=int, default=TrainingConfig.seed)
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    given = parser.parse_args(words)
    sets = [RealSet(name, tuple(given.data)) for name in given.sets]
    work = partial(_ablate_set, cache=given.cache, seed=given.seed, tuning=given.tuning)
    with worker_pool() as pool:
        results = list(pool.map(work, sets))
    rows = ([title, *cells([v for each in results for v in each[title]])] for title in results[0])
    print(table(f"{', '.join(given.sets)} together", ["Without", *HEADER[1:]], rows))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except HeadwayError as error:
        sys.exit(f"error: {error}")
