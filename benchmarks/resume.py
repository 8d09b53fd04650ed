"""The long task after a fault: resuming from the monitor's memory, against starting again."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.suite.renders import Render
from benchmarks.suite.simulated import Suite
from benchmarks.suite.tables import count, table
from benchmarks.suite.workers import worker_pool
from headway.core.calibration import conformal_threshold
from headway.demo.arm import run_closed_loop
from headway.demo.trials import FIRST_SEED, LINGER, Robot, Trial, alternating_takes
from headway.shipped import LAUNCH
from headway.sim.take import Take
from headway_export.config import TrainingConfig

TASK, TRIES = "long", 3
HEADER = ["", "Successes", "With a fault", "Clean ones interrupted"]
HEADER += ["Mean seconds, clean", "With a fault"]
RULES = {"Headway, starting again": "demo.yaml", "Headway, resuming": "demo_resume.yaml"}
VERDICT_SECONDS = 5.0
"""How long the arm waits at the end of its script, so that a last step that failed can stall."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.resume", description=__doc__)
    parser.add_argument("--episodes", type=int, default=54)
    parser.add_argument("--takes", choices=("reporting", "tuning"), default="reporting")
    parser.add_argument("--seed", type=int, default=TrainingConfig.seed)
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    arguments = parser.parse_args()
    first = FIRST_SEED + 10**6 * (arguments.takes == "reporting")
    takes = alternating_takes(arguments.episodes, first, TASK)
    suite = Suite(
        arguments.cache, "reporting", quick=False, config=TrainingConfig(seed=arguments.seed)
    )
    demos = [render for group, render in suite.renders(TASK) if group == "demo"]
    with worker_pool() as pool:
        list(pool.map(Render.ensure, demos))
        trained = suite.cached_bundle(TASK)
        trained.train()
        monitored = list(pool.map(partial(run, takes, trained.folder), RULES.values()))
    limit = time_limit([demo.take for demo in demos])
    trials = {
        "No recovery": [without_recovery(take) for take in takes],
        f"Time-out at {limit:.1f} s": [with_time_out(take, limit) for take in takes],
        **dict(zip(RULES, monitored, strict=True)),
    }
    print(table("Recovery", HEADER, map(row, trials, trials.values())))


def run(takes: list[Take], bundle: Path, rules: str) -> list[Trial]:
    """The trials under one file of rules. Their seconds count the same last wait as the others'."""
    trials, recovery = [], LAUNCH / "recovery" / rules
    for trial in run_closed_loop(takes, VERDICT_SECONDS, bundle=bundle, recovery=recovery):
        print(rules, repr(trial), file=sys.stderr, flush=True)
        trials.append(replace(trial, seconds=trial.seconds - VERDICT_SECONDS + LINGER))
    return trials


def without_recovery(take: Take) -> Trial:
    robot = Robot(take)
    while not robot.finished:
        robot.advance()
    return robot.trial()


def with_time_out(take: Take, limit: float) -> Trial:
    """Retry after each time-out. It knows if the task is truly done, as no real time-out does."""
    robot, home = Robot(take), list[None]()
    for attempt in range(TRIES + 1):
        deadline = robot.seconds + limit
        while not (robot.finished and robot.succeeded):
            if robot.seconds >= deadline and not robot.succeeded:
                break
            robot.advance()
        if robot.succeeded or attempt == TRIES:
            break
        robot.halt()
        robot.go_home(lambda: home.append(None))
        while len(home) <= attempt:
            robot.advance()
        robot.go()
    return robot.trial()


def time_limit(demos: Sequence[Take]) -> float:
    """Return the seconds within which 95% of the demonstrations finish."""
    seconds = [without_recovery(take).seconds - LINGER for take in demos]
    return conformal_threshold(seconds, 0.05)


def row(name: str, trials: Sequence[Trial]) -> list[str]:
    clean, faulty = [t for t in trials if not t.fault], [t for t in trials if t.fault]
    return [
        name,
        *(count([trial.succeeded for trial in some]) for some in (trials, faulty)),
        count([trial.halts > 0 for trial in clean]),
        *(f"{mean(trial.seconds for trial in some):.1f}" for some in (clean, faulty)),
    ]


if __name__ == "__main__":
    main()
