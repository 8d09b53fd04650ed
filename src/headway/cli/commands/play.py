"""Publish recordings as camera topics, starting and stopping an episode for each."""

import argparse
import json
import logging

from headway.cli import options
from headway.errors import HeadwayError

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser)
    parser.add_argument(
        "--topic", action="append", help="each camera's topic (default: camera/image_raw)"
    )
    parser.add_argument("--node", default="headway", help="the monitor (default: %(default)s)")
    parser.add_argument("--compressed", action="store_true", help="publish JPEG, not raw images")
    parser.add_argument(
        "--frames-only",
        action="store_true",
        help="start and stop no episode, for a controller that starts its own",
    )
    parser.add_argument("--size", type=options.size, metavar="WxH", help="resize the images")
    parser.add_argument(
        "--speed",
        type=options.number("a factor of 0.01 or more", lambda speed: speed >= 0.01),
        default=1.0,
        help="a factor on the recorded pace (default: 1)",
    )
    parser.add_argument(
        "--wait",
        type=options.number("0 or more seconds", lambda seconds: seconds >= 0),
        default=10.0,
        metavar="SECONDS",
        help="how long to wait for the node before playing without it (default: 10)",
    )
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    import rclpy

    from headway.evaluation.replay import match_cameras
    from headway.recordings.episode import Episode, read_each
    from headway.ros.context import ros_context
    from headway.ros.inputs.camera_topics import default_topics
    from headway.ros.middleware import use_large_shared_memory
    from headway.ros.tools.player import Player

    episodes = options.episodes(arguments)
    cameras = next(
        read_each(episodes, lambda e: e.find_cameras(arguments.camera or e.source.cameras))
    )
    topics = arguments.topic or default_topics(cameras)
    if len(topics) != len(cameras):
        raise HeadwayError(
            f"Give --topic once for each camera ({', '.join(cameras)}), or choose with --camera."
        )
    use_large_shared_memory()
    with ros_context(arguments.ros_args):
        player = Player(
            rclpy.create_node("headway_player"),
            topics,
            monitor=arguments.node,
            speed=arguments.speed,
            size=arguments.size,
            compressed=arguments.compressed,
            frames_only=arguments.frames_only,
        )
        if missing := player.wait_for_monitor(arguments.wait):
            log.warning(missing)

        def play(episode: Episode) -> dict[str, object]:
            before = player.published
            outcome = player.play(episode.frames(match_cameras(episode, cameras), joints=True))
            return {
                "episode": episode.name,
                "outcome": outcome,
                "frames": player.published - before,
            }

        for record in read_each(episodes, play):
            line = (
                f"{record['episode']}: {record['outcome'] or 'played'} ({record['frames']} frames)"
            )
            print(json.dumps(record) if arguments.json else line, flush=True)
