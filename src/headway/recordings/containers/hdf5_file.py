"""HDF5 files, through h5py.

HDF5 unpacks a chunk, an attribute or a row of variable length to whatever size its bytes ask for.
So it runs in a bounded process, as do the functions here that take an open `file` or `group`.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import ceil, prod
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from headway.errors import RecordingError
from headway.files.pictures import MAX_BYTES
from headway.recordings.config import RECORDING
from headway.recordings.containers.bounded_process import call_bounded
from headway.recordings.containers.causes import head_of, import_extra, unreadable

Result = TypeVar("Result")
_MAGIC = b"\x89HDF\r\n\x1a\n"
_FAULTS = (OSError, RuntimeError, LookupError, ValueError, TypeError, MemoryError, OverflowError)
_COPIES = 3
"""A sound read holds this many times its rows and a chunk, between its filters."""
_CHUNKS_AT_ONCE = 1024
"""HDF5 takes some kilobytes for each chunk in a read, however small the chunk."""
NESTING = 2
"""The levels of subgroups that may hold observations, as in `obs/camera/image/left`."""


def is_hdf5(path: Path) -> bool:
    named = path.suffix.lower() in (".hdf5", ".h5", ".hdf")
    return not path.is_dir() if named else not path.suffix and head_of(path, 8) == _MAGIC


def read(path: Path, function: Callable[..., Result], *arguments: Any, size: int = 0) -> Result:
    """Call `function` with the open file. `size` is the bytes that it may have to unpack."""
    # The other process imports h5py as it receives this, before its limit applies.
    opener = import_extra("h5py", "hdf5", path).File
    memory = RECORDING.spare_bytes + _COPIES * size
    try:
        result: Result = call_bounded(
            _with_file, opener, path.absolute(), function, arguments, memory=memory
        )
    except _FAULTS as error:
        said = str(error) or "out of memory"
        if "truncated" in said:
            cause = "is cut off: it is shorter than its header says. Copy it again."
        elif "signature" in said and head_of(path, 8) != _MAGIC:
            cause = "is not an HDF5 file. Check its source."
        elif "open for write" in said:
            cause = "is still being written, or was not closed. Wait, or run `h5clear -s` on it."
        elif "plugin" in said or "not registered" in said or "can't open directory" in said:
            cause = "is compressed by a plug-in. Repack it with `h5repack -f GZIP=4`."
        elif isinstance(error, MemoryError) or "alloc" in said or "filter returned" in said:
            cause = (
                f"is damaged, or a part of it unpacks to over the limit of {memory // 10**6} MB "
                f"({said}). Copy or convert it again, without any huge attribute."
            )
        else:
            cause = f"is damaged ({said}). If its recorder was killed, record it again."
        raise unreadable(path, cause) from error
    return result


@dataclass(frozen=True)
class Dataset:
    """An array in a file, which reads nothing until it is sliced."""

    path: Path
    name: str
    shape: tuple[int, ...]
    dtype: "np.dtype[Any]"
    chunks: tuple[int, ...] | None
    is_virtual: bool

    def __getitem__(self, rows: int | slice) -> Any:
        count = len(range(self.shape[0])[rows]) if isinstance(rows, slice) else 1
        size = (count * prod(self.shape[1:]) + prod(self.chunks or ())) * self.dtype.itemsize
        # Neither declares all that it holds: the rows' lengths, or its sources' chunks.
        size += MAX_BYTES if self.dtype.hasobject or self.is_virtual else 0
        return read(self.path, _rows, self.name, rows, size=size)

    def check_written(self) -> None:
        """Raise if most of it was never written. HDF5 would give black frames for it."""
        if not (self.is_virtual or 0 in self.shape or read(self.path, _is_written, self.name)):
            raise RecordingError(
                f"{self.path}: most of the {self.shape[0]:,} frames of {self.name} were never "
                "written. Record or convert it again."
            )


def datasets(path: Path, group: str, depth: int = 0) -> dict[str, Dataset]:
    """The datasets in a group, if it is one, and `depth` levels down as `subgroup_name`."""
    return read(path, _datasets, path, group, depth)


def members(group: Any, most: int) -> Iterator[tuple[str, Any]]:
    """What is in a group, if it is one, by name."""
    if hasattr(group, "items"):
        require_few(group, len(group), most, "arrays and groups")
        yield from group.items()


def require_few(group: Any, count: int, most: int, things: str) -> None:
    if count > most:
        raise RecordingError(
            f"{group.file.filename}: {group.name} is over the limit of {most:,} {things}. "
            "Remove those that are not needed."
        )


def _with_file(
    opener: Any, path: Path, function: Callable[..., Result], arguments: tuple[Any, ...]
) -> Result:
    status = path.stat()
    file = _open(opener, path, status.st_ino, status.st_size, status.st_ctime_ns)
    return function(file, *arguments)


@lru_cache(maxsize=1)
def _open(opener: Any, path: Path, *version: int) -> Any:
    """Kept open, since a large group's names would be read again for each of its episodes."""
    _open.cache_clear()  # HDF5 would share the header of a file's older version, if that is open.
    return opener(path, "r", locking=False)


def _datasets(file: Any, path: Path, top: str, depth: int) -> dict[str, Dataset]:
    def walk(group: Any, names: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
        for name, each in members(group, RECORDING.max_arrays):
            yield (*names, name), each
            yield from walk(each, (*names, name)) if len(names) < depth else ()

    group, most = file.get(top), RECORDING.max_arrays
    inside = list(islice(walk(group, ()), most + 1))
    require_few(group, len(inside), most, "arrays and groups")
    found = {}
    for names, each in inside:
        with suppress(TypeError):  # NumPy lacks its type, or its name is no text.
            if getattr(each, "shape", None) is not None and _is_data(each.dtype):
                header = each.shape, each.dtype, each.chunks, each.is_virtual
                found["_".join(names)] = Dataset(path, "/".join((top.rstrip("/"), *names)), *header)
    return found


def _is_data(dtype: "np.dtype[Any]") -> bool:
    """False for references to other objects, which mean nothing outside the open file."""
    return not dtype.hasobject or "vlen" in (dtype.metadata or {})


def _rows(file: Any, name: str, rows: int | slice) -> Any:
    dataset = file[name]
    if not (isinstance(rows, slice) and dataset.chunks):
        return dataset[rows]
    start, stop, _ = rows.indices(len(dataset))
    step = dataset.chunks[0] * ceil(_CHUNKS_AT_ONCE / max(_chunk_count(dataset, 1), 1))
    parts = [dataset[at : min(at + step, stop)] for at in range(start, stop, step) or [start]]
    return np.concatenate(parts) if len(parts) > 1 else parts[0]


def _is_written(file: Any, name: str) -> bool:
    dataset = file[name]
    if dataset.chunks:
        return bool(dataset.id.get_num_chunks() >= _chunk_count(dataset, 0) / 2)
    return bool(dataset.id.get_storage_size() > 0)


def _chunk_count(dataset: Any, first_axis: int) -> int:
    counts = [ceil(n / size) for n, size in zip(dataset.shape, dataset.chunks, strict=True)]
    return int(prod(counts[first_axis:]))
