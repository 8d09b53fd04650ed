"""Replay recordings, and print each episode's outcome, progress and events."""

import argparse
import json
import sys
from contextlib import ExitStack

from headway.cli import options
from headway.cli.scorers import scorer_of
from headway.files.outputs import refuse_existing, staged


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser, ", or a plan's YAML file")
    options.add_data(parser)
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="DIR",
        help="a new folder for tables of frames and episodes, and lists to keep, drop and trim",
    )
    options.add_backend(parser)
    options.add_frozen_after(parser)
    options.add_rate(parser, "the bundle's")
    options.add_parallel(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_table
    from headway.evaluation.scoring import score_all
    from headway.parallel.pool import Parallel
    from headway.review.tables import SUMMARY_HEADER, ScoreTables, summary_row

    scorer = scorer_of(arguments.bundle, arguments)
    subgoals = len(scorer.monitor.subgoals)
    episodes = options.episodes(arguments, real_time=True)
    rows, tables = [], None
    with ExitStack() as stack:
        if arguments.out:
            refuse_existing(arguments.out)
            tables = stack.enter_context(
                ScoreTables(stack.enter_context(staged(arguments.out)), episodes)
            )
        scored = score_all(scorer, episodes, Parallel(arguments.jobs, arguments.ray))
        bars = stack.enter_context(Bars())
        for episode, record in bars.track(scored, len(episodes), description="Scoring"):
            keep = ["yes" if tables.add(episode, record) else "no"] if tables else []
            if arguments.json:
                columns = "t", "progress", "uncertainty", "success_probability"
                line: dict[str, object] = {"episode": episode.name, "outcome": record.outcome}
                line |= {column: record.frames[column] for column in columns}
                line |= {"signals": record.signals, "events": record.events}
                print(json.dumps(line), flush=True)
            else:
                rows.append([episode.name, *keep, *summary_row(record, subgoals)])
    if rows:
        print_table(["Episode", *(["Keep"] if tables else []), *SUMMARY_HEADER], rows)
    if tables:
        tables.warn_of_doubts()
        kept = f"{sum(tables.kept.values())} of {len(tables.kept)} episodes to keep"
        print(f"Wrote {arguments.out}, with {kept}.", file=sys.stderr)
