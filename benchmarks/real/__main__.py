"""Evaluate Headway on the real sets. Stop it at any time: it resumes from its cache."""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.real.evaluation import SetResult, evaluate_set
from benchmarks.real.figures import HEADER, cells
from benchmarks.real.sets import SPLITS, WITH_FAILURES, RealSet, is_even
from benchmarks.suite.tables import table
from benchmarks.suite.workers import worker_pool
from headway.errors import HeadwayError
from headway.evaluation.metrics import Verdict
from headway.evaluation.report import rows
from headway.runtime.bundle import read_bundle
from headway_export.config import TrainingConfig


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="the folders that hold the sets")
    parser.add_argument("--sets", nargs="+", choices=SPLITS, default=list(SPLITS))
    parser.add_argument("--tuning", action="store_true", help="judge the even runs alone")
    parser.add_argument("--alone", action="store_true", help="no baselines, and no controls")
    parser.add_argument("--demos", type=int, help="train on only so many demonstrations")
    parser.add_argument("--failures", type=int, default=0, help="train on so many even failures")
    parser.add_argument("--no-segmenter", action="store_true", help="outline no object")
    parser.add_argument("--unmarked", action="store_true", help="pass those off as demonstrations")
    parser.add_argument("--clicks", action="store_true", help="point at each set's object")
    parser.add_argument("--seed", type=int, default=TrainingConfig.seed)
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    arguments = parser.parse_args()
    sets = [
        RealSet(
            name,
            tuple(arguments.data),
            arguments.demos,
            arguments.failures,
            arguments.unmarked,
            arguments.clicks,
        )
        for name in arguments.sets
    ]
    config = TrainingConfig(seed=arguments.seed)
    evaluate = partial(
        evaluate_set,
        cache=arguments.cache,
        config=replace(config, segmenter="") if arguments.no_segmenter else config,
        tuning=arguments.tuning,
        alone=arguments.alone,
    )
    with worker_pool() as pool:
        results = dict(zip(arguments.sets, pool.map(evaluate, sets), strict=True))

    for name, result in results.items():
        print(_monitors(name, result.verdicts), end="")
        if not arguments.alone:
            print(table(f"{name}, as `eval`", ["", "Headway"], rows(result.verdicts["Headway"])))
        print(f"Its bundle is {result.bundle}.")
    if mixed := [result.verdicts for name, result in results.items() if name in WITH_FAILURES]:
        pooled = {monitor: [v for each in mixed for v in each[monitor]] for monitor in mixed[0]}
        print(_monitors("The sets with failures, together", pooled), end="")
    print(table("The stated false-alarm rate", _RATES, map(_rates, results.items())), end="")
    outlines = (
        [name, *(f"{share.hits}/{share.of}" for share in (each.outlined, each.agreed))]
        for name, each in results.items()
    )
    print(table("The segmenter", ["", "Outlined", "The student agrees"], outlines), end="")
    splits = [
        [name, f"{each.promised:.1%}", f"{each.alarmed.hits / each.alarmed.of:.1%}"]
        for name, each in results.items()
        if each.alarmed.of
    ]
    print(table("Calibrated on half of the successes", ["", "Promised", "Alarmed"], splits))
    print(f"The alarms are drawn in {arguments.cache / 'alarms'}.")


_RATES = ["", "Stated", "Successes with a stall or failure", "Successes that went blind"]


def _rates(named: tuple[str, SetResult]) -> list[str]:
    name, result = named
    good = [each for each in result.verdicts["Headway"] if each.truth == "success"]
    counts = sum(v.alarm_at is not None for v in good), sum(v.ever_blind for v in good)
    stated = read_bundle(result.bundle).calibration.false_alarm_rate
    return [name, f"{stated:.1%}", *(f"{count}/{len(good)}" for count in counts)]


def _monitors(title: str, verdicts: dict[str, list[Verdict]]) -> str:
    own = verdicts["Headway"]
    parts = {
        "Headway, even runs": [v for v in own if is_even(v.episode)],
        "Headway, odd runs": [v for v in own if not is_even(v.episode)],
    }
    if title == "cube":  # Its policies differ in camera pose, and in how often they fail.
        parts["Headway, policy 2"] = [v for v in own if v.episode.startswith("policy2")]
    parts = {name: some for name, some in parts.items() if 0 < len(some) < len(own)}
    return table(title, HEADER, ([name, *cells(v)] for name, v in (verdicts | parts).items()))


if __name__ == "__main__":
    try:
        main()
    except HeadwayError as error:
        sys.exit(f"error: {error}")
