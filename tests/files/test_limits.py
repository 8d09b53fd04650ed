"""Each reader refuses what is past its limits, and takes what real files have."""

import io
import json
import re
import zipfile
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway import HeadwayError
from headway.files.arrays import unpack_arrays
from headway.files.bounded import TooLargeError, check_safetensors, read_bytes
from headway.files.config import LIMITS, MB
from headway.files.json_text import parse_json
from headway.files.table import find_table, read_seconds
from headway.files.text import read_text
from headway.files.yaml_file import YamlFile

SMALL = replace(LIMITS, lines=500, rows=100, cells=5000, yaml_values=500, json_values=100)


@pytest.fixture
def file(tmp_path, monkeypatch):
    for module in ("table", "yaml_file", "json_text"):
        monkeypatch.setattr(f"headway.files.{module}.LIMITS", SMALL)

    def write(text):
        (tmp_path / "a").write_text(text)
        return tmp_path / "a"

    return write


def table(path):
    return find_table(path, lambda cells: "episode" in cells)


def test_a_huge_or_endless_file_is_not_read_whole(tmp_path):
    with (tmp_path / "a").open("wb") as sparse:
        sparse.truncate(10**11)
    for path in (tmp_path / "a", Path("/dev/zero")):
        with pytest.raises(HeadwayError, match=f"{path}: it is over the limit of 16 MB"):
            read_text(path)


WIDE = ",".join(f"subgoal:{n}" for n in range(50_000))
TABLES = {
    "1,000 columns": [f"episode,{WIDE}\n", f"{WIDE},episode\n", f"episode,a\n{WIDE}\n"],
    "500 lines": ["episode,a" + "\n" * 501, "episode,a" + "\r" * 501],
    "250 accents": ["episode,a" + "\u0315\u0300" * 100_000],
    "100 rows": ["episode;a\n" + "1;2\n" * 101],
    "5,000 cells": ["episode" + ",a" * 99 + "\n1" * 51],
    "Close any open quotation": ['episode,a\n1,"' + "x" * 200_000],
}


@pytest.mark.parametrize("words", TABLES)
def test_a_table_past_a_limit_is_refused(file, words):
    for text in TABLES[words]:
        with pytest.raises(HeadwayError, match=words):
            table(file(text))


def test_a_spreadsheets_blank_rows_and_columns_do_not_count(file):
    titles, rows, *_ = table(file("".join(f"{r}{',' * 16384}\n" for r in ("episode,a", "1,2", ""))))
    assert (titles[:2], [cells[:2] for _, cells in rows]) == (["episode", "a"], [["1", "2"]])
    assert len(table(file("episode,a\n" + ",\n" * 400 + "1,2\n"))[1]) == 1


def test_a_long_number_is_no_time():
    with pytest.raises(HeadwayError, match=r"^here: cannot read '1{40}' as a time"):
        read_seconds("here", "1" * 100_000 + "x")


def multiplied(leaf, levels):
    lines = (f"- &a{n + 1} [{f'*a{n},' * 9}]" for n in range(levels))
    return "\n".join((f"- &a0 {leaf}", *lines))


DOCUMENTS = {
    "500 values": [multiplied("x", 30), multiplied("x" * 100_000, 2), "- a\n" * 501],
    "50 levels": [
        "[" * 100_000,
        "- " * 51 + "a",
        f"- &a {'[' * 30}{']' * 30}\n- {'[' * 30}*a{']' * 30}",
    ],
    "contains itself": ["&a [*a]", "&a {b: [*a]}"],
    "limit of 1 MB": ["# a\n" * 300_000],
}


@pytest.mark.parametrize("words", DOCUMENTS)
def test_yaml_past_a_limit_is_refused(file, words):
    for text in DOCUMENTS[words]:
        with pytest.raises(HeadwayError, match=words):
            YamlFile(file(text), "")


def test_aliases_within_the_limits_work(file):
    first, *_, last = YamlFile(file(multiplied("x", 2)), "").root.value
    assert last.value[8].value[8] is first


@pytest.mark.parametrize(
    ("text", "words"),
    [("[" * 51 + "]" * 51, "50 levels"), ('{"a":' * 60, "50 levels"), (str([0] * 101), "values")],
    ids=["lists", "objects", "wide"],
)
def test_json_past_a_limit_is_refused(file, text, words):
    for form in (text, text.encode("utf-16"), f'["\\\\", "\\"", {text}]'):
        with pytest.raises(ValueError, match=words):
            parse_json(form)


@given(st.recursive(st.text('[]{}",\\é').map(lambda text: text * 60), st.lists, max_leaves=5))
def test_brackets_in_json_strings_do_not_count(value):
    assert parse_json(json.dumps(value, ensure_ascii=False).encode("utf-8-sig")) == value


def test_arrays_that_inflate_or_claim_to_are_refused(monkeypatch):
    monkeypatch.setattr("headway.files.arrays.LIMITS", replace(LIMITS, bundle_file_bytes=MB))
    inflating, lying, many, header = (io.BytesIO() for _ in range(4))
    np.savez_compressed(inflating, a=np.zeros(MB, np.uint8), b=np.zeros(9))
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**14,)}
    )
    with zipfile.ZipFile(lying, "w") as archive:
        archive.writestr("a.npy", header.getvalue())
    np.savez(many, *range(1001))
    for data, words in ((inflating, "1 MB"), (lying, "no whole"), (many, "1,000"), (header, "no ")):
        with pytest.raises(ValueError, match=words):
            unpack_arrays(data.getvalue())


def test_weights_with_a_huge_header_or_size_are_refused(tmp_path):
    with (path := tmp_path / "a.safetensors").open("wb") as sparse:
        sparse.write((90 * MB).to_bytes(8, "little"))
        sparse.truncate(100 * MB)
    with pytest.raises(HeadwayError, match="its header is over the limit of 4 MB"):
        check_safetensors(path)
    with pytest.raises(HeadwayError, match="it is over the limit of 50 MB"):
        check_safetensors(path, 50 * MB)


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    for limit in astuple(LIMITS):
        assert re.search(rf"(?<![\d,])({limit:,}(?![\d]|,\d)|{limit / MB:g} MB)", page), limit


def test_a_file_that_grows_as_it_is_opened_is_read_whole_or_refused(tmp_path, monkeypatch):
    (path := tmp_path / "growing").write_bytes(b"a")
    earlier = path.stat()
    path.write_bytes(b"abcdef")
    monkeypatch.setattr(Path, "stat", lambda *_, **__: earlier)
    assert read_bytes(path, 6) == b"abcdef"
    with pytest.raises(TooLargeError):
        read_bytes(path, 5)
