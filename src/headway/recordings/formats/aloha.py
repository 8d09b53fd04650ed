"""ALOHA's and ACT's HDF5 files, which hold one episode each."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from headway.core.arrays import Array
from headway.errors import RecordingError
from headway.recordings.containers import hdf5_attributes, hdf5_file
from headway.recordings.episode import Episode
from headway.recordings.formats.arrays import Arrays, column
from headway.recordings.formats.hdf5 import Hdf5Reader
from headway.recordings.names import visible
from headway.recordings.outcomes import numbers_in, outcomes_of


class Aloha(Hdf5Reader):
    """A file with `observations/images/CAMERA`, raw or as padded JPEGs, and `observations/qpos`."""

    DESCRIPTION = "an ALOHA HDF5 file"
    USUAL_RATE = 50.0
    PICTURES_HOLD_RGB = True

    @staticmethod
    def recognises(path: Path) -> bool:
        if not hdf5_file.is_hdf5(path):
            return False
        try:
            return hdf5_file.read(path, _has_observations)
        except RecordingError:
            return True  # Reading it then says why it does not open.

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        try:
            arrays = hdf5_file.datasets(path, "/")
            about, rewards = hdf5_attributes.attributes(path, "/"), _rewards(arrays, path)
            flag = column(arrays, ("success", "is_success"), str(path))
        except RecordingError as error:
            return cls._unreadable(path, error)
        flags, none = numbers_in([hdf5_attributes.stated_success(about), flag]), numbers_in([])
        # Whether rewards are a verdict shows only in the whole set, which is the folder.
        folder = path.absolute().parent
        others = _rewards_in(folder, folder.stat().st_mtime_ns) if len(rewards) else none
        outcome, _ = outcomes_of([flags, none], [rewards, others])
        return cls._whole_file(path, about, outcome)

    @contextmanager
    def _arrays(self) -> Iterator[Arrays]:
        yield {
            **hdf5_file.datasets(self.path, "/"),
            **hdf5_file.datasets(self.path, "/observations"),
            **hdf5_file.datasets(self.path, "/observations/images", hdf5_file.NESTING),
        }


def _has_observations(file: Any) -> bool:
    return "observations/images" in file or "observations/qpos" in file


def _rewards(arrays: Arrays, path: Path) -> Array:
    return numbers_in([column(arrays, ("reward", "rewards"), str(path))])


@lru_cache(maxsize=2)
def _rewards_in(folder: Path, modified: int) -> Array:
    """The distinct rewards in a folder's files, until there are too many for a verdict."""
    found = numbers_in([])
    for path in filter(hdf5_file.is_hdf5, visible(folder)):
        with suppress(RecordingError):
            found = np.union1d(found, _rewards(hdf5_file.datasets(path, "/"), path))
        if len(found) > 2:
            break
    return found
