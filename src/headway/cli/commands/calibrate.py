"""Refit a bundle's thresholds on new successes, such as the policy's own."""

import argparse
import os
from shlex import quote

from headway.cli import options
from headway.errors import HeadwayError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser)
    # With nargs="*", DATA could no longer follow an option.
    parser.add_argument(
        "data", type=options.path, nargs="+", metavar="DATA", help="recordings of the successes"
    ).required = False
    options.add_reading(parser)
    options.add_backend(parser)
    options.add_rate(parser, "the bundle's")
    parser.add_argument(
        "--restore",
        action="store_true",
        help="undo the last calibration instead, without DATA; repeat to go further back",
    )


def run(arguments: argparse.Namespace) -> None:
    from headway.runtime.bundle import MANIFEST

    if arguments.restore and (arguments.data or arguments.false_alarm_rate):
        raise HeadwayError("--restore undoes the last calibration. Give it BUNDLE alone.")
    if not (arguments.restore or arguments.data):
        raise HeadwayError("Give DATA with successes to calibrate on, or --restore to undo.")
    if os.path.lexists(arguments.bundle / MANIFEST) and not os.access(arguments.bundle, os.W_OK):
        raise HeadwayError(f"Cannot write to {arguments.bundle}. Calibrate a copy of it.")
    (_restore if arguments.restore else _calibrate)(arguments)


def _restore(arguments: argparse.Namespace) -> None:
    from headway.evaluation.calibration.false_alarm_rate import limits_in_words, rate_in_words
    from headway.evaluation.calibration.files import restore_calibration

    bundle = restore_calibration(arguments.bundle)
    print(f"Restored the earlier calibration.\n{limits_in_words(bundle)}\n{rate_in_words(bundle)}")


def _calibrate(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_table
    from headway.evaluation.calibration import rates
    from headway.evaluation.calibration.false_alarm_rate import limits_in_words, rate_in_words
    from headway.evaluation.calibration.files import save_calibration
    from headway.evaluation.calibration.recalibration import recalibrate
    from headway.evaluation.replay import observe_all
    from headway.recordings import truth
    from headway.recordings.tasks import of_task
    from headway.runtime.bundle import open_bundle

    old, network = open_bundle(arguments.bundle, arguments.backend)
    given = of_task(options.episodes(arguments), old.task)
    episodes = [truth.first_attempt(each) for each in truth.judgeable(given, for_limits=True)]
    if any(each.outcome for each in given):
        truth.warn_of_no_outcome(episodes)
    rate = arguments.false_alarm_rate or old.calibration.requested_rate
    with Bars() as bars:
        tracked = bars.track(episodes, description="Calibrating")
        observed = list(observe_all(tracked, arguments.camera, old, network))
        failures = [each for each in observed if each.episode.outcome == "failure"]
        observed = [each for each in observed if each.episode.outcome != "failure"]
        new = recalibrate(old, network, observed, rate, " and ".join(map(str, arguments.data)))
        rows = list(rates.rows(new, failures))
    kept = save_calibration(arguments.bundle, new)

    print(f"Before: {limits_in_words(old)}\nNow:    {limits_in_words(new)}\n{rate_in_words(new)}\n")
    if doubtful := [
        e.name for e in given if truth.is_monitors_word(e) and not truth.has_false_alarm(e)
    ]:
        print(
            f"That does not cover the {len(doubtful)} run(s) that only the monitor has judged, "
            f"such as {doubtful[0]}: false alarms may hide among them.",
            f"{truth.JUDGE_THEM}\n",
        )
    print_table(rates.HEADER, rows)
    print(rates.footnote(new, failures))
    undo = f"headway calibrate {quote(str(arguments.bundle))} --restore"
    if kept is None:
        print("The bundle had this calibration already.")
    else:
        print(f"The old calibration is kept in {kept.name}. To go back to it, run: {undo}")
