"""A camera's whole image at the small size at which it is aligned, and the way back to a view."""

from collections.abc import Sequence

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.core.camera import Camera
from headway.runtime.camera_check.config import ALIGNMENT
from headway.runtime.config import FRAMES
from headway.runtime.images import shrink


class Canvas:
    """Its pixels are square in training. A pose is a homography between two canvases."""

    def __init__(self, camera: Camera, image: Image) -> None:
        self._aspect = camera.aspect
        self._crop = np.reshape(camera.crop, (2, 2))
        whole = np.array([camera.aspect or image.shape[1] / len(image), 1])
        extent = (self._crop[1] - self._crop[0]) * whole
        scale = min(ALIGNMENT.side / extent.max(), ALIGNMENT.longest / whole.max())
        width, height = np.maximum(np.rint(scale * whole), 8).astype(int).tolist()
        self.size = width, height
        self.centre: Array = self._crop.mean(axis=0) * self.size - 0.5
        self.extent: Array = (self._crop[1] - self._crop[0]) * self.size
        """`centre` and `extent` are those of the crop."""

    def modes(self, image: Image) -> list[Array]:
        """The poses of a camera that flips its picture, or is set to another aspect ratio."""
        if self._aspect is None:
            stretches = [each for f in ALIGNMENT.stretches for each in ((f, 1), (1, f))]
        else:  # It shows more or less, at the sides or at the top and the bottom.
            factor = self._aspect * len(image) / image.shape[1]
            stretches = [(factor, 1), (1, 1 / factor)] if abs(factor - 1) > 0.02 else []
        middle = np.subtract(self.size, 1) / 2
        return [about(middle, np.diag(each)) for each in (*stretches, (-1, -1), (-1, 1), (1, -1))]

    def turned(self, turns: Sequence[float], zooms: Sequence[float]) -> list[Array]:
        """The poses of a camera that turns by each of so many degrees, or zooms by each factor."""
        moves = [(turn, 1.0) for turn in turns] + [(0.0, zoom) for zoom in zooms]
        return [about(self.centre, cv2.getRotationMatrix2D((0, 0), *each)[:, :2]) for each in moves]

    def shrunk(self, image: Image) -> Image:
        return shrink(image, self.size)

    def placed(self, view: Array, outside: float | None = None) -> Array:
        """A square map of the crop, on the canvas. Its edges go on, unless `outside` is given."""
        matrix = self._from_view(len(view))[:2]
        placed = cv2.warpAffine(view, matrix, self.size, borderMode=cv2.BORDER_REPLICATE)
        if outside is not None:
            inside = cv2.warpAffine(np.ones(view.shape[:2]), matrix, self.size, flags=0) > 0
            placed[~inside] = outside
        return placed

    def undone(self, picture: Array, pose: Array) -> Array:
        """A canvas as the camera would have seen it without that pose."""
        return _sampled(picture, pose, self.size)

    def in_view(self, pose: Array) -> Array:
        """Which places of the canvas a camera with that pose sees."""
        return _covered(self.size, pose, self.size)

    def reach(self, pose: Array) -> float:
        """The most pixels by which the pose moves any part of the crop."""
        corners = self.centre + self.extent * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) / 2
        return float(np.abs(moved(corners, pose) - corners).max())

    def view(self, image: Image, pose: Array, side: int) -> tuple[Image, Array]:
        """The crop as it would be without that pose, and the pixels that the image lacks."""
        wanted = np.ceil(2 * side / (self._crop[1] - self._crop[0])).astype(int)
        if max(image.shape[:2]) > max(2 * wanted.max(), FRAMES.sampled_up_to):
            image = cv2.resize(image, tuple(wanted), interpolation=cv2.INTER_AREA)
        to_image = _scaling(np.divide(image.shape[1::-1], self.size)) @ pose
        doubled = _sampled(image, to_image @ self._from_view(2 * side), (2 * side, 2 * side))
        view = cv2.resize(doubled, (side, side), interpolation=cv2.INTER_AREA)
        return view, ~_covered(self.size, pose @ self._from_view(side), (side, side))

    def pixels(self, image: Image, points: Array) -> tuple[Array, Array]:
        """The rows and columns of `image` at these points of the canvas."""
        shape = np.array(image.shape[1::-1])
        columns, rows = ((points + 0.5) * shape / self.size).clip(0, shape - 1).astype(int).T
        return rows, columns

    def _from_view(self, side: int) -> Array:
        matrix = _scaling(self.extent / side)
        matrix[:2, 2] += self._crop[0] * self.size
        return matrix


def about(centre: Array, linear: Array, shift: Array | float = 0.0) -> Array:
    """The pose that applies a 2x2 matrix around `centre`, and then shifts."""
    return np.vstack([np.column_stack([linear, centre - linear @ centre + shift]), [0, 0, 1]])


def moved(points: Array, pose: Array) -> Array:
    projected = points @ pose[:, :2].T + pose[:, 2]
    return np.asarray(projected[..., :2] / projected[..., 2:])


def _scaling(factors: Array) -> Array:
    return about(np.full(2, -0.5), np.diag(factors))


def _sampled(picture: Array, matrix: Array, size: tuple[int, int]) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _covered(source: tuple[int, int], matrix: Array, size: tuple[int, int]) -> Array:
    ones, flags = np.ones(source[::-1], np.uint8), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpPerspective(ones, matrix, size, flags=flags) > 0)
