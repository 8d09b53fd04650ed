"""The columns by which episodes can be grouped."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.evaluation.comparison.days import read_days
from headway.evaluation.comparison.summary import UNNAMED
from headway.evaluation.config import COMPARISON
from headway.files.table import fold_cell, unescape_formula
from headway.recordings.episode import Episode
from headway.recordings.formats.log import Log
from headway.recordings.formats.registry import reader_for
from headway.sheet.table import read_table

log = logging.getLogger(__name__)


class Column(NamedTuple):
    """One way to group episodes."""

    title: str
    values: list[str]
    """Each episode's value, or ""."""
    notes: list[str]
    """What the user should know of how they were read."""
    is_day: bool = False
    ordered: bool = False
    """Whether its values are days that sort as time goes."""


def columns_of(episodes: Sequence[Episode]) -> list[Column]:
    """Every column that has a value. A sheet's cell beats what the recording says."""
    titles: dict[str, str] = {}
    cells: dict[str, list[str]] = defaultdict(lambda: [""] * len(episodes))
    for number, episode in enumerate(episodes):
        for title, value in (*_recorded(episode).items(), *episode.columns.items()):
            if title and (name := _plain(value)):
                cells[titles.setdefault(_key(title), title)][number] = name
    return [
        _days(title, values, episodes) if _key(title) in ("day", "date") else _names(title, values)
        for title, values in cells.items()
    ]


def group_names(episodes: Sequence[Episode], column: str) -> list[str]:
    """Each episode's value in the column that the user named."""
    columns = {_key(each.title): each for each in columns_of(episodes)}
    found = columns.get(_key(column)) or _names(column, _sheet_column(episodes, column))
    names, titles = found.values, ", ".join(each.title for each in columns.values())
    if not any(names):
        raise HeadwayError(
            f"No episode has a value under '{column}'. Give --by one of {titles}, or "
            "add that column to an episodes.csv beside the recordings."
        )
    if len(distinct := set(names)) > COMPARISON.most_groups:
        raise HeadwayError(
            f"'{column}' has {len(distinct)} different values, and at most "
            f"{COMPARISON.most_groups} groups can be compared. Give --by another column, or choose "
            "fewer episodes with --episodes."
        )
    if unnamed := [each.name for each, name in zip(episodes, names, strict=True) if not name]:
        log.warning(
            "%d episode(s) have nothing under '%s', such as %s. If read, they are the group %s.",
            *(len(unnamed), column, unnamed[0], UNNAMED),
        )
    if len({task_key(each.task) for each in episodes if each.task}) > 1 and _key(column) != "task":
        log.warning(
            "The episodes are of several tasks. To compare on one, name only its recordings."
        )
    for note in found.notes:
        log.warning("%s", note)
    return names


def _names(title: str, values: list[str]) -> Column:
    """Names that differ only in case or punctuation stay apart, as they may be meant to."""
    spellings: dict[tuple[str, ...], str] = {}
    notes = [
        f"'{other}' and '{name}' are two groups under '{title}'. If they are one, spell them alike."
        for name in sorted(set(values) - {""})
        if (other := spellings.setdefault(_words(name), name)) != name
    ]
    return Column(title, values, notes)


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+|[^\w\s.-]", fold_cell(name)))


def _days(title: str, cells: list[str], episodes: Sequence[Episode]) -> Column:
    """Each sheet is read by itself, as each may come from another spreadsheet."""
    written = [(each.sheet, cell) for each, cell in zip(episodes, cells, strict=True)]
    by_sheet: dict[Path | None, list[str]] = {}
    for sheet, cell in dict.fromkeys(written):
        by_sheet.setdefault(sheet, []).extend([cell] if cell else [])
    days = {sheet: read_days(own) for sheet, own in by_sheet.items()}
    values = [days[sheet].names.get(cell, "") for sheet, cell in written]
    notes = [f"{sheet}, under '{title}': {each.note}" for sheet, each in days.items() if each.note]
    return Column(title, values, notes, True, all(each.ordered for each in days.values()))


def _plain(text: str) -> str:
    """The text without the differences that nobody sees, which would split a group in two."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(each for each in spaced if unicodedata.category(each) != "Cc")


def _key(text: str) -> str:
    return " ".join(fold_cell(text).replace("_", " ").split())


def _sheet_column(episodes: Sequence[Episode], column: str) -> list[str]:
    """A column to which Headway gives a meaning, such as `outcome`, as it is written."""

    @cache
    def by_line(sheet: Path) -> dict[int, str]:
        titles, rows, *_ = read_table(sheet)
        return {
            line: _plain(unescape_formula(cell))
            for line, cells in rows
            for title, cell in zip(titles, cells, strict=False)
            if _key(title) == _key(column)
        }

    return [by_line(each.row[0]).get(each.row[1], "") if each.row else "" for each in episodes]


def _recorded(episode: Episode) -> dict[str, str]:
    """The columns that need no sheet."""
    source = episode.source
    folder = source.path if reader_for(source.path, dataset=True) else source.path.parent
    columns = {"task": episode.task or "", "folder": str(folder)}
    if isinstance(source, Log):
        columns |= {"tag": source.about["tag"], "day": str(source.began.astimezone().date())}
    return columns
