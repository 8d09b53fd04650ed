"""Time a bundle by stage and through ROS, beside a ResNet-18, a small VLM and an idle node."""

import argparse
import json
import logging
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from typing import Any

import cv2

from headway.bench.config import BENCH
from headway.cli import options
from headway.errors import HeadwayError
from headway.runtime.bundle import open_bundle
from headway.runtime.monitor import Monitor
from headway.shipped import DEMO_BUNDLE

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser, " (default: the demo's)", default=DEMO_BUNDLE)
    options.add_data(parser, "its first episode gives the frames (default: the start view)")
    options.add_backend(parser)
    parser.add_argument(
        "--size", type=options.size, default=(640, 480), metavar="WxH", help="(default: 640x480)"
    )
    parser.add_argument(
        "--steps",
        type=options.whole(10, 10**7),
        default=2000,
        metavar="N",
        help="how many steps to time (default: %(default)s)",
    )
    parser.add_argument(
        "--seconds",
        type=options.number("0.1 to 3600 seconds", lambda seconds: 0.1 <= seconds <= 3600),
        default=10.0,
        help="how long each measurement through ROS takes (default: 10)",
    )
    parser.add_argument("--no-ros", action="store_true", help="start no node")
    parser.add_argument("--no-peers", action="store_true", help="time and download no other model")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.bench.frames import bundle_frames, recorded_frames
    from headway.bench.peers import time_classifier, time_query
    from headway.bench.report import tables
    from headway.bench.stages import time_stages, time_steps
    from headway.cli.terminal import Bars, print_table

    cv2.setNumThreads(1)
    folder = arguments.bundle
    bundle, network = open_bundle(folder, arguments.backend)
    if arguments.data:
        episode = options.episodes(arguments)[0]
        frames = recorded_frames(episode, bundle, arguments.camera, arguments.size)
    elif arguments.episodes or arguments.camera:
        raise HeadwayError(
            "--episodes and --camera choose from a recording. Give one after BUNDLE."
        )
    else:
        frames = bundle_frames(bundle, folder, arguments.size)

    peers, nodes = {}, {}
    with Bars(stages=True) as bars:

        def measure(what: str, job: Callable[[], Any]) -> Any:
            task, result = bars.add_task(what, total=1), job()
            bars.advance(task)
            return result

        with closing(network), closing(Monitor.load(folder, network.name)) as monitor:
            stages = measure(
                "Stages", partial(time_stages, bundle, network, frames, BENCH.stage_samples)
            )
            steps = measure("Steps", partial(time_steps, monitor, frames, arguments.steps))
        if not arguments.no_ros and not find_spec("rclpy"):
            log.warning("There is no ROS here, so the node is not timed.")
        elif not arguments.no_ros:
            from headway.bench.live import ros_bench

            with ros_bench(frames, arguments.seconds) as ros:
                stages["publish"] = ros.time_publishing(BENCH.stage_samples)
                nodes["Headway"] = measure(
                    "The node", partial(ros.measure_monitor, folder, network.name)
                )
                nodes["Floor"] = measure("A node that only subscribes", ros.measure_floor)
        jobs = {
            "ResNet-18": partial(time_classifier, frames),
            "SmolVLM-256M": partial(time_query, frames, bundle.task),
        }
        for name, job in () if arguments.no_peers else jobs.items():
            try:
                peers[name] = measure(name, job)
            except ModuleNotFoundError as error:
                log.warning("%s is not timed: it needs %s, of the `teach` extra.", name, error.name)
            except HeadwayError as error:
                log.warning("%s is not timed. %s", name, error)

    report = {
        "backend": network.name,
        "size": arguments.size,
        "cameras": len(bundle.cameras),
        "stages": stages,
        "step": steps["whole"],
        "long_run": steps,
        "peers": peers,
        "ros": nodes,
    }
    if arguments.json:
        print(json.dumps(report))
        return
    width, height = arguments.size
    print(f"{len(bundle.cameras)} camera(s) at {width}x{height} on {network.name}, one thread.")
    for table in tables(report):
        print()
        print_table(*table)
