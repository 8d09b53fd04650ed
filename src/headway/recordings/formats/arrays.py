"""What formats share whose episodes are rows of arrays or numbered files: HDF5, zarr, images."""

import logging
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.errors import RecordingError
from headway.files.pictures import JPEG, MAX_BYTES, PNG, decode_picture, refuse_too_large
from headway.recordings.config import RECORDING
from headway.recordings.containers.causes import TOO_LARGE, require_at_most
from headway.recordings.episode import Episode, JointStream, Stream
from headway.recordings.formats.reader import Reader, without_unreadable
from headway.recordings.names import natural

log = logging.getLogger(__name__)
Arrays = Mapping[str, Any]
"""HDF5's or zarr's arrays by name, which read nothing until they are sliced.

Each has a `shape`, a `dtype`, `chunks`, and a `check_written` that raises or warns of missing ones.
"""

NO_CAMERA = re.compile(r"depth|mask(?!ing)|segment|(^|_)seg(_|$)|point_?cloud|xyz", re.IGNORECASE)
_COMMANDED = re.compile(r"action|target|command|cmd")
_ARM = re.compile(r"(^|_)joints?(_pos|_positions?|_states?|_angles?)?$|^qpos$")
_POSE = re.compile(r"^(state|agent_pos)$|eef?_(pos|pose|quat|rot_axis_angle)$")
_GRIPPER = re.compile(r"gripper(_qpos|_width|_pos|_position|_states?)?$")
_TIMES = ("timestamp", "timestamps", "time")


@dataclass(frozen=True)
class Counted(Reader):
    """A recording whose frames are numbered, and which may not say when they were taken."""

    fps: float | None = None
    """The rate that the user gave."""

    USUAL_RATE: ClassVar[float | None] = None
    """The frames a second of the format's own recorder, if it has one."""

    def at_rate(self, episode: Episode, fps: float) -> Episode:
        return replace(episode, source=replace(self, fps=fps), fps=fps)

    @property
    def timed(self) -> bool:
        return bool(self.fps or self._usual_rate or self._stated_times is not None)

    @property
    @abstractmethod
    def frame_count(self) -> int:
        """The number of frames."""

    @property
    @abstractmethod
    def _stated_times(self) -> Array | None:
        """Each frame's seconds, if the recording gives them or its rate."""

    @property
    def _usual_rate(self) -> float | None:
        return self.USUAL_RATE

    def _span(self, start: float, end: float) -> tuple[range, Array]:
        """The numbers of the frames from `start` to before `end`, and the times of all frames."""
        if self.fps or (times := self._stated_times) is None:
            rate = self.fps or self._usual_rate or RECORDING.unstated_rate
            times = np.arange(self.frame_count) / rate
            if not self.fps:
                log.warning(
                    "The data gives no frame rate, so %s is taken to have %g frames a second. "
                    "If that is wrong, give --fps.",
                    *(self.DESCRIPTION, rate),
                )
        return range(*np.searchsorted(times, [start - 1e-6, end - 1e-6])), times


def rising(stamps: Array) -> Array | None:
    """Seconds from the first of some stamps in any usual unit, or None unless they rise."""
    steps = np.diff(stamps.ravel().astype(float))
    if not (len(steps) and np.isfinite(steps).all() and steps.min() >= 0 and np.median(steps) > 0):
        return None
    # No camera is slower than a frame in 2 s, or faster than 500 a second.
    unit = next((unit for unit in (1, 1e3, 1e6) if np.median(steps) / unit <= 2), 1e9)
    # Such a step is a clock that was set, or a first stamp that was left at 0.
    steps[steps / unit > RECORDING.longest_gap] = np.median(steps)
    counts_frames = np.all(steps == 1)
    return None if counts_frames else np.append(0.0, np.cumsum(steps)) / unit


