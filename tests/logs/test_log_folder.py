"""Writers that share a folder, a clock that is wrong, and files that go."""

import errno
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest

from headway import Monitor, Session
from headway.logs.config import LOG
from headway.logs.log_folder import LogFolder
from headway.logs.log_format import EVENTS, STATE
from headway.recordings.formats.log import Log, read_topics
from headway.shipped import DEMO_BUNDLE
from tests.logs.reading import wait_for, written

NOISE = np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)
SMALL = 2.5e-4
"""A budget for about eight episodes of one frame of noise."""


@pytest.fixture
def set_clock(monkeypatch):
    def stop_at(year):
        class Stopped(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime(year, 1, 1, tzinfo=timezone.utc)

        monkeypatch.setattr("headway.session.session.datetime", Stopped)

    return stop_at


def episode(session, image=NOISE):
    name = session.start()
    session.step(image, 0)
    session.stop()
    return name


def stems(folder):
    return {path.stem for path in folder.iterdir()}


def test_sessions_that_share_a_folder_and_a_time_keep_every_episode(tmp_path, set_clock):
    set_clock(2030)
    with Session(log=tmp_path, tag="a") as one, Session(log=tmp_path, tag="b") as other:
        tags = {episode(each, NOISE[:8]): each.tag for _ in range(10) for each in (one, other)}
    with Session(log=tmp_path, tag="after a restart") as session:
        tags[episode(session)] = session.tag
    assert len(tags) == 21
    assert {path.stem: Log(path).about["tag"] for path in tmp_path.iterdir()} == tags


@pytest.mark.slow
def test_processes_that_share_a_folder_keep_every_episode(tmp_path):
    code = (
        "import sys, numpy, datetime, headway.session.session as s\n"
        "class Stopped(datetime.datetime): now = lambda zone: Stopped(2030, 1, 1, tzinfo=zone)\n"
        "s.datetime = Stopped\n"
        "with s.Session(log=sys.argv[1], tag=sys.argv[2]) as session:\n"
        "    print(flush=True); input()\n"
        "    for _ in range(40): session.start(); session.step(numpy.ones((9, 9, 3), 'uint8'), 0)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", code, tmp_path, t], **pipes) for t in "ab"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    for writer in writers:
        writer.communicate()
    assert sorted(Log(path).about["tag"] for path in tmp_path.iterdir()) == sorted("ab" * 40)


@pytest.mark.slow
@pytest.mark.parametrize("copied", [False, True])
def test_the_budget_deletes_what_was_written_first_whatever_the_clock(
    monitor, tmp_path, set_clock, copied
):
    folder, names = tmp_path / "logs", []
    for year in (2030, 1970, 2031, 1971):
        set_clock(year)
        with Session(monitor, log=folder, log_budget=SMALL) as session:
            names += [episode(session) for _ in range(3)]
        for path in folder.iterdir():
            os.utime(path, (0, 1e9 - names.index(path.stem)))
        folder = shutil.copytree(folder, tmp_path / str(year)) if copied else folder
        assert stems(folder) == set(names[-len(stems(folder)) :])
    assert 4 < len(stems(folder)) < 10


@pytest.mark.slow
def test_many_writers_keep_the_budget_together(tmp_path):
    sessions = [
        Session(Monitor.load(DEMO_BUNDLE), log=tmp_path, log_budget=SMALL) for _ in range(12)
    ]
    for session in sessions:
        session.start()
        written(session)
    for session in sessions:
        session.step(NOISE, 0)
        session.close()
    assert SMALL * 5e8 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= SMALL * 1e9


def push_out(path):
    with Session(Monitor.load(DEMO_BUNDLE), log=path.parent, log_budget=SMALL) as other:
        for _ in range(12):
            episode(other)


@pytest.mark.parametrize(
    "lose",
    [Path.unlink, lambda path: shutil.rmtree(path.parent), push_out, lambda p: os.truncate(p, 0)],
)
def test_a_running_log_that_goes_is_reported_and_the_rest_is_kept(monitor, tmp_path, lose, caplog):
    with Session(monitor, log=tmp_path) as session:
        name = session.start()
        session.step(NOISE, 0)
        written(session)
        lose(tmp_path / f"{name}.mcap")
        assert f"{name}.mcap was deleted" in wait_for(lambda: session.log_error)
        session.step(NOISE, 1)
        episode(session)
    assert (session.log_error, caplog.text.count("was deleted while")) == (None, 1)
    _, (_, state), (_, stop) = read_topics(tmp_path / f"{name}.2.mcap", STATE, EVENTS)
    assert (state.elapsed, stop.kind) == (1, "stop")


