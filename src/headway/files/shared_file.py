"""Replaces a file that other programs write too, without losing what they write."""

import fcntl
import os
import shutil
import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from headway.errors import HeadwayError
from headway.files.bounded import read_bytes
from headway.files.config import LIMITS
from headway.files.outputs import require_writable, writing
from headway.files.staging import staging_folder

QUIET = 0.5
"""The seconds for which a file must lie unchanged, as not every writer can be seen at work."""


class BusyError(HeadwayError):
    """Another program is writing the file."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"Another program is writing {path}. Let it finish.")


@contextmanager
def locked(paths: Iterable[Path]) -> Iterator[None]:
    """Keep every other Headway from replacing these files. Their folders hold the locks."""
    with ExitStack() as stack:
        for folder in sorted({path.resolve().parent for path in paths}):
            with suppress(OSError):  # Some network file systems have no locks.
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def content_of(path: Path) -> bytes | None:
    """The file's bytes, or None if there is no such file."""
    try:
        return read_bytes(path, LIMITS.text_bytes)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise HeadwayError(f"Cannot read {path}: {error.strerror}. Check that file.") from error


def require_finished(path: Path) -> None:
    """Raise if a program is writing the file. One that has only just written it is waited for."""
    with suppress(FileNotFoundError):
        written = path.stat().st_mtime
        if 0 <= (age := time.time() - written) < QUIET:
            time.sleep(QUIET - age)
        if path.stat().st_mtime != written or _is_open_for_writing(path):
            raise BusyError(path)


def require_replaceable(path: Path) -> None:
    """A rename needs no right to the file itself, so it would replace a read-only one."""
    require_writable(path)
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise HeadwayError(f"{path} is read-only. To change it, run `chmod u+w` on it.")


def replace_unchanged(path: Path, old: bytes | None, new: bytes) -> None:
    """Put `new` in the place of `old`, in one step. Call it within `locked`."""
    require_replaceable(path)
    require_finished(path)
    target = path.resolve()
    with writing(path), staging_folder(target.parent) as stage:
        ours, theirs = stage / "new", stage / "old"
        write_synced(ours, new, like=target)
        with suppress(OSError):
            os.utime(ours, (time.time(), time.time() - QUIET))  # It is whole, so nobody need wait.
            os.chown(ours, target.stat().st_uid, target.stat().st_gid)
        if content_of(target) != old:
            raise BusyError(path)
        with suppress(OSError):  # There may be no file yet, and FAT has no links.
            theirs.hardlink_to(target)
        ours.replace(target)
        # A program that opened the old file at the last moment would write into nothing.
        if theirs.exists() and (_is_open_for_writing(theirs) or content_of(theirs) != old):
            theirs.replace(target)
            raise BusyError(path)


def write_synced(path: Path, data: bytes, like: Path) -> None:
    """Write a file that is to take the place of `like`, with that one's rights."""
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())  # Or a power cut could leave the new name on an empty file.
    with suppress(OSError):
        shutil.copymode(like, path)


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. It tells only the owner, and only locally."""
    try:
        with path.open("rb") as file:
            # A writer's arrival is signalled to the holder, and the usual signal would end us.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except (AttributeError, OSError) as error:
        return isinstance(error, BlockingIOError)
    return False
