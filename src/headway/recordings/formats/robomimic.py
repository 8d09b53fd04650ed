"""robomimic's HDF5 files, which hold many episodes. MimicGen, LIBERO and RoboCasa use them too."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2

from headway.errors import RecordingError
from headway.recordings.config import RECORDING
from headway.recordings.containers import hdf5_attributes, hdf5_file
from headway.recordings.episode import Episode, Stream
from headway.recordings.formats.arrays import Arrays, column
from headway.recordings.formats.hdf5 import Hdf5Reader
from headway.recordings.formats.reader import refuse_too_many
from headway.recordings.names import natural
from headway.recordings.outcomes import numbers_in, outcomes_of


@dataclass(frozen=True)
class Robomimic(Hdf5Reader):
    """One group `data/DEMO`, with its cameras and joints under `obs`."""

    demo: str = ""
    upside_down: bool = False

    DESCRIPTION = "a robomimic HDF5 file"
    USUAL_RATE = 20.0

    @staticmethod
    def recognises(path: Path) -> bool:
        if not hdf5_file.is_hdf5(path):
            return False
        try:
            return hdf5_file.read(path, _has_demos)
        except RecordingError:
            return False

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        episodes, flags, rewards = [], [], []
        refuse_too_many(path, hdf5_file.read(path, _count))
        names = sorted(hdf5_file.read(path, _demo_names), key=natural)
        shared, frames = hdf5_attributes.attributes(path, "/data"), 0
        for name in names:
            arrays = hdf5_file.datasets(path, f"/data/{name}")
            about = shared | hdf5_attributes.attributes(path, f"/data/{name}")
            flag = column(arrays, ("success", "is_success"), str(path))
            reward = column(arrays, ("rewards",), str(path))
            frames += max(0 if each is None else len(each) for each in (flag, reward))
            if frames > RECORDING.max_frames:
                raise RecordingError(
                    f"{path} is over the limit of {RECORDING.max_frames:,} frames. Split it."
                )
            flags.append(numbers_in([hdf5_attributes.stated_success(about), flag]))
            rewards.append(numbers_in([reward]))
            rate, flipped = (
                hdf5_attributes.stated_rate(about),
                hdf5_attributes.is_upside_down(about),
            )
            source = cls(path, stated_rate=rate, demo=name, upside_down=flipped)
            episodes.append(Episode(name, source, task=hdf5_attributes.stated_task(about)))
        outcomes = outcomes_of(flags, rewards)
        return [replace(e, outcome=outcome) for e, outcome in zip(episodes, outcomes, strict=True)]

    def stream(self, camera: str, start: float, end: float) -> Stream:
        frames = super().stream(camera, start, end)
        return ((t, cv2.flip(image, 0)) for t, image in frames) if self.upside_down else frames

    @contextmanager
    def _arrays(self) -> Iterator[Arrays]:
        yield hdf5_file.datasets(self.path, f"/data/{self.demo}/obs", hdf5_file.NESTING)


def _has_demos(file: Any) -> bool:
    """True also if there are too many groups to look through, which reading it then says."""
    return _count(file) > RECORDING.max_episodes or any(_demos(file))


def _demo_names(file: Any) -> list[str]:
    return list(_demos(file))


def _count(file: Any) -> int:
    return len(data) if hasattr(data := file.get("data"), "items") else 0


def _demos(file: Any) -> Iterator[str]:
    for name, group in hdf5_file.members(file.get("data"), RECORDING.max_episodes):
        if hasattr(group, "items") and ("obs" in group or "actions" in group):
            yield name
