"""A camera on the world, with a real sensor's noise and flicker."""

import mujoco
import numpy as np

from headway.arrays import Image
from headway.sim.world import World

WIDTH, HEIGHT = 384, 288


class NoisyCamera:
    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self._world = world
        self._rng = rng
        self._light = rng.uniform(0.9, 1.1)
        self._renderer = mujoco.Renderer(world.model, HEIGHT, WIDTH)

    def capture(self) -> Image:
        self._renderer.update_scene(self._world.data, "front")
        lit = self._renderer.render() * (self._light + self._rng.normal(0, 0.004))
        image: Image = (lit + self._rng.normal(0, 2.0, lit.shape)).clip(0, 255).astype(np.uint8)
        return image

    def close(self) -> None:
        self._renderer.close()
