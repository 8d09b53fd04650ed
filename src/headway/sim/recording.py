"""Records simulated episodes as videos, with their ground truth."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from headway.core.arrays import Image
from headway.files.staging import staging_folder
from headway.recordings.formats.video import write_video
from headway.sim.arm import TICK, Arm
from headway.sim.camera import NoisyCamera
from headway.sim.expert import perform
from headway.sim.ground_truth import Truth, ground_truth
from headway.sim.state import State
from headway.sim.take import Take
from headway.sim.tasks import TASKS
from headway.sim.world import World

RATE = 10
"""Frames a second."""
_World = TypeVar("_World", bound=Arm)
_State = TypeVar("_State")


def simulate(take: Take) -> Iterator[World]:
    """The world at each frame."""
    rng = np.random.default_rng(take.seed)
    world = World(rng, TASKS[take.task])
    if take.clutter:
        world.add_clutter(np.random.default_rng([take.seed, 2]))
    yield world
    for _ in each_frame(perform(world, rng, take)):
        yield world


def each_frame(ticks: Iterator[None]) -> Iterator[None]:
    """Run the ticks, and yield after those that end a frame."""
    return (None for tick, _ in enumerate(ticks, start=1) if tick % round(1 / RATE / TICK) == 0)


def write_rendering(
    path: Path, worlds: Iterable[_World], seed: int, state_of: Callable[[_World], _State]
) -> list[_State]:
    """Write a video with a frame of each world, and return each frame's state."""
    states: list[_State] = []

    def frames() -> Iterator[Image]:
        camera = None
        for world in worlds:
            camera = camera or NoisyCamera(world, np.random.default_rng([seed, 1]))
            states.append(state_of(world))
            yield camera.capture()

    write_video(path, frames(), RATE, quality=21, preset="veryfast")
    return states


def render_video(path: Path, take: Take) -> tuple[list[State], Truth]:
    """Write the take's video, and return each frame's state and the ground truth."""
    states = write_rendering(path, simulate(take), take.seed, lambda world: world.state)
    return states, ground_truth(TASKS[take.task], states, take.fault)


def record(folder: Path, takes: Mapping[str, Take]) -> None:
    """Write a folder of videos with an episodes.csv, as a user would hand to `headway train`."""
    folder.mkdir(parents=True, exist_ok=True)
    with staging_folder(folder) as stage:
        _write(stage, takes)
        # The sheet goes first: without it, a failure would pass for a success.
        for file in sorted(stage.iterdir(), key=lambda file: file.suffix != ".csv"):
            file.replace(folder / file.name)


def _write(folder: Path, takes: Mapping[str, Take]) -> None:
    rows = []
    for name, take in takes.items():
        _, truth = render_video(folder / f"{name}.mp4", take)
        row = {
            "episode": f"{name}.mp4",
            "outcome": "success" if truth.succeeded else "failure",
            "task": TASKS[take.task].instruction,
        }
        rows.append(row | {f"subgoal:{name}": f"{t:.2f}" for name, t in truth.subgoals.items()})
    write_sheet(folder, rows)


def write_sheet(folder: Path, rows: Sequence[Mapping[str, str]]) -> None:
    with (folder / "episodes.csv").open("w", newline="", encoding="utf-8") as file:
        columns = list({column: None for row in rows for column in row})
        sheet = csv.DictWriter(file, columns, lineterminator="\n")
        sheet.writeheader()
        sheet.writerows(rows)
