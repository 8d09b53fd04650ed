import json
from pathlib import Path

import pytest

from headway.recordings.discovery import find_episodes
from headway.recordings.episode import read_each


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "episodes"),
    [
        ("cube/demos", 34),
        ("cube/runs", 86),
        ("g1-can", 34),
        ("cr5-banana", 20),
        ("bags/spot", 2),  # The third bag holds only depth.
        ("bags/fiducials", 1),
        ("bags/humble-db3", 1),
    ],
)
def test_every_camera_of_every_real_episode_opens(real_data, folder, episodes):
    def first_images(episode):
        return [next(episode.frames([camera])).images[0] for camera in episode.source.cameras]

    # As a set, since training and the teachers look episodes up.
    read = list(read_each(set(find_episodes([real_data / folder])), first_images))
    assert len(read) == episodes
    assert {(image.dtype.name, image.shape[2]) for each in read for image in each} == {("uint8", 3)}


@pytest.mark.slow
def test_real_outcomes_and_times_are_read(real_data):
    outcomes = [episode.outcome for episode in find_episodes([real_data / "cube/runs"])]
    assert (outcomes.count("success"), outcomes.count("failure")) == (41, 45)
    [episode] = find_episodes([real_data / "cr5-banana"], "0")
    times = [frame.t for frame in episode.frames(episode.source.cameras)]
    # At the nominal 10 frames a second it would end at 19.6 s.
    assert (len(times), round(times[-1], 1)) == (197, 20.5)


CLIP = {"frames": [61], "seconds": [6.0]}
WHOLE = {"frames": [61, 62, 76]}
CASES = {
    "split_without_metadata/run": (CLIP, ""),
    "unfinished_mcap/run": ({"frames": [60]}, "no footer"),
    "zstd_messages/run/run_0.db3": (CLIP, ""),
    "logged_before_clock/run": (CLIP, ""),
    "rgb_ordered_jpeg/run": (CLIP, ""),
    "realsense_viewer/run.bag": ({"frames": [4]}, ""),
    "orbbec_viewer/run.bag": (CLIP, ""),
    "joints_on_two_topics/run": ({"joints": [{"elbow": [0, 6], "finger": [0, 6]}]}, ""),
    "joints_on_two_clocks/run": ({"joints": [{"left": [0, 6], "right": [0, 6]}]}, ""),
    "merged_offset_kept/set": (WHOLE, "wrong video file or offset"),
    "merged_wrong_file/set": (WHOLE, "wrong video file or offset"),
    "last_session_unclosed/set": ({"episode": ["0", "1"]}, "no footer"),
    "reward_as_outcome/set": ({"outcome": ["success", "failure", "failure"]}, ""),
    "groot_validity_task/set": ({"task": ["Put the cube in the tray"] * 3}, ""),
    "repeated_joint_name/set": (
        {"joints": [{"x": [0, x], "gripper": [0, 0], "gripper_2": [0, 0]} for x in (6, 6.1, 7.5)]},
        "",
    ),
}
THEIR_BUNDLE = Path(__file__).parents[1] / "runtime/format3"


@pytest.fixture
def cases(real_data):
    if not (real_data / "cases").is_dir():
        pytest.skip(f"the awkward recordings are not in {real_data}")
    return real_data / "cases"


def lines_of(result):
    return [json.loads(line) for line in result.out.splitlines()]


def verdict(line):
    alarms = [e["kind"] for e in line["events"] if e["kind"] in ("stall", "failure", "blind")]
    return line["outcome"], alarms


@pytest.mark.parametrize("case", CASES)
def test_each_awkward_recording_gives_its_stated_result(headway, cases, case):
    expected, warning = CASES[case]
    result = headway("inspect", cases / case, "--json")
    assert {key: [line[key] for line in lines_of(result)] for key in expected} == expected
    assert warning in result.err if warning else "warning" not in result.err


@pytest.mark.slow
def test_awkward_recordings_are_judged_as_the_clip_is(headway, cases):
    paths = [cases / case for case, (expected, _) in CASES.items() if expected == CLIP]
    paths += [cases / "merged_wrong_file/set"]
    result = headway("score", THEIR_BUNDLE, *paths, "--episodes", "0", "--json", "--jobs", "1")
    assert list(map(verdict, lines_of(result))) == [("success", [])] * len(paths)
    assert "--fps" not in result.err


@pytest.mark.slow
def test_a_nominal_rate_is_noticed_and_can_be_corrected(headway, cases):
    command = "score", THEIR_BUNDLE, cases / "nominal_rate/set", "--json", "--jobs", "1"
    assert "--fps" in headway(*command).err
    corrected = headway(*command, "--fps", "10", "--episodes", "0")
    assert (verdict(lines_of(corrected)[0]), "warning" in corrected.err) == (("success", []), False)
