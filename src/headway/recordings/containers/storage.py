"""The contract of a bag's storage file, and what MCAP and ROS 1 files have in common.

The records are parsed by `mcap` and `rosbags`, but not through their readers. Those give nothing
of a file or a chunk that is cut off, stop at the first damage, and unpack a chunk of any size.
Those of `rosbags` also sort by time, which mixes up a recording whose clock was set back.
"""

import bz2
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
import zstandard

from headway.errors import RecordingError
from headway.files.pictures import MAX_BYTES
from headway.recordings.containers.causes import TOO_LARGE

ZSTD = b"\x28\xb5\x2f\xfd"
HEAD_BYTES = 12
"""The start of a message that holds its header's stamp."""
NO_TOPIC = "some messages belong to no topic, and are left out"

Place = tuple[int, int, int]
"""Where a message is: the offset of its compressed chunk or else 0, its offset, and its length."""


class Channel(NamedTuple):
    """A topic with the type of its messages."""

    topic: str
    kind: str
    encoding: str
    """How its messages are serialised, such as `cdr` or `ros1`."""
    definition: str = ""


class Entry(NamedTuple):
    """A message as a scan finds it."""

    channel: Channel
    logged: int
    """Nanoseconds on the recorder's clock."""
    place: Place
    data: bytes
    """In ROS 1, only its first `HEAD_BYTES`."""


@dataclass
class Storage(ABC):
    """One file of a bag. It is read from start to end, so it needs no index and no metadata."""

    path: Path
    name: Path
    """The user's file, of which `path` may be an unpacked copy."""
    problems: list[str] = field(default_factory=list)
    """What the scan found not to be whole, each with its remedy."""

    @abstractmethod
    def scan(self) -> Iterator[Entry]:
        """Every whole message, in the order written."""

    @abstractmethod
    def read(self, places: Iterable[Place]) -> Iterator[bytes]:
        """The messages at places that the scan gave."""

    def report(self, problem: str) -> None:
        if (text := f"{self.name} {problem}") not in self.problems:
            self.problems.append(text)

    def report_unfinished(self, lack: str) -> None:
        self.report(
            f"is cut off: {lack}. Its recorder was killed or still runs, or the copy is "
            "incomplete. If the original is longer, copy it again."
        )

    def report_damage(self, part: str) -> None:
        self.report(f"is damaged: {part}. If the original is sound, copy it again.")

    def report_too_large(self, thing: str) -> None:
        self.report(f"has {thing} that is {TOO_LARGE}. Record smaller ones.")


@dataclass
class ChunkedStorage(Storage):
    """A file of records, of which some are compressed chunks of further records."""

    channels: dict[int, Channel] = field(default_factory=dict)

    @abstractmethod
    def _chunk_at(self, file: BinaryIO, offset: int) -> bytes:
        """The records in the compressed chunk that begins at `offset`."""

    def read(self, places: Iterable[Place]) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            unpacked, records = 0, b""
            for chunk, offset, length in places:
                if chunk and chunk != unpacked:
                    unpacked, records = chunk, self._chunk_at(file, chunk)
                if not chunk:
                    file.seek(offset)
                yield records[offset : offset + length] if chunk else file.read(length)

    def _unpack(self, data: bytes, compression: str, promised: int) -> bytes:
        """As much of a chunk as unpacks."""
        if compression not in ("zstd", "lz4", "bz2"):
            raise RecordingError(
                f"{self.name} is compressed with '{compression}', which Headway cannot unpack. "
                "Convert it to zstd, lz4 or no compression."
            )
        try:
            if promised <= MAX_BYTES:
                return unpack(data, compression, promised)
            self.report_too_large("a chunk")
        except ValueError:
            self.report_damage("a chunk does not unpack, and its messages are left out")
        return b""


def unpack(data: bytes, compression: str, most: int) -> bytes:
    """Up to `most` bytes of compressed data, which may be cut off. Damage raises ValueError."""
    try:
        if compression == "zstd":
            return zstandard.ZstdDecompressor().stream_reader(data).read(most)
        stream = bz2.BZ2Decompressor() if compression == "bz2" else lz4.frame.LZ4FrameDecompressor()
        return bytes(stream.decompress(data, most))
    except (zstandard.ZstdError, OSError, RuntimeError) as error:
        raise ValueError(str(error)) from error


def unpack_message(data: bytes, most: int = MAX_BYTES) -> bytes:
    """A message without any compression of its own. No CDR message begins as zstd does."""
    if not data.startswith(ZSTD):
        return data
    try:
        promised = zstandard.frame_content_size(data)
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from error
    if promised > MAX_BYTES:
        raise ValueError(f"it is {TOO_LARGE}")
    return unpack(data, "zstd", most if promised < 0 else min(promised, most))
