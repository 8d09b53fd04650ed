"""No figure and no rate rests on a monitor's own word, in any command."""

import json
import re
import shutil

import pytest

from headway import Monitor, Session
from headway.recordings.discovery import find_episodes
from headway.recordings.truth import first_attempt, judgeable, learnable
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip, noisy, write_toy

GOOD = [f"good{n}" for n in range(5)]


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    """Five successes, a stall, a success after a stall and a retry, and two interrupted runs."""
    folder, names = tmp_path_factory.mktemp("logs"), {}
    with Session(Monitor.load(DEMO_BUNDLE), log=folder) as session:

        def play(frames, since=0.0):
            for t, image in frames:
                session.step(image, since + t)

        for seed, name in enumerate(GOOD):
            names[session.start()] = name
            play((t, noisy(image, seed)) for t, image in clip("success")[::2])
            session.stop()
        for name in ("stall", "retried"):
            names[session.start()] = name
            play(clip("stall")[::2])
            if name == "retried":
                session.retry()
                play(clip("success")[::2], since=7)
            session.stop()
        for cause in ("shutdown", "clock_reset"):
            names[session.start()] = cause
            play(clip("success")[:10:2])
            session.stop("failure", cause=cause)  # As earlier releases logged it.
    for old, new in names.items():
        (folder / f"{old}.mcap").rename(folder / f"{new}.mcap")
    return folder


@pytest.fixture
def label(logged, tmp_path):
    """Gives the folder of logs, with these rows in its sheet."""
    folder = shutil.copytree(logged, tmp_path / "logs")

    def write(*rows):
        (folder / "episodes.csv").write_text("\n".join(["episode,outcome,false_alarms", *rows]))
        return folder

    return write


@pytest.fixture
def alarm(logged):
    return find_episodes([logged / "stall.mcap"])[0].source.alarms()[0].t


@pytest.mark.slow
@pytest.mark.parametrize("command", ["eval", "calibrate"])
def test_the_monitors_own_outcomes_test_nothing(headway, bundle, logged, command):
    assert "are a monitor's own" in headway(command, bundle, logged).refusal()
    assert read_bundle(bundle).calibration == read_bundle(DEMO_BUNDLE).calibration


@pytest.mark.slow
def test_eval_counts_only_what_a_person_said(headway, label):
    result = headway("eval", DEMO_BUNDLE, label("good0,failure", "stall,success"), "--json")
    figures = json.loads(result.out)
    assert (figures["episodes"], figures["balanced_accuracy"]) == (2, 0)
    assert "Leaving out 5 episode(s) whose outcome is a monitor's own" in result.err


@pytest.mark.slow
@pytest.mark.parametrize("marked", [False, True])
def test_an_alarm_that_is_marked_false_finds_no_failure(headway, label, bundle, alarm, marked):
    good = [f"{name},ok" for name in GOOD]
    logs = label(f"stall,failure,{f'{alarm} s' * marked}", *good)
    one = logs, "--episodes", "stall", "--json"
    figures = json.loads(headway("eval", bundle, *one).out)
    [group] = json.loads(headway("compare", bundle, *one, "--by", "task").out)["groups"]
    assert figures["failures_found"] == {"count": int(not marked), "of": 1}
    assert (group["failures_by"][0]["cause"] == "no_headway") != marked
    # These successes are near twins, so their limits are tight, and give other alarms.
    marks = []
    while marked and len(marks) < 4:
        if not (found := re.search(r" 1 of 1 +at (\S+)", headway("calibrate", bundle, logs).out)):
            break
        marks.append(found[1])
        label(f"stall,failure,{';'.join(marks)}", *good)
    assert f" {int(not marked)} of 1 " in headway("calibrate", bundle, logs).out


@pytest.mark.slow
def test_calibrate_counts_the_falsely_alarmed_runs_and_no_retried_one(headway, label, bundle):
    good = [f"{name},success" for name in GOOD]
    result = headway("calibrate", bundle, label(*good))
    assert "does not cover the 2 run(s) that only the monitor has judged" in result.out
    clean = read_bundle(bundle)
    assert "needed a recovery" in headway("calibrate", bundle, label(*good, "retried,ok")).err
    assert read_bundle(bundle).profile == clean.profile
    headway("calibrate", bundle, label(*good, "stall,success"))
    assert (clean.calibration.episodes, read_bundle(bundle).calibration.episodes) == (5, 6)
    assert read_bundle(bundle).profile.thresholds.alarm > clean.profile.thresholds.alarm


@pytest.mark.slow
def test_a_marked_false_alarm_widens_the_limits_but_is_not_counted(headway, label, bundle, alarm):
    rows = [f"{name},success,," for name in GOOD] + [f"stall,success,monitor,{alarm} s"]
    sheet = label() / "episodes.csv"
    sheet.write_text("\n".join(["episode,outcome,labelled_by,false_alarms", *rows]))
    headway("calibrate", bundle, sheet.parent)
    new = read_bundle(bundle)
    assert (len(new.profile.peaks), new.calibration.episodes) == (6, 5)
    assert json.loads(headway("eval", bundle, sheet.parent, "--json").out)["episodes"] == 5


def test_a_retry_after_a_false_alarm_counts_up_to_that_retry(label, alarm):
    def kept(choose, false_alarm):
        logs = label("good0,success", f"retried,success,{false_alarm} s")
        return [each for each in choose(find_episodes([logs])) if each.name == "retried.mcap"]

    assert kept(learnable, alarm) == kept(judgeable, alarm - 1) == []
    [episode] = map(first_attempt, kept(judgeable, alarm))
    *_, last = episode.frames(episode.source.cameras)
    assert last.t == pytest.approx(clip("stall")[::2][-1][0], abs=0.01)


@pytest.mark.parametrize("replayed", [(), (DEMO_BUNDLE,)])
def test_an_interrupted_run_is_no_failure(headway, logged, replayed):
    words = *replayed, logged, "--episodes", "shutdown,clock_reset", "--by", "task", "--json"
    [group] = json.loads(headway("compare", *words).out)["groups"]
    assert (group["failures"], group["unknown"]) == (0, 2)


@pytest.mark.slow
def test_training_on_a_monitors_outcomes_promises_no_rate(headway, tmp_path, hastiest):
    write_toy(demos := tmp_path / "demos", range(4))
    rows = (f"take{n},success,{by}" for n, by in enumerate(("", "", "", "monitor")))
    (demos / "episodes.csv").write_text("\n".join(["episode,outcome,labelled_by", *rows]))
    result = headway("train", demos, "--out", tmp_path / "bundle")
    for text in (result.out, (tmp_path / "bundle/card.md").read_text()):
        assert "No false-alarm rate is promised" in text
        assert (" of 3" in text, "called" in text) == (True, True)
    assert len(read_bundle(tmp_path / "bundle").trained_on) == 4
