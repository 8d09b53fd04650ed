"""Evaluate Headway on the simulated lab, fault by fault. It resumes from its cache."""

import argparse
import shutil
import sys
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import get_args

from benchmarks.lab.recording import ATTEMPTS, first_as_meant, record_lab
from benchmarks.lab.take import LAB_TASKS, LabFault, LabTake
from benchmarks.real.ablation import ablate
from benchmarks.real.figures import HEADER, cells
from benchmarks.real.pictures import draw_alarms
from benchmarks.suite.bundle_cache import CachedBundle
from benchmarks.suite.cache import SOURCES, digest, of_sources
from benchmarks.suite.episode_sets import Seeds
from benchmarks.suite.tables import table
from headway.errors import HeadwayError
from headway.evaluation.metrics import Verdict, basic_verdict
from headway.evaluation.replay import follow
from headway.recordings.discovery import find_episodes
from headway.sheet.rows import read_sheet
from headway_export.config import TrainingConfig

FAULTS: dict[str, LabFault] = {fault: fault for fault in get_args(LabFault)}
COUNTS = {
    "demos": {"first_try": 19, "second_try": 5},
    "runs": {"first_try": 16, "second_try": 4, **dict.fromkeys(FAULTS, 8)},
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.lab", description=__doc__)
    parser.add_argument("--seeds", choices=get_args(Seeds), default="reporting")
    parser.add_argument("--seed", type=int, default=TrainingConfig.seed, help="of the training")
    parser.add_argument("--tasks", nargs="+", choices=LAB_TASKS, default=list(LAB_TASKS))
    parser.add_argument("--no-teacher", action="store_true", help="outline no object")
    parser.add_argument("--ablate", action="store_true", help="also judge without each signal")
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    parser.add_argument("--render-only", action="store_true", help="train and judge nothing")
    arguments = parser.parse_args()
    config = TrainingConfig(seed=arguments.seed)
    config = replace(config, segmenter="") if arguments.no_teacher else config
    for task in arguments.tasks:
        folder = arguments.cache / "lab" / f"{task}-{arguments.seeds}"
        version = render(folder, task, arguments.seeds)
        print(f"The videos of {task} are in {folder}.", flush=True)
        if not arguments.render_only:
            print(evaluate(folder, version, arguments.cache, config, arguments.ablate))


def takes(task: str, seeds: Seeds, part: str) -> Iterator[tuple[str, LabTake]]:
    """Each episode's name and first take. The seeds that it may try are no other episode's."""
    for group, count in COUNTS[part].items():
        first = zlib.crc32(f"{task} {part} {group}".encode()) * 10**6
        for number in range(count):
            seed = first + (2 * number + get_args(Seeds).index(seeds)) * ATTEMPTS
            take = LabTake(task, seed, FAULTS.get(group), retry=group == "second_try")
            yield f"{group}_{number:02}", take


def render(folder: Path, task: str, seeds: Seeds) -> str:
    """Render what is absent or out of date, and return a digest of what the videos depend on."""
    planned = {part: dict(takes(task, seeds, part)) for part in COUNTS}
    version = digest(of_sources(*SOURCES["renders"], "benchmarks/lab"), planned)
    stamp = folder / f"version-{version}"
    if folder.exists() and not stamp.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    for part, episodes in planned.items():
        if not (folder / part).exists():
            record_lab(folder / part, {name: first_as_meant(t) for name, t in episodes.items()})
    return version


def evaluate(folder: Path, version: str, cache: Path, config: TrainingConfig, ablated: bool) -> str:
    """Train on a rendered task's demonstrations, and return the table of its runs."""
    demos, runs = (find_episodes([folder / part]) for part in COUNTS)
    # The cache knows a video by its path, which a new render keeps.
    trained = CachedBundle.of(cache, f"{folder.name}-{version}", demos, config)
    trained.train()
    readings = [follow(trained.bundle.profile, trained.observe(run).trace) for run in runs]
    picture = cache / f"alarms/{folder.name}.png"
    draw_alarms(picture, list(zip(runs, readings, strict=True)))
    verdicts = [
        basic_verdict(run.name, run.outcome or "success", own, run.onset)
        for run, own in zip(runs, readings, strict=True)
    ]
    groups = _grouped(verdicts, folder / "runs/episodes.csv") | {"All": verdicts}
    figures = table(folder.name, HEADER, ([name, *cells(some)] for name, some in groups.items()))
    if ablated:
        rows = ([title, *cells(some)] for title, some in ablate(trained, runs).items())
        figures += table(f"{folder.name}, ablated", ["Without", *HEADER[1:]], rows)
    return f"{figures}\nIts bundle is {trained.folder}, and its alarms are drawn in {picture}."


def _grouped(verdicts: list[Verdict], sheet: Path) -> dict[str, list[Verdict]]:
    """By what the sheet says really happened."""
    happened = {row.episode: row.columns for row in read_sheet(sheet)}
    groups: dict[str, list[Verdict]] = {name: [] for name in (*FAULTS, *COUNTS["demos"])}
    for verdict in verdicts:
        row = happened[verdict.episode]
        success = "first_try" if row["misses"] == "0" else "second_try"
        groups[row["fault"] or success].append(verdict)
    return groups


if __name__ == "__main__":
    try:
        main()
    except HeadwayError as error:
        sys.exit(f"error: {error}")
