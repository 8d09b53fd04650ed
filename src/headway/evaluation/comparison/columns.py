"""The columns by which episodes can be grouped."""

import logging
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from headway.core.task_names import task_key
from headway.errors import HeadwayError
from headway.evaluation.comparison.summary import UNNAMED
from headway.evaluation.config import COMPARISON
from headway.files.table import fold_cell, unescape_formula
from headway.recordings.episode import Episode
from headway.recordings.formats.log import Log
from headway.recordings.formats.registry import reader_for
from headway.sheet.table import read_table

log = logging.getLogger(__name__)


def columns_of(episodes: Sequence[Episode]) -> dict[str, list[str]]:
    """Each column's value for each episode, or "". A sheet's cell beats what the recording says."""
    titles: dict[str, str] = {}
    columns: dict[str, list[str]] = {}
    for number, episode in enumerate(episodes):
        for title, value in (*_recorded(episode).items(), *episode.columns.items()):
            if title and (name := _plain(value)):
                title = titles.setdefault(_key(title), title)
                if title not in columns:
                    columns[title] = [""] * len(episodes)
                columns[title][number] = name
    return columns


def group_names(episodes: Sequence[Episode], column: str) -> list[str]:
    """Each episode's value in the column that the user named."""
    columns = columns_of(episodes)
    names = next((values for title, values in columns.items() if _key(title) == _key(column)), None)
    names = names or _sheet_column(episodes, column)
    if not any(names):
        raise HeadwayError(
            f"No episode has a value under '{column}'. Give --by one of {', '.join(columns)}, or "
            "add that column to an episodes.csv beside the recordings."
        )
    distinct = set(names)
    if len(distinct) > COMPARISON.most_groups:
        raise HeadwayError(
            f"'{column}' has {len(distinct)} different values, and at most "
            f"{COMPARISON.most_groups} groups can be compared. Give --by another column, or choose "
            "fewer episodes with --episodes."
        )
    if unnamed := [each.name for each, name in zip(episodes, names, strict=True) if not name]:
        log.warning(
            "%d episode(s) have nothing under '%s', such as %s. They are the group %s.",
            *(len(unnamed), column, unnamed[0], UNNAMED),
        )
    if len({task_key(each.task) for each in episodes if each.task}) > 1 and _key(column) != "task":
        log.warning(
            "The episodes are of several tasks. To compare on one, name only its recordings."
        )
    spellings: dict[str, str] = {}
    for name in sorted(distinct):
        if (other := spellings.setdefault(_key(name), name)) != name:
            log.warning(
                "'%s' and '%s' are two groups. If they are one, spell them alike.", other, name
            )
    return names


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
