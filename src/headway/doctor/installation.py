"""Checks an installation by running its libraries, its back ends and ROS."""

import platform
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from importlib import import_module
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from headway import __version__
from headway.bench.timing import timed
from headway.core.arrays import Array
from headway.doctor.config import DOCTOR
from headway.errors import BackendError, BackendMismatchError, HeadwayError, MissingBackendError
from headway.runtime.backends.arm_check import require_onnx_runtime_starts
from headway.runtime.backends.graphs import TEST_VECTORS, Graphs
from headway.runtime.backends.reference_outputs import ReferenceOutputs, output_summary
from headway.runtime.backends.registry import AUTO, BACKENDS, open_network
from headway.runtime.backends.trt_library import OLDEST, UPGRADE
from headway.runtime.bundle import read_bundle, setup_folder
from headway.runtime.packed_views import BANK_FRAMES, TRAINING_SET

MIN_VERSIONS = {
    "numpy": (1, 21),
    "cv2": (4, 5),
    "yaml": (5, 4),
    "bs4": (4, 10),
    "onnxruntime": (1, 17),
    "tensorrt": (OLDEST,),
}

_USES = {BANK_FRAMES: "the review", TRAINING_SET: "`headway refine`"}


class Finding(NamedTuple):
    """The result of one check. `absent` is no fault, as most machines lack something."""

    subject: str
    verdict: Literal["ok", "absent", "FAILED"]
    detail: str


def check_versions() -> Iterator[Finding]:
    yield Finding("headway", "ok", f"{__version__} on Python {platform.python_version()}")
    for name, oldest in MIN_VERSIONS.items():
        try:
            if name == "onnxruntime":
                require_onnx_runtime_starts()
            version = import_module(name).__version__
        except BackendError as error:
            yield Finding(name, "FAILED", str(error))
            continue
        except (ImportError, OSError, AttributeError) as error:
            if getattr(error, "name", None) != name:
                yield Finding(name, "FAILED", f"It does not import: {error}. Install it again.")
            elif name == "bs4":  # The back ends' own lines tell of their libraries.
                remedy = "Plans and rules need it. Run `pip install beautifulsoup4`."
                yield Finding(name, "FAILED", f"It is not installed. {remedy}")
            continue
        if tuple(map(int, re.findall(r"\d+", version))) < oldest:
            wanted = ".".join(map(str, oldest))
            remedy = UPGRADE if name == "tensorrt" else f"Install {wanted} or later."
            yield Finding(name, "FAILED", f"{version} is too old. {remedy}")
        else:
            yield Finding(name, "ok", version)
    if len(distributions := set(packages_distributions().get("onnxruntime", ()))) > 1:
        names = " and ".join(sorted(distributions))
        yield Finding("onnxruntime", "FAILED", f"{names} clash. Remove both, and install one.")


def check_bundle(folder: Path) -> Iterator[Finding]:
    try:
        bundle = read_bundle(folder)
    except HeadwayError as error:
        yield Finding("bundle", "FAILED", str(error))
        return
    rate, cameras = bundle.calibration.false_alarm_rate, ", ".join(bundle.camera_names)
    about = f"{folder}: '{bundle.task}', from {cameras}, with a false-alarm rate of {rate:.1%}."
    yield Finding("bundle", "ok", about)
    graphs = Graphs(folder, bundle.checksums)
    for name in bundle.checksums:
        try:
            graphs.read(name)
        except MissingBackendError:
            yield Finding(
                "bundle", "absent", f"{name}, which only {_USES.get(name, 'a GPU')} needs."
            )
        except BackendError as error:
            yield Finding("bundle", "FAILED", str(error))
    try:
        frames = ReferenceOutputs.unpack(graphs.read(TEST_VECTORS)).views
    except BackendError:
        frames = np.zeros((2, len(bundle.cameras), bundle.size, bundle.size, 3), np.uint8)
    findings = {name: _try_backend(name, graphs, frames) for name in BACKENDS}
    yield from findings.values()
    if working := [name for name in AUTO if findings[name].verdict == "ok"]:
        yield Finding("auto", "ok", f"It runs {working[0]}.")
    else:
        yield Finding("auto", "FAILED", "No back end runs. Fix one of those above.")
    for number in range(1, len(bundle.setups)):
        yield from check_bundle(setup_folder(folder, number))


def _try_backend(name: str, graphs: Graphs, frames: Array) -> Finding:
    """Run and time one back end. Opening a GPU's also checks it against the test vectors."""
    try:
        with closing(open_network(name, graphs)) as network:
            outputs = [network(views) for views in frames]
            timing = timed(partial(network, views) for views in frames)
            again = [network(views) for views in frames[::-1]][::-1]
    except BackendError as error:
        # Eight bits are too few for some networks, on a GPU that is sound.
        unfit = isinstance(error, BackendMismatchError) and name == "tensorrt-int8"
        absent = unfit or isinstance(error, MissingBackendError)
        return Finding(name, "absent" if absent else "FAILED", str(error))
    if not np.allclose(
        [output_summary(a) for a in outputs],
        [output_summary(a) for a in again],
        atol=DOCTOR.repeat_tolerance,
    ):
        return Finding(name, "FAILED", "Its outputs do not repeat. Use another back end.")
    checked = "" if name == "cpu" else f", and it passes the {len(frames)} test vectors"
    return Finding(name, "ok", f"The network takes {timing['p50_ms']:.2f} ms{checked}.")


def check_ros() -> Iterator[Finding]:
    if find_spec("rclpy") is None:
        yield Finding(
            "ROS 2", "absent", "Source your ROS 2 setup file, if the node is to run here."
        )
        return
    try:
        from headway.ros.tools.loopback import echo_image

        yield Finding("ROS 2", "ok", f"An image went there and back on {echo_image()}.")
    except (ImportError, HeadwayError) as error:
        yield Finding("ROS 2", "FAILED", str(error))
