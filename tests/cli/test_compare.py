import json
import shutil
from datetime import date

import numpy as np
import pytest

from headway import Monitor, Session
from headway.recordings.formats.video import write_video
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from tests.scenes import clip, held


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("HEADWAY_CACHE", str(tmp_path / "cache"))


def groups(result):
    return {group["name"]: group for group in json.loads(result.out)["groups"]}


def counts(result):
    keys = "episodes", "successes", "unknown"
    return {name: [group[key] for key in keys] for name, group in groups(result).items()}


@pytest.mark.slow
def test_recordings_are_compared_by_a_column_of_their_sheet(headway, tmp_path):
    (data := tmp_path / "data").mkdir()
    for name in ("success", "dropped_object"):
        write_video(data / f"{name}.mp4", [image for _, image in clip(name)[::2]], 5, quality=15)
    write_video(data / "dark.mp4", [np.zeros((32, 32, 3), np.uint8)] * 4, 5, quality=17)
    rows = "success,[b] c\ndark,[b]\xa0 c\a\ndropped_object,'=a"
    (data / "episodes.csv").write_text(f"episode,Policy\n{rows}", "utf-8")
    result = headway("compare", DEMO_BUNDLE, data, "--by", "policy", "--json")
    assert counts(result) == {"=a": [1, 0, 0], "[b] c": [2, 1, 1]}
    dropped, best = groups(result).values()
    [failure] = dropped["failures_by"]
    assert (failure["subgoal"], failure["count"]) == ("carry", 1)
    assert (best["mean_progress"], best["time_to_success"]) == (1, pytest.approx(5, abs=1))
    assert [pair["names"] for pair in json.loads(result.out)["pairs"]] == [["=a", "[b] c"]]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """A success and a blind episode of one policy, and a false start of another."""
    folder, first = tmp_path_factory.mktemp("logs"), clip("success")[0][1]
    with Session(Monitor.load(DEMO_BUNDLE), log=folder) as session:
        for frames in (clip("success")[::3], [(0, first), (1, None)]):
            session.start(tag="moves")
            for t, image in frames:
                session.step(image, t)
            session.stop()
        session.start(tag="idle", cause="automatic")
        for t, image in held(first, 0, 2, rate=5):
            session.step(image, t)
        assert not session.episode
    return folder


@pytest.mark.parametrize("bundle", [(), (DEMO_BUNDLE,)])
def test_a_false_start_fails_and_a_blind_episode_is_unknown(headway, logs, bundle):
    result = headway("compare", *bundle, logs, "--by", "tag", "--json")
    assert counts(result) == {"idle": [1, 0, 0], "moves": [2, 1, 1]}
    failure = {"subgoal": "grasp", "cause": "never_started", "count": 1}
    assert groups(result)["idle"]["failures_by"] == [failure]


def test_logs_are_also_grouped_by_day_task_and_any_column(headway, logs, tmp_path):
    [day] = counts(headway("compare", logs, "--by", "day", "--json"))
    assert abs(date.fromisoformat(day) - date.today()).days <= 1
    tasks = counts(headway("compare", logs, "--by", "Task", "--json"))
    assert tasks == {"Put the cube in the tray": [3, 1, 1]}
    data = shutil.copytree(logs, tmp_path / "data")
    _, blind, idle = sorted(file.name for file in data.glob("*.mcap"))
    (data / "episodes.csv").write_text(f"episode,outcome,tag\n{blind},success,\n{idle},,Moves")
    code, out, err = headway("compare", data, "--by", "tag")
    assert [line.split()[:4] for line in out.splitlines()[2:4]] == [
        ["Moves", "0", "of", "1"],
        ["moves", "2", "of", "2"],
    ]
    assert (code, "'Moves' and 'moves' are two groups" in err) == (0, True)
    assert "1 of 3 outcomes are your own" in out
    assert "more trial(s) of each" in out
    result = headway("compare", data, "--by", "outcome", "--json")
    assert counts(result) == {"(none)": [2, 1, 0], "success": [1, 1, 0]}
    assert "2 episode(s) have nothing under 'outcome'" in result.err
    for day, name in (("13/04/2026", "2026-04-13"), ("03/04/2026", "03/04/2026")):
        (data / "episodes.csv").write_text(f"episode,date\n{blind},{day} 9:00\n{idle},{day} 9:05")
        result = headway("compare", data, "--by", "date", "--json")
        assert (counts(result)[name][0], "month first" in result.err) == (2, day == name)


def test_what_cannot_be_compared_is_refused_before_any_replay(headway, logs, tmp_path):
    assert "task, folder, tag, day" in headway("compare", logs, "--by", "policy").refusal()
    assert "Name a bundle first" in headway("compare", DEMO_CLIPS, "--by", "folder").refusal()
    rate = "--false-alarm-rate", 0.2
    assert "needs a replay" in headway("compare", logs, "--by", "tag", *rate).refusal()
    shutil.copy(DEMO_CLIPS / "stall.mp4", tmp_path)
    rows = "".join(f"stall,{n},{n + 1},p{n}\n" for n in range(101))
    (tmp_path / "episodes.csv").write_text(f"episode,start,end,policy\n{rows}")
    assert "at most 100" in headway("compare", DEMO_BUNDLE, tmp_path, "--by", "policy").refusal()


@pytest.mark.parametrize("words", [("compare", "--by", "task"), ("review",)])
def test_a_mistyped_bundle_is_not_only_taken_for_a_recording(headway, words):
    command, *options = words
    assert "Name a bundle there" in headway(command, "nowhere", DEMO_CLIPS, *options).refusal()
