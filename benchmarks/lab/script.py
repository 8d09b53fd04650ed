"""The moves that put the mug on the plate, done well or with a fault."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.lab.take import LabTake
from benchmarks.lab.world import HOME, LabWorld
from headway.core.arrays import Array
from headway.sim.scripts import Move

_X, _Z = np.array([1.0, 0, 0]), np.array([0, 0, 1.0])
_GRIP = 0.035 * _Z
"""The hand's offset from the middle of the mug that it holds."""
_LOW, _HIGH = 0.165, 0.25
"""The hand's heights at which a carried mug clears the other mug, and the bottle."""
_FUMBLES_FOR = 7.0


@dataclass(frozen=True)
class LabScript:
    """Generates an episode's moves lazily, so that each sees the world that the last one left."""

    world: LabWorld
    rng: np.random.Generator
    take: LabTake

    def moves(self) -> Iterator[Move]:
        fault = self.take.fault
        grip = self.world.state.places["lookalike" if fault == "wrong_object" else "mug"] + _GRIP
        yield Move(self.world.hand, 0.3, False)
        yield Move(self._above(grip, _HIGH), 1.0, False)
        if fault == "hover":
            yield from self._fumble(grip)
            return
        if self.take.retry:
            yield from self._miss(grip)
            yield from self._back_off()
        if fault == "miss":
            yield from self._miss(grip)
        elif fault == "knock_own":
            yield from self._swipe(grip)
        else:
            yield from self._grasp(grip)
        yield from self._carry()
        home = HOME + self.rng.uniform(-0.03, 0.03, 3)
        yield Move(home, 0.9, False)
        yield Move(home, self.rng.uniform(0.8, 1.4), False)

    def _grasp(self, grip: Array) -> Iterator[Move]:
        yield Move(grip + 0.075 * _Z, 0.4, False)
        yield Move(grip, 0.4, False)
        yield Move(grip, 0.3, True)

    def _miss(self, grip: Array) -> Iterator[Move]:
        return self._grasp(grip + self.rng.uniform(0.048, 0.058) * self._free_side())

    def _back_off(self) -> Iterator[Move]:
        up = self.world.hand + self.rng.uniform(0.05, 0.09) * _Z
        yield Move(up, 0.4, True)
        yield Move(up, 0.2, False)

    def _swipe(self, grip: Array) -> Iterator[Move]:
        """Come down short of the mug, and catch its rim with a finger on the way in."""
        side = self._free_side()
        rim = grip + np.array([0, self.rng.choice([-0.035, 0.035]), 0.025])
        yield Move(rim - 0.055 * side, 0.7, False)
        yield Move(rim + 0.035 * side, 0.4, False)
        yield Move(grip, 0.3, False)
        yield Move(grip, 0.3, True)

    def _fumble(self, grip: Array) -> Iterator[Move]:
        yield from self._miss(grip)
        until = self.world.state.t + _FUMBLES_FOR
        yield from self._back_off()
        while self.world.state.t < until:
            if self.rng.random() < 0.3:
                yield from self._miss(grip)
                yield from self._back_off()
            else:
                near = grip + self.rng.uniform([-0.03, -0.03, 0.055], [0.03, 0.03, 0.11])
                yield Move(near, self.rng.uniform(0.4, 0.8), False)

    def _carry(self) -> Iterator[Move]:
        rng, start = self.rng, self.world.hand
        goal = self.world.state.places["plate"] + rng.uniform(-0.018, 0.018, 3) * [1, 1, 0]
        height = self._carry_height(start, goal)
        lifted, arrived = self._above(start, height), self._above(goal, height)
        seconds = 0.6 + 1.6 * float(np.linalg.norm(arrived - lifted))
        yield Move(lifted, 0.6, True)
        if self.take.fault == "drop":
            share = rng.uniform(0.25, 0.5)
            yield Move(lifted + share * (arrived - lifted), share * seconds, True)
            yield Move(lifted + (share + 0.05) * (arrived - lifted), 0.22, False)
            seconds *= 1 - share
        yield Move(arrived, seconds, True)
        down = goal + _GRIP + 0.044 * _Z
        yield Move(down, 0.6, True)
        yield Move(down, 0.3, False)
        yield Move(self._above(down, _HIGH), 0.6, False)

    def _carry_height(self, start: Array, goal: Array) -> float:
        """Any height where the way is free, so that a low carry is not yet a sign of a knock."""
        if self.take.fault == "knock":
            return _LOW
        way = np.linspace(start, goal, 20) - self.world.state.places["bottle"]
        blocked = np.linalg.norm(way[:, :2], axis=1).min() < 0.08
        return _HIGH if blocked else max(self.rng.uniform(_LOW - 0.03, _HIGH), _LOW)

    def _free_side(self) -> Array:
        """The direction along x from the look-alike to the mug."""
        places = self.world.state.places
        return np.asarray(np.sign(places["mug"] - places["lookalike"]) * _X)

    def _above(self, point: Array, height: float) -> Array:
        return np.asarray(self.rng.normal([*point[:2], height], 0.004))
