"""The cells of a user's table, changed in place so that the rest of the file stays as it is."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from headway.files.shared_file import BusyError, content_of, replace_unchanged
from headway.files.table import Table, escape_formula, records, trimmed, unescape_formula
from headway.files.text import decode_text
from headway.sheet.table import find_sheet, meaning_of, read_table

_BYTE_ORDER_MARK = "\ufeff"


class Grid:
    """A table's rows, each known by its line. The file may not exist yet.

    It is an episodes.csv, unless another way is given to `read` it and to tell a title's `meaning`.
    """

    def __init__(
        self,
        path: Path,
        read: Callable[[Path], Table] = read_table,
        meaning: Callable[[str], str] = meaning_of,
        titles: tuple[str, ...] = ("episode",),
    ) -> None:
        self.path = find_sheet(path)
        self.data = content_of(self.path)
        self.table = Table(list(titles), [], [], ",", ",".join(titles) + "\r\n")
        # An empty file is refused, since a spreadsheet may be about to fill it.
        if self.data is not None:
            self.table = read(self.path)
            if content_of(self.path) != self.data:
                raise BusyError(self.path)
        self._rows = dict(self.table.rows)
        # Cells beyond the header must not come to lie under a new column's title.
        width = max(len(trimmed(row)) for row in (self.table.titles, *self._rows.values()))
        self._titles = _padded(self.table.titles, width)
        self.meanings = [meaning(title) for title in self._titles]
        self._changes: dict[int, dict[int, str]] = {}
        self._added = 0
        self._removed_rows: set[int] = set()
        self._removed_columns: set[int] = set()

    def column(self, meaning: str) -> int:
        """The index of the column with that meaning or title, which is added if there is none."""
        if (found := self._find(meaning)) is not None:
            return found
        self._titles.append(meaning)
        self.meanings.append(meaning)
        return len(self._titles) - 1

    def cell(self, line: int, meaning: str) -> str:
        if (column := self._find(meaning)) is None:
            return ""
        stored = _padded(self._rows.get(line, []), column + 1)[column]
        return unescape_formula(self._changes.get(line, {}).get(column, stored))

    def put(self, line: int, cells: Mapping[str, str]) -> None:
        for meaning, value in cells.items():
            if value != self.cell(line, meaning):
                self._changes.setdefault(line, {})[self.column(meaning)] = escape_formula(value)

    def add_row(self, cells: Mapping[str, str]) -> int:
        """Add a row at the end. It has no line yet, so it is known by a negative number."""
        self._added += 1
        self.put(-self._added, cells)
        return -self._added

    def remove_row(self, line: int) -> None:
        self._removed_rows.add(line)

    def comment_out(self, line: int) -> None:
        self._changes.setdefault(line, {})[0] = f"# {self._rows[line][0]}"

    def has_column(self, meaning: str) -> bool:
        return self._find(meaning) is not None

    def is_empty(self, meaning: str) -> bool:
        return not any(self.cell(line, meaning) for line in {*self._rows, *self._changes})

    def rename_column(self, meaning: str, title: str) -> None:
        column = self.column(meaning)
        self._titles[column] = self.meanings[column] = title

    def remove_column(self, meaning: str) -> None:
        self._removed_columns.add(self.column(meaning))

    def save(self) -> None:
        """Replace the file at once, unless it has changed since it was read."""
        text, newline = io.StringIO(), "\r\n" if "\r" in self.table.text else "\n"
        writer = csv.writer(text, delimiter=self.table.delimiter, lineterminator=newline)
        writer.writerows(self._edited())
        replace_unchanged(self.path, self.data, self._encoded(text.getvalue()))

    def _find(self, meaning: str) -> int | None:
        for names in (self.meanings, self._titles):
            with suppress(ValueError):
                return [name.casefold() for name in names].index(meaning.casefold())
        return None

    def _edited(self) -> Iterator[list[str]]:
        header = trimmed(self.table.titles)
        for line, cells in records(self.table.text, self.table.delimiter):
            if line in self._removed_rows:
                continue
            if line in self._rows:
                yield self._changed(line, cells)
            elif trimmed(cells) == header:  # The header may be repeated.
                yield self._kept(_padded(self._titles, len(cells)))
            else:
                yield cells
        yield from (self._changed(-number, []) for number in range(1, self._added + 1))

    def _changed(self, line: int, cells: list[str]) -> list[str]:
        changes = self._changes.get(line, {})
        padded = _padded(cells, len(self._titles))
        return self._kept([changes.get(n, cell) for n, cell in enumerate(padded)])

    def _kept(self, cells: list[str]) -> list[str]:
        return [cell for n, cell in enumerate(cells) if n not in self._removed_columns]

    def _encoded(self, text: str) -> bytes:
        """In the file's own encoding, or else as the UTF-8 that Excel recognises."""
        if self.data:
            old, codec = decode_text(self.data)
            with suppress(UnicodeEncodeError):
                mark = self.data[: len(self.data) - len(old.encode(codec))]
                return mark + text.encode(codec)
        return (_BYTE_ORDER_MARK + text).encode(errors="replace")


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))
