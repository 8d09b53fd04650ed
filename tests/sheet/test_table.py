"""No row of episodes.csv is dropped in silence."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headway.errors import HeadwayError
from headway.sheet.grid import Grid
from headway.sheet.rows import read_sheet


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name in ("a.mp4", "b.mp4", "c.mp4", "#1 take.mp4", "#2.hdf5"):
        (folder / name).touch()

    def rows(text):
        (folder / "episodes.csv").write_text(text)
        return read_sheet(folder / "episodes.csv")

    return rows


NOTES = st.sampled_from(["", "x", '"open', 'shut"', '"both"', '"a, b"', '"two\nlines, or 3"', '"'])


@settings(max_examples=150)
@given(st.lists(NOTES, min_size=3, max_size=3), NOTES, st.sampled_from(",;\t"), st.booleans())
def test_stray_quotation_marks_lose_no_row(read, notes, comment, delimiter, outcomes):
    lines = [f"{n}.mp4|{'failure' * outcomes}|{note}" for n, note in zip("abc", notes, strict=True)]
    lines = ["episode|outcome|note", f"# see|{comment}", *lines]
    try:
        found = [row.episode for row in read("\n".join(lines).replace("|", delimiter) + "\n")]
    except HeadwayError as error:
        found = str(error)
    if isinstance(found, str):
        assert "quotation mark" in found
        assert {'"open', '"'} & {*notes, comment}
    else:
        assert found == ["a.mp4", "b.mp4", "c.mp4"]


@pytest.mark.parametrize("last", ["2,no,", '2,no,5"'])
def test_an_open_quotation_mark_is_named_by_its_line_where_episodes_are_no_files(read, last):
    with pytest.raises(HeadwayError, match=r"episodes\.csv, line 3: .*quotation mark"):
        read(f'episode,outcome,note\n0,yes,\n1,yes,"slow\n{last}\n')


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("episode,outcome\n#1 take.mp4,no\n#1 TAKE,no", ["#1 take.mp4", "#1 TAKE"]),
        ("episode,outcome\n#2.hdf5/demo_0,no", ["#2.hdf5/demo_0"]),
        ("run,episode,outcome\n#7,a,no\n# old,b,no", ["a"]),
        ("episode,outcome\n#a.mp4,no\n# Monday, in the morning\n#3 take.mp4,no", []),
    ],
)
def test_a_hash_begins_a_comment_unless_the_row_names_a_recording(read, text, names):
    assert [row.episode for row in read(text)] == names


def test_blank_rows_cost_memory_in_proportion_and_stay(tmp_path):
    text = "episode,note\n" + ",\n" * 20_000 + "a,x\n"
    (sheet := tmp_path / "episodes.csv").write_text(text)
    Grid(sheet)  # What it imports is not counted.
    tracemalloc.start()
    grid = Grid(sheet)
    grid.put(grid.table.rows[0][0], {"note": "y"})
    grid.save()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sheet.read_text() == text.replace("x", "y")
    assert peak < 50 * len(text)
