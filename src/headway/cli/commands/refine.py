"""Make a better bundle from the robot's runs. They need no labels, and any that they have win."""

import argparse
import logging
import shlex
from collections.abc import Sequence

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
    parser.add_argument(
        "--teacher",
        action="append",
        default=[],
        metavar="NAME",
        help="another teacher to ask, as `train` takes it; repeat for several",
    )
    parser.add_argument(
        "--allow-worse", action="store_true", help="write the bundle even if it is worse"
    )
    options.add_rate(parser, "the bundle's")
    options.add_parallel(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_table
    from headway.evaluation.calibration.false_alarm_rate import limits_in_words, rate_in_words
    from headway.parallel.pool import Parallel
    from headway.recordings.tasks import of_task
    from headway.runtime.bundle import read_bundle
    from headway_export.hindsight.report import labels_in_words
    from headway_export.hindsight.runs import RunReader, read_runs
    from headway_export.hindsight.teacher import label_runs, most_in_doubt
    from headway_export.labelling.load_labels import open_label_source, teachers_outcomes
    from headway_export.refining.comparison import HEADER, NOTE
    from headway_export.refining.selection import learnable_runs, warn_of_withdrawn
    from headway_export.refining.training_set import read_training_set

    refuse_existing(arguments.out)
    old = read_bundle(arguments.bundle)
    if arguments.out.resolve().is_relative_to(arguments.bundle.resolve()):
        raise HeadwayError(
            f"{arguments.out} is inside the old bundle. Give --out a place beside it."
        )
    known = read_training_set(old)
    teachers = [open_label_source(words) for words in dict.fromkeys(arguments.teacher)]
    given = of_task(options.episodes(arguments), old.task)
    episodes = learnable_runs(given, arguments.data)
    warn_of_withdrawn(given, old, known)

    from headway_export.refining.pipeline import known_endings, refine

    rate = arguments.false_alarm_rate or old.calibration.requested_rate
    reader = RunReader(arguments.bundle.absolute(), tuple(arguments.camera))
    with staged(arguments.out) as out:
        with Bars(stages=True) as bars:
            runs = read_runs(episodes, reader, Parallel(arguments.jobs, arguments.ray), bars)
            if not runs:
                raise HeadwayError(
                    f"{arguments.bundle} has learned from all of these runs. Give it new ones."
                )
            read = [each.episode for each in runs]
            votes = teachers_outcomes(teachers, read, old.task, runs[0].stats.cameras, bars)
            labels = label_runs(runs, known_endings(old, known, runs), old.profile, votes)
            doubted = [each.run.episode.name for each in most_in_doubt(labels)]
            if all(each.abstention for each in labels):
                raise HeadwayError(
                    f"No run can be learned from. {labels_in_words(labels)} Label a few, and "
                    f"refine again:\n  {_review(arguments, doubted)}"
                )
            new, comparison = refine(old, known, labels, out, rate, bars)
        print(f"\n{labels_in_words(labels)}\n")
        print_table(HEADER, comparison.rows)
        print(f"\n{NOTE}\n\nBefore: {limits_in_words(old)}\nNow:    {limits_in_words(new)}")
        if comparison.worse and not arguments.allow_worse:
            names = {each.name for each in given}
            lost = [name for name in comparison.losses if name in names]
            raise HeadwayError(
                f"The new bundle is worse, so it was not written: {comparison.worse}. Keep the old "
                "one, give --allow-worse, or check the labels of these runs and refine again:\n  "
                f"{_review(arguments, [*lost, *doubted])}"
            )
    print(f"{rate_in_words(new)}\n\nWrote {arguments.out}. Its card.md has each run's label.")
    if doubted:
        print(f"Your labels would help most on these runs:\n  {_review(arguments, doubted)}")
    if not old.calibration.cross_validated:
        log.warning(
            "The old bundle's `headway calibrate` does not carry over. Run it again on %s.",
            arguments.out,
        )
    if comparison.worse:
        log.warning("The new bundle is worse: %s.", comparison.worse)


def _review(arguments: argparse.Namespace, names: Sequence[str]) -> str:
    """The command that opens these runs for labelling."""
    words = ["headway", "review", arguments.bundle, *arguments.data, "--serve"]
    words += [word for camera in arguments.camera for word in ("--camera", camera)]
    words += ["--fps", arguments.fps] if arguments.fps else []
    words += [f"--episodes={','.join(dict.fromkeys(names))}"] if names else []
    return shlex.join(map(str, words))
