"""Train a bundle from successful demonstrations."""

import argparse

from headway.cli import options
from headway.outputs import refuse_existing, staged
from headway_export.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser)
    parser.add_argument(
        "--out",
        type=options.path,
        required=True,
        metavar="BUNDLE",
        help="the folder to write; with several tasks, it gets a bundle for each",
    )
    parser.add_argument("--task", metavar="TEXT", help="names the task, or picks one of several")
    options.add_rate(parser, str(Settings.false_alarm_rate))
    options.add_frozen_after(parser)
    parser.add_argument(
        "--encoder",
        default=Settings.encoder,
        metavar="NAME",
        help="a ResNet-18 or -34 on huggingface.co or in a folder (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=Settings.seed, help="(default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_table
    from headway.evaluation.promise import limits_in_words, statement
    from headway.evaluation.report import rows
    from headway.recordings.discovery import find_episodes
    from headway_export.planning import plan_bundles

    refuse_existing(arguments.out)
    episodes = find_episodes(arguments.data, arguments.episodes)
    plans = plan_bundles(episodes, arguments.data, arguments.task, arguments.camera)
    settings = Settings(
        cameras=tuple(arguments.camera),
        false_alarm_rate=arguments.false_alarm_rate or Settings.false_alarm_rate,
        encoder=arguments.encoder,
        seed=arguments.seed % 2**32,
        frozen_after=arguments.frozen_after,
    )
    from headway_export.training import train

    with staged(arguments.out) as out, Bars(stages=True) as bars:
        results = [train(p.episodes, p.task, out / p.folder, settings, bars) for p in plans]
    for plan, (bundle, findings) in zip(plans, results, strict=True):
        print(
            f"\nWrote {arguments.out / plan.folder}: '{bundle.task}'. Its card.md has the rest.\n"
        )
        figures = rows(findings.verdicts, findings.clock)
        print_table(["Cross-validated", "Headway", "Clock"], figures)
        print(f"\n{limits_in_words(bundle)}\n{statement(bundle)}")
