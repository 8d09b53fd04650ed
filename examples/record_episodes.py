"""Records a LeRobot dataset. Headway ends each episode, keeps a success, and has the rest redone.

    python examples/record_episodes.py --bundle=bundles/task --repo_id=me/task --episodes=20 \\
      --robot.type=so101_follower --robot.port=/dev/ttyACM0 --robot.id=follower \\
      --robot.cameras='{top: {type: opencv, index_or_path: 0, width: 640, height: 480, fps: 30}}' \\
      --teleop.type=so101_leader --teleop.port=/dev/ttyACM1 --teleop.id=leader

`--robot` and `--teleop` are those of `lerobot-record`. Name the cameras as in the bundle's data.
"""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from lerobot.configs import parser
from lerobot.datasets import LeRobotDataset
from lerobot.scripts import lerobot_record  # It registers every kind of robot and camera.
from lerobot.utils.feature_utils import build_dataset_frame, hw_to_dataset_features

from headway import Monitor, Session

LINGER = 1.0
"""Seconds for which a success must stand."""


@dataclass
class Config:
    robot: lerobot_record.RobotConfig
    teleop: lerobot_record.TeleoperatorConfig
    bundle: str
    repo_id: str
    episodes: int
    """How many to keep."""
    fps: int = 30
    reset_seconds: float = 10
    operator: str = ""
    log: str = "logs"


def teleoperate(robot: Any, teleop: Any, seconds: float, fps: int) -> None:
    """The robot follows during a reset too, or it would jump to the leader when that ends."""
    for _ in range(round(seconds * fps)):
        robot.send_action(teleop.get_action())
        time.sleep(1 / fps)


def record_episode(robot: Any, teleop: Any, dataset: Any, session: Session, task: str) -> str:
    """Fill the dataset's buffer with one episode. Returns why it is to be redone, if it is."""
    # A robot's observation is flat: {"top": image, "elbow_flex.pos": 12.5, ...}.
    cameras = [key for key, kind in robot.observation_features.items() if isinstance(kind, tuple)]
    session.start()
    unfinished = time.monotonic()
    while session.episode:
        now, observation = time.monotonic(), robot.get_observation()
        action = robot.send_action(teleop.get_action())
        dataset.add_frame(
            build_dataset_frame(dataset.features, observation, "observation")
            | build_dataset_frame(dataset.features, action, "action")
            | {"task": task}
        )
        joints = {key: value for key, value in observation.items() if key not in cameras}
        # The monitor knows that `top` is a dataset's `observation.images.top`.
        reading = session.step({key: observation[key] for key in cameras}, now, joints)
        unfinished = unfinished if reading.succeeded else now
        if session.episode and (reading.failing or reading.stalled or now - unfinished >= LINGER):
            session.stop()
        time.sleep(max(now + 1 / dataset.fps - time.monotonic(), 0))
    return "" if reading.outcome == "success" else reading.cause or "out of time"


def record(config: Config) -> None:
    monitor = Monitor.load(config.bundle)
    robot = lerobot_record.make_robot_from_config(config.robot)
    teleop = lerobot_record.make_teleoperator_from_config(config.teleop)
    features = hw_to_dataset_features(robot.observation_features, "observation")
    features |= hw_to_dataset_features(robot.action_features, "action")
    with ExitStack() as stack:
        for device in (teleop, robot):
            device.connect()
            stack.callback(device.disconnect)
        dataset = LeRobotDataset.create(
            config.repo_id, config.fps, features, robot_type=robot.name, image_writer_threads=4
        )
        stack.callback(dataset.finalize)
        session = Session(monitor, tag=config.operator, time_limit=60, log=config.log)
        stack.enter_context(session)
        while dataset.num_episodes < config.episodes:
            print(f"Reset the scene. Recording begins in {config.reset_seconds:g} s.")
            teleoperate(robot, teleop, config.reset_seconds, config.fps)
            print("Recording.")
            if cause := record_episode(robot, teleop, dataset, session, monitor.task):
                dataset.clear_episode_buffer()
                print(f"redo: {cause}")
            else:
                dataset.save_episode()
                print(f"keep ({config.episodes - dataset.num_episodes} to go)")


if __name__ == "__main__":
    parser.wrap()(record)()
