"""Format 4's subgoals: how each one's place looks in the demonstrations, done and not done."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from headway.core.arrays import Array
from headway.core.camera import Camera, peak_place
from headway.core.observation import Sighting
from headway.files.arrays import pack_arrays, unpack_arrays

LOOKS_FILE = "subgoal_looks.npz"
_KEYS = ("region", "there", "gone", "limit", "anchors")
_SHARPNESS = 4
"""The power by which a likeness falls as its distance passes the limit."""
_WEIGHTS = np.sqrt(np.array([[1, 2, 1], [2, 8, 2], [1, 2, 1]], np.float32) / 20)
"""A patch counts most, and its neighbours say what it lies on. Their squares add up to 1."""


@dataclass(frozen=True, eq=False)
class Look:
    """Examples of one subgoal's place, each a row of `windows`."""

    region: Array
    """True for the patches where it may be, as cameras x rows x columns."""
    there: Array
    gone: Array
    """`there` shows the subgoal done, and `gone` the same place before it."""
    limit: float
    """The distance from the nearest example within which a place is like it."""
    anchors: bool = False
    """Whether the result is a thing put back, which must lie where the episode first showed it."""

    def anchored(self, windows: Array) -> "Look | None":
        """The look of just that place and thing which this frame shows, if it shows the result."""
        to_there, _ = self.distances(windows)
        if to_there.min() >= self.limit:
            return None
        region = np.zeros_like(self.region)
        region[tuple(np.argwhere(self.region)[to_there.argmin()])] = True
        return Look(region, windows[region], self.gone, self.limit)

    def distances(self, windows: Array) -> tuple[Array, Array]:
        """For each patch of the region: one less its best cosine with `there`, and with `gone`."""
        inside = windows[..., self.region, :]
        return 1 - (inside @ self.there.T).max(axis=-1), 1 - (inside @ self.gone.T).max(axis=-1)

    def sighting(self, windows: Array, cameras: tuple[Camera, ...]) -> Sighting:
        to_there, to_gone = self.distances(windows)
        there, gone = (
            1 / (1 + (max(float(each.min()), 0.0) / self.limit) ** _SHARPNESS)
            for each in (to_there, to_gone)
        )
        likeness = np.zeros(self.region.shape, np.float32)
        likeness[self.region] = 1 - to_there
        # A place that has the result may lie beside one that looks as it did without.
        return Sighting(there, gone * (1 - there), peak_place(likeness, cameras))


class LookFinder:
    """Finds a bundle's looks in the frames of one episode."""

    def __init__(self, looks: Mapping[int, Look], cameras: tuple[Camera, ...]) -> None:
        self._looks, self._cameras = dict(looks), cameras
        self._first = True

    def sightings(self, patches: Array | None) -> dict[int, Sighting]:
        if patches is None or not self._looks:
            return {}
        windows = windows_of(patches)
        for number, look in self._looks.items():
            if look.anchors and not self._first:  # A camera's very first frame may be stale.
                self._looks[number] = look.anchored(windows) or look
        self._first = False
        return {n: look.sighting(windows, self._cameras) for n, look in self._looks.items()}


def windows_of(patches: Array) -> Array:
    """Each patch joined with its eight neighbours into one unit vector."""
    rims = [(0, 0)] * (patches.ndim - 3) + [(1, 1), (1, 1), (0, 0)]
    around = sliding_window_view(np.pad(patches, rims, "edge"), (3, 3), axis=(-3, -2))
    return np.asarray((around * _WEIGHTS).reshape(*patches.shape[:-1], -1))


def pack_looks(looks: Mapping[int, Look]) -> bytes:
    """The file of the looks, which are given by their subgoals' numbers from 0."""
    arrays: dict[str, Any] = {}
    for number, look in looks.items():
        examples = look.there.astype(np.float16), look.gone.astype(np.float16)
        parts = look.region, *examples, look.limit, look.anchors
        arrays |= {f"{key}_{number}": part for key, part in zip(_KEYS, parts, strict=True)}
    return pack_arrays(arrays)


def unpack_looks(data: bytes, numbers: list[int]) -> dict[int, Look]:
    stored, looks = unpack_arrays(data), {}
    if stored.keys() != {f"{key}_{number}" for key in _KEYS for number in numbers}:
        raise ValueError("it is for other subgoals, which may be renamed but not added or removed")
    for number in numbers:
        region, there, gone, limit, anchors = (stored[f"{key}_{number}"] for key in _KEYS)
        examples = there.astype(np.float32), gone.astype(np.float32)
        looks[number] = Look(region, *examples, float(limit), bool(anchors))
    return looks
