"""How often `completed` is right on real recordings, when the demonstrations' stages are marked."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import inf
from pathlib import Path

import numpy as np

from benchmarks.real.sets import RealSet, is_even
from benchmarks.real.stages import PEGS_LIFTED, marked
from benchmarks.suite.baselines import by_progress, memoryless
from benchmarks.suite.bundle_cache import CachedBundle
from benchmarks.suite.tables import count, table
from benchmarks.suite.workers import worker_pool
from headway.core.calibration import Trace
from headway.core.profile import Profile
from headway.core.reading import Event, Reading
from headway.evaluation.replay import follow
from headway_export.config import TrainingConfig

SETS = ("peg", "book")
HEADER = ["Set", "Memory", "Failures: right at the end", "Even", "Odd"]
HEADER += ["Successes: right at the end", "Lifted before the success", "Never undone"]
HEADER += ["Empty hands that never lift", "Calls that are true", "Their mean confidence"]


def without_alarms(profile: Profile, trace: Trace) -> list[Reading]:
    return follow(replace(profile, thresholds=replace(profile.thresholds, alarm=inf)), trace)


MEMORIES: dict[str, Callable[[Profile, Trace], list[Reading]]] = {
    "Headway": follow,
    "Without alarms": without_alarms,
    "By progress": by_progress,
    "Off": memoryless,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.real.memory", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--tuning", action="store_true", help="judge the even runs alone")
    parser.add_argument("--seed", type=int, default=TrainingConfig.seed)
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    arguments = parser.parse_args()
    sets = [RealSet(name, tuple(arguments.data)) for name in SETS]
    work = partial(measure, cache=arguments.cache, seed=arguments.seed, tuning=arguments.tuning)
    with worker_pool() as pool:
        found = pool.map(work, sets)
        print(table("Memory", HEADER, (row for rows in found for row in rows)))


def measure(real: RealSet, *, cache: Path, seed: int, tuning: bool) -> list[list[str]]:
    demos, runs = real.split()
    demos = [marked(real.name, demo) for demo in demos]
    trained = CachedBundle.of(cache, f"{real.name}-marked", demos, TrainingConfig(seed=seed))
    trained.train()
    profile = trained.bundle.profile
    traces = {run: trained.observe(run).trace for run in runs if is_even(run.name) or not tuning}
    rows = []
    for name, memory in MEMORIES.items():
        readings = {run: memory(profile, trace) for run, trace in traces.items()}
        bad = {r.name: own for r, own in readings.items() if r.outcome == "failure"}
        good = [own for run, own in readings.items() if run.outcome != "failure"]
        right = {run: not own[-1].completed for run, own in bad.items()}
        columns = (
            list(right.values()),
            *([v for run, v in right.items() if is_even(run) == even] for even in (True, False)),
            [len(own[-1].completed) == len(profile.subgoals) for own in good],
            [any("lifted" in r.completed and not r.succeeded for r in own) for own in good],
            [_never_undone(own) for own in good],
        )
        calls = _peg_calls(good, bad) if real.name == "peg" else [""] * 3
        rows.append([real.name, name, *map(count, columns), *calls])
    return rows


def calls_of(readings: Iterable[Reading]) -> list[Event]:
    return [event for each in readings for event in each.events if event.kind == "subgoal_done"]


def calibration(calls: Sequence[tuple[Event, bool]]) -> list[str]:
    """How many of the calls are true, and their mean confidence."""
    mean = f"{np.mean([event.confidence or 0.0 for event, _ in calls]):.2f}" if calls else ""
    return [count([true for _, true in calls]), mean]


def _peg_calls(good: Sequence[list[Reading]], bad: dict[str, list[Reading]]) -> list[str]:
    empty = [own for run, own in bad.items() if run not in PEGS_LIFTED]
    calls = [(event, True) for own in good for event in calls_of(own)]
    for run, own in bad.items():
        calls += [(each, each.cause == "lifted" and run in PEGS_LIFTED) for each in calls_of(own)]
    return [count([not any(r.completed for r in own) for own in empty]), *calibration(calls)]


def _never_undone(readings: Sequence[Reading]) -> bool:
    return all(set(a.completed) <= set(b.completed) for a, b in pairwise(readings))


if __name__ == "__main__":
    main()
