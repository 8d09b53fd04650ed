"""How far dishwasher's subgoals are from their marks, leaving each success out in turn."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.real.memory import calibration, calls_of
from benchmarks.real.sets import RealSet
from benchmarks.suite.baselines import by_progress
from benchmarks.suite.bundle_cache import CachedBundle
from benchmarks.suite.tables import count, table
from benchmarks.suite.workers import worker_pool
from headway.core.reading import Event, Reading
from headway.evaluation.config import EVALUATION
from headway.evaluation.replay import follow
from headway.evaluation.subgoal_errors import episode_errors
from headway.recordings.episode import Episode
from headway_export.config import TrainingConfig

MEMORIES = {"Headway": follow, "By progress": by_progress}
TOLERANCE = EVALUATION.subgoal_tolerance[0]
TRUE_IN_FAILURES = "at counter"
"""Every failure gets to the counter, and none lifts the plate."""
HEADER = ["Memory", "On time", "Over 3 s", "Median error, s", "Worst, s"]
HEADER += ["Failures with nothing false", "Calls that are true", "Their mean confidence"]
Fold = dict[str, list[list[Reading]]]
"""For each memory, the readings of the success that was left out, and then of each failure."""


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.real.subgoal_times", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the set")
    parser.add_argument("--seed", type=int, default=TrainingConfig.seed)
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    arguments = parser.parse_args()
    demos, runs = RealSet("dishwasher", tuple(arguments.data)).split()
    successes = [each for each in demos + runs if each.outcome == "success"]
    work = partial(leave_out, demos + runs, arguments.cache, TrainingConfig(seed=arguments.seed))
    with worker_pool() as pool:
        folds = list(pool.map(work, successes))
    names = [name for name, _ in successes[0].subgoals]
    late = []
    for each, fold in zip(successes, folds, strict=True):
        errors = episode_errors(fold["Headway"][0], each.subgoals)
        late.append([each.name, *(f"{errors[name]:+.1f}" for name in names)])
    print(table("Seconds late", ["Left out", *names], late))
    print(table("Subgoal times", HEADER, (row(name, successes, folds) for name in MEMORIES)))


def leave_out(
    episodes: Sequence[Episode], cache: Path, config: TrainingConfig, left_out: Episode
) -> Fold:
    demos = [each for each in episodes if each.outcome == "success" and each != left_out]
    trained = CachedBundle.of(cache, f"dishwasher-without-{left_out.name}", demos, config)
    trained.train()
    judged = [left_out, *(each for each in episodes if each.outcome == "failure")]
    traces, profile = [trained.observe(each).trace for each in judged], trained.bundle.profile
    return {name: [memory(profile, each) for each in traces] for name, memory in MEMORIES.items()}


def row(name: str, successes: Sequence[Episode], folds: Sequence[Fold]) -> list[str]:
    errors: list[float] = []
    calls: list[tuple[Event, bool]] = []
    clean = []
    for episode, (good, *bad) in zip(successes, (fold[name] for fold in folds), strict=True):
        errors += map(abs, episode_errors(good, episode.subgoals).values())
        marks = dict(episode.subgoals)
        calls += [(each, each.t >= marks[each.cause] - TOLERANCE) for each in calls_of(good)]
        for own in map(calls_of, bad):
            calls += [(each, each.cause == TRUE_IN_FAILURES) for each in own]
            clean.append(all(each.cause == TRUE_IN_FAILURES for each in own))
    shares = count([each <= TOLERANCE for each in errors]), count([each > 3 for each in errors])
    seconds = f"{np.median(errors):.1f}", f"{max(errors):.1f}"
    return [name, *shares, *seconds, count(clean), *calibration(calls)]


if __name__ == "__main__":
    main()
