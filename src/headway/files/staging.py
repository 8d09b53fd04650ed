"""Hidden folders for unfinished outputs, and the removal of those that a killed command left.

A command holds a lock on its folder. The kernel frees that however the command ends, which a
process number or a file's age could not tell in a container, or after the clock was set.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

_PREFIX = ".headway-staging-"
_LOCK = "lock"
"""A file, since NFS shares no lock on a folder between machines."""


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty folder below `parent`, and remove it afterwards."""
    remove_stale(parent)
    while True:
        folder = Path(mkdtemp(prefix=_PREFIX, dir=parent))
        # Until it is locked, another command may take the folder for stale and remove it.
        with suppress(FileNotFoundError):
            try:
                lock = (folder / _LOCK).open("ab")
            except OSError:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            with suppress(OSError):  # Where nobody can lock, nobody removes it either.
                fcntl.flock(lock, fcntl.LOCK_EX)
            if (folder / _LOCK).exists():
                break
            lock.close()
    with lock:
        try:
            (folder / "output").mkdir()
            yield folder / "output"
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)  # NFS keeps the folder of a file that is open.


def remove_stale(parent: Path) -> None:
    """Remove the staging folders in `parent` whose commands have ended."""
    with suppress(OSError):
        for name in os.listdir(parent):  # noqa: PTH208 (a cache has thousands of files)
            if name.startswith(_PREFIX) and not (folder := parent / name).is_symlink():
                with suppress(OSError), (folder / _LOCK).open("ab") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
