"""Measure a bundle on recordings whose outcomes are known."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from headway.cli import options
from headway.cli.scorers import scorer_of
from headway.files.outputs import refuse_existing

if TYPE_CHECKING:
    from headway.recordings.episode import Episode


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser)
    options.add_data(parser)
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="DIR",
        help="a new folder for a review of the episodes that it got wrong",
    )
    options.add_backend(parser)
    options.add_rate(parser, "the bundle's")
    options.add_frozen_after(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_subgoal_errors, print_table
    from headway.evaluation import report
    from headway.evaluation.assessment import assess
    from headway.recordings.formats.log import cut_pauses
    from headway.recordings.tasks import of_task
    from headway.recordings.truth import judgeable
    from headway.runtime.bundle import open_bundle

    if arguments.out:
        refuse_existing(arguments.out)
    bundle, network = open_bundle(arguments.bundle, arguments.backend)
    if arguments.frozen_after is not None:
        bundle = replace(bundle, frozen_after=arguments.frozen_after)
    if arguments.false_alarm_rate is not None:
        bundle = bundle.at_rate(arguments.false_alarm_rate)
    episodes = judgeable(of_task(options.episodes(arguments, real_time=True), bundle.task))
    # The figures leave a log's pauses out. The review needs the times that the sheet has.
    cut = [cut_pauses(episode) for episode in episodes]
    with Bars() as bars:
        tracked = bars.track(cut, description="Evaluating")
        result = assess(tracked, arguments.camera, bundle, network)
    if arguments.json:
        whole = {
            "episodes": len(result.verdicts),
            "trained_on": result.trained_on,
            "wrong": report.wrong_json(result.verdicts),
            **report.as_json(result.verdicts),
            "subgoals": [each.as_json for each in result.subgoals],
            "clock": report.as_json(result.clock),
        }
        print(json.dumps(whole), flush=True)
    else:
        figures = report.rows(result.verdicts, result.clock)
        print_table([f"{len(result.verdicts)} episode(s)", "Headway", "Clock"], figures)
        print_subgoal_errors(result.subgoals)
        names = [each.name for each in bundle.profile.subgoals]
        if completed := report.completed_in_words(result.verdicts, names):
            print(f"\n{completed}")
        print("" if result.wrong else "\nIt got no episode wrong.")
        if result.wrong:
            print_table(report.WRONG_HEADER, report.wrong_rows(result.verdicts))
    if arguments.out:
        network.close()
        uncut = dict(zip(map(id, cut), episodes, strict=True))
        _review([uncut[id(each)] for each in result.wrong], episodes, arguments)


def _review(
    wrong: "Sequence[Episode]", episodes: "Sequence[Episode]", arguments: argparse.Namespace
) -> None:
    """Review the wrong episodes or, with none, all: a script can count on the page."""
    from headway.cli.terminal import Bars
    from headway.parallel.pool import Parallel
    from headway.review.report import write_review

    scorer = scorer_of(arguments.bundle, arguments)
    with Bars() as bars:
        write_review(arguments.out, wrong or episodes, scorer, Parallel(), bars, picked=bool(wrong))
    what = f"the {len(wrong)} wrong" if wrong else f"all {len(episodes)}"
    page = arguments.out / "index.html"
    print(f"Wrote a review of {what} episode(s). Open {page} in a browser.", file=sys.stderr)
