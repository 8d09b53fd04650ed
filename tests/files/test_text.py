import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headway import HeadwayError
from headway.files.text import decode_text, read_text

WESTERN = ["a", "é", "café", "Größe", "90°", "5\u00d73", "½", "€5", "l\u2019été", "ÉTÉ àéîõü"]
OTHER = ["立方体をトレイに入れる。", "把方块放进托盘", "큐브", "Ящик", "✓", "👍"]
FORMS = ["{}", "a: {}\n", "episode;task\r\n1;{}\r\n", "1,ok\n" * 2000 + "2,{}\n"]
UNICODE = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]


@pytest.fixture
def read(tmp_path):
    def text_of(data):
        (tmp_path / "file").write_bytes(data)
        return read_text(tmp_path / "file")

    return text_of


@pytest.mark.parametrize(("bom", "encoding"), UNICODE)
def test_unicode_reads_as_written_at_any_length(read, bom, encoding):
    for text in ["", *(form.format(word) for form in FORMS for word in WESTERN + OTHER)]:
        assert read(bom + text.encode(encoding)) == text


def test_windows_1252_reads_as_written_at_any_length(read):
    for text in (form.format(word) for form in FORMS for word in WESTERN):
        assert read(text.encode("cp1252")) == text


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk"])
def test_another_encoding_garbles_only_what_is_not_ascii(read, encoding):
    data = "episode,note\n1,入れる。\n".encode(encoding)
    header, row = read(data).splitlines()
    assert (header, row[:2], row.isprintable()) == ("episode,note", "1,", True)


def test_an_encoding_named_in_the_text_is_ignored(read):
    for name in ("# charset: windows-1252", '<?xml version="1.0" encoding="koi8-r"?>'):
        text = f"{name}\ntask: 2\u00b0\n"
        assert read(text.encode()) == read(text.encode("cp1252")) == text


@pytest.mark.parametrize(("bom", "encoding"), [*UNICODE, (b"", "cp1252")])
def test_decoding_changes_nothing_and_names_the_encoding(bom, encoding):
    text = "caf\u00e9\r\n\x1a  " + ("" if encoding == "cp1252" else "e\u0301\ufeff ")
    decoded, codec = decode_text(bom + text.encode(encoding))
    assert (decoded, codecs.lookup(codec).name) == (text, encoding)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([bom for bom, _ in UNICODE]), st.binary(max_size=12))
def test_any_bytes_are_written_back_as_they_were_and_no_detector_is_asked(bom, body):
    with pytest.MonkeyPatch.context() as patch:
        for detector in ("chardet_dammit", "_chardet_dammit"):  # Its name before and from 4.13.
            patch.setattr(f"bs4.dammit.{detector}", pytest.fail, raising=False)
        text, codec = decode_text(bom + body)
    marks = [mark for mark, _ in UNICODE] + [codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE]
    assert bom + body in [mark + text.encode(codec) for mark in marks]


def test_accents_are_composed_and_marks_are_dropped(read):
    assert read("\ufeffcafe\u0301\n\ufeffb\n\x1a".encode()) == "café\nb\n"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(HeadwayError, match=r"Cannot read .*absent\.csv"):
        read_text(tmp_path / "absent.csv")
