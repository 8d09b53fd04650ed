"""DROID's HDF5 files, which hold one episode each, once its converter has put the images in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from headway.errors import RecordingError
from headway.recordings.containers import hdf5_attributes, hdf5_file
from headway.recordings.episode import Episode
from headway.recordings.formats.arrays import Arrays
from headway.recordings.formats.hdf5 import Hdf5Reader
from headway.recordings.outcomes import numbers_in, outcomes_of

_IMAGES, _ROBOT = "/observation/camera/image", "/observation/robot_state"


class Droid(Hdf5Reader):
    """A file with `observation/camera/image/CAMERA` and `observation/robot_state`."""

    DESCRIPTION = "a DROID HDF5 file"
    USUAL_RATE = 15.0

    @staticmethod
    def recognises(path: Path) -> bool:
        try:
            return hdf5_file.is_hdf5(path) and hdf5_file.read(path, _has_observation)
        except RecordingError:
            return False

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        try:
            about, images = hdf5_attributes.attributes(path, "/"), hdf5_file.datasets(path, _IMAGES)
        except RecordingError as error:
            return cls._unreadable(path, error)
        if not images:
            remedy = "Give the file that DROID's convert_droid.py makes of it, or recordings/MP4."
            return cls._unreadable(path, RecordingError(f"{path} holds no images. {remedy}"))
        flags = numbers_in([hdf5_attributes.stated_success(about)])
        [outcome] = outcomes_of([flags], [numbers_in([])])
        return cls._whole_file(path, about, outcome)

    @contextmanager
    def _arrays(self) -> Iterator[Arrays]:
        robot = hdf5_file.datasets(self.path, _ROBOT)
        clock = hdf5_file.datasets(self.path, "/observation/timestamp/control")
        yield {
            **hdf5_file.datasets(self.path, _IMAGES),
            **{key: robot[key] for key in ("joint_positions", "gripper_position") if key in robot},
            **({"timestamp": clock["step_start"]} if "step_start" in clock else {}),
        }


def _has_observation(file: Any) -> bool:
    return _IMAGES in file or _ROBOT in file
