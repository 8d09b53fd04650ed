"""ALOHA's and robomimic's files, written as their own recorders write them."""

import json
import sys

import cv2
import h5py
import numpy as np
import pytest

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from tests.recordings.writers import frames_of, numbers_of
from tests.scenes import numbered

FRAMES = np.array([numbered(n) for n in range(6)])
ORANGE = np.full((6, 48, 64, 3), (200, 120, 40), np.uint8)
QPOS = np.arange(12.0).reshape(6, 2)


def jpegs(frames):
    return [cv2.imencode(".jpg", frame)[1].ravel() for frame in frames]


def padded(frames):
    return np.array([np.pad(data, (0, 2000 - len(data))) for data in jpegs(frames)])


def write_aloha(path, frames=FRAMES, attributes=(), **others):
    with h5py.File(path, "w") as file:
        file.attrs.update({"sim": False, **dict(attributes)})
        if isinstance(frames, list):
            images = file.create_dataset("observations/images/top", (6,), h5py.vlen_dtype(np.uint8))
            for n, data in enumerate(frames):
                images[n] = data
        else:
            file["observations/images/top"] = frames
        file["observations/images/top_depth"] = np.zeros((6, 48, 64), np.uint8)
        file["observations/qpos"], file["observations/qvel"], file["action"] = QPOS, -QPOS, -QPOS
        file.update(others)
    return path


def write_robomimic(path, rewards, frames=FRAMES):
    with h5py.File(path, "w") as file:
        data = file.create_group("data")
        data.attrs["env_args"] = json.dumps({"env_name": "Lift", "env_kwargs": {"control_freq": 5}})
        for name, last in rewards.items():
            demo = data.create_group(name)
            demo.attrs["ep_meta"] = json.dumps({"lang": "lift it"})
            demo["rewards"], demo["dones"], demo["actions"] = [0] * 5 + [last], [0] * 5 + [1], QPOS
            demo["obs/agentview_image"], demo["next_obs/agentview_image"] = frames, frames
            for key in ("joint_pos", "joint_pos_cos", "joint_vel", "gripper_qpos", "eef_pos"):
                demo[f"obs/robot0_{key}"] = QPOS
    return path


@pytest.mark.parametrize(
    "stored",
    [
        ORANGE,
        ORANGE.transpose(0, 3, 1, 2),
        ORANGE / 255,
        ORANGE.astype(np.float32),
        np.pad(ORANGE, [(0, 0)] * 3 + [(0, 1)]),
        padded(ORANGE),
        np.array([data.tobytes() for data in jpegs(ORANGE)]),
        jpegs(ORANGE),
    ],
    ids=["raw", "channels first", "0 to 1", "0 to 255", "RGBA", "padded", "strings", "ragged"],
)
def test_alohas_frames_have_their_colours_however_they_are_stored(tmp_path, stored):
    frames = frames_of(write_aloha(tmp_path / "episode_0.hdf5", stored))
    assert np.abs(np.array([frame.images[0] for frame in frames], int) - ORANGE).max() <= 2
    assert frames[2].joints == {"joint_0": 4, "joint_1": 5}


@pytest.mark.parametrize(
    ("contents", "fps", "step"),
    [
        ({}, None, 0.02),
        ({}, 5, 0.2),
        ({"attributes": {"frame_rate": np.int64(25)}}, None, 0.04),
        ({"attributes": {"fps": 25}}, 5, 0.2),
        ({"attributes": {"fps": "25"}}, None, 0.04),
        ({"timestamp": np.append(0, 1.7e9 + np.arange(5) / 8)}, None, 0.125),
        ({"timestamp": 1.7e9 + np.arange(6) / 8}, None, 0.125),
        ({"timestamps": 17 * 10**17 + np.arange(6) * 10**8}, None, 0.1),
    ],
)
def test_the_rate_is_the_users_or_the_files_or_else_assumed_aloud(
    tmp_path, caplog, contents, fps, step
):
    frames = frames_of(write_aloha(tmp_path / "a.h5", **contents), fps=fps)
    assert [frame.t for frame in frames] == pytest.approx(np.arange(6) * step, abs=1e-5)
    assert numbers_of(frames) == list(range(6))
    assert ("--fps" in caplog.text) == (not contents and not fps)


