import ctypes
import gc
import logging
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from headway import Monitor
from headway.cli.main import main
from headway.ros.tools.process import stay_on_this_machine
from headway.shipped import DEMO_BUNDLE
from headway_export.config import CHECKS, TrainingConfig
from tests import reuse

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# At the default of 700, the collector takes a seventh of torch's import and of each export.
gc.set_threshold(50_000)

CLONE_NEWNET = 0x40000000

LONGEST_FIRST = (
    "docs/test_walkthrough.py",
    "ros/test_real_data.py",
    "ros/inputs/test_camera.py",
    "ros/test_worker.py",
    # xdist queues a second file behind a file of one test, so two short ones come here.
    "docs/test_links.py",
    "ros/test_parameters.py",
    "ros/publishers/test_action.py",
    "ros/recovery/test_runner.py",
    "ros/tools/test_player.py",
    "ros/test_node.py",
    "ros/test_tasks.py",
    "export/test_trained_bundle.py",
    "packaging/test_installs.py",
    "export/test_train_inputs.py",
    "export/teachers/test_models.py",
    "export/refining/test_refine.py",
    "export/objects/test_teacher.py",
    "export/test_pipeline.py",
    "review/test_page.py",
    "export/test_ablation.py",
    "export/teachers/test_comparisons.py",
    "review/test_edits.py",
    "parallel/test_ray_cluster.py",
)
"""These files begin a run, so that no worker is left alone with one at its end."""

REPLAYING = (
    *("cli/", "evaluation/", "logs/", "recordings/", "recovery/", "review/", "session/"),
    "runtime/camera_check/",
    *(
        f"runtime/test_{name}.py"
        for name in ("explanations", "monitor", "plan", "released", "setups")
    ),
)
"""These replay the same clips to test what follows the network, so they share its outputs."""


def name_of(node):
    return node.nodeid.removeprefix("tests/").partition("::")[0]


def pytest_collection_modifyitems(items):
    ranks = {name: rank for rank, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: ranks.get(name_of(item), len(ranks)))
    gc.freeze()  # What is imported stays, so a test's `gc.collect()` need not look at it.


@pytest.fixture(scope="module", autouse=True)
def shared_networks(request):
    with pytest.MonkeyPatch.context() as patch:
        if name_of(request.node).startswith(REPLAYING):
            reuse.share_networks(patch)
        yield


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """A temporary folder that all the processes of this run have in common."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def refusal(self):
        """The one message of a refused command."""
        errors = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert (self.code, self.out, len(errors)) == (2, "", 1), self
        return errors[0]


@pytest.fixture
def headway(capfd):
    """Runs the command in this process."""

    def run(*words):
        capfd.readouterr()
        code = main([str(word) for word in words])
        return Result(code, *capfd.readouterr())

    with commands():
        yield run


@contextmanager
def commands():
    """Keeps a command's progress lines from depending on speed, and undoes its effects here."""
    handlers = {stop: signal.getsignal(stop) for stop in (signal.SIGINT, signal.SIGTERM)}
    variables = set(os.environ)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LINE_INTERVAL", "SILENCE"):
            patch.setattr(f"headway.cli.terminal.{name}", 24 * 3600)
        yield
    for name in set(os.environ) - variables:  # Later tests' children would inherit its DDS profile.
        if name.startswith(("FASTDDS_", "FASTRTPS_")):
            del os.environ[name]
    for stop, handler in handlers.items():
        signal.signal(stop, handler)
    for package in ("headway", "headway_export"):
        logging.getLogger(package).handlers = []
        logging.getLogger(package).propagate = True


@pytest.fixture
def hasty(monkeypatch, shared_folder):
    """Settings for tests of everything but accuracy."""

    @dataclass(frozen=True)
    class Hasty(TrainingConfig):
        segmenter: str = ""
        size: int = 64
        folds: int = 2
        examples: int = 400
        fewest_steps: int = 60

    monkeypatch.setattr("headway.cli.commands.train.TrainingConfig", Hasty)
    for name in ("reference_frames", "quantisation_samples"):
        monkeypatch.setitem(vars(CHECKS), name, 8)
    reuse.share_exports(monkeypatch, shared_folder)
    return Hasty


@pytest.fixture
def hastiest(hasty, monkeypatch):
    """For tests that look at a bundle's files alone: its heads learn next to nothing."""

    @dataclass(frozen=True)
    class Hastiest(hasty):
        examples: int = 96
        fewest_steps: int = 10

    monkeypatch.setattr("headway.cli.commands.train.TrainingConfig", Hastiest)


@pytest.fixture
def accurate(monkeypatch, shared_folder):
    """The settings that `trained` was made with."""
    from tests.toy_bundle import train_accurately

    train_accurately(monkeypatch, shared_folder)


@pytest.fixture
def monitor():
    return Monitor.load(DEMO_BUNDLE)


@pytest.fixture
def bundle(tmp_path):
    """A copy of the demo's bundle, to change or damage."""
    return shutil.copytree(DEMO_BUNDLE, tmp_path / "bundle")


@pytest.fixture(scope="session")
def trained(shared_folder):
    """A bundle of `toy_episode(seed, idle=8)` for seeds 0 to 5, and its training's warnings."""
    from tests.toy_bundle import train_once

    with commands():
        return train_once(shared_folder)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("HEADWAY_DATA", Path(__file__).parents[2] / "shared/data"))
    if not (folder / "cube").is_dir():
        pytest.skip(f"the real recordings are not in {folder}; set HEADWAY_DATA")
    return folder


@pytest.fixture(scope="module")
def loopback():
    """Keeps DDS on loopback, in a network namespace of its own where we may make one."""
    stay_on_this_machine()
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as outside:
        isolated = shutil.which("ip") and libc.unshare(CLONE_NEWNET) == 0
        if isolated:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        yield
        if isolated:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0
