"""The world's true state at one moment. Predicates read this, and never the expert's script."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from headway.core.arrays import Array


@dataclass(frozen=True)
class ArmState:
    """The positions of the arm and the objects at one time, in metres and radians."""

    t: float
    hand: Array
    joints: Array
    """The arm's seven angles, then one finger's distance from the middle."""
    places: Mapping[str, Array]

    @property
    def empty_fist(self) -> bool:
        return bool(self.joints[-1] < 0.008)

    def reach(self, thing: str) -> float:
        """The hand's distance from a thing."""
        return float(np.linalg.norm(self.hand - self.places[thing]))

    def holds(self, thing: str) -> bool:
        return self.reach(thing) < 0.05 and not self.empty_fist and bool(self.joints[-1] < 0.03)


@dataclass(frozen=True)
class State(ArmState):
    """The suite's table. Its places: the cubes, handle, button, tray and red cube's first spot."""

    drawer: float
    """How far the drawer is open, from 0 to 1."""
    pressed: bool
