"""Records lab episodes as plain videos, with outcomes and onsets and nothing more."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.lab.ground_truth import LabTruth, lab_truth
from benchmarks.lab.script import LabScript
from benchmarks.lab.take import INSTRUCTION, LabTake
from benchmarks.lab.world import LabWorld
from headway.errors import HeadwayError
from headway.files.outputs import staged
from headway.sim.expert import execute
from headway.sim.recording import each_frame, write_rendering, write_sheet

AFTER_ONSET = 3.0
"""The least seconds for which a failure's clip goes on."""
ATTEMPTS = 200
"""How many seeds `first_as_meant` tries."""


def simulate(take: LabTake) -> Iterator[LabWorld]:
    """The world at each frame."""
    rng = np.random.default_rng(take.seed)
    world = LabWorld(rng, take)
    pace = rng.uniform(0.85, 1.1)
    yield world
    for _ in each_frame(execute(world, rng, LabScript(world, rng, take).moves(), pace)):
        yield world


def as_meant(take: LabTake) -> bool:
    """Whether just what the take asks for really happens, and its clip is long enough."""
    states = [world.state for world in simulate(take)]
    truth = lab_truth(states)
    if truth.onset is None:
        return take.fault is None and truth.succeeded and truth.misses == take.retry
    return (
        truth.fault == take.fault
        and truth.placed == (take.fault == "knock")
        and states[-1].t - truth.onset >= AFTER_ONSET
    )


def first_as_meant(take: LabTake) -> LabTake:
    """The take with the first seed, from its own on, that goes as meant."""
    for seed in range(take.seed, take.seed + ATTEMPTS):
        if as_meant(candidate := replace(take, seed=seed)):
            return candidate
    raise HeadwayError(f"{take} did not go as meant in {ATTEMPTS} seeds. Correct its script.")


def record_lab(folder: Path, takes: Mapping[str, LabTake]) -> None:
    """Write a new folder of videos with an episodes.csv."""
    with staged(folder) as stage:
        stage.mkdir()
        rows = [
            _row(f"{name}.mp4", take, _render_video(stage / f"{name}.mp4", take))
            for name, take in takes.items()
        ]
        write_sheet(stage, rows)


def _render_video(path: Path, take: LabTake) -> LabTruth:
    return lab_truth(write_rendering(path, simulate(take), take.seed, lambda world: world.state))


def _row(episode: str, take: LabTake, truth: LabTruth) -> dict[str, str]:
    return {
        "episode": episode,
        "outcome": "success" if truth.succeeded else "failure",
        "task": INSTRUCTION,
        "onset": "" if truth.onset is None else f"{truth.onset:.1f}",
        "fault": truth.fault or "",
        "misses": str(truth.misses),
        "seed": str(take.seed),
    }
