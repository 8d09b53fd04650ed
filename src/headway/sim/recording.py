"""Records simulated episodes as a folder of videos with an episodes.csv."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headway.arrays import Image
from headway.recordings.video import write_video
from headway.sim.camera import NoisyCamera
from headway.sim.expert import Fault, perform
from headway.sim.task import INSTRUCTION, SUBGOALS, placed
from headway.sim.world import World

RATE = 15


class Take(NamedTuple):
    name: str
    seed: int
    fault: Fault | None = None


def record(folder: Path, takes: Iterable[Take]) -> None:
    """Outcomes and subgoal times come from the simulator's state, not from the script."""
    folder.mkdir(parents=True, exist_ok=True)
    columns = ["episode", "outcome", "task", *(f"subgoal:{name}" for name in SUBGOALS)]
    with (folder / "episodes.csv").open("w", newline="", encoding="utf-8") as file:
        sheet = csv.DictWriter(file, columns, lineterminator="\n")
        sheet.writeheader()
        sheet.writerows(_record(folder / f"{take.name}.mp4", take) for take in takes)


def _record(path: Path, take: Take) -> dict[str, str]:
    rng = np.random.default_rng(take.seed)
    world = World(rng)
    row = {"episode": path.name, "task": INSTRUCTION}

    def frames(camera: NoisyCamera) -> Iterator[Image]:
        taken = 0
        for _ in perform(world, rng, take.fault):
            for name, holds in SUBGOALS.items():
                if holds(world):
                    row.setdefault(f"subgoal:{name}", f"{world.t:.2f}")
            if world.t * RATE >= taken:
                taken += 1
                yield camera.capture()

    with closing(NoisyCamera(world, np.random.default_rng([take.seed, 1]))) as camera:
        write_video(path, frames(camera), RATE, quality=21)
    return {**row, "outcome": "success" if placed(world) else "failure"}
