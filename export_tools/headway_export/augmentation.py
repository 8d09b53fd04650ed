"""Augmentation: changes to an image that say nothing about the task."""

from collections.abc import Sequence

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway_export.config import AUGMENTATION


def warp(view: Image, rng: np.random.Generator) -> tuple[Image, Array]:
    """The view from a nudged camera, and the matrix that takes its pixels there."""
    size, (degrees, zoom, shift) = len(view), AUGMENTATION.warp
    if rng.random() < AUGMENTATION.unwarped:
        return view, np.eye(2, 3)
    matrix: Array = cv2.getRotationMatrix2D(
        (size / 2, size / 2), rng.normal(0, degrees), rng.uniform(1 - zoom, 1 + zoom)
    )
    matrix[:, 2] += rng.uniform(-shift, shift, 2) * size
    method = cv2.INTER_CUBIC if rng.random() < 0.6 else cv2.INTER_LINEAR
    return cv2.warpAffine(
        view, matrix, (size, size), flags=method, borderMode=cv2.BORDER_REPLICATE
    ), matrix


def degrade(view: Image, rng: np.random.Generator) -> Image:
    """Perhaps another gamma, a softer focus or a lossy codec."""
    gamma, blurred, compressed = rng.random(3) < AUGMENTATION.degraded
    if gamma:
        curve = 255 * np.linspace(0, 1, 256) ** (AUGMENTATION.gamma ** rng.uniform(-1, 1))
        view = cv2.LUT(view, curve.round().astype(np.uint8))
    if blurred:
        view = cv2.GaussianBlur(view, (0, 0), rng.uniform(*AUGMENTATION.blur))
    if compressed:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(*AUGMENTATION.jpeg_quality))
        view = np.asarray(cv2.imdecode(cv2.imencode(".jpg", view, quality)[1], cv2.IMREAD_COLOR))
    return view


def relight(view: Image, rng: np.random.Generator) -> Image:
    gain = rng.uniform(*AUGMENTATION.brightness) * rng.uniform(0.93, 1.07, 3)
    noise = rng.standard_normal(view.shape, np.float32) * np.float32(rng.uniform(0, 3))
    lit: Image = view * gain.astype(np.float32) + np.float32(rng.uniform(-10, 10)) + noise
    return lit.clip(0, 255).astype(np.uint8)


def clutter(view: Image, avoid: Sequence[Array], rng: np.random.Generator) -> None:
    """Draw a few small things, in colours unlike those of the task's objects."""
    for colour in rng.uniform(0, 255, (rng.integers(1, 5), 3)):
        if all(np.linalg.norm(colour - other) > 90 for other in avoid):
            extent = rng.uniform(0.05, 0.14, 2)
            centre = rng.uniform(0, 1, 2)
            _draw(view, centre, extent, colour * 0.6, rng)
            _draw(view, centre - extent * [0, 0.2], extent * 0.8, colour, rng)


def occlude(view: Image, rng: np.random.Generator) -> None:
    """Draw something large in front of the scene."""
    colour = rng.uniform(20, 220) + rng.uniform(-50, 50, 3)
    extent = rng.uniform([0.15, 0.4], [0.6, 1.8])
    _draw(view, rng.uniform(0.1, 0.9, 2), extent, colour, rng)


def _draw(
    view: Image, centre: Array, extent: Array, colour: Array, rng: np.random.Generator
) -> None:
    (x, y), (width, height) = centre * len(view), extent * len(view)
    box = (x, y), (width, height), rng.normal(0, 30)
    if rng.random() < 0.5:
        cv2.ellipse(view, box, colour.tolist(), -1, cv2.LINE_AA)
    else:
        cv2.fillConvexPoly(view, cv2.boxPoints(box).astype(np.int32), colour.tolist(), cv2.LINE_AA)
