"""Finds the sheet's header, what each column means, and which of its lines are rows."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath

from headway.core.reading import Outcome
from headway.errors import HeadwayError
from headway.files.table import Table, find_table, fold_cell, records, title_key
from headway.sheet.names import keys_of, name_key

NAME = "episodes.csv"
SUBGOAL = "subgoal:"
REMOVED = "removed:"
"""It begins the title of a subgoal that was removed in the review, whose times count no more."""
OUTCOMES: dict[Outcome, tuple[str, ...]] = {
    "success": ("success", "succeeded", "successful", "pass", "ok", "yes", "y", "true", "1", "1.0"),
    "failure": ("failure", "failed", "fail", "no", "n", "false", "0", "0.0"),
    "unknown": ("unknown", "unsure", "?", "n/a", "na", "-"),
}
_ALIASES = {
    "episode": ("episode", "episode_index", "episode_id", "episode_name"),
    "file": ("file", "filename", "file_name"),
    "outcome": ("outcome", "success"),
    "start": ("start", "start_s"),
    "end": ("end", "end_s"),
    "onset": ("onset", "onset_s"),
    "task": ("task",),
    "labelled_by": ("labelled_by",),
    "monitor_said": ("monitor_said",),
    "marked_by": ("marked_by",),
    "false_alarms": ("false_alarms",),
    "audit_sample": ("audit_sample",),
    "recording_checksum": ("recording_checksum",),
}
_MEANINGS = {alias: meaning for meaning, aliases in _ALIASES.items() for alias in aliases}


def find_sheet(path: Path) -> Path:
    """The file of that name in any letter case, or `path` if there is none."""
    with suppress(OSError):
        others = (each for each in path.parent.iterdir() if each.name.lower() == path.name.lower())
        return path if path.exists() else next(others, path)
    return path


def meaning_of(title: str) -> str:
    """What Headway reads under that title, or "" for a column of the user's own."""
    if title.lower().startswith(SUBGOAL):
        return SUBGOAL + title[len(SUBGOAL) :].strip()
    if title.startswith(REMOVED):
        return title
    return _MEANINGS.get(title_key(title), "")


def outcome_in(cell: str) -> Outcome | None:
    word = fold_cell(cell).rstrip(".")
    return next((outcome for outcome, words in OUTCOMES.items() if word in words), None)


def read_table(path: Path) -> Table:
    table = find_table(path, _is_header) or find_table(path, _names_episodes)
    if table is None:
        raise HeadwayError(
            f"{path} has no header row that Headway knows. It needs a column named episode, "
            "and at least one more, such as outcome, task or policy."
        )
    meanings = [meaning_of(title) for title in table.titles]
    naming = [n for n, meaning in enumerate(meanings) if meaning in ("episode", "file")]
    exists = _exists_beside(path)

    def names_a_recording(cells: list[str]) -> bool:
        return any(exists(cells[n]) for n in naming if n < len(cells))

    def is_row(cells: list[str]) -> bool:
        """A recording's name may begin with #, and so may a number in the first column."""
        named = 0 in naming and exists(cells[0])
        return named or bool(re.fullmatch(r"#\d+", cells[0]) and names_a_recording(cells))

    # A second stray quotation mark closes the first, and the rows between them become one cell.
    for line, cells in records(table.text, table.delimiter) if '"' in table.text else ():
        for inner in (part for cell in cells if "\n" in cell for part in cell.split("\n")[1:]):
            parts = [part.strip(' "') for part in inner.split(table.delimiter)]
            outcome = dict(zip(meanings, parts, strict=False)).get("outcome", "")
            if len(parts) > 1 and (names_a_recording(parts) or outcome_in(outcome)):
                raise HeadwayError(
                    f"{path}, line {line}: a quotation mark is left open, and hides the row "
                    f"'{inner:.40}'. Close or remove it."
                )
    return table._replace(rows=sorted(table.rows + [c for c in table.comments if is_row(c[1])]))


def _exists_beside(path: Path) -> Callable[[str], bool]:
    """A test of whether a name, or a folder in it, is that of something beside the sheet."""

    @cache
    def keys() -> set[str]:
        with suppress(OSError):
            return {key for each in path.parent.iterdir() for key in keys_of(each.name)}
        return set()

    return lambda name: any(name_key(part) in keys() for part in PureWindowsPath(name).parts)


def _is_header(cells: list[str]) -> bool:
    named = [meaning for meaning in map(meaning_of, cells) if meaning]
    return len(named) > 1 and bool({"episode", "file", "start"} & set(named))


def _names_episodes(cells: list[str]) -> bool:
    """Whether it heads a sheet that has only the user's own columns, such as episode,policy."""
    return sum(map(bool, cells)) > 1 and bool({"episode", "file"} & set(map(meaning_of, cells)))
