"""The recording example, on LeRobot's own SO-101 where that is installed, and on a stand-in."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from headway import Monitor, Session
from headway.recordings.discovery import find_episodes
from headway.runtime.bundle import read_bundle
from tests.scenes import clip, held

EXAMPLE = str(Path(__file__).parents[2] / "examples/record_episodes.py")
MOTORS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
JOINTS = [f"{motor}.pos" for motor in MOTORS]
FEATURES = dict.fromkeys(JOINTS, float) | dict.fromkeys(("wrist", "top"), (240, 320, 3))
"""The `observation_features` of LeRobot's SO-101 with two cameras. The real one is held to them."""
SUCCESS = clip("success") + held(clip("success")[-1][1], 0, 2)


@pytest.fixture
def lerobot_bundle(bundle):
    """The demo's bundle, with its camera named as a LeRobot dataset names it."""
    old = read_bundle(bundle)
    replace(old, cameras=(replace(old.cameras[0], name="observation.images.top"),)).save_manifest(
        bundle
    )
    return bundle


@pytest.fixture
def scene(monkeypatch):
    """Each episode shows the next clip, on a clock that moves only when the example sleeps."""
    takes, scene = iter([clip("dropped_object"), SUCCESS]), SimpleNamespace(t=0.0)
    start = Session.start

    def next_take(session):
        scene.images = (image for _, image in next(takes))
        return start(session)

    monkeypatch.setattr(Session, "start", next_take)
    scene.monotonic, scene.sleep = lambda: scene.t, lambda s: setattr(scene, "t", scene.t + s)
    return scene


def load_example(scene):
    """The example's own globals, with the scene's clock."""
    example = runpy.run_path(EXAMPLE)["record"].__globals__
    example["time"] = scene
    return SimpleNamespace(**example)


@pytest.mark.slow
def test_a_robots_keys_reach_the_bundles_camera(lerobot_bundle, scene, monkeypatch):
    for name in ("", ".configs", ".datasets", ".scripts", ".utils.feature_utils"):
        monkeypatch.setitem(sys.modules, f"lerobot{name}", MagicMock())
    example, dataset = load_example(scene), MagicMock(fps=10)
    robot = MagicMock(observation_features=FEATURES)
    images = lambda: {"wrist": SUCCESS[0][1] // 2, "top": next(scene.images)}  # noqa: E731
    robot.get_observation = lambda: dict.fromkeys(JOINTS, 0.0) | images()
    with Session(Monitor.load(lerobot_bundle)) as session:
        causes = [example.record_episode(robot, robot, dataset, session, "") for _ in range(2)]
    assert [bool(cause) for cause in causes] == [True, False]
    assert causes[0] != "out of time"


@pytest.mark.slow
def test_lerobots_own_robot_records_a_dataset(lerobot_bundle, scene, monkeypatch, tmp_path, capsys):
    """Only the motor buses and the cameras are stand-ins."""
    follower = pytest.importorskip("lerobot.robots.so_follower.so_follower")

    def bus(port, motors, calibration):
        fake = MagicMock(motors=motors, is_connected=False)
        fake.connect = lambda: setattr(fake, "is_connected", True)
        fake.sync_read.return_value = {name: float(n) for n, name in enumerate(motors)}
        return fake

    def cameras(configs):
        shows = {"wrist": lambda: SUCCESS[0][1] // 2, "top": lambda: next(scene.images)}
        return {n: MagicMock(height=240, width=320, read_latest=shows[n]) for n in configs}

    for module in (follower.__name__, "lerobot.teleoperators.so_leader.so_leader"):
        monkeypatch.setattr(f"{module}.SerialMotorsBus", bus)
    monkeypatch.setattr(follower, "make_cameras_from_configs", cameras)
    monkeypatch.setattr("lerobot.datasets.dataset_metadata.HF_LEROBOT_HOME", tmp_path)
    camera = "{type: opencv, index_or_path: 0, width: 320, height: 240, fps: 10}"
    options = {
        "bundle": lerobot_bundle,
        "repo_id": "me/task",
        "episodes": 1,
        "fps": 10,
        "robot.type": "so101_follower",
        "teleop.type": "so101_leader",
        "log": tmp_path / "logs",
        **dict.fromkeys(("robot.port", "teleop.port"), "none"),
        **dict.fromkeys(("robot.calibration_dir", "teleop.calibration_dir"), tmp_path),
        "robot.cameras": f"{{wrist: {camera}, top: {camera}}}",
    }
    monkeypatch.setattr(sys, "argv", [EXAMPLE, *(f"--{k}={v}" for k, v in options.items())])
    example = load_example(scene)
    config = example.parser.wrap()(_given(example.Config))()
    assert follower.SOFollower(config.robot).observation_features == FEATURES
    example.record(config)
    verdicts = [line[:4] for line in capsys.readouterr().out.splitlines() if line[0].islower()]
    assert verdicts == ["redo", "keep"]
    [episode] = find_episodes([tmp_path / "me/task"])
    frames = list(episode.frames(["observation.images.top"], joints=True))
    assert 45 < len(frames) < len(SUCCESS)
    assert frames[0].joints == {name: n for n, name in enumerate(JOINTS)}
    assert len(list(tmp_path.glob("logs/*.mcap"))) == 2


def _given(kind):
    """A function that returns its config, whose class LeRobot's parser reads from its signature."""

    def given(config: kind):
        return config

    return given
