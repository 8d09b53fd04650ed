import json
import re
import shutil
import sys

import numpy as np
import pytest

from headway.recordings.formats.video import write_video
from headway.runtime.bundle import open_bundle
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from tests.recordings.writers import raw, write_bag
from tests.scenes import clip, write_hesitant, write_toy


@pytest.mark.slow
def test_score_prints_what_the_monitor_says(headway, monitor):
    code, out, err = headway("score", DEMO_BUNDLE, DEMO_CLIPS, "--json")
    runs = {run["episode"]: run for run in map(json.loads, out.splitlines())}
    assert (code, "warning" in err, len(runs)) == (0, False, 3)
    steps = [(monitor.step(image, t), monitor.signals) for t, image in clip("stall")]
    readings, signals = zip(*steps, strict=True)
    assert runs["stall.mp4"] == {
        "episode": "stall.mp4",
        "outcome": "failure",
        "t": pytest.approx([reading.t for reading in readings], abs=1e-6),
        "progress": pytest.approx([reading.progress for reading in readings], abs=1e-6),
        "uncertainty": pytest.approx([reading.uncertainty for reading in readings], abs=1e-4),
        "success_probability": pytest.approx([r.success_probability for r in readings], abs=1e-4),
        "signals": {
            cause: pytest.approx([shares[cause] for shares in signals], abs=2e-3)
            for cause in signals[0]
        },
        "events": [
            {"t": pytest.approx(event.t, abs=1e-6), "kind": event.kind, "cause": event.cause}
            | {"place": {"camera": "camera", "x": event.place.x, "y": event.place.y}}
            for reading in readings
            for event in reading.events
        ],
    }
    for run in (runs["stall.mp4"], runs["dropped_object.mp4"]):
        alarm = next(event for event in run["events"] if event["kind"] in ("stall", "failure"))
        highest = np.max(list(run["signals"].values()), axis=0)
        assert run["t"][np.argmax(highest >= 1)] == alarm["t"]
        assert run["signals"][alarm["cause"]][run["t"].index(alarm["t"])] > 1
    assert np.max(list(runs["success.mp4"]["signals"].values())) < 1


@pytest.mark.slow
@pytest.mark.parametrize("command", ["score", "eval"])
def test_a_higher_false_alarm_rate_alarms_sooner_and_leaves_the_bundle(headway, bundle, command):
    text = (bundle / "bundle.json").read_text()
    words = command, bundle, DEMO_CLIPS, "--episodes", "stall*", "--json", "--false-alarm-rate"

    def first_alarm(rate):
        said = json.loads(headway(*words, rate).out)
        return said.get("alarm_time") or said["events"][0]["t"]

    assert first_alarm(0.9) < first_alarm(0.3) < first_alarm(0.025)
    assert "headway calibrate" in headway(*words, 0.01).refusal()
    assert (bundle / "bundle.json").read_text() == text


def test_a_bad_episode_is_skipped_and_names_stay_text(headway, tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"cut")
    shutil.copy(DEMO_CLIPS / "success.mp4", tmp_path / "[bold]b:smile:.mp4")
    code, out, err = headway("score", DEMO_BUNDLE, tmp_path)
    assert code == 0
    assert out.splitlines()[-1].split()[:2] == ["[bold]b:smile:.mp4", "success"]
    assert "warning: Skipping episode a.mp4" in err


@pytest.mark.slow
def test_eval_reports_figures_controls_and_the_clock(headway):
    report = json.loads(headway("eval", DEMO_BUNDLE, DEMO_CLIPS, "--json").out)
    assert (report["episodes"], report["trained_on"], report["balanced_accuracy"]) == (3, 0, 1)
    assert (report["failures_found"], report["wrong"]) == ({"count": 2, "of": 2}, [])
    for control in ("stopped_holds", "stopped_stalls", "rewound_falls"):
        assert (report[control]["count"], report["clock"][control]["count"]) == (1, 0)


