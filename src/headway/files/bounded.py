"""Reads a file only if it is within a limit."""

import errno
from math import inf
from pathlib import Path

from headway.errors import HeadwayError
from headway.files.config import LIMITS, MB


class TooLargeError(OSError):
    """A file is past a limit. `strerror` says which, as it gives the cause of any other OSError."""

    def __init__(self, path: Path, most: int) -> None:
        super().__init__(errno.EFBIG, f"it is over the limit of {most / MB:g} MB", str(path))


def read_bytes(path: Path, most: int) -> bytes:
    """The file's bytes. A pipe or a device has no size, so the read itself is bounded too."""
    with path.open("rb") as file:
        if (size := path.stat().st_size) > most:
            raise TooLargeError(path, most)
        data = file.read(size + 1)  # Asking for `most` at once would allocate that much.
        if len(data) > size and len(data := data + file.read(most - size)) > most:
            raise TooLargeError(path, most)
    return data


def check_safetensors(path: Path, most: float = inf) -> None:
    """Raise if the file is too large, or its header, whose length is its first 8 bytes."""
    size = path.stat().st_size
    with path.open("rb") as file:
        header = int.from_bytes(file.read(8), "little")
    # A header that is longer than the file is damage, which safetensors reports at once.
    if size > most or LIMITS.metadata_bytes < header < size:
        what, limit = ("it", most) if size > most else ("its header", LIMITS.metadata_bytes)
        raise HeadwayError(
            f"Cannot read {path}: {what} is over the limit of {limit / MB:g} MB. "
            "Check that it is the right file, or copy it again."
        )
