"""Make a better bundle from corrected outcomes, onsets and dismissed alarms, in about a minute."""

import argparse
import logging

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import refuse_existing, staged

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser)
    options.add_data(parser)
    parser.add_argument(
        "--out", type=options.path, required=True, metavar="NEW", help="the bundle to write"
    )
    options.add_rate(parser, "the bundle's")


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_table
    from headway.evaluation.calibration.false_alarm_rate import limits_in_words, rate_in_words
    from headway.recordings.tasks import of_task
    from headway.runtime.bundle import read_bundle
    from headway_export.refining.comparison import HEADER, NOTE
    from headway_export.refining.selection import corrected, warn_of_withdrawn
    from headway_export.refining.training_set import read_training_set

    refuse_existing(arguments.out)
    old = read_bundle(arguments.bundle)
    if arguments.out.resolve().is_relative_to(arguments.bundle.resolve()):
        raise HeadwayError(
            f"{arguments.out} is inside the old bundle. Give --out a place beside it."
        )
    known = read_training_set(old)
    given = of_task(options.episodes(arguments), old.task)
    episodes = corrected(given, arguments.data)
    warn_of_withdrawn(given, old, known)

    from headway_export.refining.pipeline import refine

    rate = arguments.false_alarm_rate or old.calibration.requested_rate
    with staged(arguments.out) as out, Bars(stages=True) as bars:
        new, comparison = refine(old, known, episodes, arguments.camera, out, rate, bars)
    print(f"\nWrote {arguments.out}, from {comparison.corrected} corrected episode(s).\n")
    print_table(HEADER, comparison.rows)
    print(f"\n{NOTE}\n")
    print(f"Before: {limits_in_words(old)}\nNow:    {limits_in_words(new)}\n{rate_in_words(new)}")
    if not old.calibration.cross_validated:
        log.warning(
            "The old bundle's `headway calibrate` does not carry over. Run it again on %s.",
            arguments.out,
        )
    if comparison.warning:
        log.warning(comparison.warning)
