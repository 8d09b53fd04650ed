"""Parses the rows of episodes.csv, the sheet that labels the recordings beside it."""

import logging
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, repeat
from math import inf
from pathlib import Path

from headway.core.reading import Outcome
from headway.errors import HeadwayError
from headway.files.table import Rows, Table, fold_cell, read_seconds, unescape_formula
from headway.sheet.table import OUTCOMES, SUBGOAL, meaning_of, outcome_in, read_table

log = logging.getLogger(__name__)

_NOT_REACHED = ("-", "n/a", "na", "nan", "none")
_NOT_PEOPLE = {"monitor": "monitor", "headway": "monitor", "model": "model", "teacher": "model"}
# A whole number alone is more likely a count of false alarms than a time.
_ALARM = re.compile(r"(?:stall|failure) at (.+)|(.*\d\s*s|.*[.,:]\d+)")


@dataclass(frozen=True)
class SheetRow:
    """One row of episodes.csv. What it leaves empty, the recording itself decides."""

    row: tuple[Path, int]
    episode: str
    file: str
    outcome: Outcome | None
    task: str | None
    span: tuple[float, float] | None
    subgoals: tuple[tuple[str, float], ...]
    unreached: tuple[str, ...]
    """The subgoals that it marks as never done."""
    unmarked: tuple[str, ...]
    """The subgoals that have no time, in a row that was marked in the review."""
    monitors_marks: bool
    """Whether its subgoal times are the monitor's, and so were left out."""
    labelled_by: str
    onset: float | None
    false_alarms: tuple[float, ...] | None
    audited: bool
    checksum: str
    """That of the recording which the review showed, if a person corrected it there."""
    columns: dict[str, str]
    """The cells in the user's own columns, by title."""

    @property
    def place(self) -> str:
        return f"{self.row[0]}, line {self.row[1]}"


def read_sheet(path: Path) -> list[SheetRow]:
    return parse_rows(path, read_table(path))


def parse_rows(path: Path, table: Table) -> list[SheetRow]:
    titles, header, rows = table.titles, list(map(meaning_of, table.titles)), table.rows
    if any(column not in ("", "onset") and n > 1 for column, n in Counter(header).items()):
        raise HeadwayError(f"{path} has two columns of one meaning. Remove one.")
    if "outcome" not in header:
        _check_for_outcomes(path, titles, header, rows)
    onsets = _onsets(path, header, rows)
    parsed = [_parse_row((path, n), titles, header, cells, onsets.get(n)) for n, cells in rows]
    if ignored := [row for row in parsed if row.monitors_marks]:
        log.warning(
            "%s: the subgoal times are the monitor's own. Ignoring those of %d row(s). "
            "Where they are yours, write person in a column named marked_by.",
            *(ignored[0].place, len(ignored)),
        )
    return parsed


def _check_for_outcomes(path: Path, titles: list[str], header: list[str], rows: Rows) -> None:
    """Ignoring outcomes under another title would train on the failures."""
    spellings = {spelling for each in OUTCOMES.values() for spelling in each}
    for number in (n for n, column in enumerate(header) if column in ("", "onset")):
        words = {fold_cell(cell) for _, cells in rows for cell in cells[number : number + 1]} - {""}
        if words & {"failure", "failed", "fail"}:
            raise HeadwayError(
                f"{path} has outcomes under '{titles[number]}'. Name that column outcome."
            )
        if not header[number] and words <= spellings and words & set(OUTCOMES["failure"]):
            log.warning(
                "%s has no outcome column. If '%s' holds outcomes, name it outcome.",
                *(path, titles[number]),
            )


def _onsets(path: Path, header: list[str], rows: Rows) -> dict[int, float | None]:
    """The onsets by line. A bad one only warns, as an older sheet may use the title otherwise."""
    if header.count("onset") > 1:
        log.warning("%s has more than one onset column, so all are ignored. Keep one.", path)
    if header.count("onset") != 1:
        return {}
    onsets, problems = {}, []
    for line, cells in rows:
        try:
            onsets[line] = _onset(f"{path}, line {line}", header, cells)
        except HeadwayError as error:
            problems.append(str(error))
    if problems:
        log.warning("%s Ignoring %d such onset(s).", problems[0], len(problems))
    return onsets


