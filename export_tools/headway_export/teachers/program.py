"""A Python reward function over recorded state, run in a child process with limits."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from headway.errors import HeadwayError
from headway.files.text import read_text
from headway_export.teachers.contract import Clip, Goal, Opinion, Teacher

SECONDS, MEGABYTES = 20, 2048
"""A program's limits for one episode. They stop an endless loop, and leave room for NumPy."""
UNREVIEWED = "# Drafted by a model. Read it, then delete this line to let Headway run it."
_CHILD = Path(__file__).with_name("program_child.py")


class ProgramError(HeadwayError):
    """A fault of the program itself, in words that its author can act on."""


class Program(Teacher):
    """The teacher that runs the user's reward function on each frame's recorded state."""

    def __init__(self, file: Path) -> None:
        self._file, self._code = file, read_text(file)
        if UNREVIEWED in self._code:
            raise HeadwayError(
                f"{file} was drafted by a model, and nobody has agreed to run it. "
                "Read it, and then delete its first line."
            )

    def heeds_text(self, goal: Goal) -> bool:
        return False

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        if not all(clip.states):
            return Opinion(abstention="the episode has no recorded state")
        try:
            return run_program(self._code, clip.states)
        except ProgramError as error:
            raise HeadwayError(
                f"{self._file} failed on episode {clip.episode}: {error}. Mend the program. "
                f"The state has {', '.join(clip.states[0])}."
            ) from error


def run_program(code: str, states: Sequence[Mapping[str, float]]) -> Opinion:
    """Run the program with limits. They are no sandbox: it can read whatever the user can."""
    job = {"code": code, "states": states, "seconds": SECONDS, "megabytes": MEGABYTES}
    try:
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(
                [sys.executable, "-I", "-B", _CHILD],
                input=json.dumps(job).encode(),
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={"OPENBLAS_NUM_THREADS": "1"},
                cwd=folder,
                timeout=SECONDS,
                check=False,
            )
    except subprocess.TimeoutExpired as error:
        raise ProgramError(f"it ran for over {SECONDS} s") from error
    if done.returncode or not done.stdout:
        raise ProgramError(f"it ended early, or went past its limits (code {done.returncode})")
    try:
        answer = json.loads(done.stdout)
        if "error" in answer:
            raise ProgramError(answer["error"])
        return Opinion(answer["progress"], answer["success"])
    except (KeyError, TypeError, ValueError) as error:
        raise ProgramError(f"its answer is of no use: {error}") from error
