"""ROS 1 bag files, with or without their index."""

from collections.abc import Iterator
from io import SEEK_CUR, BytesIO
from typing import BinaryIO

from rosbags.rosbag1.reader import Header, ReaderError, RecordType, read_uint32

from headway.errors import RecordingError
from headway.files.pictures import MAX_BYTES
from headway.recordings.containers.storage import (
    HEAD_BYTES,
    NO_TOPIC,
    Channel,
    ChunkedStorage,
    Entry,
)

MAGIC = b"#ROSBAG V"
_VERSION = b"#ROSBAG V2.0\n"
_LONGEST_HEADER = 1 << 22
"""Bytes of a record's fields, of which the longest is a message's definition."""


class Ros1File(ChunkedStorage):
    """A ROS 1 bag of version 2.0."""

    _unseen_chunks = 1
    """The chunks that the header counts and the index has not yet listed."""

    def scan(self) -> Iterator[Entry]:
        with self.path.open("rb") as file:
            if file.read(len(_VERSION)) != _VERSION:
                raise RecordingError(
                    f"{self.name} is a bag from before version 2.0. Convert it with `rosbag fix`."
                )
            yield from self._records(file, len(_VERSION), self.path.stat().st_size, 0)
        if self._unseen_chunks > 0:
            self.report_unfinished("its index is missing or cannot be reached")

    def _records(self, stream: BinaryIO, at: int, size: int, chunk: int) -> Iterator[Entry]:
        """Go from record to record, so that a fault in one loses no other."""
        while at < size:
            start, at = at, size  # A record whose lengths cannot be read is the last.
            try:
                stream.seek(start)
                fields, length = _fields(stream), read_uint32(stream)
                data, at = stream.tell(), stream.tell() + length
                header = Header.read(fields)
                op = header.get_uint8("op")
                if op == RecordType.CHUNK and header.get_string("compression") == "none":
                    at = data  # Its records follow as any others do, even if it was never closed.
                elif op == RecordType.CHUNK and not chunk:
                    records = self._chunk_at(stream, start)
                    yield from self._records(BytesIO(records), 0, len(records), start)
                elif at > size:
                    return
                elif op != RecordType.MSGDATA:
                    self._note(op, header, stream)
                elif not (channel := self.channels.get(header.get_uint32("conn"))):
                    self.report_damage(NO_TOPIC)
                elif length > MAX_BYTES:
                    self.report_too_large(f"a message on {channel.topic}")
                else:
                    head = stream.read(min(length, HEAD_BYTES))
                    yield Entry(channel, header.get_time("time"), (chunk, data, length), head)
            except (ReaderError, KeyError, ValueError):
                if chunk or at < size:
                    self.report_damage("a record is broken, and is left out")

    def _note(self, op: int, header: Header, stream: BinaryIO) -> None:
        """Take what a record says about the bag or a topic."""
        if op == RecordType.BAGHEADER:
            if header.get("encryptor", b"") not in (b"", b"rosbag/NoEncryptor"):
                raise RecordingError(f"{self.name} is encrypted. Run `rosbag decrypt` on it.")
            if (index := header.get_uint64("index_pos")) > stream.tell():
                # The index repeats the topics, and the chunk that declares them may be damaged.
                list(self._records(stream, index, self.path.stat().st_size, 0))
                self._unseen_chunks = header.get_uint32("chunk_count")
        elif op == RecordType.CHUNK_INFO:
            self._unseen_chunks -= 1
        elif op == RecordType.CONNECTION:
            stream.seek(-4, SEEK_CUR)  # The record's data is a second header.
            about = Header.read(_fields(stream))
            topic, kind, definition = (
                each.decode(errors="replace")
                for each in (header["topic"], about["type"], about.get("message_definition", b""))
            )
            self.channels[header.get_uint32("conn")] = Channel(topic, kind, "ros1", definition)

    def _chunk_at(self, file: BinaryIO, offset: int) -> bytes:
        file.seek(offset)
        header = Header.read(_fields(file))
        data = file.read(min(read_uint32(file), MAX_BYTES))
        return self._unpack(data, header.get_string("compression"), header.get_uint32("size"))


def _fields(stream: BinaryIO) -> BytesIO:
    """A header by itself, with the length that it begins with."""
    if not 0 < (length := read_uint32(stream)) <= _LONGEST_HEADER:
        raise ValueError("its length is damaged")
    return BytesIO(length.to_bytes(4, "little") + stream.read(length))
