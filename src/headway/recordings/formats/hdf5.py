"""The HDF5 layouts: ALOHA's, DROID's and robomimic's."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import cv2

from headway.errors import RecordingError
from headway.recordings.config import RECORDING
from headway.recordings.containers import hdf5_attributes as stated
from headway.recordings.containers.causes import require_at_most
from headway.recordings.containers.hdf5_file import NESTING, datasets, is_hdf5, members, read
from headway.recordings.episode import Episode, Stream
from headway.recordings.formats.arrays import ArrayReader, Arrays, column
from headway.recordings.formats.reader import refuse_too_many, skipped
from headway.recordings.names import natural, visible
from headway.recordings.outcomes import FLAGS, REWARDS, Flagged, numbers_in, with_outcomes


@dataclass(frozen=True)
class Hdf5Reader(ArrayReader):
    """An episode in one group of an HDF5 file, which by default is the whole file."""

    group: str = "/"
    upside_down: bool = False

    MARKS: ClassVar[tuple[str, ...]]
    """A file that has any of these groups or arrays is of the layout."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        try:
            return is_hdf5(path) and read(path, _has_any, cls.MARKS)
        except RecordingError:
            return True  # Listing its episodes then says why it does not open.

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        try:
            listed, _ = cls._listed(path, path.name, "/", {})
        except RecordingError as error:
            return skipped(path, error)
        # Whether rewards are a verdict shows only in the whole set, which is the folder.
        folder = path.absolute().parent
        others = _rewards_in(folder, folder.stat().st_mtime_ns) if listed.rewards else ()
        return with_outcomes([listed], others)

    @classmethod
    def _listed(
        cls, path: Path, name: str, group: str, shared: dict[str, Any]
    ) -> tuple[Flagged, int]:
        """A group's episode, and the number of rows that were read for its outcome."""
        arrays, about = datasets(path, group), shared | stated.attributes(path, group)
        flags, rewards = column(arrays, FLAGS, path), column(arrays, REWARDS, path)
        rate, flipped = stated.rate(about), stated.is_upside_down(about)
        source = cls(path, stated_rate=rate, group=group, upside_down=flipped)
        marks = numbers_in([stated.success(about), flags]), numbers_in([rewards])
        episode = Episode(name, source, task=stated.task(about))
        return Flagged(episode, *marks), max(len(flags), len(rewards))

    def stream(self, camera: str, start: float, end: float) -> Stream:
        frames = super().stream(camera, start, end)
        return ((t, cv2.flip(image, 0)) for t, image in frames) if self.upside_down else frames


class Aloha(Hdf5Reader):
    """ALOHA's and ACT's: `observations/images/CAMERA`, raw or as padded JPEGs, and `qpos`."""

    DESCRIPTION = "an ALOHA HDF5 file"
    MARKS = ("observations/images", "observations/qpos")
    USUAL_RATE = 50.0
    PICTURES_HOLD_RGB = True

    def _arrays(self) -> Arrays:
        images = datasets(self.path, "/observations/images", NESTING)
        return datasets(self.path, "/") | datasets(self.path, "/observations") | images


class Droid(Hdf5Reader):
    """DROID's, once its converter has put the images in."""

    DESCRIPTION = "a DROID HDF5 file"
    MARKS = ("/observation/camera/image", "/observation/robot_state")
    USUAL_RATE = 15.0

    def _arrays(self) -> Arrays:
        images, robot = (datasets(self.path, group) for group in self.MARKS)
        if not images:
            raise RecordingError(
                f"{self.path} holds no images. Give the file that DROID's convert_droid.py makes "
                "of it, or recordings/MP4."
            )
        clock = datasets(self.path, "/observation/timestamp/control")
        return {
            **images,
            **{key: robot[key] for key in ("joint_positions", "gripper_position") if key in robot},
            **({"timestamp": clock["step_start"]} if "step_start" in clock else {}),
        }


class Robomimic(Hdf5Reader):
    """robomimic's, MimicGen's, LIBERO's and RoboCasa's: an episode in each `data/DEMO/obs`."""

    DESCRIPTION = "a robomimic HDF5 file"
    USUAL_RATE = 20.0

    @classmethod
    def recognises(cls, path: Path) -> bool:
        try:
            return is_hdf5(path) and read(path, _has_demos)
        except RecordingError:
            return False

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        refuse_too_many(path, read(path, _count))
        shared, listed, frames = stated.attributes(path, "/data"), [], 0
        for name in sorted(read(path, _demo_names), key=natural):
            demo, rows = cls._listed(path, name, f"/data/{name}", shared)
            frames += rows
            require_at_most(path, frames, RECORDING.max_frames, "frames")
            listed.append(demo)
        return with_outcomes(listed)

    def _arrays(self) -> Arrays:
        return datasets(self.path, f"{self.group}/obs", NESTING)


@lru_cache(maxsize=2)
def _rewards_in(folder: Path, modified: int) -> set[float]:
    """The distinct rewards in a folder's files, until there are too many for a verdict."""
    found: set[float] = set()
    for path in filter(is_hdf5, visible(folder)):
        with suppress(RecordingError):
            found.update(numbers_in([column(datasets(path, "/"), REWARDS, path)]))
        if len(found) > 2:
            break
    return found


def _has_any(file: Any, names: tuple[str, ...]) -> bool:
    return any(name in file for name in names)


def _has_demos(file: Any) -> bool:
    """True also if there are too many groups to look through, which reading it then says."""
    return _count(file) > RECORDING.max_episodes or any(_demos(file))


def _demo_names(file: Any) -> list[str]:
    return list(_demos(file))


def _count(file: Any) -> int:
    return len(data) if hasattr(data := file.get("data"), "items") else 0


def _demos(file: Any) -> Iterator[str]:
    for name, group in members(file.get("data"), RECORDING.max_episodes):
        if hasattr(group, "items") and ("obs" in group or "actions" in group):
            yield name
