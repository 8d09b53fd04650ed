"""Refine each real set's bundle on its even runs, without their labels, and judge the odd runs."""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from rich.progress import Progress

from benchmarks.real.figures import HEADER, cells
from benchmarks.real.sets import SPLITS, WITH_FAILURES, RealSet, is_even
from benchmarks.suite.tables import count, table
from benchmarks.suite.workers import worker_pool
from headway.errors import HeadwayError
from headway.evaluation.metrics import Verdict, basic_verdict
from headway.evaluation.replay import follow, observe
from headway.parallel.pool import Parallel
from headway.recordings.episode import Episode
from headway.runtime.bundle import Bundle, open_bundle, read_bundle
from headway_export.config import TrainingConfig
from headway_export.hindsight.runs import Run, RunReader, read_runs
from headway_export.hindsight.teacher import CUT_SHORT, RunLabel, label_runs
from headway_export.refining.pipeline import known_endings, refine
from headway_export.training_set import read_training_set

BEFORE, REFINED = "Demonstrations alone", "No labels"
TEACHER = ["Runs", "Answered", "Cut short", "Right", "Onsets given", "Median error, s"]
QUIET = Progress(disable=True)


@dataclass(frozen=True)
class Result:
    """One bundle's verdicts on the odd runs, and what making it took."""

    verdicts: list[Verdict]
    runs: int = 0
    seconds: float = 0.0
    refused: bool = False


@dataclass(frozen=True)
class Answer:
    """The teacher's word on one run, beside the truth."""

    abstention: str
    right: bool
    onset_error: float | None
    has_onset: bool
    """Whether it is rightly called a failure, and has a true onset."""

    @classmethod
    def of(cls, label: RunLabel, truth: Episode) -> "Answer":
        right = label.outcome == (truth.outcome or "success")
        error = None
        if label.onset and truth.onset is not None:
            error = abs(label.onset.t - truth.onset)
        return cls(label.abstention, right, error, right and truth.onset is not None)


def measure(
    real: RealSet, cache: Path, seed: int
) -> tuple[dict[str, Result], dict[str, list[Answer]]]:
    trained = real.cached_bundle(cache, TrainingConfig(seed=seed))
    trained.train()
    old, truth = read_bundle(trained.folder), {each.name: each for each in real.split()[1]}
    even, odd = ([e for e in truth.values() if is_even(e.name) == side] for side in (True, False))
    began = time.process_time()
    labels = _labels(_read(even, old), old)
    labelling = time.process_time() - began
    answers = {
        side: [Answer.of(each, truth[each.run.episode.name]) for each in own]
        for side, own in (("Even", labels), ("Odd", _labels(_read(odd, old), old)))
    }
    before = _judged(trained.folder, odd)
    with TemporaryDirectory() as work:
        began, new = time.process_time(), Path(work) / "new"
        rate = old.calibration.requested_rate
        refused = all(each.abstention for each in labels) or bool(
            refine(old, read_training_set(old), labels, new, rate, QUIET)[1].worse
        )
        seconds = time.process_time() - began + labelling
        after = Result(before if refused else _judged(new, odd), len(labels), seconds, refused)
    return {BEFORE: Result(before), REFINED: after}, answers


def _read(episodes: Sequence[Episode], bundle: Bundle) -> list[Run]:
    assert bundle.folder is not None
    unlabelled = [replace(each, outcome=None, onset=None) for each in episodes]
    runs = read_runs(unlabelled, RunReader(bundle.folder), Parallel(jobs=1), QUIET)
    return [each for each in runs if isinstance(each, Run)]


def _labels(runs: Sequence[Run], bundle: Bundle) -> list[RunLabel]:
    return label_runs(runs, known_endings(bundle, read_training_set(bundle), runs), bundle.profile)


def _judged(folder: Path, runs: Sequence[Episode]) -> list[Verdict]:
    bundle, network = open_bundle(folder)
    traces = (observe(r.frames(r.find_cameras([]), joints=True), bundle, network) for r in runs)
    return [
        basic_verdict(run.name, run.outcome or "success", follow(bundle.profile, trace), run.onset)
        for run, trace in zip(runs, traces, strict=True)
    ]


def _teachers_row(answers: Sequence[Answer]) -> list[str]:
    given = [each for each in answers if not each.abstention]
    errors = [each.onset_error for each in given if each.onset_error is not None]
    return [
        f"{len(given)}/{len(answers)}",
        str(sum(each.abstention == CUT_SHORT for each in answers)),
        count([each.right for each in given]),
        f"{len(errors)}/{sum(each.has_onset for each in given)}" if errors else "",
        f"{median(errors):.2f}" if errors else "",
    ]


def _row(name: str, result: Result) -> list[str]:
    made = [f"{result.runs}{', refused' * result.refused}", f"{result.seconds:.0f}"]
    return [name, *cells(result.verdicts)[:-1], *(made if result.runs else ["", ""])]


def main(words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real.refining", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--sets", nargs="+", choices=SPLITS, default=list(WITH_FAILURES))
    parser.add_argument("--seed", type=int, default=TrainingConfig.seed)
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    given = parser.parse_args(words)
    sets = [RealSet(name, tuple(given.data)) for name in given.sets]
    with worker_pool() as pool:
        found = list(pool.map(partial(measure, cache=given.cache, seed=given.seed), sets))
    header = [*HEADER[:-1], "Runs", "Processor seconds"]
    for name, (results, _) in zip(given.sets, found, strict=True):
        print(table(name, header, (_row(*each) for each in results.items())))
    lines = (
        [f"{name}, {side.lower()}", *_teachers_row(each)]
        for name, (_, answers) in zip(given.sets, found, strict=True)
        for side, each in answers.items()
    )
    print(table("The labels from hindsight", TEACHER, lines))
    if len(found) > 1:
        pooled = ([n, *cells([v for r, _ in found for v in r[n].verdicts])] for n in found[0][0])
        print(table("Together", HEADER, pooled))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except HeadwayError as error:
        sys.exit(f"error: {error}")
