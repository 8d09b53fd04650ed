"""Turns the patches' distances from the memory bank into one score, less their baseline."""

import numpy as np

from headway.core.arrays import Array
from headway.core.config import PATCHES
from headway.core.observation import Evidence


class Baseline:
    """Each patch's distance from the memory bank as an episode begins.

    Another light or a cup on the table is there from the start, and a failure is not.
    """

    def __init__(self) -> None:
        self._distances: Array | None = None
        self._seconds = 0.0

    def update(self, distances: Array, dt: float) -> Array:
        if self._distances is not None:
            self._seconds += dt
        if self._distances is None or self._seconds <= PATCHES.baseline_seconds + 1e-3:
            self._distances = distances
        return self._distances


def weighted_rise(rise: Array, evidence: Evidence) -> Array:
    """The rise in the patches that are judged, of which the robot's count for less."""
    assert evidence.distances is not None
    return np.asarray(evidence.distances.judged * rise * robot_weights(evidence))


def robot_weights(evidence: Evidence) -> Array | float:
    robot = 0.0 if evidence.masks is None else evidence.masks.robot
    return 1 - (1 - PATCHES.robot_weight) * robot


def dilated(maps: Array) -> Array:
    """Each patch's highest value among its neighbours and itself."""
    for _ in ("rows", "columns"):
        wider = maps.copy()
        np.maximum(wider[:, 1:], maps[:, :-1], out=wider[:, 1:])
        np.maximum(wider[:, :-1], maps[:, 1:], out=wider[:, :-1])
        maps = wider.swapaxes(1, 2)
    return maps


def worst_patches(heat_map: Array) -> float:
    """The mean of the highest patches, in the camera where that is highest."""
    ranked = np.sort(heat_map.reshape(len(heat_map), -1))
    return max(float(ranked[:, -PATCHES.worst :].mean(axis=1).max()), 0.0)


def typical_patch(heat_map: Array) -> float:
    """The median patch, in the camera where that is highest."""
    ranked = np.sort(heat_map.reshape(len(heat_map), -1))
    return float(ranked[:, ranked.shape[1] // 2].max())