@dataclass(frozen=True)
class ArrayReader(Counted):
    """An episode that is some rows of named arrays. Their shapes and names tell what they hold."""

    rows: tuple[int, int] | None = None
    """The first row and the one after the last, if episodes share their arrays."""
    stated_rate: float | None = None

    PICTURES_HOLD_RGB: ClassVar[bool] = False
    """Whether its recorder hands RGB to OpenCV's encoder, so that red and blue are swapped."""

    @abstractmethod
    def _arrays(self) -> Arrays:
        """The episode's arrays."""

    @property
    def cameras(self) -> tuple[str, ...]:
        return tuple(self._lengths)

    def stream(self, camera: str, start: float, end: float) -> Stream:
        span, times = self._span(start, end)
        array, origin = self._arrays()[camera], f"{self.path}: {camera}"
        array.check_written()
        white = _white_of(array)
        yield from without_unreadable(
            self._read(array, span, origin),
            lambda row: (float(times[row[0]]), self._image(row[1], origin, white)),
        )

    def joints(self, start: float, end: float) -> JointStream:
        span, times = self._span(start, end)
        arrays = self._arrays()
        keys = _joint_arrays(arrays)
        names = [name for key in keys for name in _joint_names(key, arrays[key], keys)]
        for key in keys:
            self._check_length(arrays[key], key)
        columns = [self._read(arrays[key], span, f"{self.path}: {key}") for key in keys]
        for row in zip(*columns, strict=False):
            values = np.concatenate([np.ravel(value) for _, value in row]).astype(float)
            yield float(times[row[0][0]]), dict(zip(names, values.tolist(), strict=True))

    @cached_property
    def _lengths(self) -> dict[str, int]:
        """The number of the episode's frames in each camera's array."""
        arrays = self._arrays()
        found = {
            key: arrays[key].shape[0]
            for key in sorted(arrays, key=natural)
            if not NO_CAMERA.search(key) and _holds_images(arrays[key], f"{self.path}: {key}")
        }
        if not found:
            largest = sorted(arrays, key=lambda key: (-prod(arrays[key].shape[1:]), key))[:4]
            others = ", ".join(f"{k} ({arrays[k].dtype}, {arrays[k].shape})" for k in largest)
            raise RecordingError(
                f"{self.path} has no colour or grey camera: it holds {others or 'nothing'}. "
                "Give a version with frames of uint8 or floats, or as JPEG or PNG. A simulator's "
                "data may need rendering first."
            )
        if self.rows and min(found.values()) < self.rows[1]:
            raise RecordingError(
                f"{self.path} is cut off: an episode ends at frame {self.rows[1]}, and a camera "
                f"has {min(found.values())}. Convert or download it again."
            )
        return dict.fromkeys(found, self.rows[1] - self.rows[0]) if self.rows else found

    @property
    def frame_count(self) -> int:
        return max(self._lengths.values())

    @cached_property
    def _stated_times(self) -> Array | None:
        count = self.frame_count
        arrays = self._arrays()
        for key in (key for key in _TIMES if key in arrays and _width(arrays[key]) == 1):
            first = self.rows[0] if self.rows else 0
            _refuse_outsized(arrays[key], f"{self.path}: {key}")
            times = rising(np.asarray(arrays[key][first : first + count]))
            if times is not None and len(times) == count:
                return times
        return np.arange(count) / self.stated_rate if self.stated_rate else None

    def _check_length(self, array: Any, key: str) -> None:
        """Rows are paired with frames by their numbers, which is wrong if their rates differ."""
        extra = array.shape[0] - (self.rows[1] if self.rows else self.frame_count)
        if -extra > RECORDING.missing_frames or (
            extra > RECORDING.missing_frames and not self.rows
        ):
            log.warning(
                "%s: %s has %d rows, which is not one for each frame, so the joints may be out "
                "of step or absent. Save a row for each frame.",
                *(self.path, key, array.shape[0]),
            )

    def _read(self, array: Any, span: range, origin: str) -> Iterator[tuple[int, Any]]:
        """The rows in `span` with their numbers. Each chunk is unpacked once."""
        _refuse_outsized(array, origin)
        first = self.rows[0] if self.rows else 0
        ragged = array.dtype.kind == "O"  # Its chunks hold only where its rows are.
        row_bytes = 1 << 20 if ragged else _bytes(array, array.shape[1:])
        chunk = array.chunks[0] if array.chunks and not ragged else 1
        block = chunk * max(RECORDING.read_bytes // max(chunk * row_bytes, 1), 1)
        block = max(min(block, MAX_BYTES // max(row_bytes, 1)), 1)
        at, stop = first + span.start, min(first + span.stop, array.shape[0])
        while at < stop:
            until = min((at // block + 1) * block, stop)
            yield from enumerate(array[at:until], at - first)
            at = until

    def _image(self, row: Any, origin: str, white: float) -> Image:
        if isinstance(row, bytes) or row.ndim == 1:
            pixels = decode_picture(bytes(row), origin)
            return pixels if self.PICTURES_HOLD_RGB else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
        if row.ndim == 3 and row.shape[2] not in (1, 3, 4):
            row = row.transpose(1, 2, 0)
        if row.dtype != np.uint8:
            row = np.nan_to_num(row.astype(np.float32))
            white = max(white, _white_of(row[None]))
            if row.min() < -RECORDING.float_slack * white:
                raise RecordingError(
                    f"{origin} has values from {row.min():.3g} to {row.max():.3g}, as if "
                    "normalised for a policy. Save it as uint8, or as floats from 0 to 1."
                )
            row = (row * (255 / white)).round().clip(0, 255).astype(np.uint8)
        row = np.atleast_3d(row)
        # A copy, so that a frame that is kept does not keep the block that it was read in.
        return np.array(row[..., :3] if row.shape[2] > 1 else row.repeat(3, 2), order="C")


def _joint_arrays(arrays: Arrays) -> list[str]:
    """The arrays of measured joint positions, or else of the hand's pose, and of the grippers."""
    keys = [
        key
        for key in sorted(arrays, key=natural)
        if 0 < _width(arrays[key]) <= RECORDING.max_joints and not _COMMANDED.search(key)
    ]
    arm = [key for key in keys if _ARM.search(key)] or [key for key in keys if _POSE.search(key)]
    return arm + [key for key in keys if _GRIPPER.search(key)]


def column(arrays: Arrays, keys: Sequence[str], origin: Path) -> Array:
    """The first of `keys` that holds one number a frame, or else no numbers."""
    for key in keys:
        if key in arrays and _width(arrays[key]) == 1:
            _refuse_outsized(arrays[key], f"{origin}: {key}")
            return np.ravel(arrays[key][:])
    return np.zeros(0)


def _refuse_outsized(array: Any, origin: str) -> None:
    require_at_most(origin, array.shape[0], RECORDING.max_frames, "frames")
    if max(_bytes(array, array.shape[1:]), _bytes(array, array.chunks or ())) > MAX_BYTES:
        raise RecordingError(f"{origin} has frames or chunks of {TOO_LARGE}. Save smaller ones.")


def _white_of(array: Any) -> float:
    """The value of white in an array's frames. Several tell it, as one may be dark."""
    if array.dtype.kind != "f":
        return 255
    frames = (array[n] for n in {0, array.shape[0] // 2, array.shape[0] - 1})
    return 255 if any((frame > 1 + RECORDING.float_slack).any() for frame in frames) else 1


def _joint_names(key: str, array: Any, keys: list[str]) -> list[str]:
    if keys == [key] and key in ("qpos", "state"):
        key = "joint"
    elif _width(array) == 1:
        return [key]
    return [f"{key}_{number}" for number in range(_width(array))]


def _bytes(array: Any, shape: Sequence[int]) -> int:
    return int(prod(shape) * array.dtype.itemsize)


def _width(array: Any) -> int:
    """The numbers in each row of an array of vectors, or else 0."""
    return prod(array.shape[1:]) if len(array.shape) in (1, 2) and array.dtype.kind in "fiub" else 0


def _holds_images(array: Any, origin: str) -> bool:
    """Whether an array holds raw or encoded frames. Its size is checked before any is read."""
    if not (array.shape and array.shape[0]):
        return False
    shape, is_bytes = array.shape[1:], array.dtype == np.uint8
    if (len(shape) == 1 and is_bytes) or (not shape and array.dtype.kind in "OS"):
        _refuse_outsized(array, origin)
        rows = (array[number] for number in {0, array.shape[0] // 2})
        heads = (bytes(row[:4]) for row in rows if isinstance(row, bytes | np.ndarray))
        return any(head.startswith((JPEG, PNG)) for head in heads)
    if len(shape) == 3 and (is_bytes or array.dtype.kind == "f"):
        channels = (1, 3, 4) if is_bytes else (3,)
        shape = shape[:2] if shape[2] in channels else shape[1:] if shape[0] in channels else ()
    elif not is_bytes:
        return False
    if len(shape) != 2 or min(shape) < RECORDING.least_side:
        return False
    refuse_too_large(origin, shape[1], shape[0])
    _refuse_outsized(array, origin)
    return True