@pytest.mark.slow
def test_evals_json_keeps_its_released_keys_and_says_what_the_failures_completed(headway):
    report = json.loads(headway("eval", DEMO_BUNDLE, DEMO_CLIPS, "--json").out)
    figures = """order successes_called failures_called balanced_accuracy false_successes
        calibration_error false_alarms failures_found alarm_time median_delay early_alarms
        half_is_no_success stopped_holds stopped_stalls rewound_falls verdicts"""
    verdict = """episode truth outcome order success_probability ever_succeeded ever_blind alarm_at
        half_succeeded stopped_gain stopped_stalled rewound_loss onset found delay early_alarm"""
    assert report.keys() >= report["clock"].keys() >= set(figures.split())
    assert report["verdicts"][0].keys() >= set(verdict.split())
    assert [len(each["completed"]) for each in report["verdicts"]] == [0, 0, 3]
    said = "Completed at the end of the 2 failure(s): grasp in 0, carry in 0, place in 0."
    assert said in headway("eval", DEMO_BUNDLE, DEMO_CLIPS).out


@pytest.mark.slow
def test_eval_gives_each_subgoals_error_against_its_marks(headway, tmp_path):
    shutil.copy(DEMO_CLIPS / "success.mp4", tmp_path)
    (tmp_path / "episodes.csv").write_text(
        "episode,outcome,subgoal:grasp,subgoal:carry,subgoal:place\nsuccess.mp4,1,0.4,3.2,4.5"
    )
    grasp, carry, _ = json.loads(headway("eval", DEMO_BUNDLE, tmp_path, "--json").out)["subgoals"]
    assert (grasp["on_time"], carry["on_time"]) == ({"count": 0, "of": 1}, {"count": 1, "of": 1})
    assert grasp["errors"] == pytest.approx([1.5], abs=0.4)
    assert re.search(r"grasp +0 of 1 within .* late", headway("eval", DEMO_BUNDLE, tmp_path).out)


@pytest.mark.slow
def test_eval_names_and_reviews_only_what_it_got_wrong(headway, tmp_path):
    (data := tmp_path / "data").mkdir()
    for name, shows in (("mislabelled", "success"), ("rightly", "stall")):
        write_video(data / f"{name}.mp4", [image for _, image in clip(shows)[::2]], 5, quality=15)
    (data / "episodes.csv").write_text("episode,outcome\nmislabelled,failure\nrightly,failure")
    words = "eval", DEMO_BUNDLE, data, "--out", tmp_path / "out"
    out = headway(*words).out
    assert out.splitlines()[-1].split()[:3] == ["mislabelled.mp4", "failure", "success"]
    assert "rightly" not in out
    assert len(list(tmp_path.glob("out/episodes/*.mp4"))) == 1
    assert "mislabelled.mp4" in (tmp_path / "out/index.html").read_text()
    assert "already exists" in headway(*words).refusal()
    [wrong] = json.loads(headway(*words[:3], "--json", "--episodes", "0").out)["wrong"]
    mistakes = ["wrong_outcome", "false_success", "missed_failure"]
    assert (wrong["episode"], wrong["mistakes"]) == ("mislabelled.mp4", mistakes)


def test_eval_leaves_out_what_it_cannot_measure(headway):
    out = headway("eval", DEMO_BUNDLE, DEMO_CLIPS / "stall.mp4").out
    assert "Failures called" in out
    assert "balanced accuracy" not in out


@pytest.mark.parametrize("command", ["score", "eval", "calibrate", "train"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.mp4", "does not exist"),
        ("cut.mp4", "cut off"),
        ("notes.txt", "not a recording"),
        ("empty", "no recordings"),
        ("depth.bag", "depth images"),
        ("two.bag", "several cameras"),
    ],
)
def test_bad_data_gets_one_message(headway, bundle, tmp_path, command, name, cause):
    (tmp_path / "cut.mp4").write_bytes((DEMO_CLIPS / "success.mp4").read_bytes()[:20000])
    (tmp_path / "notes.txt").touch()
    (tmp_path / "empty").mkdir()
    depth, colour = raw(np.zeros((4, 4), np.uint16), "16UC1"), raw(clip("success")[0][1])
    write_bag(tmp_path / "depth.bag", "ros1", [("/depth", 0, 0, depth)])
    write_bag(tmp_path / "two.bag", "ros1", [(f"/camera{n}", 0, 0, colour) for n in (1, 2)])
    data, out = tmp_path / name, tmp_path / "out"
    result = headway(command, *([data, "--out", out] if command == "train" else [bundle, data]))
    assert name in result.refusal()
    assert cause in result.refusal()
    *progress, last = result.err.splitlines()
    assert (last, progress[1:]) == (result.refusal(), [])
    assert all(re.fullmatch(r"\w+ing\.\.\.", line) for line in progress)
    assert not out.exists()


