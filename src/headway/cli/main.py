"""Parses the command line, and turns bad input into one message and exit code 2."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress

from headway import __version__
from headway.cli.commands import (
    bench,
    calibrate,
    compare,
    demo,
    doctor,
    draft,
    engine,
    evaluate,
    inspect,
    label,
    node,
    play,
    refine,
    review,
    score,
    share,
    train,
    tune,
)
from headway.cli.streams import Stream
from headway.errors import HeadwayError
from headway.files.outputs import lack_of_room

COMMANDS = {
    "demo": demo,
    "inspect": inspect,
    "train": train,
    "calibrate": calibrate,
    "refine": refine,
    "share": share,
    "score": score,
    "eval": evaluate,
    "review": review,
    "compare": compare,
    "label": label,
    "tune": tune,
    "draft": draft,
    "node": node,
    "play": play,
    "engine": engine,
    "bench": bench,
    "doctor": doctor,
}
_TRAIN = "Install the `train` extra: `make setup`, or `pip install '.[train]'`, in the checkout."
_TEACH = "Install the `teach` extra: `make setup`, or `pip install '.[teach]'`, in the checkout."
_SIM = "Install libosmesa6, and the `sim` extra: `pip install '.[sim]'` in the checkout."
_ROS = "Source your ROS 2 setup file. Without ROS, run `pip install '.[ros]'` in the checkout."
_REMEDIES = {
    **dict.fromkeys(("torch", "onnx", "onnxscript", "safetensors", "huggingface_hub"), _TRAIN),
    **dict.fromkeys(("transformers", "PIL", "ot", "urllib3"), _TEACH),
    **dict.fromkeys(
        ("rclpy", "rcl_interfaces", "sensor_msgs", "std_srvs", "diagnostic_msgs"), _ROS
    ),
    "mcap_ros2": "Run `pip install mcap-ros2-support`.",
    **dict.fromkeys(("mujoco", "gymnasium_robotics"), _SIM),
    **{
        name: f"Run `pip install {name}`. Beside ROS, follow docs/install.md, which keeps NumPy."
        for name in (
            "av",
            "pyarrow",
            "rosbags",
            "rich",
            "scipy",
            "matplotlib",
            "psutil",
            "plotly",
            "ray",
            "mcap",
        )
    },
}


class _WarningPrinter(logging.Handler):
    """Prints each warning once, to the current standard error, which a progress bar redirects."""

    def __init__(self) -> None:
        super().__init__()
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._printed:
            self._printed.add(message)
            print(f"warning: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Any name can be printed, in any locale, and a pipe gets each line as it comes.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    out = Stream(sys.stdout, "standard output", essential=True)
    err = Stream(sys.stderr, "standard error", essential=False)
    with redirect_stdout(out), redirect_stderr(err):
        try:
            with suppress(BrokenPipeError):
                _run(words)
                out.flush()
            if lost := out.error or err.error:
                raise lost
        except HeadwayError as error:
            print(f"error: {error}", file=err, flush=True)
            if err.error and "--json" not in words:
                with suppress(HeadwayError, BrokenPipeError):
                    print(f"error: {error}", flush=True)
            return 2
        except KeyboardInterrupt:
            return 130
    return 0


def _run(words: list[str]) -> None:
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    given = argparse.Namespace(ros_args=words[split:])
    arguments, extra = _parser().parse_known_args(words[:split], given)
    command = f"headway {arguments.command}"
    if extra:
        usage = node.USAGE if arguments.command == "node" else f"{command} --help"
        hint = "Paths go together, before the options. " if os.path.lexists(extra[0]) else ""
        raise HeadwayError(f"`{command}` does not take {' '.join(extra)}. {hint}Try: {usage}")
    for package in ("headway", "headway_export"):
        logging.getLogger(package).handlers = [_WarningPrinter()]
        logging.getLogger(package).propagate = False
    # Both signals raise KeyboardInterrupt, so that half-written outputs are removed.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        COMMANDS[arguments.command].run(arguments)
    except ModuleNotFoundError as error:
        if error.name not in _REMEDIES:
            raise
        raise HeadwayError(f"`{command}` needs {error.name}. {_REMEDIES[error.name]}") from error
    except Exception as error:
        cause = lack_of_room(error)
        if not cause or (isinstance(error, HeadwayError) and cause in str(error)):
            raise
        raise HeadwayError(
            f"`{command}` cannot write a file: {cause}. Make room for its output, for temporary "
            "files (TMPDIR), and for the caches (HEADWAY_CACHE and HF_HOME)."
        ) from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="headway", description="Progress, success, stall and failure from a robot's cameras."
    )
    parser.add_argument("--version", action="version", version=f"headway {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    return parser
