"""Refine broccoli's bundle on three runs at another table, with no labels, and judge the rest."""

import argparse
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.real.sets import RealSet
from benchmarks.suite.tables import table
from headway import Monitor
from headway.cli.main import main as headway
from headway.core.status import ALARMS
from headway.evaluation.replay import replay
from headway.recordings.episode import Episode
from headway_export.config import TrainingConfig

LEARNED = ("ep08.mp4", "ep09.mp4", "ep10.mp4")


def verdict(monitor: Monitor, run: Episode) -> str:
    """The outcome, with the time of the first success and of the first alarm."""
    readings = [reading for _, reading in replay(monitor, run.frames(run.find_cameras([])))]
    events = [event for each in readings for event in each.events]
    firsts = (next((e for e in events if e.kind in kinds), None) for kinds in (["success"], ALARMS))
    found = ", ".join(f"{each.kind} at {each.t:.1f} s" for each in firsts if each)
    return f"{readings[-1].outcome} ({found})" if found else readings[-1].outcome


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.real.new_setup", description=__doc__
    )
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    given = parser.parse_args()
    real = RealSet("broccoli", tuple(given.data))
    trained, runs = real.cached_bundle(given.cache, TrainingConfig()), real.split()[1]
    trained.train()
    with TemporaryDirectory() as work, redirect_stdout(sys.stderr):
        (videos := Path(work, "runs")).mkdir()
        for run in (each for each in runs if each.name in LEARNED):
            shutil.copy(run.source.path, videos)
        if code := headway(["refine", str(trained.folder), str(videos), "--out", f"{work}/new"]):
            sys.exit(code)
        monitors = [Monitor.load(each) for each in (trained.folder, f"{work}/new")]
        rows = [
            [run.name, run.outcome or "", *(verdict(each, run) for each in monitors)]
            for run in runs
            if run.name not in LEARNED
        ]
    print(table("Broccoli", ["Run", "Truth", "Before", "After"], rows))


if __name__ == "__main__":
    main()
