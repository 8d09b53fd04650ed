"""zarr stores, as folders or zip files, through zarr 2 or 3."""

import logging
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, prod
from pathlib import Path
from typing import Any

from headway.errors import RecordingError
from headway.files.json_text import parse_json
from headway.files.pictures import MAX_BYTES
from headway.recordings.containers.causes import TOO_LARGE, head_of, import_extra, unreadable
from headway.recordings.containers.zarr_bounds import bounded
from headway.recordings.containers.zarr_codecs import prepare_codecs

log = logging.getLogger(__name__)

ENDS = "meta/episode_ends"
_HEADERS = (".zarray", "zarr.json")
_LONGEST_HEADER = 1 << 20


def is_store(path: Path) -> bool:
    """Whether a folder or a zip file holds a replay buffer, or is named as if it did."""
    if path.is_dir():
        return (path / ENDS).is_dir() or (path / ".zgroup").is_file()
    if path.name.lower().endswith(".zarr.zip"):
        return True
    if path.suffix.lower() not in (".zip", ".zarr"):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return any(f"{ENDS}/" in name for name in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


@dataclass
class StoredArray:
    """An array of a store, which reads nothing until it is sliced."""

    path: Path
    name: str
    array: Any
    files: int

    def __post_init__(self) -> None:
        self.shape, self.dtype, self.chunks = self.array.shape, self.array.dtype, self.array.chunks
        self._file_shape = getattr(self.array, "shards", None) or self.chunks

    def __getitem__(self, rows: int | slice) -> Any:
        with _reading(self.path), bounded(prod(self._file_shape) * self.dtype.itemsize):
            return self.array[rows]

    def check_written(self) -> None:
        """zarr gives black frames for a missing chunk, and says nothing."""
        promised = prod(ceil(n / s) for n, s in zip(self.shape, self._file_shape, strict=True))
        if (missing := promised - self.files) > 0:
            problem = f"{self.path}: {self.name} lacks {missing:,} of its {promised:,} chunks"
            if missing > promised / 2:
                raise RecordingError(f"{problem}. Convert or download it again.")
            log.warning("%s, whose frames are black. Unless they were, copy it again.", problem)


def open_store(path: Path) -> tuple[StoredArray, dict[str, StoredArray]]:
    """The episodes' ends, and the arrays under `data/`, as `obs_image` for `data/obs/image`."""
    with _reading(path):
        witness = path / ENDS if (path / ENDS).is_dir() else path
        states = [each.stat().st_mtime_ns for each in (witness, *witness.glob("*"))]
        return _opened(path, Path.cwd(), os.getpid(), max(states))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except zipfile.BadZipFile as error:
        cause = f"is cut off or is no sound zip file ({error}). Download it again."
        raise unreadable(path, cause) from error
    except (OSError, RuntimeError, LookupError, ValueError, TypeError, zlib.error) as error:
        cause = f"has a damaged array ({error}). Convert or download it again."
        raise unreadable(path, cause) from error


@lru_cache(maxsize=2)
def _opened(path: Path, *version: object) -> tuple[StoredArray, dict[str, StoredArray]]:
    """Listing a store takes as long as it is large, so its episodes share one listing."""
    zarr = import_extra("zarr", "zarr", path)
    headers, counts, prefix = _listing(path)
    if ENDS not in headers:
        raise RecordingError(
            f"{path} has no {ENDS}, so it is not laid out as Diffusion Policy's and UMI's "
            "stores are. Convert it, or copy all of it."
        )
    store = str(path) if path.is_dir() else zarr.storage.ZipStore(str(path), mode="r")
    arrays = {}
    for name, header in headers.items():
        # An array of objects holds text or pickles, neither of which is wanted.
        if header.get("dtype") != "|O" and header.get("data_type") != "string":
            prepare_codecs(header, f"{path}: {name}", path)
            array = zarr.open_array(store, mode="r", path=f"{prefix}{name}")
            key = name if name == ENDS else name.removeprefix("data/").replace("/", "_")
            arrays[key] = StoredArray(path, key, array, counts[name])
    return arrays.pop(ENDS), arrays


def _listing(path: Path) -> tuple[dict[str, Any], Counter[str], str]:
    """Each array's header and number of chunks, and the folder in a zip that holds the store."""
    if path.is_dir():
        names = (
            f"{Path(folder).relative_to(path).as_posix()}/{file}"
            for top in (*(path / "data").glob("*"), path / ENDS)
            for folder, _, files in os.walk(top)
            for file in files
        )
        headers, counts = _survey(names, lambda name: head_of(path / name, _LONGEST_HEADER))
        return headers, counts, ""
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        prefix = next((name.partition(ENDS)[0] for name in files if f"{ENDS}/" in name), "")
        if big := next((e for e in archive.infolist() if e.file_size > MAX_BYTES), None):
            raise RecordingError(f"{path}: {big.filename} is {TOO_LARGE}. Save smaller chunks.")
        inside = (name.removeprefix(prefix) for name in set(files) if name.startswith(prefix))
        headers, counts = _survey(inside, lambda n: archive.open(prefix + n).read(_LONGEST_HEADER))
        return headers, counts, prefix


def _survey(
    names: Iterable[str], read: Callable[[str], bytes]
) -> tuple[dict[str, Any], Counter[str]]:
    headers, folders = {}, Counter[str]()
    for name in names:
        folder, _, file = name.rpartition("/")
        if name.startswith(("data/", f"{ENDS}/")):
            if file in _HEADERS and "shape" in (header := parse_json(read(name))):
                headers[folder] = header
            elif file[:1] not in ("", "."):
                folders[folder] += 1
    counts = Counter[str]()
    for folder, count in folders.items():  # An array's chunks may lie in folders within its own.
        while folder and folder not in headers:
            folder = folder.rpartition("/")[0]
        counts[folder] += count
    return headers, counts
