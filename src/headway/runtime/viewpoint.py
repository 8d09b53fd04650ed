"""How far a camera has moved from where it was in training, by the fixtures in its start view."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from math import hypot
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.runtime.bundle import Bundle
from headway.runtime.config import FRAMES, VIEWPOINT
from headway.runtime.images import prepare

REMEDY = "Move it back, or adapt the bundle with `headway train --from`."


class Alignment(NamedTuple):
    """The shift, rotation and zoom that lay the start view on a live one."""

    similarity: float
    """How much of the start view's edges the live view then has: about 1 for all, 0 for none."""
    right: float
    down: float
    rotation: float
    zoom: float

    @property
    def moved(self) -> bool:
        """Whether it is more than a nudge."""
        return (
            hypot(self.right, self.down) > VIEWPOINT.max_shift
            or abs(self.rotation) > VIEWPOINT.max_rotation
            or abs(self.zoom - 1) > VIEWPOINT.max_zoom
        )

    def __str__(self) -> str:
        parts = [
            f"{abs(self.right):.0%} {'right' if self.right >= 0 else 'left'}",
            f"{abs(self.down):.0%} {'down' if self.down >= 0 else 'up'}",
            f"turned by {abs(self.rotation):g} degrees" if self.rotation else "",
            f"zoomed by {self.zoom:g}" if self.zoom != 1 else "",
        ]
        return ", ".join(filter(None, parts))


class Viewpoint:
    """One camera's start view, to align live views with.

    It counts only the fixtures, which are the parts that looked the same throughout the
    demonstrations. So neither the arm nor an object can pass for a moved camera.
    """

    def __init__(self, start: Image, variation: Array | None = None) -> None:
        """`variation` is the bundle's, for this camera. Without it, the whole view counts."""
        self._start = _grey(start)
        edges = _edges(self._start)
        self._weights: Array = np.ones(edges.shape[:2], np.float32)
        self.fixed = False
        """Whether it has fixtures. One that moved in or between the demonstrations has none."""
        if variation is not None:
            fixtures = np.interp(variation, VIEWPOINT.fixture_variance, (1, 0)).astype(np.float32)
            weights = cv2.resize(fixtures, edges.shape[:2])
            steady, detail = (weights > 0.99).mean(), (weights * (edges**2).sum(axis=2)).mean()
            self.fixed = bool(min(steady, detail) > VIEWPOINT.least_fixtures)
            self._weights = weights if self.fixed else self._weights
        self._patterns: dict[tuple[float, float], tuple[Array, Array]] = {}

    def align(self, view: Image, *, was_moved: bool = False) -> Alignment:
        """Find the best alignment.

        A knock must be plainly better than a nudge, unless the camera `was_moved` already. So a
        camera at the limit does not go back and forth.
        """
        margin = VIEWPOINT.search_margin
        edges = np.pad(_edges(_grey(view)), ((margin, margin), (margin, margin), (0, 0)))
        found = self._search(edges, [0], [1])
        if (best := max(found)).moved or best.similarity < VIEWPOINT.plainly_in_place:
            found += self._search(edges, VIEWPOINT.rotations, [1])
            found += self._search(edges, {0, max(found).rotation}, VIEWPOINT.zooms)
        best, nudge = max(found), max(each for each in found if not each.moved)
        factor = 1 if was_moved else VIEWPOINT.knock_over_nudge
        return best if best.similarity > factor * nudge.similarity else nudge

    def _search(
        self, edges: Array, rotations: Iterable[float], zooms: Iterable[float]
    ) -> list[Alignment]:
        """For each pose, find the best shift of all, and the best that is only a nudge."""
        side, margin = VIEWPOINT.side, VIEWPOINT.search_margin
        near = np.zeros((2 * margin + 1,) * 2, np.uint8)
        cv2.circle(near, (margin, margin), int(VIEWPOINT.max_shift * side), (1,), cv2.FILLED)
        found = []
        for pose in product(rotations, zooms):
            pattern, gains = self._pattern(*pose)
            scores = gains * cv2.matchTemplate(edges, pattern, cv2.TM_CCORR)
            for _, score, _, (x, y) in (cv2.minMaxLoc(scores, near), cv2.minMaxLoc(scores)):
                found.append(Alignment(score, (x - margin) / side, (y - margin) / side, *pose))
        return found

    def _pattern(self, rotation: float, zoom: float) -> tuple[Array, Array]:
        """The start view's weighted edges in that pose, and for each shift, its match's scale.

        That scale makes up in part for the fixtures that the shift takes out of view.
        """
        if (rotation, zoom) not in self._patterns:
            size, margin = self._start.shape, VIEWPOINT.search_margin
            matrix = cv2.getRotationMatrix2D((size[0] / 2 - 0.5,) * 2, rotation, zoom)
            start = cv2.warpAffine(self._start, matrix, size, borderMode=cv2.BORDER_REPLICATE)
            edges, weights = _edges(start), cv2.warpAffine(self._weights, matrix, size)
            energy = weights * (edges**2).sum(axis=2) + np.float32(1e-9)
            in_view = cv2.matchTemplate(np.pad(np.ones_like(energy), margin), energy, cv2.TM_CCORR)
            whole = float(energy.sum())
            gains = 1 / np.sqrt(whole * np.maximum(in_view, VIEWPOINT.least_in_view * whole))
            self._patterns[rotation, zoom] = edges * weights[..., None], gains
        return self._patterns[rotation, zoom]


class KnockDetector:
    """Remembers which of a bundle's fixed cameras were last seen to have moved."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self.moved: dict[int, Alignment] = {}
        """By the camera's number."""

    @cached_property
    def _viewpoints(self) -> dict[int, Viewpoint]:
        start, variation = self._bundle.start_view, self._bundle.variation
        if start is None or variation is None:
            return {}
        every = map(Viewpoint, start, variation)
        return {number: each for number, each in enumerate(every) if each.fixed}

    def watches(self, number: int) -> bool:
        """Whether that camera has fixtures, without which no knock of it is noticed."""
        return number in self._viewpoints

    def check(self, images: Sequence[Image | None]) -> None:
        """A camera that is dark, or whose fixtures are hidden, keeps its last verdict."""
        views = prepare(images, self._bundle.cameras, self._bundle.size)
        for number, viewpoint in self._viewpoints.items():
            if views[number].max() < FRAMES.dark:
                continue
            found = viewpoint.align(views[number], was_moved=number in self.moved)
            if found.similarity >= VIEWPOINT.min_similarity:
                self.moved.pop(number, None)
                if found.moved:
                    self.moved[number] = found


def _grey(view: Image) -> Array:
    small = cv2.resize(view, (VIEWPOINT.side,) * 2, interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.asarray(grey / max(float(grey.mean()), 1.0))


def _edges(grey: Array) -> Array:
    """Each pixel's gradient, with every clear edge as long as any other, whatever the light."""
    soft = cv2.GaussianBlur(grey, (0, 0), VIEWPOINT.blur)
    across, down = cv2.Sobel(soft, -1, 1, 0, scale=1 / 8), cv2.Sobel(soft, -1, 0, 1, scale=1 / 8)
    length = np.sqrt(across**2 + down**2 + VIEWPOINT.faint_edge**2)
    return np.asarray(np.dstack([across / length, down / length]), np.float32)
