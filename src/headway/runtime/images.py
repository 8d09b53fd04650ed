"""Turns camera images into the network's input, for training, replay and the node alike."""

from collections.abc import Sequence

import cv2
import numpy as np

from headway.core.arrays import Array, Image, Views
from headway.core.camera import Camera
from headway.runtime.config import FRAMES


def cropped(image: Image, camera: Camera) -> Image:
    height, width = image.shape[:2]
    left, top, right, bottom = camera.crop
    x, y = int(left * width), int(top * height)
    return image[y : max(round(bottom * height), y + 1), x : max(round(right * width), x + 1)]


def prepare(images: Sequence[Image | None], cameras: Sequence[Camera], size: int) -> Views:
    """Crop and resize each image. A missing one gives a black view."""
    views = np.zeros((len(cameras), size, size, 3), np.uint8)
    for number, (image, camera) in enumerate(zip(images, cameras, strict=True)):
        if image is not None:
            views[number] = shrink(cropped(image, camera), (size, size))
    return views


def shrink(image: Image, size: tuple[int, int]) -> Image:
    """OpenCV averages areas quickly only at whole ratios, so this goes by way of twice the size."""
    large = max(image.shape[:2]) > max(4 * max(size), FRAMES.sampled_up_to)
    method = cv2.INTER_AREA if large else cv2.INTER_LINEAR
    doubled = cv2.resize(image, (2 * size[0], 2 * size[1]), interpolation=method)
    return cv2.resize(doubled, size, interpolation=cv2.INTER_AREA)


def thumbnail(views: Views) -> Array:
    shape = (FRAMES.thumbnail, FRAMES.thumbnail)
    return np.array([cv2.resize(v, shape, interpolation=cv2.INTER_AREA) for v in views], np.int16)
