"""From images to an observation: checks on the camera, then the network."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from headway.arrays import Array, Image
from headway.core.joints import strain
from headway.core.observation import Evidence, Observation, Problem
from headway.core.reading import Place
from headway.errors import BackendError
from headway.runtime.bundle import Bundle
from headway.runtime.images import Camera, prepare, thumbnail
from headway.runtime.network import Network

FROZEN_AFTER = 0.5
DARK = 24
"""The grey level that some part of a lit scene reaches."""


class Repeats:
    """How long one camera has been sending the very same pixels."""

    def __init__(self) -> None:
        self._signature: object = None
        self._since = 0.0

    def seconds(self, image: Image, t: float) -> float:
        # Some rows, and the sum of all. Keeping a whole copy would cost a fifth of a step.
        signature = image[::8].tobytes(), cv2.sumElems(image)
        if signature != self._signature:
            self._signature, self._since = signature, t
        return t - self._since


class Observer:
    """Observes one episode."""

    def __init__(self, bundle: Bundle, network: Network) -> None:
        self._bundle = bundle
        self._network = network
        self._repeats = [Repeats() for _ in bundle.cameras]

    def observe(
        self, images: Sequence[Image | None], t: float, state: Mapping[str, float] | None = None
    ) -> Observation:
        bundle = self._bundle
        views = prepare(images, bundle.cameras, bundle.size)
        small = thumbnail(views)
        checks = [self._check(n, image, small[n], t) for n, image in enumerate(images)]
        faults = {n: check for n, check in enumerate(checks) if check and check != "repeated"}
        for number, fault in faults.items():
            if len(faults) > 1 or not bundle.cameras[number].spare:
                return fault
            views[number] = small[number] = 0
        if None not in checks:
            return "repeated"
        try:
            answer = self._network(views)
        except BackendError:
            return "backend_error"
        place = _oddest(answer.oddity, bundle.cameras)
        fit = strain(bundle.joints, state) if state else None
        return Evidence(*answer[:4], small, views, answer.odd_anywhere, place, fit)

    def _check(self, camera: int, image: Image | None, small: Array, t: float) -> Problem | None:
        if image is None:
            return "absent"
        if small.max() < DARK:
            return "dark"
        patience = self._bundle.frozen_after
        if patience and (age := self._repeats[camera].seconds(image, t)):
            return "frozen" if age >= patience else "repeated"
        return None


def _oddest(odds: Array | None, cameras: Sequence[Camera]) -> Place | None:
    if odds is None:
        return None
    number, row, column = map(int, np.unravel_index(odds.argmax(), odds.shape))
    left, top, right, bottom = cameras[number].crop
    x = left + (right - left) * (column + 0.5) / odds.shape[2]
    y = top + (bottom - top) * (row + 0.5) / odds.shape[1]
    return Place(cameras[number].name, round(float(x), 3), round(float(y), 3))
