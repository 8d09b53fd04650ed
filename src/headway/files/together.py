"""Replaces several files of one folder in one step, whenever the process may be killed.

Each file first becomes a link, through one shared link, to a copy of itself. One rename then
turns the shared link to the new files, which last take the links' places.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from headway.files.outputs import writing
from headway.files.shared_file import locked, write_synced

_WORK = ".headway-replacing"


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Wait for any other change to the folder, and tidy up after one that was killed."""
    with writing(folder), locked([folder / _WORK]):
        _settle(folder)
        yield


def replace_together(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Give the named files these contents. Call it within `changing`."""
    work = folder / _WORK
    try:
        for version in ("old", "new"):
            (work / version).mkdir(parents=True)
        for name, data in contents.items():
            if not (folder / name).exists():
                (folder / name).touch()
            for version, content in (("old", (folder / name).read_bytes()), ("new", data)):
                write_synced(work / version / name, content, like=folder / name)
        try:
            (work / "current").symlink_to("old")
        except OSError:  # FAT has no links. There, the renames follow each other at once.
            for name in contents:
                (work / "new" / name).replace(folder / name)
            return
        for name in contents:
            _link(folder / name, f"{_WORK}/current/{name}", work)
        _link(work / "current", "new", work)
    finally:
        _settle(folder)


def _settle(folder: Path) -> None:
    """Put a copy of each linked file in its link's place, and remove the rest."""
    work = folder / _WORK
    if not work.exists():
        return
    for file in list(work.glob("current/*")):
        if (folder / file.name).is_symlink():
            write_synced(work / "copy", file.read_bytes(), like=file)
            (work / "copy").replace(folder / file.name)
    shutil.rmtree(work)


def _link(path: Path, target: str, work: Path) -> None:
    (work / "link").symlink_to(target)
    (work / "link").replace(path)
