"""Play a success, a stall and a dropped object through the node."""

import argparse
import logging
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from headway.cli import options
from headway.outputs import refuse_existing, staged

log = logging.getLogger(__name__)
CLIPS = ("success.mp4", "stall.mp4", "dropped_object.mp4")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="PNG",
        help="where to save the picture (default: headway-demo.png, numbered if that exists)",
    )


def run(arguments: argparse.Namespace) -> None:
    from headway.demo.history import History
    from headway.demo.picture import draw
    from headway.recordings.discovery import find_episodes
    from headway.shipped import DEMO_CLIPS

    names = (Path(f"headway-demo-{n}.png" if n > 1 else "headway-demo.png") for n in count(1))
    out = arguments.out or next(name for name in names if not name.exists())
    refuse_existing(out)
    if find_spec("rclpy"):
        from headway.demo.over_ros import play

        print("Playing three simulated episodes through the ROS 2 node.", flush=True)
    else:
        from headway.demo.in_process import play

        log.warning(
            "There is no ROS here, so the monitor runs without the node. Add the `ros` extra."
        )
    histories = [History(clip) for clip in find_episodes(DEMO_CLIPS / name for name in CLIPS)]
    with staged(out) as picture:
        play(histories)
        draw(histories, picture)
    print(f"Saved {out}.")
