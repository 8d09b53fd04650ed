"""A scripted expert that varies like an operator, and the faults that can be put into it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from headway.arrays import Array
from headway.sim.world import HOME, TICK, World

Fault = Literal["stall", "drop", "miss"]
"""The arm stops while carrying; the cube slips out; the hand closes beside the cube."""


class _Move(NamedTuple):
    to: Array
    seconds: float
    closed: bool


def perform(world: World, rng: np.random.Generator, fault: Fault | None = None) -> Iterator[None]:
    """Do the task, yielding after each tick. After a drop or a miss, the arm goes on unaware."""
    pace, start = rng.uniform(0.85, 1.2), world.hand
    for move in _script(world, rng, fault):
        ticks = round(move.seconds * rng.uniform(0.9, 1.1) / pace / TICK)
        for share in np.linspace(0, 1, ticks + 1)[1:]:
            eased = share**2 * (3 - 2 * share)
            world.command(start + eased * (move.to - start), closed=move.closed)
            yield
        start = move.to


def _script(world: World, rng: np.random.Generator, fault: Fault | None) -> list[_Move]:
    def above(point: Array) -> Array:
        return np.array(rng.uniform(-0.012, 0.012, 3) + np.array([point[0], point[1], 0.17]))

    grasp = world.cube + ([-0.06, 0, 0.025] if fault == "miss" else [0, 0, 0.02])
    release = world.tray + rng.uniform([-0.015, -0.015, 0.055], [0.015, 0.015, 0.06])
    lifted, over_tray, home = above(grasp), above(release), HOME + rng.uniform(-0.03, 0.03, 3)
    on_the_way = lifted + rng.uniform(0.15, 0.4) * (over_tray - lifted)
    pick = [
        _Move(world.hand, 0.3, False),
        _Move(above(grasp), 0.9, False),
        _Move(grasp, 0.8, False),
        _Move(grasp, 0.3, True),
        _Move(lifted, 0.7, True),
    ]
    if fault == "stall":
        return [*pick, _Move(on_the_way, 0.5, True), _Move(on_the_way, 4.0, True)]
    carry = [_Move(over_tray, 1.3, True)]
    if fault == "drop":
        slipped = on_the_way + 0.1 * (over_tray - lifted)
        carry = [
            _Move(on_the_way, 0.4, True),
            _Move(slipped, 0.15, False),
            _Move(over_tray, 0.9, True),
        ]
    return [
        *pick,
        *carry,
        _Move(release, 0.7, True),
        _Move(release, 0.3, False),
        _Move(above(release), 0.6, False),
        _Move(home, 0.8, False),
        _Move(home, 0.5, False),
    ]
