"""Train a bundle from successful demonstrations, and from any failures among them."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import refuse_existing, staged
from headway.files.pictures import read_picture
from headway.runtime.bundle import read_bundle
from headway_export.config import DATA, TrainingConfig

if TYPE_CHECKING:
    from rich.progress import Progress

    from headway_export.labelling.audit import Audit
    from headway_export.tasks import Task

MOST_SUBGOALS = DATA.subgoal_bins
"""Each subgoal needs a step of progress of its own."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser)
    parser.add_argument(
        "--out",
        type=options.path,
        required=True,
        metavar="BUNDLE",
        help="the folder to write; with several tasks, it gets a bundle for each",
    )
    options.add_task(parser)
    parser.add_argument(
        "--teacher",
        action="append",
        default=[],
        metavar="NAME",
        help="a teacher, as `headway label` takes it, or its label file; repeat for several",
    )
    options.add_teaching(parser)
    parser.add_argument(
        "--from",
        dest="base",
        type=options.path,
        metavar="BUNDLE",
        help="start from this bundle, for a moved camera or a new table alone",
    )
    parser.add_argument(
        "--subgoal",
        action="append",
        default=[],
        metavar="NAME[=IMAGE]",
        help="names the next subgoal, and may show it; the last one is the task's end",
    )
    parser.add_argument(
        "--spare-camera",
        action="append",
        default=[],
        metavar="NAME",
        help="a --camera that the bundle can do without, one at a time; repeat for several",
    )
    parser.add_argument("--no-joints", action="store_true", help="ignore recorded joint state")
    options.add_rate(parser, str(TrainingConfig.false_alarm_rate))
    options.add_frozen_after(parser)
    options.add_models(parser, TrainingConfig)
    parser.add_argument(
        "--seed", type=int, default=TrainingConfig.seed, help="(default: %(default)s)"
    )


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_subgoal_errors, print_table
    from headway.evaluation.calibration.false_alarm_rate import limits_in_words, rate_in_words
    from headway.evaluation.report import rows
    from headway.recordings.clicks import read_clicks
    from headway.recordings.tasks import chosen_tasks
    from headway.recordings.truth import learnable, without_retried
    from headway_export.tasks import trainable_tasks

    refuse_existing(arguments.out)
    config, chosen = _config(arguments)
    # Where teachers will give outcomes, an episode without one is not yet taken for a success.
    usable = without_retried if arguments.teacher else learnable
    groups = chosen_tasks(options.episodes(arguments), chosen)
    where = " and ".join(map(str, arguments.data))
    tasks = trainable_tasks({name: usable(each) for name, each in groups.items()}, where, config)
    configs = [replace(config, clicks=read_clicks(each.episodes, arguments.fps)) for each in tasks]
    if arguments.goal_image and (len(tasks) > 1 or not arguments.teacher):
        raise HeadwayError("A --goal-image is for a --teacher of one task. Give both, and --task.")
    with staged(arguments.out) as out, Bars(stages=True) as bars:
        # Teachers come first, so that none fails after another task has been trained.
        audits = [_ask_teachers(t, arguments, config, bars) for t in tasks if arguments.teacher]
        from headway_export.labelling.pseudo_labels import PseudoLabels
        from headway_export.pipeline import train
        from headway_export.verdict import verdict_on

        results = []
        for n, task in enumerate(tasks):
            name = task.instruction or arguments.data[0].resolve().stem
            settings = name, out / task.folder, configs[n], bars
            if arguments.teacher:
                from headway_export.ablation import train_and_compare

                results.append(train_and_compare(task.episodes, audits[n], *settings))
            else:
                results.append((*train(PseudoLabels(task.episodes), *settings), []))
    for task, (bundle, report, tables) in zip(tasks, results, strict=True):
        written = arguments.out / task.folder
        print(f"\nWrote {written}, for the task '{bundle.task}'. Its card.md has the rest.\n")
        for table in tables:
            print_table(table.header, table.rows)
            print(f"\n{table.note}\n")
        figures = rows(report.judged, report.clock)
        if figures:
            print_table(["Cross-validated", "Headway", "Clock"], figures)
        print_subgoal_errors(report.subgoals)
        print(f"\n{limits_in_words(bundle)}\n{rate_in_words(bundle)}")
        if report.sees_the_result:
            print(report.result_check)
        print(f"\n{verdict_on(bundle.calibration, report)}")


def _ask_teachers(
    task: "Task", arguments: argparse.Namespace, config: TrainingConfig, bar: "Progress"
) -> "list[Audit]":
    from headway_export.labelling.labeller import with_unique_names
    from headway_export.labelling.load_labels import audit_teachers, open_label_source
    from headway_export.teachers import Goal

    sources = [open_label_source(words) for words in dict.fromkeys(arguments.teacher)]
    goal = Goal(task.instruction, [read_picture(path) for path in arguments.goal_image])
    episodes = with_unique_names(task.episodes)
    return audit_teachers(sources, episodes, goal, config.cameras, bar, arguments.frames)


def _config(arguments: argparse.Namespace) -> tuple[TrainingConfig, str | None]:
    """The settings, and any task that was chosen. The bundle of --from gives the defaults."""
    old = read_bundle(arguments.base) if arguments.base else None
    rate = old.calibration.requested_rate if old else TrainingConfig.false_alarm_rate
    cameras = old.camera_names if old and len(old.cameras) > 1 else ()
    config = TrainingConfig(
        cameras=tuple(arguments.camera or cameras),
        spare_cameras=tuple(arguments.spare_camera),
        joints=not arguments.no_joints,
        subgoals=_subgoals(arguments.subgoal),
        base=arguments.base,
        false_alarm_rate=arguments.false_alarm_rate or rate,
        encoder=arguments.encoder,
        segmenter=arguments.segmenter,
        seed=arguments.seed % 2**32,
        frozen_after=arguments.frozen_after,
    )
    return config, arguments.task or (old.task if old else None)


def _subgoals(words: list[str]) -> dict[str, list[Path]]:
    parts = [word.split("=") for word in words]
    subgoals = {name.strip(): [options.path(image) for image in images] for name, *images in parts}
    if "" in subgoals or len(subgoals) < len(words) or len(words) > MOST_SUBGOALS:
        raise HeadwayError(f"Give each --subgoal a name of its own, and at most {MOST_SUBGOALS}.")
    images = list(subgoals.values())
    if any(images) and not all(images[:-1]):
        raise HeadwayError("Give every --subgoal but the last an image, or give none an image.")
    for path in (path for paths in images for path in paths):
        read_picture(path)
    return subgoals
