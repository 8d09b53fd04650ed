"""Train a bundle from successful demonstrations, and from any failures among them."""

import argparse
from dataclasses import replace
from pathlib import Path

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import refuse_existing, staged
from headway.files.pictures import read_picture
from headway.runtime.bundle import read_bundle
from headway_export.config import DATA, TrainingConfig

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
    from headway_export.jobs import Job, plan_bundles
    from headway_export.labelling.audit import audit_table
    from headway_export.labelling.labeller import with_unique_names
    from headway_export.labelling.load_labels import load_labels, open_label_source
    from headway_export.labelling.pseudo_labels import PseudoLabels, combine_labels
    from headway_export.teachers.contract import Goal

    refuse_existing(arguments.out)
    config = TrainingConfig(
        cameras=tuple(arguments.camera),
        spare_cameras=tuple(arguments.spare_camera),
        joints=not arguments.no_joints,
        subgoals=_subgoals(arguments.subgoal),
        base=arguments.base,
        false_alarm_rate=arguments.false_alarm_rate or TrainingConfig.false_alarm_rate,
        encoder=arguments.encoder,
        segmenter=arguments.segmenter,
        seed=arguments.seed % 2**32,
        frozen_after=arguments.frozen_after,
    )
    episodes = options.episodes(arguments)
    if config.base:
        old = read_bundle(config.base)
        cameras = config.cameras or (old.camera_names if len(old.cameras) > 1 else ())
        rate = arguments.false_alarm_rate or old.calibration.requested_rate
        config = replace(config, cameras=cameras, false_alarm_rate=rate)
        arguments.task = arguments.task or old.task
    teachers = [open_label_source(words) for words in dict.fromkeys(arguments.teacher)]
    pictures = [read_picture(path) for path in arguments.goal_image]
    jobs = plan_bundles(
        episodes, arguments.data, arguments.task, config, has_teachers=bool(teachers)
    )
    clicks = [read_clicks(job.episodes, arguments.fps) for job in jobs]
    if pictures and (len(jobs) > 1 or not teachers):
        raise HeadwayError("A --goal-image is for a --teacher of one task. Give both, and --task.")
    if teachers:  # The two bundles that are compared know their episodes by name.
        jobs = [job._replace(episodes=with_unique_names(job.episodes)) for job in jobs]
    from headway_export.ablation import HEADER, train_and_compare
    from headway_export.verdict import verdict_on

    def label(job: Job) -> PseudoLabels:
        if not teachers:
            return PseudoLabels(job.episodes)
        goal = Goal(job.task if job.has_instruction else "", pictures)
        teacher_labels = load_labels(
            teachers, job.episodes, goal, config.cameras, bars, arguments.frames
        )
        return combine_labels(job.episodes, list(teacher_labels))

    with staged(arguments.out) as out, Bars(stages=True) as bars:
        all_labels = [label(job) for job in jobs]
        results = [
            train_and_compare(
                job.episodes, labels, job.task, out / job.folder, replace(config, clicks=own), bars
            )
            for job, labels, own in zip(jobs, all_labels, clicks, strict=True)
        ]
    for job, pseudo_labels, (bundle, report, ablation) in zip(
        jobs, all_labels, results, strict=True
    ):
        written = arguments.out / job.folder
        print(f"\nWrote {written}, for the task '{bundle.task}'. Its card.md has the rest.\n")
        if pseudo_labels.audits:
            print_table(*audit_table(pseudo_labels.audits))
            print()
            if not ablation or ablation.keeps_teachers:
                print(f"{pseudo_labels.summary}\n")
        if ablation:
            print_table(HEADER, ablation.rows)
            print(f"\n{ablation.summary}\n")
        figures = rows(report.judged, report.clock)
        if figures:
            print_table(["Cross-validated", "Headway", "Clock"], figures)
        print_subgoal_errors(report.subgoals)
        print(f"\n{limits_in_words(bundle)}\n{rate_in_words(bundle)}")
        if report.sees_the_result:
            print(report.result_check)
        print(f"\n{verdict_on(bundle.calibration, report)}")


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
