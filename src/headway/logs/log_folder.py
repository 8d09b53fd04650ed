"""A folder of logs, which several writers may share: its names, its budget and its size as data."""

import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from headway.core.calibration import episodes_needed
from headway.core.config import CALIBRATION
from headway.errors import HeadwayError
from headway.logs.config import LOG
from headway.logs.crash_safe_mcap import hidden
from headway.logs.log_format import EPISODE_NAME, episode_name
from headway.logs.retention import is_kept, is_monitors_own, keep, labelled_episodes

log = logging.getLogger(__name__)

_OURS = re.compile(rf"(\.?)({EPISODE_NAME})(?:\.(\d+))?\.mcap")
_SEQUENCE = re.compile(rb'\{"format_version": \d+, "sequence": (\d+)')


class BudgetError(HeadwayError):
    """The folder is full of logs that may not be deleted."""


class _File(NamedTuple):
    """A file of the log. Those written first sort first."""

    sequence: int
    episode: str
    part: int
    name: str
    size: int


class LogFolder:
    """The folder that logs are written to. It touches no file that is not named like a log.

    A clock may be set back, so each file holds a sequence number above all that were there.
    """

    def __init__(self, path: Path, gigabytes: float) -> None:
        self.path, self.gigabytes = path, gigabytes
        self.largest = min(LOG.largest_file, gigabytes * 1e9 / 8)
        self._sequences: dict[tuple[str, int], int] = {}
        self._deletable: dict[_File, bool] = {}
        self._labelled: set[str] = set()
        """Every episode that a sheet here has labelled, though that may since have been moved."""
        self._last = 0
        self._warned = False

    def reserve(self, earliest: datetime) -> datetime:
        """The first time from `earliest` whose name no other episode has, or can now take."""
        self.path.mkdir(parents=True, exist_ok=True)
        while True:
            path = self.path_of(episode_name(earliest), 1)
            with suppress(FileExistsError):
                # Another writer's file is either hidden or visible, so it is seen in this order.
                hidden(path).touch(exist_ok=False)
                if not path.exists():
                    return earliest
                hidden(path).unlink()
            earliest += timedelta(milliseconds=1)

    def path_of(self, episode: str, part: int) -> Path:
        return self.path / (f"{episode}.{part}.mcap" if part > 1 else f"{episode}.mcap")

    def make_room(self) -> int:
        """Delete logs until a new file fits the budget, and give that file's sequence number."""
        self.path.mkdir(parents=True, exist_ok=True)
        files = self._files()
        with suppress(HeadwayError):  # That matters only once a log must go.
            self._note_labels(files)
        # A file is closed just after it has passed its size, and then gets its index.
        self._delete(files, spare=2 * self.largest)
        self._last = max([self._last, *(file.sequence for file in files)]) + 1
        return self._last

    def keep_budget(self, newest: str) -> None:
        """Delete what is over the budget because other writers have taken the same room."""
        with suppress(BudgetError):  # It is reported when the next file finds no room.
            self._delete(self._files(), spare=0, keeping=newest)

    def training_hint(self) -> str:
        """How many episodes are recorded, and how many more training needs."""
        count = sum(not (match[1] or match[3]) for _, match in self._names())
        train = f"`headway train {quote(str(self.path))} --out BUNDLE`"
        if (lacking := episodes_needed(0.05) - count) <= 0:
            return f"{count} episodes are recorded. If they succeeded, that is enough for {train}."
        needs = f"{lacking} more for a false-alarm rate of 5%"
        if count < CALIBRATION.fewest_demonstrations:
            needs = f"{CALIBRATION.fewest_demonstrations - count} more to begin and {needs}"
        return f"{count} episode(s) are recorded. {train} needs {needs}."

    def _delete(self, files: list[_File], spare: float, keeping: str = "") -> None:
        """Delete the oldest logs that may go, or none if that would not make enough room."""
        excess = sum(file.size for file in files) + spare - self.gigabytes * 1e9
        chosen, candidates = [], (file for file in self._may_go(files) if file.name != keeping)
        while excess > 0:
            if (file := next(candidates, None)) is None:
                raise self._full("Demonstrations and labelled logs leave no room for another")
            chosen.append(file)
            excess -= file.size
        for file in chosen:
            (self.path / file.name).unlink(missing_ok=True)
        if chosen and not self._warned:
            self._warned = True
            log.warning(
                "%s has reached its budget of %g GB, so its oldest logs that nobody has labelled "
                "are being deleted. Move them away, or restart with a higher log_budget.",
                *(self.path, self.gigabytes),
            )

    def _may_go(self, files: list[_File]) -> Iterator[_File]:
        """The logs that hold nothing of a person's, in any of their episode's files."""
        try:
            self._note_labels(files)
        except HeadwayError as error:
            raise self._full(f"None is deleted while its labels cannot be read. {error}") from error
        self._deletable = {file: self._deletable[file] for file in self._deletable.keys() & files}
        parts: dict[str, list[_File]] = {}
        for file in files:
            parts.setdefault(file.episode, []).append(file)
        for file in (each for each in files if each.episode not in self._labelled):
            for part in (each for each in parts[file.episode] if each not in self._deletable):
                self._deletable[part] = is_monitors_own(self.path / part.name)
            if all(
                self._deletable[p] and not is_kept(self.path / p.name) for p in parts[file.episode]
            ):
                yield file

    def _note_labels(self, files: list[_File]) -> None:
        new = labelled_episodes(self.path) - self._labelled
        self._labelled |= new
        for file in (each for each in files if each.episode in new):
            keep(self.path / file.name)

    def _full(self, why: str) -> BudgetError:
        return BudgetError(
            f"It has reached its budget of {self.gigabytes:g} GB. {why.rstrip('.')}. "
            "Move some logs away, or restart with a higher log_budget."
        )

    def _names(self) -> list[tuple[os.DirEntry[str], re.Match[str]]]:
        with os.scandir(self.path) as entries:  # Paths cost too much for thousands of logs.
            return [(entry, m) for entry in entries if (m := _OURS.fullmatch(entry.name))]

    def _files(self) -> list[_File]:
        """The visible logs in the order written. Abandoned reservations are removed on the way."""
        files, known, self._sequences = [], self._sequences, {}
        for entry, match in self._names():
            with suppress(FileNotFoundError, IsADirectoryError):
                name, status = entry.name, entry.stat()
                if not match[1]:
                    key = name, status.st_ino
                    number = known[key] if key in known else _sequence(self.path / name)
                    self._sequences[key] = number
                    files.append(_File(number, match[2], int(match[3] or 1), name, status.st_size))
                elif abs(time.time() - status.st_mtime) > LOG.abandoned_after:
                    (self.path / name).unlink()
        return sorted(files)


def _sequence(path: Path) -> int:
    """The file's sequence number. Format 1 has none, and counts as older than any that has."""
    with suppress(PermissionError), path.open("rb") as file:
        if match := _SEQUENCE.search(file.read(1024)):
            return int(match[1])
    return 0