def test_a_folder_of_aloha_files_takes_their_labels_and_a_sheets(tmp_path):
    write_aloha(tmp_path / "episode_0.hdf5", attributes={"success": False, "task": b"stack"})
    write_aloha(tmp_path / "episode_1.hdf5")
    with h5py.File(tmp_path / "statistics.h5", "w") as unrelated:
        unrelated["mean"] = [1]
    (tmp_path / "episodes.csv").write_text("episode,outcome,start\n1,success,1\n")
    first, second = find_episodes([tmp_path], fps=2)
    assert (first.task, first.outcome, second.outcome) == ("stack", "failure", "success")
    assert numbers_of(second.frames(["top"])) == [2, 3, 4, 5]


@pytest.mark.parametrize("stored", [ORANGE, padded(ORANGE[..., ::-1])], ids=["raw", "JPEG"])
def test_robomimics_demos_have_their_order_outcomes_rate_and_joints(tmp_path, caplog, stored):
    path = write_robomimic(tmp_path / "a.hdf5", {"demo_10": 1, "demo_2": 0}, stored)
    episodes = find_episodes([path])
    assert [(e.name, e.task, e.outcome) for e in episodes] == [
        ("demo_2", "lift it", "failure"),
        ("demo_10", "lift it", "success"),
    ]
    last = frames_of(path, selection="demo_2")[-1]
    assert (last.t, caplog.text) == (1, "")
    assert np.abs(last.images[0].astype(int) - ORANGE[0]).max() <= 2
    assert list(last.joints) == [
        f"robot0_{k}_{n}" for k in ("joint_pos", "gripper_qpos") for n in (0, 1)
    ]


def test_demos_of_two_files_are_told_apart_and_a_shaped_reward_is_no_outcome(tmp_path):
    for name in "ab":
        write_robomimic(tmp_path / f"{name}.hdf5", {"demo_0": 1, "demo_1": 0.4})
    (tmp_path / "episodes.csv").write_text("episode,outcome\nb.hdf5/demo_0,failure\n")
    assert {e.name: e.outcome for e in find_episodes([tmp_path, tmp_path / "a.hdf5"])} == {
        **dict.fromkeys(("a.hdf5/demo_0", "a.hdf5/demo_1", "b.hdf5/demo_1")),
        "b.hdf5/demo_0": "failure",
    }


@pytest.mark.parametrize(
    ("shape", "chunks", "cause"),
    [
        ((4, 16000, 16000, 3), (1, 64, 64, 3), "16000x16000"),
        ((10**11, 48, 64, 3), (1, 48, 64, 3), "Split it"),
        ((4000, 480, 640, 3), (1000, 480, 640, 3), "reads at once"),
        ((4, 10**10), (1, 1000), "reads at once"),
        ((10**6, 48, 64, 3), (1, 48, 64, 3), "never written"),
        ((4, 3), None, "no colour or grey camera"),
    ],
)
def test_a_header_that_promises_too_much_is_refused(tmp_path, shape, chunks, cause):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.create_dataset("observations/images/top", shape, np.uint8, chunks=chunks)
    with pytest.raises(HeadwayError, match=cause):
        frames_of(tmp_path / "a.hdf5")


@pytest.mark.parametrize(("kept", "cause"), [(0, "empty"), (5000, "is cut off")])
def test_a_cut_off_file_says_so(tmp_path, kept, cause):
    path = write_aloha(tmp_path / "a.hdf5")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(HeadwayError, match=cause):
        frames_of(path)


def test_without_h5py_the_extra_is_named(headway, tmp_path, monkeypatch):
    path = write_robomimic(tmp_path / "a.hdf5", {"demo_0": 1})
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "'.[hdf5]'" in headway("inspect", path).refusal()


