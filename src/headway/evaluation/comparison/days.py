"""Days, as people type them and spreadsheets save them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import product
from typing import NamedTuple

from headway.files.table import fold_cell

_TIME_OF_DAY = re.compile(r"(?:t|,? +(?:at )?)\d{1,2}:\d\d.*", re.IGNORECASE)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_YEAR_LAST = re.compile(r"\d\d?([-/.]) ?\d\d?\1 ?(\d\d|\d{4})")
_COUNT = re.compile(r"(?:day ?)?\d{1,3}")
_SPREADSHEET_DAY = re.compile(r"([45]\d{4})(?:[.,]\d*)?")
"""A date whose cell has lost its format counts the days since the end of 1899."""
_PLAIN = (
    "%Y %m %d",
    *(f"%d {month} {year}" for month, year in product(("%b", "%B"), ("%Y", "%y"))),
    *(f"{month} %d %Y" for month in ("%b", "%B")),
)
_REMEDY = "Write days as 2026-01-31."


class Days(NamedTuple):
    """The cells of one sheet's column of days."""

    names: dict[str, str]
    """Each cell's day as 2026-01-31 or, if that is not certain, its text without a time of day."""
    ordered: bool
    """Whether the names sort as the days do."""
    note: str = ""


def read_days(cells: Iterable[str]) -> Days:
    """03/04/2026 is read only if other cells show whether the day or the month comes first."""
    texts = {cell: _WEEKDAY.sub("", _TIME_OF_DAY.sub("", fold_cell(cell))) for cell in cells}
    numeric = [text for text in texts.values() if _YEAR_LAST.fullmatch(text)]
    # Only those who put the day first write points.
    orders = ["%d %m"] if all("." in text for text in numeric) else ["%d %m", "%m %d"]
    possible = [order for order in orders if all(_date(text, order) for text in numeric)]
    names, notes = {}, {}
    for cell, text in texts.items():
        day, *others = {_date(text, order) for order in possible or orders}
        names[cell] = str(day) if day and not others else _TIME_OF_DAY.sub("", cell)
        if others:
            notes["ambiguous"] = f"'{cell}' may have its day or its month first"
        elif not (day or _COUNT.fullmatch(text)):
            notes["unreadable"] = f"'{cell}' cannot be read as a day"
    if notes:
        note = f"{' and '.join(notes.values())}, so the days are not put in order. {_REMEDY}"
        return Days(names, False, note)
    short = (c for c, text in texts.items() if text in numeric and not re.search(r"\d{4}", text))
    cell = next(short, "")
    note = cell and f"'{cell}' is read as {names[cell]}. {_REMEDY}"
    return Days(names, True, note)


def _date(text: str, order: str) -> date | None:
    if serial := _SPREADSHEET_DAY.fullmatch(text):
        return date(1899, 12, 30) + timedelta(int(serial[1]))
    words = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text))
    if re.fullmatch(r"20\d{6}", text):
        words = [text[:4], text[4:6], text[6:]]
    for form in (f"{order} %Y", f"{order} %y") if _YEAR_LAST.fullmatch(text) else _PLAIN:
        with suppress(ValueError):
            return datetime.strptime(" ".join(words), form).date()
    return None
