"""Tables, as people type them and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from headway.errors import HeadwayError
from headway.files.config import LIMITS
from headway.files.text import read_text

Rows = list[tuple[int, list[str]]]
"""Each row's line number and cells."""
_FORMULA_OR_COMMENT = re.compile(r"['\s]*[=+\-@#]")
_DECIMAL = r"(?:\d{1,20}(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,2})?"
_TIME = re.compile(rf"\+?(?:(?:(\d{{1,20}}):)?(\d{{1,20}}):)?({_DECIMAL})\s*s?")


class Table(NamedTuple):
    """A CSV file's header and rows, without blank rows, padding and repeats of the header."""

    titles: list[str]
    rows: Rows
    comments: Rows
    """The rows that begin with #."""
    delimiter: str
    text: str


def find_table(path: Path, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The file's table, or None if no row passes `is_header`."""
    text = read_text(path)
    if max(text.count("\n"), text.count("\r")) > LIMITS.lines:
        raise _too_many(path, LIMITS.lines, "lines")
    problem = None
    for delimiter in ",;\t|":
        filled = (each for each in records(text, delimiter) if "".join(each[1]).strip())
        try:
            for _, header in islice(filled, LIMITS.title_rows + 1):
                if len(titles := trimmed(header)) > LIMITS.columns:
                    problem = _too_many(path, LIMITS.columns, "columns")
                elif is_header(titles):
                    titles, body = _body(path, header, filled)
                    rows = [row for row in body if not row[1][0].startswith("#")]
                    comments = [row for row in body if row[1][0].startswith("#")]
                    return Table(titles, rows, comments, delimiter, text)
        except csv.Error as error:
            problem = problem or _open_quote(path, error)
    if problem:
        raise problem
    return None


def records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Every record's first line and its cells. A csv.Error says only the line that it is at."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line, begins = 1, 0
    try:
        for cells in reader:
            # The lenient reader lets a quotation mark that is never closed take all later rows.
            if reader.line_num > line:
                size = lines.tell() - begins
                lines.seek(begins)
                if "\n" in (record := lines.read(size)).strip():
                    next(csv.reader([record], reader.dialect, strict=True))
            yield line, cells
            line, begins = reader.line_num + 1, lines.tell()
    except csv.Error as error:
        raise csv.Error(f"line {line}") from error


def trimmed(cells: list[str]) -> list[str]:
    """The cells up to the last that is filled. A spreadsheet may add thousands of empty ones."""
    if not "".join(cells).strip():
        return []
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:
        cells.pop()
    return cells


def _body(
    path: Path, header: list[str], filled: Iterator[tuple[int, list[str]]]
) -> tuple[list[str], Rows]:
    """The titles and rows without their padding. A row that is longer than the header stays so."""
    titles, body, longer, count = trimmed(header), Rows(), [], 0
    try:
        for line, padded in filled:
            if (cells := trimmed(padded)) == titles:
                continue
            body.append((line, cells))
            longer += [cells] * (len(padded) > len(header))
            # A reader looks at every column of every row, however short the row is.
            count += max(len(cells), len(titles))
            if len(cells) > LIMITS.columns:
                raise _too_many(f"{path}, line {line},", LIMITS.columns, "columns")
            if len(body) > LIMITS.rows:
                raise _too_many(path, LIMITS.rows, "rows")
            if count > LIMITS.cells:
                raise _too_many(path, LIMITS.cells, "cells")
    except csv.Error as error:
        raise _open_quote(path, error) from error
    titles += header[len(titles) : max((len(cells) for _, cells in body), default=0)]
    if len(body) * len(titles) > LIMITS.cells:
        raise _too_many(path, LIMITS.cells, "cells")
    for cells in longer:
        cells += [""] * (len(titles) + 1 - len(cells))
    return titles, body


def _open_quote(path: Path, place: csv.Error) -> HeadwayError:
    return HeadwayError(
        f"{path}, {place}: a cell runs on, and would hide the rows after it. Close any open "
        "quotation mark there, or shorten the cell."
    )


def _too_many(place: Path | str, most: int, things: str) -> HeadwayError:
    return HeadwayError(
        f"{place} is over the limit of {most:,} {things}. Remove those that are not needed."
    )


def escape_formula(text: str) -> str:
    """Add an apostrophe to text that would be read as a formula or a comment."""
    return f"'{text}" if _FORMULA_OR_COMMENT.match(text) else text


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA_OR_COMMENT.match(cell) else cell


def title_key(cell: str) -> str:
    """A column's title as lower-case words joined by underscores."""
    return "_".join(re.findall(r"[a-z0-9]+", cell.lower()))


def fold_cell(cell: str) -> str:
    """The cell in lower case, with full-width letters and digits made plain."""
    return unicodedata.normalize("NFKC", cell).lower()


def read_seconds(place: str, cell: str) -> float:
    """Parse a time such as 62.5 or 1:02.5. `place` names the row in an error."""
    match = _TIME.fullmatch(fold_cell(cell))
    # 1,200 is twenty minutes in one country and just over a second in the next.
    if not match or re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise HeadwayError(f"{place}: cannot read '{cell:.40}' as a time. Write 62.5 or 1:02.5.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