@pytest.mark.parametrize(
    "contents", [{"success": False}, {"is_success": [0]}, {"attributes": {"success": "False"}}]
)
def test_a_failure_is_known_however_its_flag_was_saved(tmp_path, contents):
    [episode] = find_episodes([write_aloha(tmp_path / "a.hdf5", task="Stack", **contents)])
    assert (episode.outcome, episode.task) == ("failure", "Stack")


@pytest.mark.parametrize(
    ("lasts", "outcomes"),
    [((1, 0), ["success", "failure"]), ((1, 4), [None, None]), ((0, 0), [None, None])],
)
def test_alohas_rewards_are_a_verdict_if_the_whole_folders_are(tmp_path, lasts, outcomes):
    paths = [write_aloha(tmp_path / f"{n}.h5", reward=[0] * 5 + [r]) for n, r in enumerate(lasts)]
    assert [episode.outcome for episode in find_episodes(paths)] == outcomes


def test_a_flag_overrules_the_rewards(tmp_path):
    path = write_aloha(tmp_path / "a.h5", success=False, reward=[0] * 5 + [1])
    assert find_episodes([path])[0].outcome == "failure"


def test_a_dark_frame_of_floats_stays_dark_and_normalised_ones_are_refused(tmp_path):
    frames = np.concatenate([np.ones_like(ORANGE[:1]), ORANGE[1:]]).astype(np.float32)
    assert frames_of(write_aloha(tmp_path / "a.h5", frames))[0].images[0].max() == 1
    with pytest.raises(HeadwayError, match="normalised"):
        frames_of(write_aloha(tmp_path / "b.h5", ORANGE / 127.5 - 1))


def test_joints_at_another_rate_are_reported_and_a_camera_may_be_in_a_subgroup(tmp_path, caplog):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file["data/demo_0/obs/camera/image/left"] = FRAMES
        file["data/demo_0/obs/robot_state/joint_positions"] = QPOS.repeat(2, 0)
    assert numbers_of(frames_of(tmp_path / "a.hdf5", "camera_image_left")) == list(range(6))
    assert "has 12 rows" in caplog.text


@pytest.mark.parametrize(("convention", "rows"), [("opengl", -1), ("opencv", 1)])
def test_liberos_frames_are_turned_the_right_way_up(tmp_path, convention, rows):
    upright = np.random.default_rng(0).integers(0, 256, ORANGE.shape, np.uint8)
    path = write_robomimic(tmp_path / "a.hdf5", {"demo_0": 1}, upright[:, ::rows])
    with h5py.File(path, "a") as file:
        file["data"].attrs["macros_image_convention"] = convention
    assert np.array_equal([frame.images[0] for frame in frames_of(path)], upright)


def test_droids_file_has_its_cameras_joints_clock_and_labels(tmp_path):
    path = tmp_path / "trajectory_im128.h5"
    with h5py.File(path, "w") as file:
        file.attrs.update(success=False, failure=True, current_task="Stack the cups")
        file["observation/timestamp/control/step_start"] = 1_700_000_000_000 + 70 * np.arange(6)
        for key in ("joint_positions", "joint_velocities", "cartesian_position"):
            file[f"observation/robot_state/{key}"] = file[f"action/robot_state/{key}"] = QPOS
        file["observation/robot_state/gripper_position"] = np.arange(6.0)
    with pytest.raises(HeadwayError, match="convert_droid"):
        frames_of(path)
    with h5py.File(path.rename(tmp_path / "converted.h5"), "a") as file:
        file["observation/camera/image/hand_camera_left_image"] = ORANGE
        file["observation/camera/image/varied_camera_1_left_image"] = FRAMES
    [episode] = find_episodes([tmp_path])
    assert (episode.outcome, episode.task) == ("failure", "Stack the cups")
    frames = list(episode.frames(episode.find_cameras(["varied"]), joints=True))
    assert numbers_of(frames) == list(range(6))
    assert frames[2].t == pytest.approx(0.14)
    assert frames[2].joints == {
        "joint_positions_0": 4,
        "joint_positions_1": 5,
        "gripper_position": 2,
    }
