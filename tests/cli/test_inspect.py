import json

import cv2
import numpy as np
import pytest

from tests.recordings.writers import camera, joint_state, raw, write_bag
from tests.scenes import number_of, numbered


@pytest.fixture
def data(tmp_path):
    joints = [
        ("/joint_states", n / 10, n / 10, joint_state(elbow=n, wrist=np.nan)) for n in range(20)
    ]
    write_bag(tmp_path / "a", "mcap", camera("/front") + camera("/side") + joints)
    write_bag(tmp_path / "b", "mcap", camera("/front", 3))
    (tmp_path / "episodes.csv").write_text(
        "episode,outcome,task,subgoal:lift\na,success,[b]stack,1.5\n"
    )
    return tmp_path


def test_each_line_has_every_key_with_null_where_the_data_says_nothing(headway, data):
    result = headway("inspect", data, "--json")
    assert list(map(json.loads, result.out.splitlines())) == [
        {
            "episode": "a",
            "frames": 20,
            "seconds": 1.9,
            "cameras": ["/front", "/side"],
            "joints": {"elbow": [0, 19]},
            "task": "[b]stack",
            "outcome": "success",
            "onset": None,
            "subgoals": {"lift": 1.5},
        },
        {"episode": "b", "frames": 3, "seconds": 0.2, "cameras": ["/front"]}
        | dict.fromkeys(("joints", "task", "outcome", "onset", "subgoals")),
    ]
    assert "warning: 1 episode(s) have other joints" in result.err


def test_the_table_follows_the_options(headway, data):
    out = headway("inspect", data, "--episodes", "a", "--camera", "side", "--fps", "2").out
    row = "a 20 9.5 /side (64x48) elbow [b]stack success lift at 1.5 s"
    assert " ".join(out.splitlines()[-1].split()) == row


def test_a_failure_shows_its_onset(headway, data):
    (data / "episodes.csv").write_text("episode,outcome,onset\na,failure,0\n")
    assert "failure from 0.0 s" in headway("inspect", data, "--episodes", "a").out
    assert json.loads(headway("inspect", data, "--episodes", "a", "--json").out)["onset"] == 0


def test_the_sheet_has_a_row_for_each_camera_from_its_first_frame_to_its_last(headway, data):
    assert headway("inspect", data, "--out", data / "sheet.png").code == 0
    rows = np.split(cv2.imread(str(data / "sheet.png")), 3)
    shown = [number_of(cell[70:80, 70:80]) for cell in np.array_split(rows[1], 6, axis=1)]
    assert shown == [0, 4, 8, 11, 15, 19]
    assert "already exists" in headway("inspect", data, "--out", data / "sheet.png").refusal()
    assert "PNG" in headway("inspect", data, "--out", data / "sheet.pdf").refusal()


@pytest.mark.parametrize(
    ("times", "warning"),
    [([0], "one frame"), ([0, 0, 0], "--fps"), ([0, 0.1, 0.2, 3, 3.1], "no frame for 2.8 s")],
)
def test_doubtful_times_get_a_warning(headway, tmp_path, times, warning):
    bag = write_bag(tmp_path / "a", "mcap", [("/c", t, t, raw(numbered(0))) for t in times])
    [line] = [line for line in headway("inspect", bag).err.splitlines() if "warning" in line]
    assert warning in line


def test_seconds_that_rest_on_a_guess_are_null(headway, tmp_path):
    for n in range(3):
        cv2.imwrite(str(tmp_path / f"{n}.png"), numbered(n))
    assert json.loads(headway("inspect", tmp_path, "--json").out)["seconds"] is None
    assert json.loads(headway("inspect", tmp_path, "--json", "--fps", "4").out)["seconds"] == 0.5


def test_a_mistake_in_objects_csv_is_refused_before_any_training(headway, data):
    (data / "objects.csv").write_text("object,episode,time,x,y\ncube,a,0,320,0.5\n")
    assert "objects.csv, line 2" in headway("inspect", data).refusal()
