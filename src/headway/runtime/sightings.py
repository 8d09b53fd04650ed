"""Reads the subgoal detectors' maps."""

from collections.abc import Sequence

import numpy as np

from headway.core.arrays import Array
from headway.core.camera import Camera, place_at
from headway.core.observation import Sighting


def sightings_of(maps: Array, object_mask: Array, cameras: Sequence[Camera]) -> dict[int, Sighting]:
    """`maps` has each patch's log-odds, as 2 x subgoals x cameras x rows x columns.

    The first are signs that a subgoal's state holds, and the second that it does not. Those win:
    an object on the table is not lifted, whatever the hand looks like. The last subgoal has no
    maps. Its sighting is the object's, in case that is to be put back.
    """
    there, gone = in_any_patch(maps).tolist()
    sightings = [
        _sighting(holds * (1 - missing), missing, own, cameras)
        for holds, missing, own in zip(there, gone, _odds(maps[0]), strict=True)
    ]
    peak = float(object_mask.max())
    sightings.append(_sighting(peak, 0.0, np.maximum(object_mask - peak / 2, 0), cameras))
    return dict(enumerate(sightings))


def in_any_patch(maps: Array) -> Array:
    """The probabilities of each sign, as 2 x subgoals."""
    odds = _odds(maps).sum(axis=(2, 3, 4))
    return np.asarray(odds / (1 + odds))


def _odds(maps: Array) -> Array:
    return np.asarray(np.exp(maps.clip(-60, 60)))


def _sighting(there: float, gone: float, weights: Array, cameras: Sequence[Camera]) -> Sighting:
    if there <= 0.5:
        return Sighting(there, gone)
    camera = int(weights.sum(axis=(1, 2)).argmax())
    x, y = (_centre(weights[camera].sum(axis=axis)) for axis in (0, 1))
    return Sighting(there, gone, place_at(cameras[camera], x, y))


def _centre(weights: Array) -> float:
    return float(weights @ (np.arange(len(weights)) + 0.5) / weights.sum() / len(weights))