def test_the_node_shows_how_to_pass_parameters(headway):
    assert "--ros-args -p bundle:=PATH" in headway("node", "--bundle", DEMO_BUNDLE).refusal()


@pytest.mark.slow
def test_eval_says_when_the_bundle_is_blind(headway, tmp_path):
    assert "goes blind in 1 episode" in headway("eval", DEMO_BUNDLE, write_toy(tmp_path, [0])).err


def test_a_missing_extra_is_named(headway, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert "needs rclpy. Source your ROS 2" in headway("play", DEMO_CLIPS).refusal()


@pytest.fixture(scope="module")
def hesitant(tmp_path_factory):
    """Successes by a policy that stops to think half way."""
    return write_hesitant(tmp_path_factory.mktemp("hesitant"), seconds=4)


@pytest.mark.slow
def test_calibrate_learns_a_policys_pauses(headway, bundle, hesitant):
    assert "stall at" in headway("score", bundle, hesitant, "--episodes", "0").out
    code, out, err = headway("calibrate", bundle, hesitant)
    assert code == 0
    assert "support a false-alarm rate of 16.7%, not 5%" in err
    assert "stall at" not in headway("score", bundle, hesitant).out
    card = (bundle / "card.md").read_text()
    assert out.splitlines()[2] in card
    assert "16.67% (the bundle's)" in out
    assert (card.count("## Alarms"), card.count("## Subgoals")) == (1, 1)
    assert open_bundle(bundle)[0].calibration.cross_validated is False


@pytest.mark.slow
def test_calibrate_shows_what_each_rate_catches(headway, bundle, hesitant):
    out = headway("calibrate", bundle, hesitant, DEMO_CLIPS, "--episodes", "*.mp4").out
    rows = [re.split(r"\s{2,}", line.strip()) for line in out.splitlines() if " of 6 " in line]
    assert [row[0] for row in rows] == ["20%", "14.29% (the bundle's)"]
    assert all(re.fullmatch("[12] of 2", row[2]) for row in rows)


@pytest.mark.slow
def test_calibrate_refuses_too_few_or_foreign_episodes_and_changes_nothing(
    headway, bundle, hesitant, tmp_path
):
    before = {file: file.read_bytes() for file in bundle.iterdir()}
    assert "only 4" in headway("calibrate", bundle, hesitant, "--episodes", "0-3").refusal()
    assert "blind" in headway("calibrate", bundle, write_toy(tmp_path / "toy", range(5))).refusal()
    assert {file: file.read_bytes() for file in bundle.iterdir()} == before


@pytest.mark.slow
def test_the_demo_runs_without_ros_and_overwrites_nothing(headway, monkeypatch, tmp_path):
    monkeypatch.setattr("headway.cli.commands.demo.find_spec", lambda name: None)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "headway-demo.png").write_text("mine")
    code, out, err = headway("demo")
    assert (code, out.count("outcome success"), out.count("outcome failure")) == (0, 1, 2)
    assert "without the node" in err
    assert (tmp_path / "headway-demo-2.png").read_bytes().startswith(b"\x89PNG")
    assert "already exists" in headway("demo", "--out", "headway-demo.png").refusal()


def test_what_cannot_be_reviewed_is_refused(headway, tmp_path):
    out = "--out", tmp_path / "out"
    assert "Choose with --camera" in headway("review", DEMO_CLIPS, "--camera", "x", *out).refusal()
    assert "Name the recordings" in headway("review", DEMO_BUNDLE, *out).refusal()
    assert "before the recordings" in headway("review", DEMO_CLIPS, DEMO_BUNDLE, *out).refusal()
    assert (
        "already exists"
        in headway("review", DEMO_BUNDLE, DEMO_CLIPS, "--out", DEMO_CLIPS).refusal()
    )
    assert not list(tmp_path.iterdir())
