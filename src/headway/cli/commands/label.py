"""Have a teacher label episodes, and show how far it can be trusted."""

import argparse
from pathlib import Path

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import require_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser)
    parser.add_argument(
        "--teacher",
        required=True,
        action="append",
        metavar="NAME[:OPTION=VALUE,...]",
        help="such as successvqa, topreward, similarity or program:file=reward.py",
    )
    options.add_task(parser)
    options.add_teaching(parser)
    options.add_parallel(parser)
    parser.add_argument(
        "--out", type=options.path, metavar="JSON", help="(default: NAME.labels.json)"
    )


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_table
    from headway.files.pictures import read_picture
    from headway.parallel.pool import Parallel
    from headway.recordings.tasks import one_task
    from headway_export.labelling.audit import audit, audit_table
    from headway_export.labelling.labeller import Labeller, with_unique_names
    from headway_export.labelling.labels import Labels, existing_labels
    from headway_export.labelling.vote import calls_in_words, teachers_calls
    from headway_export.teachers.contract import Goal
    from headway_export.teachers.registry import load_teacher

    if len(arguments.teacher) > 1:
        raise HeadwayError("A label file holds one teacher. Run `headway label` once for each.")
    task, episodes = one_task(options.episodes(arguments), arguments.task)
    episodes = with_unique_names(episodes)
    goal = Goal(task, [read_picture(path) for path in arguments.goal_image])
    spec = load_teacher(arguments.teacher[0])
    out = arguments.out or Path(f"{spec.name}.labels.json")
    old = existing_labels(out, str(spec), task)
    require_writable(out)
    with Bars(stages=True) as bars:
        labeller = Labeller(spec, episodes, goal, arguments.camera, arguments.frames)
        found = labeller.label(bars, Parallel(arguments.jobs, arguments.ray))
    labels = Labels(str(spec), task, arguments.frames, list(found.values()))
    if old and not labels.include(old):
        raise HeadwayError(
            f"{out} exists, and holds labels that this run would lose. Give another --out: "
            "the answers are cached, so that takes no time."
        )
    labels.save(out)
    answered = sum(not label.opinion.abstention for label in labels.episodes)
    print(f"\nWrote {out}: {answered} model-labelled episode(s).\n")
    audits = [audit(labels.teacher, found)]
    print_table(*audit_table(audits))
    if calls := teachers_calls(list(found), audits):
        print("", *calls_in_words(calls), sep="\n")
        print("\nWatch those called a success, and mark any that is wrong in episodes.csv.")
