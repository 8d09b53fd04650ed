"""Another program's write is never lost, at whatever moment it comes."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from headway.files.shared_file import BusyError, replace_unchanged


@pytest.mark.parametrize("finishes", [True, False])
def test_a_write_that_begins_just_before_the_rename_is_kept(tmp_path, monkeypatch, finishes):
    (path := tmp_path / "a").write_bytes(b"old")
    rename = Path.replace
    with ExitStack() as stack:

        def write_first(source, target):
            monkeypatch.setattr(Path, "replace", rename)
            file = stack.enter_context(path.open("ab"))
            file.write(b" and theirs")
            if finishes:
                file.close()
            rename(source, target)

        monkeypatch.setattr(Path, "replace", write_first)
        with pytest.raises(BusyError):
            replace_unchanged(path, b"old", b"ours")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old and theirs"]


@pytest.mark.parametrize("old", [None, b"older"])
def test_a_file_that_has_changed_since_it_was_read_stays(tmp_path, old):
    (path := tmp_path / "a").write_bytes(b"theirs")
    with pytest.raises(BusyError):
        replace_unchanged(path, old, b"ours")
    assert path.read_bytes() == b"theirs"


def test_a_replaced_file_keeps_its_rights(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    path.chmod(0o660)
    replace_unchanged(path, b"old", b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o660)
