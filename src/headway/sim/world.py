"""The suite's table, with the arm and the objects on it."""

from pathlib import Path

import numpy as np

from headway.core.arrays import Array
from headway.sim.arm import TICK, Arm
from headway.sim.state import State
from headway.sim.tasks import Task

__all__ = ["HOME", "TICK", "TRAVEL", "World"]

HOME = np.array([0.42, 0.0, 0.27])
TRAVEL = 0.11
"""How far the drawer slides."""
_LAMP = {False: (0.25, 0.25, 0.25, 1), True: (1, 0.9, 0.2, 1)}


class World(Arm):
    """A table with two cubes, a tray, a drawer and a button, placed at random."""

    def __init__(self, rng: np.random.Generator, task: Task) -> None:
        super().__init__(Path(__file__).with_name("scene.xml"))
        self._spot = rng.uniform([0.48, -0.17, 0.022], [0.6, -0.09, 0.022])
        tray = rng.uniform([0.52, 0.09, 0], [0.58, 0.13, 0])
        in_tray = tray + rng.uniform([-0.015, -0.015, 0.028], [0.015, 0.015, 0.028])
        self.data.joint("red").qpos[:3] = in_tray if rng.random() < task.in_tray else self._spot
        self.data.joint("green").qpos[:3] = rng.uniform([0.48, -0.32, 0.022], [0.58, -0.28, 0.022])
        self.data.joint("drawer").qpos = TRAVEL * (rng.random() < task.drawer_open)
        self._put("tray", tray)
        self._begin_at(HOME + rng.uniform(-0.03, 0.03, 3))

    def add_clutter(self, rng: np.random.Generator) -> None:
        """Put three things that no demonstration shows on the table, out of the arm's way."""
        zones = [
            ([0.67, -0.25, 0], [0.72, 0.15, 0]),
            ([0.3, -0.32, 0], [0.38, -0.15, 0]),
            ([0.3, -0.08, 0], [0.38, 0.15, 0]),
        ]
        for number, zone in enumerate(rng.permutation(zones)):
            self._put(f"clutter{number}", rng.uniform(*zone))
            self.model.geom(f"clutter{number}").rgba[:3] = rng.uniform(0.05, 0.95, 3)

    @property
    def state(self) -> State:
        data = self.data
        places = {name: np.array(data.body(name).xpos) for name in ("red", "green", "tray")}
        places |= {name: np.array(data.geom(name).xpos) for name in ("handle", "button")}
        return State(
            t=float(data.time),
            hand=self.hand,
            joints=np.array(data.qpos[:8]),
            places={**places, "spot": self._spot},
            drawer=float(data.joint("drawer").qpos[0] / TRAVEL),
            pressed=self._pressed,
        )

    def command(self, hand: Array, *, closed: bool) -> None:
        super().command(hand, closed=closed)
        self.model.geom("lamp").rgba = _LAMP[self._pressed]

    @property
    def _pressed(self) -> bool:
        return bool(self.data.joint("button").qpos[0] < -0.005)
