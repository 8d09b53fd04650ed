"""From images to an observation: checks on the camera, then the network."""

from collections.abc import Sequence

import numpy as np

from headway.arrays import Image
from headway.core.observation import Evidence, Observation
from headway.runtime.images import Camera, prepare, thumbnail
from headway.runtime.network import Network

FROZEN_AFTER = 0.5
DARK = 24
"""The grey level that some part of a lit scene reaches."""


class Repeats:
    """How long one camera has been sending the very same pixels."""

    def __init__(self) -> None:
        self._image: Image | None = None
        self._since = 0.0

    def seconds(self, image: Image, t: float) -> float:
        if self._image is None or not np.array_equal(image, self._image):
            # A copy, because drivers refill their buffers.
            self._image, self._since = image.copy(), t
        return t - self._since


class Observer:
    """Observes one episode."""

    def __init__(
        self, network: Network, cameras: Sequence[Camera], size: int, frozen_after: float
    ) -> None:
        self._network = network
        self._cameras = cameras
        self._size = size
        self._frozen_after = frozen_after
        self._repeats = [Repeats() for _ in cameras]

    def observe(self, images: Sequence[Image] | None, t: float) -> Observation:
        if images is None:
            return "absent"
        views = prepare(images, self._cameras, self._size)
        small = thumbnail(views)
        if small.max(axis=(1, 2, 3)).min() < DARK:
            return "dark"
        if self._frozen_after:
            ages = [r.seconds(image, t) for r, image in zip(self._repeats, images, strict=True)]
            if max(ages) >= self._frozen_after:
                return "frozen"
            if min(ages) > 0:
                return "repeated"
        return Evidence(*self._network(views), thumbnail=small, views=views)
