"""`headway score --out`, and scoring at scale."""

import csv
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

from headway import Session
from headway.evaluation.scoring import Scorer
from headway.recordings.formats.video import write_video
from headway.shipped import DEMO_BUNDLE
from tests.recordings.writers import as_lerobot
from tests.scenes import clip, held

SCORE = "score", DEMO_BUNDLE


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("HEADWAY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def write_sparse(path, name):
    """A demo clip at a third of its rate, which is judged alike and sooner."""
    write_video(path, [image for _, image in clip(name)[::3]], 3, quality=15)


def sparse_clips(folder):
    folder.mkdir()
    for name in ("success", "stall", "dropped_object"):
        write_sparse(folder / f"{name}.mp4", name)
    return folder


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}


@pytest.mark.slow
def test_a_lerobot_set_gets_its_progress_and_its_lists_and_stays_as_it_was(headway, tmp_path):
    for name in ("success", "stall"):
        frames = held(clip(name)[0][1], 0, 1, 10) + clip(name) + held(clip(name)[-1][1], 0, 2, 10)
        write_video(tmp_path / f"{name}.mp4", [image for _, image in frames[:90]], 10, quality=17)
    videos = [tmp_path / f"{name}.mp4" for name in ("stall", "success")]
    data, out = as_lerobot(tmp_path / "set", videos, "place", frames=90), tmp_path / "out"
    before = contents(data)
    lines = headway(*SCORE, data, "--json", "--out", out).out.splitlines()
    progress = [value for line in lines for value in json.loads(line)["progress"]]
    sarm, frames = (pq.read_table(out / f"{name}.parquet") for name in ("sarm_progress", "frames"))
    assert list(map(str, sarm.schema.types)) == [*["int64"] * 3, "float", "float"]
    assert sarm["index"].to_pylist() == list(range(180))
    assert np.allclose([sarm["progress_sparse"], frames["progress"]], progress, atol=1e-5)
    keep, drop, trim = (
        json.loads((out / f"{n}.json").read_text()) for n in ("keep", "drop", "trim")
    )
    assert (keep, drop, list(trim)) == ([1], [0], ["1"])
    assert 5 <= trim["1"]["drop_n_first_frames"] == trim["1"]["from_index"] - 90 <= 13
    assert 10 <= trim["1"]["drop_n_last_frames"] == 180 - trim["1"]["to_index"] <= 28
    assert contents(data) == before
    assert "already exists" in headway(*SCORE, data, "--out", data).refusal()


def test_a_persons_outcome_decides_what_is_kept_and_names_stay_text(headway, tmp_path):
    (data := tmp_path / "data").mkdir()
    for name in ("=cmd", "#2"):
        write_sparse(data / f"{name}.mp4", "stall")
    (data / "episodes.csv").write_text("episode,outcome,labelled_by\n'=cmd,1,Person\n'#2,1,model")
    headway(*SCORE, data, "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out/keep.json").read_text()) == ["=cmd.mp4"]
    with (tmp_path / "out/episodes.csv").open() as file:
        rows = [(row["episode"], row["outcome"]) for row in csv.DictReader(file)]
    assert rows == [("'#2.mp4", "failure"), ("'=cmd.mp4", "success")]


@pytest.mark.slow
def test_a_label_that_the_monitor_disputes_is_never_kept_in_silence(headway, tmp_path):
    data = sparse_clips(tmp_path / "data")
    write_video(data / "dark.mp4", [np.zeros((32, 32, 3), np.uint8)] * 9, 10, quality=17)
    for name in ("episodes.csv", "episodes (1).csv"):
        rows = "success,failure,model\nstall,success,model\ndropped_object,success,"
        (data / name).write_text(f"episode,outcome,labelled_by\n{rows}")
    warnings = " ".join(headway(*SCORE, data, "--out", tmp_path / "out").err.split())
    assert json.loads((tmp_path / "out/keep.json").read_text()) == ["dropped_object.mp4"]
    assert "Keeping 1 episode(s) by your label against the monitor" in warnings
    assert "2 episode(s) whose label and the monitor disagree" in warnings
    assert "could not judge, such as dark.mp4" in warnings
    assert "(1).csv. Save it as CSV" in warnings


@pytest.mark.parametrize("at", [0, 30])
def test_a_logs_pause_is_no_stall_and_keeps_its_time_in_a_score(headway, tmp_path, at):
    logs, frames = tmp_path / "logs", clip("success")
    with Session(log=logs) as session:
        session.start()
        for number, (t, image) in enumerate(frames):
            session.step(image, t + 20 * (number > at))
            if number == at:
                session.pause()
                session.step(image, t + 20)
                session.resume()
        session.stop()
    events = json.loads(headway(*SCORE, logs, "--json").out)["events"]
    assert {event["kind"] for event in events} == {"subgoal_done", "success"}
    assert events[-1]["t"] > 20


@pytest.mark.slow
def test_processes_give_the_same_results_and_warnings(headway, tmp_path):
    data = sparse_clips(tmp_path / "data")
    (data / "cut.mp4").write_bytes(b"cut")
    alone, pooled = (headway(*SCORE, data, "--json", "--jobs", jobs) for jobs in (1, 2))
    assert alone == pooled
    assert "Skipping episode cut.mp4" in pooled.err


@pytest.mark.slow
def test_a_killed_run_resumes_and_notices_a_changed_file(headway, tmp_path, cache, monkeypatch):
    data = sparse_clips(tmp_path / "data")
    os.mkfifo(data / "z.mp4")  # Reading it never ends, so the kill comes before the run's end.
    command = [sys.executable, "-m", "headway", *SCORE, data, "--json", "--out", tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        first = [process.stdout.readline() for _ in range(3)]
        process.kill()
    assert not (tmp_path / "out").exists()
    (data / "z.mp4").unlink()
    shutil.copy(data / "success.mp4", data / "stall.mp4")
    scored, score = [], Scorer.__call__
    monkeypatch.setattr(
        Scorer, "__call__", lambda s, each: scored.append(each.name) or score(s, each)
    )
    again = headway(*SCORE, data, "--json").out.splitlines(keepends=True)
    assert (scored, again[0], again[2]) == (["stall.mp4"], first[0], first[2])
    assert not list(cache.rglob("*.json"))
