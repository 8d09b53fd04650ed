import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from headway.recordings.discovery import find_episodes
from headway_export.labelling.labels import open_labels
from headway_export.teachers import Teacher
from tests.export.conftest import TASK, TRUTH, combined, outcomes
from tests.scenes import write_toy


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The episodes that `red` has judged since the last call."""
    monkeypatch.setenv("RED_LOG", str(log := tmp_path / "red.log"))

    def since():
        names = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return names

    return since


def test_a_third_partys_teacher_writes_a_label_file_that_teaches(headway, unlabelled, ask_teachers):
    result = headway("label", unlabelled, "--teacher", "red:names=yes", "--task", TASK)
    assert "Asking red" in result.err
    assert "14 model-labelled" in result.out
    assert f"Called a success (8): {', '.join(list(TRUTH)[:8])}\n" in result.out
    written = json.loads(Path("red.labels.json").read_text())
    assert written["format_version"] == 1
    Path("sorted.json").write_text(json.dumps(written, sort_keys=True))
    audits = ask_teachers("sorted.json")
    assert (outcomes(audits), combined(audits).subgoals) == (TRUTH, ("lift", "drop"))


def test_the_episodes_that_a_teacher_was_tuned_on_do_not_test_it(
    headway, unlabelled, ask_teachers, monkeypatch
):
    monkeypatch.setattr(Teacher, "was_tuned_on", lambda _, clip: TRUTH[clip.episode] == "failure")
    result = headway("label", unlabelled, "--teacher", "red", "--task", TASK, "--jobs", 1)
    known = [replace(each, outcome=TRUTH[each.name]) for each in find_episodes([unlabelled])]
    [found] = ask_teachers("red.labels.json", episodes=known)
    assert (found.known, found.separation, found.dropped) == (8, None, False)
    assert "beside the 6 that it was tuned on" in result.out


def test_labels_for_another_task_are_warned_of(headway, unlabelled, ask_teachers, capfd):
    headway("label", unlabelled, "--teacher", "red", "--task", "wave", "--episodes", "0-1")
    ask_teachers("red.labels.json")
    warnings = capfd.readouterr().err
    assert f"red was asked about 'wave', not '{TASK}'" in warnings
    assert "no label for 12 of the episodes" in warnings


def test_a_label_file_of_format_1_opens():
    [label] = open_labels(Path(__file__).with_name("format1.json")).episodes
    assert (label.opinion.success, label.opinion.subgoals) == (0.9, {"lift": 1.0, "drop": None})
    assert label.opinion.preferences[0].better.t == 2
    assert label.controls["frozen"].abstention == "too dark"


def test_a_label_file_is_written_with_the_keys_of_format_1():
    stored = Path(__file__).with_name("format1.json")
    open_labels(stored).save(Path("again.json"))
    old, new = (json.loads(path.read_text()) for path in (stored, Path("again.json")))
    for whole in (old, new):  # The stored control leaves its defaults out.
        assert whole["episodes"][0].pop("controls")["frozen"]["abstention"] == "too dark"
    assert new == old


def test_an_output_that_cannot_be_written_is_refused_before_any_question(
    headway, unlabelled, asked
):
    Path("file").touch()
    assert (
        "Cannot write"
        in headway("label", unlabelled, "--teacher", "red", "--out", "file/a").refusal()
    )
    assert not asked()


@pytest.mark.slow
def test_answers_are_cached_by_content(headway, tmp_path, asked):
    data = write_toy(tmp_path / "data", range(2))
    assert headway("label", data, "--teacher", "red").code == 0
    assert asked()
    moved = shutil.copytree(data, tmp_path / "moved")
    (moved / "take0.mp4").rename(moved / "renamed.mp4")
    assert headway("label", moved, "--teacher", "red", "--out", "b.json").code == 0
    assert asked() == []
    (write_toy(data, [9]) / "take9.mp4").replace(data / "take1.mp4")
    assert headway("label", data, "--teacher", "red", "--out", "c.json").code == 0
    assert set(asked()) == {"take1.mp4"}
    for other in (["red:names=yes"], ["red", "--task", "other"]):
        headway("label", data, "--teacher", *other, "--out", f"{len(other)}.json")
        assert set(asked()) == {"take0.mp4", "take1.mp4"}


@pytest.mark.slow
def test_worker_processes_give_the_same_labels(headway, unlabelled, monkeypatch):
    for jobs in ("1", "2"):
        monkeypatch.setenv("HEADWAY_CACHE", f"cache{jobs}")
        headway("label", unlabelled, "--teacher", "red", "--jobs", jobs, "--out", f"{jobs}.json")
    assert Path("1.json").read_text() == Path("2.json").read_text()


@pytest.mark.slow
def test_a_killed_run_resumes_even_from_a_damaged_cache(headway, unlabelled, asked, plugins):
    paths = os.pathsep.join([str(plugins), str(Path(__file__).parents[3])])
    env = os.environ | {"RED_DIES_AT": "take3.mp4", "PYTHONPATH": paths}
    command = [sys.executable, "-m", "headway", "label", unlabelled, "--teacher", "red"]
    assert subprocess.run(command, env=env, check=False).returncode == -signal.SIGKILL
    assert (len(asked()), list(Path().iterdir())) == (4, [])
    next(Path(os.environ["HEADWAY_CACHE"]).rglob("*.json")).write_text("{")
    assert headway("label", unlabelled, "--teacher", "red").code == 0
    again = asked()
    assert again[1:12] == [f"take{n}.mp4" for n in range(3, 14)]
    assert len(open_labels(Path("red.labels.json")).episodes) == 14


def test_labels_that_would_be_lost_are_not_replaced(headway, unlabelled):
    assert headway("label", unlabelled, "--teacher", "red", "--episodes", "0-2").code == 0
    assert "exists" in headway("label", unlabelled, "--teacher", "red", "--episodes", "0").refusal()
    assert len(open_labels(Path("red.labels.json")).episodes) == 3
    assert headway("label", unlabelled, "--teacher", "red", "--episodes", "0-3").code == 0


@pytest.mark.slow
def test_another_days_episodes_of_the_same_names_are_not_taken_for_these(headway, tmp_path):
    one, other = (
        write_toy(tmp_path / "a", range(5)),
        write_toy(tmp_path / "b", range(5), misses=True),
    )
    assert headway("label", one, "--teacher", "red").code == 0
    assert "would lose" in headway("label", other, "--teacher", "red").refusal()
    result = headway("train", other, "--teacher", "red.labels.json", "--out", "out")
    assert "for none of these" in result.refusal()


def test_episodes_of_one_name_keep_their_own_labels(headway, tmp_path):
    folders = write_toy(tmp_path / "a", [0]), write_toy(tmp_path / "b", [0], misses=True)
    headway("label", *folders, "--teacher", "red")
    assert [e.opinion.success for e in open_labels(Path("red.labels.json")).episodes] == [1, 0]


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        ("nobody", "Choose from"),
        ("missing", "does not load"),
        ("opinion", "is no teacher"),
        ("dice:sed=1", "any of seed"),
        ("dice:seed=x", "a whole number"),
        ("red:names=maybe", "yes or no"),
        ("program", "needs the option file"),
        ("program:file=nowhere.py", "nowhere.py"),
        ("topreward:url=http://127.0.0.1:1", "its model"),
        ("topreward:model=x,size=3", "size cannot be 3"),
        ("topreward:model=x", "--task"),
        ("sloppy:fault=raises", "take0.mp4: ZeroDivisionError"),
        ("sloppy:fault=import", "toy_teachers.py, line"),
        ("sloppy:fault=start", "as it started"),
        ("sloppy:fault=none,size=big", "a whole number"),
        ("sloppy:fault=none", "must return an Opinion"),
        ("sloppy:fault=short", "must return an Opinion"),
        ("sloppy:fault=nan", "not a finite number"),
        ("sloppy:fault=percent", "between 0 and 1"),
    ],
)
def test_a_wrong_teacher_is_refused(headway, unlabelled, teacher, cause):
    assert cause in headway("label", unlabelled, "--teacher", teacher).refusal()
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": 1', '"format_version": 2', "Upgrade Headway"),
        ('"episodes"', '"runs"', "lacks 'episodes'"),
        ('"success"', '"sucess"', "unknown key 'sucess'"),
        ("0.9", "NaN", "between 0 and 1"),
        ("[0, 1, 2]", "[0, 2]", "a number for each time"),
        ("{", "", "damaged"),
        ("", "", "for none of these episodes"),
    ],
)
def test_a_wrong_label_file_is_refused(headway, unlabelled, old, new, cause):
    text = Path(__file__).with_name("format1.json").read_text()
    Path("bad.json").write_text(text.replace(old, new, 1))
    assert cause in headway("train", unlabelled, "--teacher", "bad.json", "--out", "out").refusal()
    assert not Path("out").exists()
