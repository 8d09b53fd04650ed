"""A camera on the world, with a real sensor's noise and flicker."""

import atexit
from functools import cache

import cv2
import mujoco
import numpy as np

from headway.core.arrays import Image
from headway.sim.arm import Arm
from headway.sim.config import SIM

WIDTH, HEIGHT = 320, 240


class NoisyCamera:
    """Renders the world from the front, at a brightness that is drawn once an episode."""

    def __init__(self, world: Arm, rng: np.random.Generator) -> None:
        self._world = world
        self._rng = rng
        self._light = rng.uniform(*SIM.light_range)
        # Each frame's noise is a window on this, which is quicker than drawing it anew.
        self._noise = (
            rng.normal(0, SIM.sensor_noise, (2 * HEIGHT, 2 * WIDTH, 3)).round().astype(np.int16)
        )

    def capture(self) -> Image:
        renderer = _renderer(self._world.model)
        renderer.update_scene(self._world.data, "front")
        lit = cv2.convertScaleAbs(
            renderer.render(), alpha=self._light + self._rng.normal(0, SIM.flicker)
        )
        top, left = self._rng.integers([HEIGHT, WIDTH])
        return cv2.add(lit, self._noise[top : top + HEIGHT, left : left + WIDTH], dtype=cv2.CV_8U)


@cache
def _renderer(model: mujoco.MjModel) -> mujoco.Renderer:
    renderer = mujoco.Renderer(model, HEIGHT, WIDTH)
    atexit.register(renderer.close)
    return renderer
