"""An MCAP file that is valid at every instant, so that it opens after a kill."""

import os
import struct
from contextlib import suppress
from pathlib import Path

_DATA_END = struct.pack("<BQI", 0x0F, 4, 0)
_FOOTER = struct.pack("<BQQQI", 0x02, 20, 0, 0, 0) + b"\x89MCAP0\r\n"
_ENDING = _DATA_END + _FOOTER


class WholeFile:
    """The stream for an MCAP writer. What is written reaches the disk at each `commit`.

    Some readers stop at the first ending that they meet, and others look for one in the last bytes.
    So the new ending goes down first, and the old one is overwritten last.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._hidden = path, path.with_name(f".{path.name}")
        self._file = self._hidden.open("wb", buffering=0)
        self._pending = bytearray()
        self._length = 0

    def write(self, data: bytes) -> int:
        self._pending += data
        return len(data)

    def tell(self) -> int:
        return self._length + len(self._pending)

    def flush(self) -> None:
        """The writer calls it more often than the disk needs."""

    def commit(self, *, finished: bool = False) -> None:
        """A writer that has `finished` has written an ending of its own, with an index."""
        data, ending = bytes(self._pending), _ENDING
        if finished:
            data, ending = data[: -len(_FOOTER)], data[-len(_FOOTER) :]
        if len(data) < len(_ENDING):
            return
        start, end = self._length, self._length + len(data)
        self._put(_FOOTER if finished else _ENDING, end)
        self._put(data[len(_ENDING) :], start + len(_ENDING))
        self._put(data[: len(_ENDING)], start)
        if finished:
            self._put(ending, end)
        self._length = end
        self._pending.clear()
        if not start:
            self._hidden.replace(self._path)
        os.fdatasync(self._file.fileno())

    def close(self, *, failed: bool = False) -> None:
        if failed:
            with suppress(OSError):
                self._file.truncate(self._length + len(_ENDING))
                self._hidden.unlink()
        self._file.close()

    def _put(self, data: bytes, at: int) -> None:
        while data:
            done = os.pwrite(self._file.fileno(), data, at)
            data, at = data[done:], at + done
