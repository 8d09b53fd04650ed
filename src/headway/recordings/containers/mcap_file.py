"""MCAP files, with or without their summary and footer."""

import struct
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import BinaryIO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from headway.files.pictures import MAX_BYTES
from headway.recordings.containers.storage import NO_TOPIC, Channel, ChunkedStorage, Entry

MAGIC = b"\x89MCAP0\r\n"
_PREFIX = struct.Struct("<BQ")
"""Each record begins with its kind and its length."""
_MESSAGE_HEADER = 22
_CHUNK_HEADER = _PREFIX.size + 40
"""The bytes before the records of a chunk that is not compressed."""
_BROKEN = (McapError, struct.error, ValueError, OverflowError, RecursionError)


@dataclass
class McapFile(ChunkedStorage):
    """An MCAP file."""

    schemas: dict[int, tuple[str, str]] = field(default_factory=dict)

    def scan(self) -> Iterator[Entry]:
        size = self.path.stat().st_size
        with self.path.open("rb") as file:
            file.seek(max(size - 28, 0))
            has_footer = (tail := file.read()).endswith(MAGIC) and len(tail) == 28
            # The summary repeats the channels, and the chunk that declares them may be damaged.
            if has_footer and (summary := int.from_bytes(tail[:8], "little")):
                list(self._walk(file, summary, size))
            finished = yield from self._walk(file, len(MAGIC), size)
        if not finished and has_footer:
            self.report_damage("a record is broken, and all after it is left out")
        elif not finished:
            self.report_unfinished("it has no footer")

    def _walk(
        self, stream: BinaryIO, at: int, size: int, chunk: int = 0
    ) -> Generator[Entry, None, bool]:
        """Go from record to record, so that a fault in one loses no other. True at the footer."""
        op = None
        while at + _PREFIX.size <= size and op not in (0, Opcode.FOOTER):
            stream.seek(at)
            op, length = _PREFIX.unpack(stream.read(_PREFIX.size))
            start, at = at, at + _PREFIX.size + length
            try:
                if op == Opcode.CHUNK and not chunk:
                    yield from self._in_chunk(stream, start, min(at, size), whole=at <= size)
                elif op == Opcode.MESSAGE and at <= size and length >= _MESSAGE_HEADER:
                    yield from self._message(stream, chunk, length)
                elif op in (Opcode.SCHEMA, Opcode.CHANNEL) and at <= size:
                    self._declare(op, _record(stream, length))
            except _BROKEN:
                if at <= size:
                    self.report_damage("a record is broken, and is left out")
        return op == Opcode.FOOTER and at <= size

    def _declare(self, op: int, stream: ReadDataStream) -> None:
        if op == Opcode.SCHEMA:
            schema = records.Schema.read(stream)
            text = schema.data if schema.encoding.endswith("msg") else b""
            self.schemas[schema.id] = schema.name, text.decode(errors="replace")
        else:
            new = records.Channel.read(stream)
            kind, definition = self.schemas.get(new.schema_id, ("", ""))
            self.channels[new.id] = Channel(new.topic, kind, new.message_encoding, definition)

    def _message(self, stream: BinaryIO, chunk: int, length: int) -> Iterator[Entry]:
        if length > MAX_BYTES:
            self.report_too_large("a message")
            return
        message = records.Message.read(ReadDataStream(stream), length)
        if channel := self.channels.get(message.channel_id):
            place = chunk, stream.tell() - len(message.data), len(message.data)
            yield Entry(channel, message.log_time, place, message.data)
        else:
            self.report_damage(NO_TOPIC)

    def _in_chunk(self, file: BinaryIO, start: int, end: int, *, whole: bool) -> Iterator[Entry]:
        chunk = self._chunk(file, start)
        data, crc = chunk.data, chunk.uncompressed_crc
        sound = len(data) == chunk.uncompressed_size and (not crc or crc == zlib.crc32(data))
        if data and whole and end - start <= MAX_BYTES and not sound:
            self.report_damage("a chunk fails its checksum, and its messages are left out")
        elif chunk.compression:
            yield from self._walk(BytesIO(data), 0, len(data), start)
        else:  # It is read in place, so it may have any size.
            yield from self._walk(file, start + _CHUNK_HEADER, end)

    def _chunk(self, file: BinaryIO, start: int) -> records.Chunk:
        """A chunk with its data unpacked, as far as that goes."""
        file.seek(start)
        _, length = _PREFIX.unpack(file.read(_PREFIX.size))
        chunk: records.Chunk = records.Chunk.read(_record(file, length))
        if chunk.compression:
            chunk.data = self._unpack(chunk.data, chunk.compression, chunk.uncompressed_size)
        return chunk

    def _chunk_at(self, file: BinaryIO, offset: int) -> bytes:
        return self._chunk(file, offset).data


def _record(stream: BinaryIO, length: int) -> ReadDataStream:
    """One record by itself, so that a damaged length within it cannot reach further."""
    return ReadDataStream(BytesIO(stream.read(min(length, MAX_BYTES))))
