"""Folders of numbered images."""

import logging
import re
from collections import Counter
from functools import cached_property
from pathlib import Path

import numpy as np

from headway.core.arrays import Array, Image
from headway.errors import RecordingError
from headway.files.pictures import read_picture
from headway.recordings.config import RECORDING
from headway.recordings.episode import Stream
from headway.recordings.formats.arrays import NO_CAMERA, Counted
from headway.recordings.formats.reader import without_unreadable
from headway.recordings.names import visible

log = logging.getLogger(__name__)

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
_NUMBER = re.compile(r"(\d{9,}\.\d+|(?<![^\W_])(?<!\d\.)\d+\.\d+(?!\.?\d)|\d+)")
"""A number has decimals in `0.25` and `t_0.25`, but not in `cam1.0025` or `12.00.25`."""
_NO_CAMERAS = re.compile(r"(depth|mask|seg|segmentation)s?([_-]?(images?|maps?))?", re.IGNORECASE)
_OWNERS = ("bundle.json", "page/main.js", "meta/info.json")
"""The marks of a bundle, a review and a LeRobot dataset, whose pictures are their own."""
_OWNER_DEPTH = 3
"""LeRobot keeps its frames in images/CAMERA/EPISODE."""
_UNIX_TIME = 1e9

Series = list[tuple[float, Path]]
"""One camera's files in order, each with the number in its name."""


class ImageFolder(Counted):
    """A folder of images such as 0001.png. Each series of names is a camera."""

    DESCRIPTION = "a folder of numbered images"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        try:
            if not (path.is_dir() and _series_in(path)) or _NO_CAMERAS.fullmatch(path.name):
                return False
            folders = (path.resolve(), *path.resolve().parents[:_OWNER_DEPTH])
            return not any((folder / mark).is_file() for folder in folders for mark in _OWNERS)
        except OSError:
            return False

    @property
    def cameras(self) -> tuple[str, ...]:
        return tuple(self._series)

    def stream(self, camera: str, start: float, end: float) -> Stream:
        span, times = self._span(start, end)
        numbers = self._numbers
        files = dict(self._series[camera])

        def read(row: int) -> tuple[float, Image]:
            return float(times[row]), read_picture(files[numbers[row]])

        steps = np.diff(list(files))
        if self._stated_times is None and (gaps := int((steps > 1.5 * np.median(steps)).sum())):
            log.warning(
                "%s has %d gap(s) in its images' numbers, which take no time. "
                "If frames are missing, copy them too.",
                *(self.path, gaps),
            )
        return without_unreadable((row for row in span if numbers[row] in files), read)

    @cached_property
    def _series(self) -> dict[str, Series]:
        try:
            series = _series_in(self.path)
        except OSError as error:
            raise RecordingError(f"Cannot read {self.path}: {error.strerror}. Check it.") from error
        if not series:
            raise RecordingError(f"{self.path} no longer holds numbered images. Copy it again.")
        return series

    @cached_property
    def _numbers(self) -> list[float]:
        return sorted({number for series in self._series.values() for number, _ in series})

    @property
    def frame_count(self) -> int:
        return len(self._numbers)

    @cached_property
    def _stated_times(self) -> Array | None:
        """The names, if they are Unix times in seconds or in a thousandth, millionth or so."""
        for unit in (1, 1e3, 1e6, 1e9):
            if _UNIX_TIME <= self._numbers[0] / unit < 2 * _UNIX_TIME:
                return np.array([(number - self._numbers[0]) / unit for number in self._numbers])
        return None


def _series_in(folder: Path) -> dict[str, Series]:
    """The images by camera. The number that varies most counts frames, and the rest is a name."""
    files = [f for f in visible(folder) if f.suffix.lower() in SUFFIXES]
    split = {f: _NUMBER.split(f.stem) for f in files if not NO_CAMERA.search(f.stem)}
    split = {file: parts for file, parts in split.items() if len(parts) > 1}
    # Places count from the end, as the names of cameras may hold different numbers of numbers.
    values = {(n - len(p), p[n]) for p in split.values() for n in range(1, len(p), 2)}
    places = Counter(place for place, _ in values)
    counter = max(places, key=lambda place: (places[place], place), default=0)
    named: dict[str, dict[float, Path]] = {}
    for file, parts in split.items():
        if len(parts) > -counter:
            name = "_".join(filter(None, map(_trim, (parts[:counter], parts[counter + 1 :]))))
            named.setdefault(name or "camera", {}).setdefault(float(parts[counter]), file)
    longest = max(map(len, named.values()), default=0)
    if len(named) > RECORDING.most_cameras or _is_one_series(named, split):
        return {"camera": list(enumerate(split))}
    # A much shorter series, such as goal1.png and goal2.png, is no camera.
    series = {k: sorted(v.items()) for k, v in named.items() if len(v) > max(longest / 2, 1)}
    return {"camera": next(iter(series.values()))} if len(series) == 1 else series


def _is_one_series(named: dict[str, dict[float, Path]], split: dict[Path, list[str]]) -> bool:
    """Whether the names are times in several fields, as in 12-00-01-250 or 1700000000_250."""
    if len(named) < 2 or len({tuple(parts[::2]) for parts in split.values()}) > 1:
        return False
    columns = list(zip(*split.values(), strict=True))
    first, *rest = (n for n, column in enumerate(columns) if len(set(column)) > 1)
    digits = [max(map(len, column)) for column in columns]

    def continues(n: int) -> bool:
        return n > 1 and len(columns[n - 1][0]) == 1 and digits[n] > 1

    # Six digits are hours, minutes and seconds, and ten are a Unix time.
    whole_seconds = digits[first] in (6, 10) and all(digits[n] > 2 for n in rest)
    return (continues(first) or whole_seconds) and all(map(continues, rest))


def _trim(parts: list[str]) -> str:
    return "".join(parts).strip("_-. ")
