from pathlib import Path

import pytest

from headway import HeadwayError, Monitor
from headway.core.alarms.signals import SIGNALS
from headway.runtime.bundle import open_bundle
from tests.recordings.writers import joint_state, raw, write_bag
from tests.scenes import toy_episode, write_toy

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("hasty")
def test_a_spare_camera_may_be_lost_and_joints_are_watched(headway, tmp_path, capfd):
    grips = [0.0 if 12 <= n < 24 else 1.0 for n in range(30)]
    for seed in range(3):
        views = {"/front": toy_episode(seed), "/side": toy_episode(seed, flip=True)}
        messages = [(topic, n, raw(views[topic][n])) for topic in views for n in range(30)]
        messages += [("/joint_states", n, joint_state(grip=grips[n], idle=0)) for n in range(30)]
        write_bag(tmp_path / f"run{seed}", "mcap", [(c, n / 10, n / 10, m) for c, n, m in messages])
    out, cameras = tmp_path / ".out", ["--camera", "front", "--camera", "side"]
    assert headway("train", tmp_path, "--out", out, *cameras, "--spare-camera", "side").code == 0
    assert "Joints watched: grip." in (out / "card.md").read_text()
    monitor = Monitor.load(out)

    def run(cameras, grips):
        monitor.reset()
        frames = ({camera: views[camera][n] for camera in cameras} for n in range(30))
        return [monitor.step(frame, n / 10, {"grip": grips[n]}) for n, frame in enumerate(frames)]

    alone = run(["/front"], grips)
    assert alone[-1].progress > 0.7
    assert not any(reading.blind for reading in alone)
    assert run(["/side"], grips)[-1].cause == "absent"
    assert "unexpected_state" in {reading.cause for reading in run(views, [-2.0] * 30)}
    monitor.step(None, 8, {"gripper": 0, "idle": 0})
    assert "no position for grip." in capfd.readouterr().err
    with pytest.raises(HeadwayError, match="/front, /side"):
        monitor.step(views["/front"][2], 9)
    with pytest.raises(HeadwayError, match="grip, idle"):
        monitor.step(None, 9, [1, 2, 3])


@pytest.mark.usefixtures("hasty")
def test_failures_teach_and_a_mislabelled_episode_is_left_out(headway, tmp_path):
    data = write_toy(tmp_path / "data", range(6), frames=20)
    write_toy(data, range(10, 13), frames=20, misses=True)
    (data / "episodes.csv").write_text("episode,outcome,onset\ntake10,failure,1.3\ntake11,failure,")
    out = tmp_path / "out"
    result = headway("train", data, "--out", out, "--subgoal", "fetch", "--subgoal", "put")
    card = (out / "card.md").read_text()
    assert "Leaving out episode take12.mp4" in result.err
    assert "| take12.mp4 | it does not end like the others |" in card
    assert "learned from 2 failure(s). In cross-validation, 0 of" in card
    assert len(open_bundle(out)[0].trained_on) == 8
    assert Monitor.load(out).subgoals == ("fetch", "put")


@pytest.mark.usefixtures("hasty")
def test_three_demonstrations_train_and_a_result_out_of_sight_is_warned_of(headway, tmp_path):
    data = write_toy(tmp_path / "data", range(3), frames=16, idle=4, misses=True, returns=True)
    result = headway("train", data, "--out", tmp_path / "out")
    assert "3 episodes support a false-alarm rate of 25%" in result.err
    for text in (result.err, (tmp_path / "out/card.md").read_text()):
        assert "tell a finished scene from an unfinished one" in text


@pytest.mark.usefixtures("hastiest")
def test_adapting_a_bundle_of_format_3_gives_a_student_of_today(headway, tmp_path):
    old = Path(__file__).parents[1] / "runtime/format3"
    data = write_toy(tmp_path / "data", range(3), frames=12)
    result = headway("train", data, "--from", old, "--out", tmp_path / "new")
    assert result.code == 0, result.err
    before, after = (open_bundle(folder)[0].profile for folder in (old, tmp_path / "new"))
    assert after.scales.keys() == {each.name for each in SIGNALS if not each.needs_outlines}
    assert after.scales["setback"] == before.scales["setback"]
    assert [each.name for each in after.subgoals] == [each.name for each in before.subgoals]
