"""The reward's frames a second in a vector environment: batched, and with a wrapper for each."""

import argparse
import time
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv

from headway import Monitor
from headway.core.arrays import Image
from headway.gym import HeadwayReward, HeadwayVectorReward
from headway.parallel.threads import cores
from headway.recordings.discovery import find_episodes
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS

FRAMES = 640
"""The frames of one timing, over all environments."""


class Clip(gymnasium.Env[int, int]):
    """An environment that only shows a clip, so that all the time is the reward's."""

    def __init__(self, images: list[Image], ahead: int) -> None:
        self.observation_space = self.action_space = gymnasium.spaces.Discrete(len(images))  # type: ignore[assignment]
        self.metadata, self.render_mode = {"render_fps": 10}, "rgb_array"
        self._images, self._ahead, self._shown = images, ahead, 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        """The first episode begins `ahead`, so that the environments are at different stages."""
        self._shown, self._ahead = self._ahead % (len(self._images) - 1), 0
        return self._shown, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self._shown += 1
        return self._shown, 0.0, False, self._shown == len(self._images) - 1, {}

    def render(self) -> Any:
        return self._images[self._shown]


def timed(envs: VectorEnv[Any, Any, Any]) -> tuple[float, float]:
    """Frames a second, and the processor's milliseconds a frame."""
    steps, actions = FRAMES // envs.num_envs, np.zeros(envs.num_envs, int)
    envs.reset()
    wall, processor = time.perf_counter(), time.process_time()
    for _ in range(steps):
        envs.step(actions)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    return steps * envs.num_envs / wall, 1000 * processor / (steps * envs.num_envs)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.policies.vector", description=__doc__)
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--repeats", type=int, default=3, help="the best of these is shown")
    arguments = parser.parse_args()
    monitor = Monitor.load(DEMO_BUNDLE, arguments.backend, frozen_after=0)
    [episode] = find_episodes([DEMO_CLIPS / "success.mp4"])
    images = [frame.whole[0] for frame in episode.frames(episode.source.cameras)]

    def wrapped(ahead: int) -> HeadwayReward:
        return HeadwayReward(Clip(images, ahead), monitor)

    print(f"{cores()} cores, on {monitor.backend}")
    for count in (1, 16):
        starts, each, batched = range(0, 7 * count, 7), [], []
        for _ in range(arguments.repeats):
            each.append(timed(SyncVectorEnv([partial(wrapped, n) for n in starts])))
            bare = SyncVectorEnv([partial(Clip, images, n) for n in starts])
            batched.append(timed(HeadwayVectorReward(bare, monitor)))
        for name, timings in (("a wrapper each", each), ("batched", batched)):
            rate, cost = max(timings)
            print(
                f"{count} environment(s), {name}: {rate:.0f} frames/s, {cost:.2f} ms of processor"
            )


if __name__ == "__main__":
    main()
