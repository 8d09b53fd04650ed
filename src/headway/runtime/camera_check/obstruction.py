"""A fault in a part of a fixed view, such as a finger, glare or a torn frame."""

from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.runtime.camera_check.config import OBSTRUCTION

_AROUND = np.ones((3, 3), np.uint8)


class Sample(NamedTuple):
    """One camera's frame, with a map of its patches' distances from the memory bank."""

    t: float
    view: Image
    thumbnail: Array
    distances: Array


class ObstructionDetector:
    """Whether much of the view has become unfamiliar at once, in places where nothing was moving.

    A failure spreads from where things move, and they take their edges with them. So a change
    that wipes edges out counts anywhere. The patches' distances from the memory bank decide, so a
    change that the network sees through is none.
    """

    def __init__(self) -> None:
        self._clear: Sample | None = None
        """A recent frame without a fault. It is kept for as long as one lasts."""
        self._moved_at: Array = np.zeros(())
        self._share = 0.0
        self._obstructed, self._spoilt_at = False, -np.inf

    def suspect(self, t: float) -> None:
        """A frame was spoilt past judging, so the next ones must be plainly clear."""
        self._allowed(t)
        self._obstructed, self._spoilt_at = self._clear is not None, t

    def update(self, now: Sample, weights: Array) -> bool:
        """`weights` says how much each patch counts."""
        t, distances = now.t, now.distances
        if (clear := self._clear) is None:
            self._clear, self._moved_at = now, np.full(distances.shape, t)
            return False
        most = weights.size * self._allowed(t)
        risen = weights * (distances - clear.distances > OBSTRUCTION.rise)
        if not self._obstructed and risen.sum() > most:
            lost = 1 - _sharpness(now.view) / _sharpness(clear.view)
            if lost > OBSTRUCTION.most_edges_lost * self._share:
                self._obstructed, self._moved_at[:] = True, -np.inf
        most /= 2 if self._obstructed else 1
        noticed, moving = OBSTRUCTION.changes
        risen *= self._moved_at < clear.t - OBSTRUCTION.rest
        if risen.sum() > most and risen[_change(clear, now) > noticed].sum() > most:
            self._obstructed, self._spoilt_at = True, t
        elif t - self._spoilt_at >= min(self._spoilt_at - clear.t, OBSTRUCTION.release):
            self._obstructed = False
        if not self._obstructed and t - clear.t >= OBSTRUCTION.period:
            near = cv2.dilate((_change(clear, now) > moving).astype(np.uint8), _AROUND)
            self._clear, self._moved_at[near > 0] = now, t
        return self._obstructed

    def _allowed(self, t: float) -> float:
        """The share that a failure may have changed. It stays as it was when a fault began."""
        if self._clear and not self._obstructed:
            self._share = float(np.interp(t - self._clear.t, *OBSTRUCTION.most_sudden))
        return self._share


def _sharpness(view: Image) -> float:
    """The energy of the edges, whatever the exposure."""
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
    slopes = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND)
    return float(((cv2.norm(slopes) + 1) / (grey.mean() + 2)) ** 2)


def _change(before: Sample, now: Sample) -> Array:
    """The grey levels by which each patch has changed, but for the exposure."""
    gain = (before.thumbnail.mean() + 2) / (now.thumbnail.mean() + 2)
    red, green, blue = cv2.split(np.abs(gain * now.thumbnail - before.thumbnail))
    change = np.maximum(np.maximum(red, green), blue)
    return np.asarray(cv2.resize(change, now.distances.shape, interpolation=cv2.INTER_AREA))
