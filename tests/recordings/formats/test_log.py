"""A log's pauses take no time in training, calibration or evaluation."""

import json
import shutil
from dataclasses import astuple

import numpy as np
import pytest

from headway import Monitor, Session
from headway.recordings.discovery import find_episodes
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip, noisy, number_of, numbered

WAITS = {
    "with frames": [("pause", "a"), 1, 1, 1, ("resume", "a")],
    "without frames": [("pause", "a"), ("resume", "a"), None],
    "with frames that stop": [("pause", "a"), 1, ("resume", "a"), None],
    "for two causes": [("pause", "a"), 1, ("pause", "b"), 1, ("resume", "a"), 1, ("resume", "b")],
}


def record(session, frames, waits):
    """A wait follows its frame. In it, 1 is a frame and None is silence, for 7 s each."""
    session.start()
    late = 0
    for number, (t, image) in enumerate(frames):
        session.step(image, t + late, {"elbow": number})
        for each in waits.get(number, ()):
            if isinstance(each, tuple):
                getattr(session, each[0])(cause=each[1])
            else:
                late += 7
                if each:
                    session.step(image // 2, t + late, {"elbow": -1})
    session.stop()


@pytest.mark.parametrize("wait", WAITS)
@pytest.mark.parametrize("after", [[0], [4], [2, 3, 7], [9]])
def test_frames_and_joints_go_on_as_if_there_were_no_pause(tmp_path, wait, after):
    with Session(log=tmp_path) as session:
        record(
            session, [(n / 5, numbered(n)) for n in range(10)], dict.fromkeys(after, WAITS[wait])
        )
    [episode] = find_episodes([tmp_path])
    frames = list(episode.frames(["/camera"], joints=True))
    assert [number_of(frame.whole[0]) for frame in frames] == list(range(10))
    assert [frame.joints["elbow"] for frame in frames] == list(range(10))
    assert [frame.t for frame in frames] == pytest.approx(np.arange(10) / 5, abs=1e-3)


def test_a_sheet_speaks_in_the_logs_own_times(tmp_path):
    with Session(log=tmp_path) as session:
        record(session, [(n / 5, numbered(n)) for n in range(10)], {4: WAITS["with frames"]})
    [log] = tmp_path.glob("*.mcap")
    sheet = f"episode,start,subgoal:grasp,subgoal:place\n{log.name},0.2,0.4,22.2\n"
    (tmp_path / "episodes.csv").write_text(sheet)
    [episode] = find_episodes([tmp_path])
    assert dict(episode.subgoals) == pytest.approx({"grasp": 0.4, "place": 1.2}, abs=1e-3)


@pytest.mark.slow
def test_pauses_change_neither_a_calibration_nor_an_evaluation(headway, tmp_path):
    runs = [[(t, noisy(image, seed)) for t, image in clip("success")[::2]] for seed in range(5)]

    def judged(logs, pauses):
        with Session(log=logs, log_rate=30) as session:
            for frames in runs:
                record(session, frames, dict.fromkeys(pauses, WAITS["with frames"]))
        bundle = shutil.copytree(DEMO_BUNDLE, logs.with_suffix(".bundle"))
        assert headway("calibrate", bundle, logs).code == 0
        report = json.loads(headway("eval", bundle, logs, "--episodes", "0", "--json").out)
        limits = astuple(read_bundle(bundle).profile.thresholds)
        return [*limits, report["order"], report["clock"]["order"]]

    plain = judged(tmp_path / "plain", [])
    assert judged(tmp_path / "paused", [10, 11, 12]) == pytest.approx(plain, abs=0.01)


def test_a_success_that_needed_a_retry_is_named(headway, tmp_path):
    with Session(Monitor.load(DEMO_BUNDLE), log=tmp_path / "logs") as session:
        for _ in range(2):
            name = session.start()
            session.step(clip("success")[0][1], 0)
        session.retry()
        session.stop("success")
    said = headway("calibrate", shutil.copytree(DEMO_BUNDLE, tmp_path / "b"), tmp_path / "logs").err
    assert f"needed a recovery or a retry, such as {name}" in " ".join(said.split())
