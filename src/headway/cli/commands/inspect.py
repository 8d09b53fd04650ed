"""Show what Headway reads of recordings: their frames, cameras, joints and labels."""

import argparse
import json
import logging
import sys
from typing import TYPE_CHECKING

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import refuse_existing, require_writable, staged

if TYPE_CHECKING:
    from headway.recordings.summary import Summary

_HEADER = ("Episode", "Frames", "Seconds", "Cameras", "Joints", "Task", "Outcome", "Subgoals")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser)
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="PNG",
        help="a new file for a contact sheet, with a row of frames for each episode and camera",
    )
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars, print_table
    from headway.recordings.clicks import read_clicks
    from headway.recordings.contact_sheet import COLUMNS, MOST_EPISODES, contact_sheet
    from headway.recordings.episode import Episode, read_each
    from headway.recordings.summary import summarise, warn_of_differences

    if out := arguments.out:
        if out.suffix.lower() != ".png" or out.is_dir():
            raise HeadwayError(f"--out {out} must name a PNG file, such as sheet.png.")
        refuse_existing(out)
        require_writable(out)
    episodes = options.episodes(arguments)
    read_clicks(episodes, arguments.fps)  # A mistake in objects.csv is refused here, as by `train`.
    summaries: list[Summary] = []

    def read(episode: Episode) -> "Summary":
        pictured = out and len(summaries) < MOST_EPISODES
        return summarise(episode, arguments.camera, COLUMNS if pictured else 0)

    with Bars() as bars:
        for summary in read_each(bars.track(episodes, description="Reading"), read):
            summaries.append(summary)
            if arguments.json:
                print(json.dumps(summary.to_json()), flush=True)
    warn_of_differences(summaries)
    if not arguments.json:
        print_table(_HEADER, map(_row, summaries))
    if out:
        if len(summaries) > MOST_EPISODES:
            logging.getLogger(__name__).warning(
                "The sheet shows the first %d episodes. Choose others with --episodes.",
                MOST_EPISODES,
            )
        with staged(out) as file:
            file.write_bytes(contact_sheet(summaries[:MOST_EPISODES]))
        print(f"Wrote {out}.", file=sys.stderr)


def _row(summary: "Summary") -> list[str]:
    episode, joints = summary.episode, list(summary.joints)
    cameras = [
        "{} ({}x{})".format(name, *next(iter(footage.sizes)))
        for name, footage in summary.cameras.items()
    ]
    cells = [
        episode.name,
        str(len(summary.times)),
        "" if summary.seconds is None else f"{summary.seconds:.1f}",
        "\n".join(cameras),
        ", ".join(joints[:3]) + (f" and {len(joints) - 3} more" if len(joints) > 3 else ""),
        episode.task,
        episode.outcome if episode.onset is None else f"failure from {episode.onset:.1f} s",
        ", ".join(f"{name} at {t:.1f} s" for name, t in episode.subgoals),
    ]
    return [cell or "-" for cell in cells]
