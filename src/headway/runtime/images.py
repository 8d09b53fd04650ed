"""Turns camera images into the network's input, for training, replay and the node alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from headway.arrays import Array, Image, Views

THUMBNAIL = 24


@dataclass(frozen=True)
class Camera:
    name: str
    crop: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    """Left, top, right and bottom, as shares of the image, so that any resolution works."""
    spare: bool = False
    """Whether the bundle was trained and calibrated to go on without it."""


def cropped(image: Image, camera: Camera) -> Image:
    height, width = image.shape[:2]
    left, top, right, bottom = camera.crop
    x, y = int(left * width), int(top * height)
    return image[y : max(round(bottom * height), y + 1), x : max(round(right * width), x + 1)]


def prepare(images: Sequence[Image | None], cameras: Sequence[Camera], size: int) -> Views:
    """A camera without an image gets a black view."""
    views = np.zeros((len(cameras), size, size, 3), np.uint8)
    for view, image, camera in zip(views, images, cameras, strict=True):
        if image is None:
            continue
        crop = cropped(image, camera)
        # OpenCV averages areas quickly only at whole ratios, so go by way of twice the size.
        large = max(crop.shape[:2]) > 4 * size
        method = cv2.INTER_AREA if large else cv2.INTER_LINEAR
        doubled = cv2.resize(crop, (2 * size, 2 * size), interpolation=method)
        view[:] = cv2.resize(doubled, (size, size), interpolation=cv2.INTER_AREA)
    return views


def thumbnail(views: Views) -> Array:
    shape = (THUMBNAIL, THUMBNAIL)
    return np.array([cv2.resize(v, shape, interpolation=cv2.INTER_AREA) for v in views], np.int16)
