"""Run the simulated suite. Stop it at any time: it resumes from its cache."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.real.sets import RealSet
from benchmarks.suite import tables
from benchmarks.suite.bundle_cache import CachedBundle
from benchmarks.suite.episode_sets import Seeds
from benchmarks.suite.other_tasks import run_on_other_tasks
from benchmarks.suite.renders import Render
from benchmarks.suite.simulated import Suite
from benchmarks.suite.workers import worker_pool
from headway.sim.tasks import COMPOSITIONS, SKILLS, TASKS
from headway_export.config import TrainingConfig

OTHER_ROBOTS = ("cube", "g1-can", "cr5-banana")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suite", description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="real sets, to show as other robots")
    parser.add_argument("--quick", action="store_true", help="one small task, and no real set")
    parser.add_argument("--seeds", choices=("reporting", "tuning"), default="reporting")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, help="only these, with their skills")
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    arguments = parser.parse_args()
    # A quick run is for trying changes, so it must not look at the reporting seeds.
    seeds: Seeds = "tuning" if arguments.quick else arguments.seeds
    config = TrainingConfig()
    suite = Suite(arguments.cache, seeds, arguments.quick, config, arguments.tasks or ())
    names = OTHER_ROBOTS if arguments.data and not arguments.quick else ()
    if missing := [name for name in names if not (arguments.data / name).is_dir()]:
        parser.error(f"{arguments.data} lacks {', '.join(missing)}. See docs/figures.md.")
    sets = [RealSet(name, (arguments.data,)) for name in names]

    with worker_pool() as pool:

        def run_stage(stage: str, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            print(f"{stage} ({len(items)})...", file=sys.stderr)
            return list(pool.map(work, items))

        renders = {render for task in suite.tasks for _, render in suite.renders(task)}
        run_stage("Rendering", Render.ensure, list(renders))
        bundles = {
            task: suite.cached_bundle(task) for task in suite.tasks if task not in COMPOSITIONS
        }
        bundles |= {real.name: real.cached_bundle(arguments.cache, config) for real in sets}
        run_stage("Training", CachedBundle.train, list(bundles.values()))
        results = [
            result
            for some in run_stage("Evaluating", suite.results, suite.tasks)
            for result in some
        ]
        videos = {
            t: [f.episode for f in suite.group(t, "success")] for t in suite.tasks if t in SKILLS
        }
        videos |= {real.name: real.split()[1] for real in sets}
        run = partial(run_on_other_tasks, videos)
        others = [
            row
            for rows in run_stage("Running on other tasks", run, list(bundles.values()))
            for row in rows
        ]

    def pause(task: str) -> float:
        skills = [step.name for step in TASKS[task].steps] if task in COMPOSITIONS else [task]
        return max(f.truth.longest_pause for name in skills for f in suite.group(name, "demo"))

    spoiled = sum(not render.as_meant for render in renders)
    print(f"{len(renders)} episodes on {seeds} seeds. In {spoiled}, physics spoiled the script.")
    print(tables.tasks(results), end="")
    print(tables.faults(results, {task: pause(task) for task in suite.tasks}), end="")
    print(
        tables.false_alarms(results),
        tables.successes(results),
        tables.memory(results),
        sep="",
        end="",
    )
    print(tables.other_tasks(others), end="")


if __name__ == "__main__":
    main()
