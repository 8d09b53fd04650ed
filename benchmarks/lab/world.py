"""The lab's table, with the light and the camera as they are on one day."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from benchmarks.lab.layout import draw_layout
from benchmarks.lab.take import LAB_TASKS, Colours, LabTake
from headway.sim.arm import Arm
from headway.sim.state import ArmState

HOME = np.array([0.36, 0.0, 0.3])
HEIGHTS = {"mug": 0.035, "lookalike": 0.035, "bottle": 0.06, "sponge": 0.013, "tin": 0.014}
"""The height of each loose thing's middle, as it stands on the table."""
_BLOCKED = 0.25
"""The chance that the bottle is put in the way, so that this does not foretell a knock."""
_CAMERA, _LOOKS_AT = np.array([1.25, 0.0, 0.62]), np.array([0.48, 0.0, 0.09])


@dataclass(frozen=True)
class LabState(ArmState):
    """The lab's table. Its places are those of the loose things and the plate."""

    tilts: Mapping[str, float]
    """Each loose thing's angle from upright."""


class LabWorld(Arm):
    """A table with a mug, its look-alike, a bottle, a sponge, a tin and a plate."""

    def __init__(self, rng: np.random.Generator, take: LabTake) -> None:
        super().__init__(Path(__file__).with_name("scene.xml"))
        layout = draw_layout(rng, blocked=rng.random() < _BLOCKED or take.fault == "knock")
        self._put("plate", np.append(layout["plate"], 0))
        for name, height in HEIGHTS.items():
            # A mug's handle stays clear of the fingers, which close along y.
            yaw = rng.uniform(-0.8, 0.8) + np.pi * rng.integers(2)
            turned = np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)
            self.data.joint(name).qpos = *layout[name], height, *turned
        self._paint(LAB_TASKS[take.task])
        self._vary_light(rng)
        self._vary_camera(rng)
        self._begin_at(HOME + rng.uniform(-0.03, 0.03, 3))

    @property
    def state(self) -> LabState:
        body = self.data.body
        return LabState(
            t=float(self.data.time),
            hand=self.hand,
            joints=np.array(self.data.qpos[:8]),
            places={name: np.array(body(name).xpos) for name in (*HEIGHTS, "plate")},
            tilts={name: float(np.arccos(body(name).xmat[8].clip(-1, 1))) for name in HEIGHTS},
        )

    def _paint(self, colours: Colours) -> None:
        for name, colour in colours._asdict().items():
            self.model.material(name).rgba[:3] = colour
        for name in ("mug", "lookalike"):
            self.model.geom(f"{name}_inside").rgba[:3] = 0.7 * self.model.material(name).rgba[:3]

    def _vary_light(self, rng: np.random.Generator) -> None:
        light = self.model.light("ceiling")
        direction = rng.uniform([-0.55, -0.1, -1], [-0.25, 0.4, -1])
        light.dir = direction / np.linalg.norm(direction)
        light.diffuse = rng.uniform(0.3, 0.38) + rng.uniform(-0.03, 0.03) * np.array([1, 0, -1])

    def _vary_camera(self, rng: np.random.Generator) -> None:
        camera = self.model.camera("front")
        camera.pos = _CAMERA + rng.uniform(-0.025, 0.025, 3)
        back = camera.pos - _LOOKS_AT - rng.uniform(-0.012, 0.012, 3)
        right = np.cross([0, rng.uniform(-0.02, 0.02), 1], back)
        axes = np.column_stack([right, np.cross(back, right), back])
        mujoco.mju_mat2Quat(camera.quat, (axes / np.linalg.norm(axes, axis=0)).ravel())
