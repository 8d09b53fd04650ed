"""Picture files, whose size is read from their header and checked before they are decoded.

OpenCV cannot give a size without decoding. Pillow can, but it refuses some TIFFs that OpenCV reads,
and would be one more library on the robot. Neither notices a JPEG's faults beforehand.
"""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.errors import RecordingError
from headway.files.bounded import read_bytes

MAX_SIDE = 8192
"""Pixels of width or height. A colour image of that size takes 200 MB."""
MAX_BYTES = 4 * MAX_SIDE**2 + (1 << 20)
"""The most that is read or unpacked in one piece: the largest RGBA image, with its header."""
MAX_SCANS = 100
"""Each scan of a progressive JPEG passes over the whole image. Encoders write about ten."""

JPEG, PNG = b"\xff\xd8\xff", b"\x89PNG"
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_JPEG_2000 = b"\xff\x4f\xff\x51"
_SCAN, _END = 0xDA, 0xD9
_ARITHMETIC = {0xC9, 0xCA, 0xCB, 0xCD, 0xCE, 0xCF}
_FRAME_HEADERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xC5, 0xC6, 0xC7, *_ARITHMETIC}
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
"""Matches a JPEG marker that has a length, but not the bytes that may stand within a scan."""


def refuse_too_large(origin: str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise RecordingError(
            f"{origin} has images of {width}x{height}, and Headway takes up to "
            f"{MAX_SIDE} pixels a side. Lower the resolution."
        )


def read_picture(path: Path) -> Image:
    """A picture file as RGB, turned as its orientation tag says."""
    try:
        content = read_bytes(path, MAX_BYTES)
    except OSError as error:
        raise RecordingError(
            f"{path} is missing, or is not an image ({error.strerror}). "
            "Give a PNG or JPEG of a whole camera frame."
        ) from error
    bgr = decode_picture(content, str(path), cv2.IMREAD_COLOR)
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, bgr)


def decode_picture(
    content: bytes, origin: str, flags: int = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
) -> Array:
    """A picture's pixels as OpenCV gives them, which is in BGR order."""
    check_header(content, origin)
    try:
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise _unreadable(origin)
    return pixels


def check_header(content: bytes, origin: str) -> None:
    """Raise unless the picture is whole, as far as its header tells, and within the limits."""
    try:
        if content.startswith(JPEG):
            _check_jpeg(content, origin)
        elif content.startswith(_TIFF):
            _check_tiff(content, origin)
        else:
            refuse_too_large(origin, *_size(content))
    except (struct.error, LookupError, ValueError, OverflowError) as error:
        raise _unreadable(origin) from error


def _unreadable(origin: str) -> RecordingError:
    return RecordingError(
        f"{origin} holds a picture that is damaged, or is not an image in JPEG, PNG, TIFF, WebP, "
        "BMP, PNM or JPEG 2000. Check its source."
    )


def _size(content: bytes) -> tuple[int, ...]:
    """The width and height of a picture that is neither JPEG nor TIFF."""
    if content.startswith(PNG) and content[12:16] == b"IHDR":
        return struct.unpack_from(">II", content, 16)
    if content.startswith(b"BM"):
        layout = "<HH" if content[14] == 12 else "<ii"
        return tuple(map(abs, struct.unpack_from(layout, content, 18)))
    if content[8:15] == b"WEBPVP8":
        if content[15:16] == b" ":
            return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", content, 26))
        at, bits = (21, 14) if content[15:16] == b"L" else (24, 24)
        height, width = divmod(int.from_bytes(content[at : at + 6], "little"), 1 << bits)
        return width + 1, height % (1 << bits) + 1
    if content.startswith(_JPEG_2000) or content[4:8] == b"jP  ":
        return struct.unpack_from(">II", content, content.index(_JPEG_2000) + 8)
    header = re.sub(rb"#.*", b"", content[:1024])
    if found := re.match(rb"P[1-6]\s+(\d+)\s+(\d+)\s", header):
        return int(found[1]), int(found[2])
    raise ValueError("an unknown format")


def jpeg_size(content: bytes) -> tuple[int, int] | None:
    """The width and height in a JPEG's header, if it has one."""
    for marker, at in _segments(content):
        if marker in _FRAME_HEADERS and at + 9 <= len(content):
            height, width = struct.unpack_from(">HH", content, at + 5)
            return width, height
    return None


def _check_jpeg(content: bytes, origin: str) -> None:
    scans = 0
    for marker, at in _segments(content):
        if marker in _FRAME_HEADERS:
            height, width = struct.unpack_from(">HH", content, at + 5)
            refuse_too_large(origin, width, height)
        scans += marker == _SCAN
        if marker in _ARITHMETIC or scans > MAX_SCANS:
            kind = "is arithmetic-coded" if marker in _ARITHMETIC else f"has over {MAX_SCANS} scans"
            raise RecordingError(
                f"{origin} holds a JPEG that {kind}, which Headway does not decode. "
                "Encode it as a baseline JPEG or a PNG."
            )
        if marker == _END:
            return
    raise ValueError("cut off or overwritten, which OpenCV may silently fill in")


def _segments(content: bytes) -> Iterator[tuple[int, int]]:
    """A JPEG's markers with their offsets, up to the first that is out of place."""
    at, scanning = 2, False
    while found := _MARKER.search(content, at):
        marker, at = found[0][1], found.start()
        if scanning and marker not in (0xC4, 0xDB, 0xDD, _SCAN, _END):
            return
        yield marker, at
        scanning |= marker == _SCAN
        at += 2 + int.from_bytes(content[at + 2 : at + 4], "big")


def _check_tiff(content: bytes, origin: str) -> None:
    order, big = "<" if content.startswith(b"II") else ">", b"+" in content[2:4]
    word, count = ("Q", "Q") if big else ("I", "H")
    [at] = struct.unpack_from(order + word, content, 8 if big else 4)
    [entries] = struct.unpack_from(order + count, content, at)
    entry = struct.Struct(f"{order}HH{word}{struct.calcsize(order + word)}s")
    tags: dict[int, int] = {}
    for number in range(entries):
        place = at + struct.calcsize(order + count) + number * entry.size
        tag, kind, values, field = entry.unpack_from(content, place)
        if tag in (256, 257, 258, 277, 322, 323):  # The sizes of the image, a pixel and a tile.
            layout = order + {1: "B", 3: "H", 4: "I", 8: "h", 9: "i", 16: "Q"}[kind]
            inline = values * struct.calcsize(layout) <= len(field)
            source = (field, 0) if inline else (content, *struct.unpack(order + word, field))
            tags[tag] = max(tags.get(tag, 0), struct.unpack_from(layout, *source)[0])
    width, height = max(tags[256], tags.get(322, 0)), max(tags[257], tags.get(323, 0))
    refuse_too_large(origin, width, height)
    if width * height * tags.get(277, 1) * tags.get(258, 1) > 8 * MAX_BYTES:
        raise RecordingError(
            f"{origin} holds a TIFF that unpacks to over {MAX_BYTES // 10**6} MB. "
            "Save it with 8 bits a channel."
        )