def _onset(place: str, header: list[str], cells: list[str]) -> float | None:
    cell, following, *_ = [*cells[header.index("onset") :], "", ""]
    if fold_cell(unescape_formula(cell)) in ("", *_NOT_REACHED):
        return None
    if len(cells) > len(header) and "." not in cell and following.isdecimal():
        raise HeadwayError(f"{place} has more cells than the header. Write decimals as 1.5.")
    return read_seconds(place, unescape_formula(cell))


def _parse_row(
    at: tuple[Path, int],
    titles: list[str],
    header: list[str],
    cells: list[str],
    onset: float | None,
) -> SheetRow:
    place = f"{at[0]}, line {at[1]}"
    row = {
        column: unescape_formula(cell)
        for column, cell in zip(header, cells, strict=False)
        if column and cell
    }
    if {"start", "end"} & set(row) and any(cells[len(header) :]):
        raise HeadwayError(f"{place} has more cells than the header. Write decimals as 1.5.")
    span = None
    if "start" in row or "end" in row:
        start = read_seconds(place, row.get("start", "0"))
        span = start, read_seconds(place, row["end"]) if "end" in row else inf
        if span[1] <= start:
            raise HeadwayError(f"{place}: the end is not after the start. Correct one of them.")
    outcome, monitor_said = (
        _outcome(place, row[column]) if column in row else None
        for column in ("outcome", "monitor_said")
    )
    by = _author(row.get("labelled_by", ""))
    released = monitor_said is not None and "marked_by" not in header
    # Before there was a marked_by column, the review wrote the monitor's times into its rows.
    marked_by = by if released else _author(row.get("marked_by", ""))
    names = {each: each.removeprefix(SUBGOAL) for each in header if each.startswith(SUBGOAL)}
    cells_by_name = {name: row[column] for column, name in names.items() if column in row}
    marks = {} if marked_by == "monitor" else cells_by_name
    unreached = tuple(name for name, cell in marks.items() if fold_cell(cell) in _NOT_REACHED)
    times = [(name, read_seconds(place, marks[name])) for name in marks if name not in unreached]
    # Whoever corrects an outcome in a spreadsheet will not change the cell beside it too.
    by = "person" if by == "monitor" and monitor_said not in (None, outcome) else by
    return SheetRow(
        row=at,
        episode=row.get("episode", ""),
        file=row.get("file", ""),
        outcome=outcome,
        task=row.get("task"),
        span=span,
        subgoals=tuple(sorted(times, key=lambda subgoal: subgoal[1])),
        unreached=unreached,
        unmarked=tuple(n for n in names.values() if "marked_by" in row and n not in dict(times)),
        monitors_marks=marks != cells_by_name,
        labelled_by=by,
        onset=onset,
        false_alarms=_false_alarms(place, row["false_alarms"]) if "false_alarms" in row else None,
        audited=fold_cell(row.get("audit_sample", "")) in OUTCOMES["success"],
        checksum=row.get("recording_checksum", ""),
        columns={
            title: unescape_formula(cell)
            for title, column, cell in zip(titles, header, chain(cells, repeat("")), strict=False)
            if title and not column
        },
    )


def _author(cell: str) -> str:
    """Who wrote a label. A sheet is the user's own, so no name or any other name is a person."""
    return _NOT_PEOPLE.get(fold_cell(cell).rstrip("."), "person")


def _false_alarms(place: str, cell: str) -> tuple[float, ...] | None:
    """The times in a cell such as "stall at 3.2 s / 5.5". A bad one only warns, like an onset."""
    text = fold_cell(cell)
    if text in (*_NOT_REACHED, "0"):
        return ()
    matches = [_ALARM.fullmatch(part.strip()) for part in re.split(r"[/;]|,\s", text) if part]
    with suppress(HeadwayError):
        if all(matches):
            return tuple(sorted({read_seconds(place, m[1] or m[2]) for m in matches if m}))
    log.warning("%s: ignoring '%s' under false_alarms. Write times, as 3.2 s / 5 s.", place, cell)
    return None


def _outcome(place: str, cell: str) -> Outcome:
    if outcome := outcome_in(cell):
        return outcome
    raise HeadwayError(f"{place}: '{cell}' is not an outcome. Write success, failure or unknown.")
