"""Make a better bundle from the robot's runs. They need no labels, and any that they have win."""

import argparse
import logging
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import refuse_existing, staged
from headway_export.config import TrainingConfig

if TYPE_CHECKING:
    from headway_export.refining.job import Added, Job, Refined

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser)
    options.add_data(parser)
    parser.add_argument(
        "--out", type=options.path, required=True, metavar="NEW", help="the bundle to write"
    )
    parser.add_argument(
        "--teacher",
        action="append",
        default=[],
        metavar="NAME",
        help="a teacher to ask too, as `train` takes it; repeat for several",
    )
    parser.add_argument(
        "--allow-worse", action="store_true", help="write the bundle even if it is worse"
    )
    options.add_rate(parser, "the bundle's")
    options.add_models(parser, TrainingConfig)
    options.add_parallel(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars
    from headway.parallel.pool import Parallel
    from headway.recordings.clicks import read_clicks
    from headway.recordings.tasks import of_task
    from headway.runtime.bundle import read_bundle
    from headway_export.hindsight.runs import RunReader, read_runs
    from headway_export.hindsight.teacher import most_in_doubt
    from headway_export.labelling.load_labels import open_label_source
    from headway_export.refining.selection import learnable_runs, warn_of_withdrawn
    from headway_export.training_set import read_training_set

    refuse_existing(arguments.out)
    old = read_bundle(arguments.bundle)
    if arguments.out.resolve().is_relative_to(arguments.bundle.resolve()):
        raise HeadwayError(
            f"{arguments.out} is inside the old bundle. Give --out a place beside it."
        )
    known = list(map(read_training_set, old.setups))
    teachers = [open_label_source(words) for words in dict.fromkeys(arguments.teacher)]
    given = of_task(options.episodes(arguments), old.task)
    episodes = learnable_runs(given, arguments.data)
    for setup, stored in zip(old.setups, known, strict=True):
        warn_of_withdrawn(given, setup, stored)
    config = TrainingConfig(
        cameras=tuple(arguments.camera) or (old.camera_names if len(old.cameras) > 1 else ()),
        clicks=read_clicks(episodes, arguments.fps),
        false_alarm_rate=arguments.false_alarm_rate or old.calibration.requested_rate,
        encoder=arguments.encoder,
        segmenter=arguments.segmenter,
    )

    from headway_export.refining.job import Job

    reader = RunReader(arguments.bundle.absolute(), tuple(arguments.camera))
    with staged(arguments.out) as out:
        with Bars(stages=True) as bars:
            runs = read_runs(episodes, reader, Parallel(arguments.jobs, arguments.ray), bars)
            job = Job.of(old, known, runs, teachers, bars)
            doubted = [each.run.episode.name for each in most_in_doubt(job.all_labels)]
            _announce(job, len(episodes) - len(runs), doubted, arguments)
            refined, added = job.run(out, config, bars)
        for each in refined:
            _report(each, arguments, {episode.name for episode in given}, doubted)
        if added:
            _report_added(added, arguments)
    print(f"\nWrote {arguments.out}. Its card.md has the rest.")
    if doubted:
        print("Your labels would help most on these runs, the least sure first:")
        print(f"  {_review(arguments, doubted)}")


def _announce(
    job: "Job", unread: int, doubted: Sequence[str], arguments: argparse.Namespace
) -> None:
    """What the user must know before the work. Raises if there is none to do."""
    from headway_export.hindsight.report import labels_in_words

    if not job.teaches:
        rest = f"{unread} run(s) are learned already, or unusable. " if unread else ""
        raise HeadwayError(
            f"{rest}No new run can be learned from. {labels_in_words(job.all_labels)} Label a few, "
            f"and refine again:\n  {_review(arguments, doubted)}"
        )
    if assumed := [each.name for each in job.elsewhere if not each.outcome]:
        log.warning(
            "%d runs show a table or viewpoint that the bundle does not know, so it cannot judge "
            "them. They are taken for successes of '%s'. If any is not, stop this, mark it and "
            "refine again:\n  %s",
            *(len(assumed), job.old.task, _review(arguments, assumed)),
        )


def _report(
    refined: "Refined", arguments: argparse.Namespace, names: set[str], doubted: Sequence[str]
) -> None:
    """Raises if the bundle is worse."""
    from headway.cli.terminal import print_table
    from headway.evaluation.calibration.false_alarm_rate import limits_in_words, rate_in_words
    from headway.runtime.bundle import setup_folder
    from headway_export.hindsight.report import labels_in_words
    from headway_export.refining.comparison import HEADER, NOTE

    number, old, new, labels, comparison = refined
    where = f"In setup {number + 1}: " if number else ""
    print(f"\n{where}{labels_in_words(labels)}\n")
    print_table(HEADER, comparison.rows)
    print(f"\n{NOTE}\n")
    print(f"Before: {limits_in_words(old)}\nNow:    {limits_in_words(new)}")
    if comparison.worse and not arguments.allow_worse:
        lost = [name for name in comparison.losses if name in names]
        raise HeadwayError(
            f"The new bundle is worse, so it was not written: {comparison.worse}. Keep the old "
            "one, give --allow-worse, or check the labels of these runs and refine again:\n  "
            f"{_review(arguments, [*lost, *doubted])}"
        )
    print(rate_in_words(new))
    if not old.calibration.cross_validated:
        log.warning(
            "The old bundle's `headway calibrate` does not carry over. Run it again on %s.",
            setup_folder(arguments.out, number),
        )
    if comparison.worse:
        log.warning("The new bundle is worse: %s.", comparison.worse)


def _report_added(added: "Added", arguments: argparse.Namespace) -> None:
    from headway.evaluation.calibration.false_alarm_rate import limits_in_words, rate_in_words
    from headway.runtime.bundle import setup_folder
    from headway_export.verdict import verdict_on

    number, bundle, report = added
    folder = setup_folder(arguments.out, number)
    print(
        f"\n{len(report.verdicts)} runs show a new table or viewpoint. They are the demonstrations "
        f"of {folder}, which has its own network and card.md. What follows holds only there.\n"
        f"{limits_in_words(bundle)}\n{rate_in_words(bundle)}\n"
        f"{verdict_on(bundle.calibration, report)}"
    )


def _review(arguments: argparse.Namespace, names: Sequence[str]) -> str:
    """The command that opens these runs for labelling."""
    words = ["headway", "review", arguments.bundle, *arguments.data, "--serve"]
    words += [word for camera in arguments.camera for word in ("--camera", camera)]
    words += ["--fps", arguments.fps] if arguments.fps else []
    words += [f"--episodes={','.join(dict.fromkeys(names))}"] if names else []
    return shlex.join(map(str, words))
