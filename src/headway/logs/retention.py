"""Which logs may be deleted to make room: those that hold nothing of a person's."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from headway.files.shared_file import require_finished
from headway.logs.log_format import ABOUT, EPISODE_NAME, EVENTS
from headway.sheet.rows import SheetRow, read_sheet
from headway.sheet.table import NAME, find_sheet

_KEPT = "user.headway.labelled"
"""An extended attribute, which outlasts the sheet that labelled the log."""


def keep(path: Path) -> None:
    """Note on the log itself that a person has labelled it, where its file system allows that."""
    with suppress(AttributeError, OSError):
        os.setxattr(path, _KEPT, b"1")


def is_kept(path: Path) -> bool:
    with suppress(AttributeError, OSError):
        return _KEPT in os.listxattr(path)
    return False


def is_monitors_own(path: Path) -> bool:
    """Whether a monitor judged the log, and nobody gave its outcome or dismissed an alarm in it.

    A log without a monitor is a demonstration, which a person chose to record.
    """
    try:
        with path.open("rb") as file:
            reader = make_reader(file, decoder_factories=[DecoderFactory()])
            found = reader.iter_decoded_messages([ABOUT, EVENTS], log_time_order=False)
            about, *events = (message for *_, message in found)
            labelled = any(each.cause == "labelled" or each.kind == "dismissed" for each in events)
            return json.loads(about.data)["monitored"] is True and not labelled
    except Exception:  # noqa: BLE001 (what cannot be read may be anything, so it is kept)
        return False


def labelled_episodes(folder: Path) -> set[str]:
    """The episodes that a person has labelled in the folder's sheet. Raises if it is unreadable."""
    if not (sheet := find_sheet(folder / NAME)).exists():
        return set()
    require_finished(sheet)
    rows = [row for row in read_sheet(sheet) if not _is_reviews_own(row)]
    return {name for row in rows for name in re.findall(EPISODE_NAME, f"{row.episode} {row.file}")}


def _is_reviews_own(row: SheetRow) -> bool:
    """The review gives every episode a row, with its tag and the monitor's outcome."""
    times = row.span, row.onset, row.false_alarms, row.task
    notes = (cell for title, cell in row.columns.items() if title.lower() != "tag")
    return (
        (row.outcome is None or row.labelled_by == "monitor")
        and all(each is None for each in times)
        and not any((row.subgoals, row.unreached, row.audited, *notes))
    )
