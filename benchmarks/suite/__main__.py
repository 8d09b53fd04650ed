"""Run the simulated suite and the real sets. Stop it at any time: it resumes from its cache."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.suite import tables
from benchmarks.suite.films import Film
from benchmarks.suite.real import SETS, SPLITS, RealSets
from benchmarks.suite.roster import Seeds
from benchmarks.suite.simulated import Suite
from benchmarks.suite.strangers import meet
from benchmarks.suite.studio import Studio
from headway.sim.tasks import COMPOSITIONS, SKILLS, TASKS
from headway_export.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suite", description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="holds cube, g1-can and cr5-banana")
    parser.add_argument("--quick", action="store_true", help="one small task, and no real set")
    parser.add_argument("--seeds", choices=("reporting", "tuning"), default="reporting")
    parser.add_argument("--sets", nargs="*", choices=SETS, default=SPLITS, help="the real ones")
    parser.add_argument("--network", choices=("auto", "student", "large"), default="auto")
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    arguments = parser.parse_args()
    # A quick run is for trying changes, so it must not look at the reporting seeds.
    seeds: Seeds = "tuning" if arguments.quick else arguments.seeds
    settings = Settings(network=arguments.network)
    suite = Suite(arguments.cache, seeds, arguments.quick, settings)
    real = RealSets(arguments.cache, arguments.data, seeds == "tuning", settings)
    sets = real.names if arguments.data and not arguments.quick else ()
    sets = tuple(name for name in sets if name in arguments.sets)
    if missing := [
        name for name in sets if name in SPLITS and not (arguments.data / name).is_dir()
    ]:
        parser.error(f"{arguments.data} lacks {', '.join(missing)}. See docs/figures.md.")

    os.environ.update(OMP_NUM_THREADS="1", LP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    quiet = logging.disable, (logging.WARNING,)
    with ProcessPoolExecutor(os.cpu_count(), get_context("spawn"), *quiet) as pool:

        def each(stage: str, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            print(f"{stage} ({len(items)})...", file=sys.stderr)
            return list(pool.map(work, items))

        films = {film for task in suite.tasks for _, film in suite.films(task)}
        each("Rendering", Film.shoot, list(films))
        studios = {task: suite.studio(task) for task in suite.tasks if task not in COMPOSITIONS}
        studios |= {name: real.studio(name) for name in sets}
        each("Training", Studio.train, list(studios.values()))
        marks = [mark for some in each("Watching", suite.marks, suite.tasks) for mark in some]
        verdicts = each("Watching real sets", real.verdicts, sets)
        videos = {
            t: [f.episode for f in suite.group(t, "success")] for t in suite.tasks if t in SKILLS
        }
        videos |= {name: real.split(name)[1] for name in sets if name in SPLITS}
        pairs = [(name, studio, videos) for name, studio in studios.items()]
        strangers = [row for rows in each("Showing other tasks", meet, pairs) for row in rows]

    def pause(task: str) -> float:
        skills = [step.name for step in TASKS[task].steps] if task in COMPOSITIONS else [task]
        return max(f.truth.longest_pause for name in skills for f in suite.group(name, "demo"))

    spoiled = sum(not film.as_meant for film in films)
    print(f"{len(films)} episodes on {seeds} seeds. In {spoiled}, physics spoiled the script.")
    print(tables.tasks(marks), end="")
    print(tables.faults(marks, {task: pause(task) for task in suite.tasks}), end="")
    print(tables.false_alarms(marks), tables.successes(marks), tables.memory(marks), sep="", end="")
    print(tables.strangers(strangers), end="")
    for name, columns in zip(sets, verdicts, strict=True):
        print(tables.real(name, columns), end="")


if __name__ == "__main__":
    main()
