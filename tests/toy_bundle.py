"""The toy task's bundle, which is trained once for all test processes."""

import shutil
from contextlib import redirect_stderr
from dataclasses import dataclass
from io import StringIO

import pytest

from headway.cli.main import main
from headway_export.config import TrainingConfig
from tests.reuse import once, share_exports
from tests.scenes import write_toy

TASK = "Put <b>it</b> in | the tray"


@dataclass(frozen=True)
class Accurate(TrainingConfig):
    """Just enough training to be accurate on the toy task."""

    segmenter: str = ""
    size: int = 80
    folds: int = 2
    examples: int = 1200
    fewest_steps: int = 250


@dataclass(frozen=True)
class Adapting(Accurate):
    """Enough for heads that know the task from another table."""

    examples: int = 600
    fewest_steps: int = 80


def train_accurately(patch, shared):
    patch.setattr("headway.cli.commands.train.TrainingConfig", Accurate)
    share_exports(patch, shared)


def train_once(shared):
    """The bundle and training's warnings. Its data has a cut-off file and a copy in it."""
    out = shared / "bundles/toy"

    def train():
        folder = write_toy(shared / "untidy", range(6), idle=8)
        (folder / "take7.mp4").write_bytes(b"cut")
        shutil.copy(folder / "take0.mp4", folder / "take8.mp4")
        with pytest.MonkeyPatch.context() as patch, redirect_stderr(StringIO()) as stderr:
            train_accurately(patch, shared)
            assert main(["train", str(folder), "--out", str(out), "--task", TASK]) == 0
        return stderr.getvalue().encode()

    return out, once(shared / "toy_warnings.txt", train).decode()
