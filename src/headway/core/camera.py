"""The part of a camera's image that the network sees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headway.core.arrays import Array
from headway.core.reading import Place


@dataclass(frozen=True)
class Camera:
    """One of a bundle's cameras."""

    name: str
    crop: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    """Left, top, right and bottom, as shares of the image, so that any resolution works."""
    spare: bool = False
    """Whether the bundle was trained and calibrated to go on without it."""
    aspect: float | None = None
    """The width of its images over their height, in training. Formats 1 to 4 do not say."""


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Where in one camera's image the scene is unexpected."""

    crop: tuple[float, float, float, float]
    """The part of the image that it covers: left, top, right and bottom, as shares."""
    values: Array
    """Rows x columns, each as a share of the alarm's limit."""


def peak_place(heat_map: Array, cameras: Sequence[Camera]) -> Place:
    """Where a map of cameras x rows x columns is highest."""
    number, row, column = map(int, np.unravel_index(heat_map.argmax(), heat_map.shape))
    _, rows, columns = heat_map.shape
    return place_at(cameras[number], (column + 0.5) / columns, (row + 0.5) / rows)


def place_at(camera: Camera, x: float, y: float) -> Place:
    """The place in the whole image, from shares of the camera's crop."""
    left, top, right, bottom = camera.crop
    x, y = left + (right - left) * x, top + (bottom - top) * y
    return Place(camera.name, round(x, 3), round(y, 3))
