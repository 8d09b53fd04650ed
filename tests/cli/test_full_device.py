"""With no room for its output, a command says so once and leaves nothing half-written."""

import errno
import os
import resource
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
import zstandard

from headway import HeadwayError
from headway.cli.main import COMMANDS
from headway.files.outputs import staged
from headway.recordings.containers.bag_files import open_storage
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS

CLIP = DEMO_CLIPS / "stall.mp4"


@pytest.fixture
def full():
    with Path("/dev/full").open("w") as device:
        yield device


@contextmanager
def quota(size):
    """No file grows past `size`, which fails a write as a full disk does."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "dont_write_bytecode", True)  # An import would leave it cut off.
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(("lost", "other"), [("stdout", "stderr"), ("stderr", "stdout")])
@pytest.mark.slow
def test_python_adds_no_complaint_as_it_exits(full, lost, other):
    command = [sys.executable, "-m", "headway", "inspect", CLIP]
    done = subprocess.run(command, text=True, **{lost: full, other: subprocess.PIPE})
    told = getattr(done, other)
    assert (done.returncode, told.count("Cannot write"), "Exception" in told) == (2, 1, False)
    assert "No space left on device" in told.splitlines()[-1]


@pytest.mark.parametrize(
    "words", [("--help",), ("eval", DEMO_BUNDLE, CLIP), ("inspect", CLIP, "--json")], ids=str
)
def test_full_standard_output_is_an_error(headway, full, words):
    with redirect_stdout(full):
        assert "standard output: No space left" in headway(*words).refusal()


def test_full_standard_output_is_not_blamed_on_another_output(headway, full, tmp_path):
    with redirect_stdout(full):
        told = headway("score", DEMO_BUNDLE, CLIP, "--json", "--out", tmp_path / "out").refusal()
    assert ("standard output" in told, (tmp_path / "out").exists()) == (True, False)


def test_the_work_is_finished_without_standard_error_and_json_stays_clean(headway, full):
    whole = headway("inspect", CLIP, "--json").out
    with redirect_stderr(full):
        assert headway("inspect", CLIP, "--json")[:2] == (2, whole)


@pytest.mark.parametrize("redirect", [redirect_stdout, redirect_stderr])
def test_a_reader_that_has_gone_is_no_error(headway, redirect):
    gone, end = os.pipe()
    os.close(gone)
    with os.fdopen(end, "w") as pipe, redirect(pipe):
        assert headway("inspect", CLIP, "--json").code == 0


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "words",
    [("inspect", CLIP), ("score", DEMO_BUNDLE, CLIP), ("review", DEMO_BUNDLE, CLIP)],
    ids=lambda words: words[0],
)
def test_an_output_with_no_room_is_named_and_absent(headway, tmp_path, words):
    with quota(2000):
        code, _, err = headway(*words, "--out", tmp_path / "new/out.png")
    assert (code, err.count("error: "), list(tmp_path.iterdir())) == (2, 1, [])
    assert f"Cannot write {tmp_path}/new/out.png" in err


def test_an_output_with_no_room_even_for_its_lock_leaves_nothing(tmp_path, monkeypatch):
    def no_room(*_):
        raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))

    monkeypatch.setattr(Path, "open", no_room)
    with pytest.raises(HeadwayError, match="quota"), staged(tmp_path / "out"):
        pass
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("wrapper", [None, RuntimeError, HeadwayError])
def test_a_librarys_own_file_with_no_room_is_told_as_that(headway, monkeypatch, wrapper):
    def download(_):
        try:
            Path("/dev/full").write_text("weights")
        except OSError as error:
            if wrapper is None:
                raise
            raise wrapper("Check the network.") from error

    monkeypatch.setattr(COMMANDS["doctor"], "run", download)
    assert "No space left on device. Make room" in headway("doctor").refusal()


def test_a_bag_with_no_room_to_unpack_is_not_skipped_as_damaged(tmp_path):
    bag = tmp_path / "run.db3.zstd"
    bag.write_bytes(zstandard.compress(b"SQLite format 3\0" + bytes(100_000)))
    (tmp_path / "scratch").mkdir()
    with quota(2000), pytest.raises(HeadwayError, match="TMPDIR") as raised:
        open_storage(bag, lambda: tmp_path / "scratch")
    assert raised.type is HeadwayError
