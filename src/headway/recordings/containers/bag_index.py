"""Where each image and joint message of a bag is, and when it arrived."""

import sqlite3
import struct
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import groupby
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mcap.exceptions import McapError
from rosbags.rosbag1 import ReaderError

from headway.errors import RecordingError
from headway.logs.log_format import PICTURES
from headway.recordings.containers.bag_files import missing_files, open_storage, storage_files
from headway.recordings.containers.causes import unreadable
from headway.recordings.containers.messages import JOINTS, is_camera, type_name
from headway.recordings.containers.recorder_clock import arrivals
from headway.recordings.containers.storage import HEAD_BYTES, Channel, Storage, unpack_message

_FAULTS = (OSError, sqlite3.Error, McapError, ReaderError, struct.error, ValueError, TypeError)
_OTHER_TOPICS_EVERY = 250_000_000
"""Nanoseconds between the kept times of other topics, which show only that recording went on."""


class BagIndex:
    """One scan of a bag's files. It keeps about 60 bytes for each image or joint message."""

    def __init__(self, bag: Path, files: list[Path]) -> None:
        self.channels: dict[Channel, int] = {}
        """The number of each channel of images or joints that has messages."""
        self.problems: list[str] = []
        """What is not whole, each with its remedy."""
        self._storages: list[Storage] = []
        self._columns, self._stamps = array("q"), array("d")
        for file in files:
            try:
                self._scan(open_storage(file, lambda: Path(self._scratch.name)))
            except RecordingError as error:
                self.problems.append(str(error))
            except OSError as error:
                cause = f"cannot be read ({error.strerror}). Check its disk."
                self.problems.append(str(unreadable(file, cause)))
        if missing := missing_files(bag, files):
            self.problems.append(
                f"{bag} lacks {len(missing)} of its files, such as {missing[0]}. Copy them too."
            )
        rows = np.frombuffer(self._columns, np.int64).reshape(-1, 6)
        self._numbers, self.logged, self._places = rows[:, 0], rows[:, 1], rows[:, 2:]
        self._arrivals = arrivals(self.logged, np.frombuffer(self._stamps), self._numbers)

    def messages(
        self, channels: list[Channel], start: float = -inf, end: float = inf
    ) -> Iterator[tuple[Channel, float, bytes]]:
        """The messages that arrived from `start` to before `end`, each with that time."""
        by_number = {self.channels[channel]: channel for channel in channels}
        times = self._arrivals.round(9)
        rows = np.flatnonzero(
            np.isin(self._numbers, list(by_number)) & (start <= times) & (times < end)
        )
        rows = rows[np.argsort(times[rows], kind="stable")]
        for file, group in groupby(rows, lambda row: self._places[row, 0]):
            storage, chosen = self._storages[file], list(group)
            places = (tuple(self._places[row, 1:].tolist()) for row in chosen)
            try:
                for row, data in zip(chosen, storage.read(places), strict=True):
                    yield by_number[self._numbers[row]], float(times[row]), data
            except _FAULTS as error:
                cause = "changed while it was read. Wait until it is written, and run again."
                raise unreadable(storage.name, cause) from error

    @cached_property
    def _scratch(self) -> "TemporaryDirectory[str]":
        """A folder for unpacked files, which goes when the index does."""
        return TemporaryDirectory(prefix="headway-bag-")

    def _scan(self, storage: Storage) -> None:
        self._storages.append(storage)
        numbers: dict[Channel, int] = {}
        earliest, last = inf, -inf
        for channel, logged, place, head in storage.scan():
            if (number := numbers.get(channel)) is None:
                number = numbers[channel] = self._number(channel)
            if number >= 0 or logged < earliest or abs(logged - last) > _OTHER_TOPICS_EVERY:
                earliest, last = min(earliest, logged), logged
                self._columns.extend(
                    (number, min(logged, 1 << 62), len(self._storages) - 1, *place)
                )
                self._stamps.append(_stamp(head, channel) if number >= 0 else 0.0)
        self.problems += storage.problems

    def _number(self, channel: Channel) -> int:
        own = channel.topic in PICTURES or "headway/annotated" in channel.topic
        if own or not (is_camera(channel) or type_name(channel) == JOINTS):
            return -1
        return self.channels.setdefault(channel, len(self.channels))


def index_of(bag: Path) -> BagIndex:
    """The bag's index. The latest are kept, as each camera and each episode asks again."""
    try:
        files = storage_files(bag)
        states = tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    except OSError as error:
        cause = f"cannot be read ({error.strerror}). Check its disk."
        raise unreadable(Path(error.filename or bag), cause) from error
    return _cached_index(bag, Path.cwd(), states)


@lru_cache(maxsize=2)
def _cached_index(bag: Path, cwd: Path, states: tuple[tuple[Path, int, int], ...]) -> BagIndex:
    return BagIndex(bag, [file for file, _, _ in states])


def _stamp(head: bytes, channel: Channel) -> float:
    """The stamp that follows CDR's four bytes of encapsulation, or ROS 1's sequence number."""
    with suppress(ValueError, struct.error, IndexError):
        head = unpack_message(head, HEAD_BYTES)
        order = "<" if channel.encoding == "ros1" or head[1] & 1 else ">"
        seconds, nanoseconds = struct.unpack_from(f"{order}II", head, 4)
        return float(seconds + nanoseconds * 1e-9)
    return 0.0
