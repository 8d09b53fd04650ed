"""The task, as predicates on the world's true state."""

from collections.abc import Callable

import numpy as np

from headway.sim.world import World

INSTRUCTION = "Put the cube in the tray"


def _reached(world: World) -> bool:
    return bool(np.linalg.norm(world.hand - world.cube) < 0.03)


def _lifted(world: World) -> bool:
    return bool(world.cube[2] > 0.08)


def _carried(world: World) -> bool:
    return bool(np.abs(world.cube - world.tray)[:2].max() < 0.055)


def placed(world: World) -> bool:
    return _carried(world) and bool(world.cube[2] < 0.04 and world.hand[2] > 0.09)


SUBGOALS: dict[str, Callable[[World], bool]] = {
    "reach": _reached,
    "lift": _lifted,
    "carry": _carried,
    "place": placed,
}
