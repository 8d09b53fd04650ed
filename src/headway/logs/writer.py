"""Writes each episode to its files, and survives a full or failing disk."""

import errno
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from datetime import datetime
from typing import Any

from headway.logs import log_format
from headway.logs.crash_safe_mcap import hidden
from headway.logs.log_file import LogFile
from headway.logs.log_folder import BudgetError, LogFolder

log = logging.getLogger(__name__)

_FULL = "Free some space on that disk, or restart with a log_budget that it can hold."
_FORBIDDEN = "Let this user write to the folder and delete its logs, or restart with another."
_NO_FOLDER = "Move the file that is in the folder's place, or restart with another folder."
_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), _FULL),
    **dict.fromkeys((errno.EACCES, errno.EPERM), _FORBIDDEN),
    **dict.fromkeys((errno.EEXIST, errno.ENOTDIR), _NO_FOLDER),
    errno.EROFS: "Mount that disk for writing, or restart with a folder on another.",
    errno.EFBIG: "Raise the limit on a file's size (`ulimit -f`), and restart.",
    **dict.fromkeys((errno.EMFILE, errno.ENFILE), "Close files, or raise `ulimit -n`."),
}


class LogWriter:
    """Writes one episode at a time, and starts a new file when one is full or gone."""

    def __init__(self, folder: LogFolder) -> None:
        self._folder = folder
        self._file: LogFile | None = None
        self._name, self._began, self._part = "", 0, 1
        self._about: Mapping[str, Any] = {}
        self._deleted = False
        self.error: str | None = None

    def run_safely(self, work: Callable[[], None]) -> None:
        """Do the work. A failure ends this episode's log, and the next episode tries again."""
        try:
            work()
        except Exception as error:  # noqa: BLE001 (the monitor must go on, whatever it was)
            if self._file is not None:
                self._file.stream.close(failed=True)
            self._file = None
            self.report_error(
                f"The log in {self._folder.path} has stopped: {_cause_and_remedy(error)} "
                "The monitor goes on, and the log tries again with the next episode."
            )

    def report_error(self, error: str) -> None:
        if error != self.error:
            log.error(error)
        self.error = error

    def begin(self, reserved: "Future[datetime]", began: int, about: Mapping[str, Any]) -> None:
        if reserved.exception():  # Deleting old logs may free what was lacking.
            self._folder.make_room()
            named = self._folder.reserve(log_format.episode_time(about["episode"]))
        else:
            named = reserved.result()
        self._name, self._began, self._about = log_format.episode_name(named), began, about
        try:
            self._open(1, 0.0)
        except BudgetError:
            hidden(self._folder.path_of(self._name, 1)).unlink(missing_ok=True)
            raise
        self.error = None

    def add_reading(self, t: float, state: Mapping[str, Any], signals: Mapping[str, float]) -> None:
        if self._file is not None and (self._deleted or self._file.size > self._folder.largest):
            self._close()
            self._open(self._part + 1, t)
        self.add(LogFile.add, log_format.STATE, "headway_msgs/msg/State", t, state)
        if signals:
            self.add(LogFile.add_json, log_format.SIGNALS, t, {"elapsed": t, "signals": signals})

    def add(self, method: Callable[..., None], *arguments: object) -> None:
        """Call a method of the present file, unless this episode's log has stopped."""
        if self._file is not None:
            method(self._file, *arguments)

    def commit(self) -> None:
        if self._file is not None:
            self._file.commit()
            self._look_for(self._file)

    def end(self) -> None:
        if self._file is not None:
            self._close()
            if not self._about["monitored"] and not self._deleted and self._folder.path.exists():
                log.info(self._folder.training_hint())

    def _open(self, part: int, since: float) -> None:
        sequence = self._folder.make_room()
        while part > 1 and self._folder.path_of(self._name, part).exists():
            part += 1
        self._part, self._deleted = part, False
        # The folder finds the sequence number by its place at the start.
        about = {"format_version": log_format.FORMAT_VERSION, "sequence": sequence, **self._about}
        path = self._folder.path_of(self._name, part)
        self._file = LogFile(path, self._began, {**about, "part": part, "since": since})
        self._file.commit()

    def _close(self) -> None:
        assert self._file is not None
        self._look_for(self._file)
        self._file.close()
        path, self._file = self._file.stream.path, None
        if not self._deleted and path.exists():  # Its whole folder may have been moved.
            self._folder.keep_budget(path.name)

    def _look_for(self, file: LogFile) -> None:
        """Report a file that has gone. Writing to it would go on without any error."""
        if file.stream.deleted:
            self._deleted = True
            self.report_error(
                f"The log {file.stream.path} was deleted while its episode ran, by hand or by "
                "another writer's log_budget. The rest of the episode goes to a new file. "
                "Give each writer a folder of its own, or all of them a higher log_budget."
            )
        elif not file.stream.path.exists():
            self.report_error(
                f"The log {file.stream.path} was moved while its episode ran, and is still being "
                "written in its new place. Leave it there until the episode has ended."
            )


def _cause_and_remedy(error: Exception) -> str:
    if isinstance(error, BudgetError):
        return str(error)
    if not isinstance(error, OSError):
        return f"{error!r}. This is a fault in Headway, so please report it."
    remedy = "Check that disk, or restart with a folder on another."
    return f"{error.strerror or error}. {_REMEDIES.get(error.errno or 0, remedy)}"
