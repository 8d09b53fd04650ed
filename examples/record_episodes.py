"""A LeRobot-style recording loop that ends each episode on success, and says "keep" or "redo".

`robot`, `teleop` and `dataset` need only the methods of LeRobot's that are called here. With a real
LeRobotDataset, shape each frame with its `build_dataset_frame`, as its own loop does.
"""

import time
from collections.abc import Callable
from typing import Any

from headway import Monitor, Session

LINGER = 1.0
"""Seconds for which a success must stand."""


def record(
    robot: Any,
    teleop: Any,
    dataset: Any,
    monitor: Monitor,
    *,
    episodes: int,
    wait_for_reset: Callable[[], object] = lambda: input("Reset the scene, and press Enter. "),
    fps: int = 30,
    operator: str = "",
    log: str = "logs",
    clock: Any = time,
) -> None:
    """Until `episodes` are kept. The robot's observations name the cameras as the bundle does."""
    with Session(monitor, tag=operator, time_limit=60, log=log) as session:
        while episodes:
            wait_for_reset()
            session.start()
            unfinished = clock.monotonic()
            while session.episode:
                now, observation = clock.monotonic(), robot.get_observation()
                action = robot.send_action(teleop.get_action())
                dataset.add_frame({**observation, **action, "task": monitor.task})
                reading = session.step({name: observation[name] for name in monitor.cameras}, now)
                unfinished = unfinished if reading.succeeded else now
                alarm = reading.failing or reading.stalled
                if session.episode and (alarm or now - unfinished >= LINGER):
                    session.stop()
                clock.sleep(max(now + 1 / fps - clock.monotonic(), 0))
            if reading.succeeded:
                dataset.save_episode()
                episodes -= 1
                print(f"keep ({episodes} to go)")
            else:
                dataset.clear_episode_buffer()
                print(f"redo: {reading.cause or 'out of time'}")