@pytest.mark.parametrize("how", ["deleted", "moved"])
def test_a_log_that_goes_just_before_its_end_is_reported(tmp_path, how):
    with Session(log=tmp_path / "logs") as session:
        path = tmp_path / f"logs/{session.start()}.mcap"
        written(session)
        path.unlink() if how == "deleted" else path.rename(tmp_path / "kept.mcap")
    assert f"was {how}" in session.log_error
    assert how == "deleted" or list(read_topics(tmp_path / "kept.mcap", EVENTS))[-1][1].number == 2


def test_a_folder_that_is_moved_is_not_taken_for_a_broken_disk(tmp_path):
    with Session(log=tmp_path / "logs") as session:
        session.start()
        written(session)
        (tmp_path / "logs").rename(tmp_path / "kept")
    assert "was moved" in session.log_error


def test_a_disk_that_hangs_holds_up_no_episode(tmp_path, monkeypatch):
    back, reserve = threading.Event(), LogFolder.reserve
    monkeypatch.setattr("headway.logs.episode_log.LOG", replace(LOG, name_wait=0.01))
    monkeypatch.setattr(LogFolder, "reserve", lambda *given: back.wait(60) and reserve(*given))
    with Session(log=tmp_path) as session:
        for _ in range(2):
            episode(session)
        assert not stems(tmp_path)
        back.set()
    assert [len(list(read_topics(path, STATE))) for path in tmp_path.iterdir()] == [2, 2]


def test_a_name_that_a_killed_writer_reserved_is_freed_in_time(tmp_path):
    old, new = (tmp_path / f".2020010{day}-000000-000.mcap" for day in (1, 2))
    for path in (old, new):
        path.touch()
    os.utime(old, (0, 0))
    with Session(log=tmp_path) as session:
        episode(session)
    assert (old.exists(), new.exists()) == (False, True)


@pytest.mark.parametrize(
    ("number", "remedy"),
    [
        (errno.ENOSPC, "Free some space"),
        (errno.EACCES, "Let this user write"),
        (errno.EROFS, "Mount that disk"),
        (errno.EIO, "Check that disk"),
    ],
)
def test_each_fault_of_the_disk_has_its_own_remedy(tmp_path, monkeypatch, number, remedy):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    with Session(log=tmp_path) as session:
        with monkeypatch.context() as patch:
            patch.setattr(os, "pwrite", fail)
            episode(session)
            written(session)
        assert f"{os.strerror(number)}. {remedy}" in session.log_error
        name = episode(session)
    assert (session.log_error, stems(tmp_path)) == (None, {name})


def test_a_file_in_the_folders_place_is_named_and_moving_it_helps(tmp_path):
    with Session(log=tmp_path / "logs") as session:
        (tmp_path / "logs").touch()
        episode(session)
        assert "Move the file" in wait_for(lambda: session.log_error)
        written(session)
        (tmp_path / "logs").unlink()
        name = episode(session)
    assert (session.log_error, stems(tmp_path / "logs")) == (None, {name})


@pytest.mark.parametrize(("rate", "readings"), [(10, 20), (0, 3)])
def test_a_slow_disk_loses_frames_first_and_blames_log_rate_only_if_it_can_help(
    tmp_path, monkeypatch, rate, readings
):
    room = {"waiting_frames": 1e5, "waiting_readings": 1e6 if rate else 7000}
    monkeypatch.setattr("headway.logs.episode_log.LOG", replace(LOG, **room))
    stuck = threading.Event()
    with Session(log=tmp_path, log_rate=rate) as session:
        session.start()
        written(session)
        session._log._put(stuck.wait)
        for n in range(20):
            session.step(NOISE, n / 10)
        stuck.set()
    assert ("lower log_rate" in session.log_error) == bool(rate)
    assert len(list(read_topics(next(tmp_path.iterdir()), STATE))) == 1 + readings
