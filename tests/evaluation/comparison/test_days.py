import pytest

from headway.evaluation.comparison.days import read_days


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-03-04", "2026-03-14"),
        ("2026-03-04T09:15:00+01:00", "2026/3/14 17:30"),
        ("04/03/2026", "14/03/2026"),
        ("3/4/2026 9:15:00 AM", "3/14/2026 5:30 PM"),
        ("4.3.2026", "14. 03. 2026, 17:30"),
        ("4-Mar-26", "Saturday, March 14th, 2026"),
        ("46085", "46095,73"),
        ("20260304", "14 March 2026 at 17:30"),
    ],
)
def test_days_are_read_as_spreadsheets_write_them(cells):
    days = read_days(cells)
    assert days == (dict(zip(cells, ("2026-03-04", "2026-03-14"), strict=True)), True, "")


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (("03/04/2026 9:15", "2026-03-14"), "its day or its month first"),
        (("03/04/2026 9:15", "13/04/2026", "04/14/2026"), "its day or its month first"),
        (("5-Jan 9:15", "2026-01-06"), "cannot be read"),
        (("2026-02-30 9:15",), "cannot be read"),
    ],
)
def test_a_day_that_is_not_certain_stays_as_written_with_a_note(cells, words):
    names, ordered, note = read_days(cells)
    assert (names[cells[0]], ordered, words in note) == (cells[0].split()[0], False, True)


def test_a_short_year_is_read_with_a_note_and_a_count_of_days_without():
    assert "'26/01/05' is read as 2005-01-26" in read_days(["26/01/05"]).note
    assert read_days(["Day 2", "10"]) == ({"Day 2": "Day 2", "10": "10"}, True, "")
