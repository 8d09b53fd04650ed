"""Have a language model draft a reward program over the recorded state."""

import argparse
import sys

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import refuse_existing, staged

MOST_EPISODES = 40
"""Each draft is run on this many episodes at most, which keeps a round short."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser)
    options.add_task(parser)
    options.add_model(parser)
    parser.add_argument("--url", default="", help="an OpenAI-compatible server that has the model")
    parser.add_argument(
        "--out", type=options.path, required=True, metavar="FILE", help="the program to write"
    )
    parser.add_argument(
        "--rounds",
        type=options.whole(1, 100),
        default=3,
        metavar="N",
        help="the number of drafts (default: %(default)s)",
    )
    parser.add_argument(
        "--run-drafted-code",
        action="store_true",
        help="agree in advance to run whatever the model writes, with your rights",
    )


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars
    from headway.recordings.tasks import one_task
    from headway.recordings.truth import true_outcome
    from headway_export.labelling.drafting import draft_program
    from headway_export.teachers.clips import read_clips
    from headway_export.teachers.contract import Goal, instruction
    from headway_export.teachers.program import UNREVIEWED
    from headway_export.teachers.vlm.chat import choose_model, open_chat

    def consent(code: str) -> bool:
        print(f"\nThe model wrote:\n\n{code}", flush=True)
        if arguments.run_drafted_code or not sys.stdin.isatty():
            return bool(arguments.run_drafted_code)
        print("Run this code, with your rights? [y/N] ", end="", flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    refuse_existing(arguments.out)
    task, episodes = one_task(options.episodes(arguments), arguments.task)
    task, some = instruction(Goal(task)), episodes[:: 1 + (len(episodes) - 1) // MOST_EPISODES]
    with Bars() as bars:
        read = list(read_clips(bars.track(some, description="Reading"), arguments.camera))
    if not (stated := [(clip, true_outcome(each)) for each, clip in read if all(clip.states)]):
        raise HeadwayError(
            f"{arguments.data[0]} has no recorded state. Give a LeRobot dataset with "
            "observation.state, or bags with a JointState topic."
        )
    chat = open_chat(choose_model(arguments.model, arguments.url), arguments.url)
    clips, outcomes = zip(*stated, strict=True)
    print("Drafting...", file=sys.stderr)
    best = draft_program(chat, task, clips, outcomes, arguments.rounds, consent, print)
    if best.score is not None and not best.works:
        raise HeadwayError(
            "No draft ran without an error. Give more --rounds, or a larger --model."
        )
    with staged(arguments.out) as out:
        out.write_text(f"{UNREVIEWED}\n{best.code}" if best.score is None else best.code, "utf-8")
    if best.score is None:
        print(f"\nWrote {arguments.out} without running it. Read it, then delete its first line.")
    else:
        print(f"\nWrote the best draft to {arguments.out}. {best.report}")
    print(f"Use it with --teacher program:file={arguments.out}")
