"""How far a fixed camera has moved from where it was in training."""

from collections.abc import Sequence
from functools import partial
from math import atan2, degrees, hypot
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.core.camera import Camera
from headway.runtime.bundle import Bundle
from headway.runtime.camera_check.alignment import IN_PLACE
from headway.runtime.camera_check.canvas import Canvas, moved
from headway.runtime.camera_check.config import KNOCK
from headway.runtime.camera_check.edges import EdgeMatcher, Match
from headway.runtime.camera_check.fixtures import fixture_variation


class Alignment(NamedTuple):
    """The shift, rotation and zoom that lay the start view on a live one."""

    similarity: float
    """The share of the start view's edges that the live view then has."""
    right: float
    down: float
    rotation: float
    zoom: float

    @classmethod
    def of(cls, match: Match, canvas: Canvas) -> "Alignment":
        similarity, pose = match
        right, down = ((moved(canvas.centre, pose) - canvas.centre) / canvas.extent).tolist()
        rotation = round(degrees(atan2(-pose[1, 0], pose[0, 0])))
        zoom = round(float(np.sqrt(abs(np.linalg.det(pose)))), 2)
        return cls(similarity, right, down, 180 if rotation == -180 else rotation, zoom)

    @property
    def found(self) -> bool:
        return self.similarity >= KNOCK.similarities[0]

    @property
    def moved(self) -> bool:
        """Whether it is more than a nudge."""
        return (
            hypot(self.right, self.down) > KNOCK.shift
            or abs(self.rotation) > KNOCK.rotation
            or abs(self.zoom - 1) > KNOCK.zoom
        )

    def __str__(self) -> str:
        parts = [
            f"{abs(self.right):.0%} {'right' if self.right > -0.005 else 'left'}",
            f"{abs(self.down):.0%} {'down' if self.down > -0.005 else 'up'}",
            f"turned by {abs(self.rotation):g} degrees" if self.rotation else "",
            f"zoomed by {self.zoom:g}" if self.zoom != 1 else "",
        ]
        return ", ".join(filter(None, parts))


class Viewpoint:
    """One camera's start view, to align live images with.

    It counts only the fixtures, which are the parts that looked the same throughout the
    demonstrations. So neither the arm nor an object can pass for a moved camera.
    """

    def __init__(self, camera: Camera, start: Image, variation: Array | None = None) -> None:
        """Without fixtures in this camera's `variation`, the whole view counts."""
        self._camera, self._start = camera, start
        self._weights = whole = np.ones(start.shape[:2])
        self.fixed = False
        """Whether it has fixtures. One that moved in or between the demonstrations has none."""
        if variation is not None:
            self._weights = np.interp(
                cv2.resize(variation, whole.shape), KNOCK.fixture_variation, (1, 0)
            )
            self.fixed = self._matcher(Canvas(Camera(""), start)).detail > KNOCK.least_detail
            self._weights = self._weights if self.fixed else whole

    def align(self, image: Image) -> Alignment:
        canvas = Canvas(self._camera, image)
        match = partial(self._matcher(canvas).match, canvas.shrunk(image))
        best = Alignment.of(match(IN_PLACE), canvas)
        if not best.moved and best.similarity >= KNOCK.similarities[1]:
            return best
        # No knock mirrors a view, and the camera on the other side may nearly do so.
        modes = [each for each in canvas.modes(image) if np.linalg.det(each) > 0]
        poses = *modes, *canvas.turned(KNOCK.turns, KNOCK.zooms)
        matches = match(IN_PLACE, KNOCK.shift / 2), *map(match, poses)
        found = [best, *(Alignment.of(each, canvas) for each in matches)]
        best, nudge = max(found), max(each for each in found if not each.moved)
        return best if best.similarity > KNOCK.over_nudge * nudge.similarity else nudge

    def _matcher(self, canvas: Canvas) -> EdgeMatcher:
        return EdgeMatcher(canvas, canvas.placed(self._start), canvas.placed(self._weights, 0))


class KnockDetector:
    """Remembers which of a bundle's fixed cameras were last seen to have moved."""

    def __init__(self, bundle: Bundle) -> None:
        self._viewpoints: dict[int, Viewpoint] = {}
        if bundle.start_view is not None and bundle.variation is not None:
            maps = (fixture_variation(bundle.variation, n) for n in range(len(bundle.cameras)))
            every = map(Viewpoint, bundle.cameras, bundle.start_view, maps)
            self._viewpoints = {number: each for number, each in enumerate(every) if each.fixed}
        self.moved: dict[int, Alignment] = {}
        """By the camera's number."""

    def watches(self, number: int) -> bool:
        """Whether that camera has fixtures, without which no knock of it is noticed."""
        return number in self._viewpoints

    def check(self, images: Sequence[Image | None]) -> None:
        """A camera that is dark, or whose fixtures are hidden, keeps its last verdict."""
        for number, viewpoint in self._viewpoints.items():
            image = images[number]
            if image is not None and (found := viewpoint.align(image)).found:
                self.moved.pop(number, None)
                if found.moved:
                    self.moved[number] = found
