"""Arguments that several commands share."""

import argparse
import os
import re
from collections.abc import Callable, Iterable
from math import inf, isfinite
from pathlib import Path
from typing import TYPE_CHECKING

from headway.runtime.backends.registry import NAMES

if TYPE_CHECKING:
    from headway.recordings.episode import Episode
    from headway_export.config import TrainingConfig


def path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises for an unknown user)


def number(what: str, accepts: Callable[[float], bool]) -> Callable[[str], float]:
    """An argument type for finite numbers that pass `accepts`. `what` describes them."""

    def parse(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = inf
        if not isfinite(value) or not accepts(value):
            raise argparse.ArgumentTypeError(f"'{text}' is not {what}")
        return value

    return parse


def whole(least: int, most: int) -> Callable[[str], int]:
    """An argument type for whole numbers from `least` to `most`."""
    parse = number(f"a whole number from {least} to {most}", lambda n: least <= n // 1 == n <= most)
    return lambda text: int(parse(text))


def size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d{0,3})[xX]([1-9]\d{0,3})", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 640x480")
    return int(match[1]), int(match[2])


def add_bundle(
    parser: argparse.ArgumentParser, or_else: str = "", default: Path | None = None
) -> None:
    text = f"a folder from `headway train`{or_else}"
    count = "?" if default else None
    parser.add_argument(
        "bundle", type=path, nargs=count, default=default, metavar="BUNDLE", help=text
    )


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend", choices=NAMES, default="auto", help="what runs the network (default: auto)"
    )


def add_data(parser: argparse.ArgumentParser, if_optional: str = "") -> None:
    parser.add_argument(
        "data",
        type=path,
        nargs="*" if if_optional else "+",
        metavar="DATA",
        help=if_optional
        or "recordings, such as a LeRobot dataset, a bag, a video or a folder of them",
    )
    add_reading(parser)


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The options that say how DATA is read, for a command that names its DATA itself."""
    parser.add_argument(
        "--episodes", metavar="LIST", help="numbers, ranges or names, such as 10-35,40 or 'take*'"
    )
    parser.add_argument(
        "--camera",
        action="append",
        default=[],
        metavar="NAME",
        help="a camera to use, by its name or a part of it; repeat for several",
    )
    parser.add_argument(
        "--fps",
        type=number("a rate from 0.01 to 1000 frames a second", lambda fps: 0.01 <= fps <= 1000),
        metavar="RATE",
        help="the frames a second at which DATA was taken, where it gives none or a wrong one",
    )


def episodes(
    arguments: argparse.Namespace, paths: Iterable[Path] | None = None, *, real_time: bool = False
) -> "list[Episode]":
    """The episodes of DATA, or of `paths`, as the options of `add_reading` ask for them."""
    from headway.recordings.discovery import find_episodes

    data = arguments.data if paths is None else paths
    return find_episodes(data, arguments.episodes, real_time=real_time, fps=arguments.fps)


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", metavar="TEXT", help="names the task, or picks one of several")


def add_models(parser: argparse.ArgumentParser, defaults: "type[TrainingConfig]") -> None:
    from headway_export.config import ENCODER_KINDS

    parser.add_argument(
        "--encoder",
        default=defaults.encoder,
        metavar="NAME",
        help=f"{ENCODER_KINDS} on huggingface.co or in a folder (default: %(default)s)",
    )
    parser.add_argument(
        "--segmenter",
        type=lambda name: "" if name.lower() == "none" else name,
        default=defaults.segmenter or "none",
        metavar="NAME",
        help="a SAM 2 on huggingface.co or in a folder, which outlines the task's objects, or none "
        "(default: %(default)s)",
    )


def add_teaching(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--goal-image",
        type=path,
        action="append",
        default=[],
        metavar="IMAGE",
        help="shows a teacher the task done; repeat for several",
    )
    parser.add_argument(
        "--frames",
        type=whole(3, 64),
        default=8,
        metavar="N",
        help="how many frames of an episode a teacher sees (default: %(default)s)",
    )


def add_model(parser: argparse.ArgumentParser, default: str = "the same as the teachers'") -> None:
    parser.add_argument(
        "--model",
        default="",
        metavar="NAME",
        help=f"on huggingface.co or in a folder (default: {default})",
    )


def add_rate(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--false-alarm-rate",
        type=number("a share between 0 and 1, such as 0.05", lambda rate: 1e-6 <= rate < 1),
        metavar="RATE",
        help=f"the share of successful episodes that may raise an alarm (default: {default})",
    )


def add_frozen_after(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frozen-after",
        type=number("0 or more seconds", lambda seconds: 0 <= seconds < 1e6),
        metavar="SECONDS",
        help="how long identical pixels take to mean a frozen camera; 0 for a noiseless simulator",
    )


def add_parallel(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=whole(1, 1024),
        metavar="N",
        help="how many episodes to work on at once (default: one a core, for long work)",
    )
    parser.add_argument(
        "--ray", metavar="ADDRESS", help="work on this Ray cluster instead, with the `ray` extra"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")
