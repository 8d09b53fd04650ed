"""The coarse step of an alignment: the shift at which a picture's edges match a reference's."""

from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.runtime.camera_check.canvas import Canvas, about
from headway.runtime.camera_check.config import EDGES


class Match(NamedTuple):
    """A pose, and how much of the reference's edges a picture has there: 1 for all, 0 for none."""

    similarity: float
    pose: Array


class EdgeMatcher:
    """Template matching on gradients, at half the canvas's size. It needs no corners."""

    def __init__(self, canvas: Canvas, reference: Image, mask: Array) -> None:
        self._canvas = canvas
        weights, edges = _halved(mask.astype(np.float32)), _edges(reference)
        left, top, width, height = cv2.boundingRect((weights > 0).astype(np.uint8))
        self._corner, box = np.array([left, top]), np.s_[top : top + height, left : left + width]
        self._template = (edges * weights[..., None])[box]
        self._energy = (self._template * edges[box]).sum(axis=2)
        self.detail = float(self._energy.sum() / (canvas.extent / 2).prod())
        """The share of the crop that has edges within the mask."""

    def match(self, picture: Image, pose: Array, reach: float = EDGES.reach) -> Match:
        """The best shift on top of `pose`, of up to `reach` times the crop."""
        if not self.detail:
            return Match(0.0, pose)
        margin = np.rint(reach * self._canvas.extent / 2).astype(int)
        seen = _halved(self._canvas.in_view(pose).astype(np.float32))
        edges = _edges(self._canvas.undone(picture, pose)) * seen[..., None]
        shared, in_view = (
            cv2.matchTemplate(self._around(live, margin), template, cv2.TM_CCORR)
            for live, template in ((edges, self._template), (seen, self._energy))
        )
        # A shift takes some of the reference out of view, which is made up for in part.
        whole = self._energy.sum()
        scores = shared / np.sqrt(whole * np.maximum(in_view, EDGES.least_in_view * whole))
        _, similarity, _, best = cv2.minMaxLoc(scores)
        return Match(similarity, pose @ about(np.zeros(2), np.eye(2), 2 * (best - margin)))

    def _around(self, live: Array, margin: Array) -> Array:
        """The template's place in a picture, and a margin round it."""
        (across, down), (left, top), (height, width) = margin, self._corner, self._energy.shape
        padded = cv2.copyMakeBorder(live, down, down, across, across, cv2.BORDER_CONSTANT)
        return padded[top : top + height + 2 * down, left : left + width + 2 * across]


def _halved(picture: Array) -> Array:
    return np.asarray(cv2.pyrDown(picture))


def _edges(picture: Image) -> Array:
    """Each pixel's gradient, with every clear edge as long as any other, whatever the light."""
    grey = _halved(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32))
    grey = cv2.GaussianBlur(grey / max(float(grey.mean()), 1.0), (0, 0), EDGES.blur)
    across, down = cv2.Sobel(grey, -1, 1, 0, scale=1 / 8), cv2.Sobel(grey, -1, 0, 1, scale=1 / 8)
    length = np.sqrt(across**2 + down**2 + EDGES.faint**2)
    return np.asarray(np.dstack([across / length, down / length]), np.float32)
