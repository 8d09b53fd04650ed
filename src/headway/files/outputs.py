"""Outputs that appear whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from headway.errors import HeadwayError
from headway.files.staging import remove_stale, staging_folder

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""The errors of a full disk, a quota and a limit on a file's size."""
_REMEDIES = {
    **dict.fromkeys((errno.EEXIST, errno.ENOTEMPTY, errno.EISDIR), "Choose another name."),
    errno.ENOTDIR: "A part of that path is a file. Choose another.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}


def lack_of_room(error: BaseException | None) -> str:
    """The system's words for it, if that caused `error`. Libraries keep those, but not the type."""
    if error is None:
        return ""
    said = (words for words in map(os.strerror, _NO_ROOM) if words in str(error))
    return next(said, "") or lack_of_room(error.__cause__ or error.__context__)


def refuse_existing(path: Path) -> None:
    """Raise unless `path` is free: absent, or an empty folder."""
    remove_stale(path)
    if os.path.lexists(path) and not (path.is_dir() and not any(path.iterdir())):
        raise HeadwayError(f"{path} already exists. Choose another name, or remove it first.")
    if os.path.ismount(path):
        raise HeadwayError(f"{path} is a mount point, which no output can replace. Name one in it.")


def free_name(stem: str, suffix: str) -> Path:
    """A name that is not taken in the working folder, with a number added if need be."""
    names = (Path(f"{stem}-{n}{suffix}" if n > 1 else stem + suffix) for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def require_writable(path: Path) -> None:
    """Raise if `path` cannot be written, so that long work does not end in that error."""
    with _staging_near(path):
        pass


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a place to write a file or folder, which becomes `path` if the block finishes."""
    target = path.resolve()
    with _staging_near(path) as stage:
        yield stage / target.name
        target.parent.mkdir(parents=True, exist_ok=True)
        (stage / target.name).replace(target)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors into one that names `path`."""
    try:
        yield
    except OSError as error:
        usual = "Choose a place that you may write to and that has room."
        remedy = _REMEDIES.get(error.errno or 0, usual)
        raise HeadwayError(f"Cannot write {path}: {error.strerror or error}. {remedy}") from error


@contextmanager
def _staging_near(path: Path) -> Iterator[Path]:
    """A temporary folder on the file system of `path`, so that a rename is atomic."""
    with writing(path):
        nearest = next((parent for parent in path.resolve().parents if parent.exists()), path)
        with staging_folder(nearest) as stage:
            yield stage
