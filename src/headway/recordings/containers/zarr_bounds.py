"""Keeps a zarr chunk from unpacking to more than its array declares.

numcodecs unpacks a chunk to whatever size its bytes ask for, and zarr offers no way to step in
that covers formats 2 and 3 and shards. So the compressors' `decode` is wrapped. The wrappers
act only within `bounded`. They also refuse a Blosc chunk that is cut off, for which numcodecs
gives wrong pixels and no error.
"""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from io import BytesIO
from typing import Any

import zstandard

from headway.files.pictures import MAX_BYTES

_most: ContextVar[int] = ContextVar("most", default=0)
"""The bytes that a chunk may unpack to. zarr's threads inherit it."""
_WIDEST_FILTER = 8
"""A filter such as `astype` may store each byte as a number of this many."""
_OVERHEAD = 1024
"""Bytes for checksums, and for the headers of an inner codec."""
_STREAMS: dict[str, Callable[[Any, bytes, int], bytes]] = {
    "Zlib": lambda _, data, most: zlib.decompressobj().decompress(data, most),
    "GZip": lambda _, data, most: gzip.GzipFile(fileobj=BytesIO(data)).read(most),
    "BZ2": lambda _, data, most: bz2.BZ2File(BytesIO(data)).read(most),
    "LZMA": lambda codec, data, most: lzma.LZMADecompressor(
        codec.format, filters=codec.filters if codec.format == lzma.FORMAT_RAW else None
    ).decompress(data, most),
    "Zstd": lambda _, data, most: (
        zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(most)
    ),
}
"""The compressors whose size is known only by unpacking, each with a way to stop part-way."""
_SIZE_AT = {"Blosc": 4, "LZ4": 0}
"""The others, with the place in their header that gives the unpacked size."""


@contextmanager
def bounded(declared: int) -> Iterator[None]:
    """Raise ValueError for a chunk that is cut off, or unpacks to far over `declared` bytes."""
    _wrap_compressors(import_module("numcodecs"))
    token = _most.set(min(declared * _WIDEST_FILTER, MAX_BYTES) + _OVERHEAD)
    try:
        yield
    finally:
        _most.reset(token)


@cache
def _wrap_compressors(numcodecs: Any) -> None:
    def wrap(name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
        def decode(codec: Any, buf: Any, out: Any = None) -> Any:
            if not (most := _most.get()):
                return plain(codec, buf, out)
            data = numcodecs.compat.ensure_bytes(buf)
            if name in _SIZE_AT:
                _require(_number(data, _SIZE_AT[name]), most)
                if name == "Blosc" and len(data) < max(_number(data, 12), 16):
                    raise ValueError("a chunk is cut off, or is not Blosc's")
                return plain(codec, data, out)
            try:
                data = _STREAMS[name](codec, data, most + 1)
            except (EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
                raise ValueError(str(error)) from error
            _require(len(data), most)
            return numcodecs.compat.ndarray_copy(data, out)

        return decode

    for name in (*_STREAMS, *_SIZE_AT):
        compressor = getattr(numcodecs, name)
        compressor.decode = wrap(name, compressor.decode)


def _number(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")


def _require(size: int, most: int) -> None:
    if size > most:
        raise ValueError("a chunk unpacks to more than its array declares")
