"""What the bytes of a JPEG or a PNG tell without being decoded."""

import re
import struct
from collections.abc import Iterator

_JPEG, _PNG = b"\xff\xd8", b"\x89PNG"
_BASELINE, _PROGRESSIVE, _SCAN, _END = 0xC0, 0xC2, 0xDA, 0xD9
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
"""Any that may not stand within a scan."""


def size_of(content: bytes) -> tuple[int, int]:
    """Width and height; zeros if the bytes do not say."""
    if content.startswith(_PNG) and len(content) >= 24:
        width, height = struct.unpack_from(">II", content, 16)
        return width, height
    for marker, at in _segments(content):
        if _BASELINE <= marker <= _PROGRESSIVE and at + 9 <= len(content):
            height, width = struct.unpack_from(">HH", content, at + 5)
            return width, height
    return 0, 0


def is_whole(content: bytes) -> bool:
    """False for a JPEG that is cut off or overwritten, which OpenCV may fill in without a word."""
    return not content.startswith(_JPEG) or any(mark == _END for mark, _ in _segments(content))


def _segments(content: bytes) -> Iterator[tuple[int, int]]:
    """A JPEG's markers with their places, for as long as they make sense."""
    at, scanning = 2, False
    while content.startswith(_JPEG) and (found := _MARKER.search(content, at)):
        marker, at = found[0][1], found.start()
        if scanning and marker not in (0xC4, 0xDB, 0xDD, _SCAN, _END):
            return
        yield marker, at
        scanning |= marker == _SCAN
        at += 2 + int.from_bytes(content[at + 2 : at + 4], "big")
