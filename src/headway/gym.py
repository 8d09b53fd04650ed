"""Headway's reward and early termination for a Gymnasium environment."""

import os
from collections.abc import Callable
from typing import Any

import gymnasium

from headway.core.reading import Reading
from headway.errors import HeadwayError
from headway.runtime.monitor import Monitor


class HeadwayReward(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """The reward is the change in progress. A success or a failure terminates; a stall truncates.

    `info` gains the `reading`, and the environment's own reward as `env_reward`.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        monitor: Monitor | str | os.PathLike[str],
        *,
        image: Callable[[Any], Any] | None = None,
        seconds_a_step: float | None = None,
        end_early: bool = True,
    ) -> None:
        """`image` takes an observation to what `Monitor.step` takes. The default is `render()`."""
        options = {"image": image, "seconds_a_step": seconds_a_step, "end_early": end_early}
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, _disable_deepcopy=True, monitor=monitor, **options
        )
        gymnasium.Wrapper.__init__(self, env)
        if image is None and env.render_mode != "rgb_array":
            raise HeadwayError("There is no image. Pass `image`, or use render_mode='rgb_array'.")
        rate = env.metadata.get("render_fps")
        self._period = seconds_a_step or (1 / rate if rate else 0.0)
        if not self._period > 0:
            raise HeadwayError("The environment does not give its rate. Pass `seconds_a_step`.")
        # A simulator's camera has no noise, and is not frozen when the robot stands still.
        if not isinstance(monitor, Monitor):
            monitor = Monitor.load(monitor, frozen_after=0)
        self.monitor = monitor
        self._image, self._end_early, self._steps = image, end_early, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.monitor.reset()
        self._steps = 0
        return observation, {**info, "reading": self._read(observation)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, own_reward, terminated, truncated, info = self.env.step(action)
        self._steps += 1
        reading = self._read(observation)
        if self._end_early and not reading.blind:
            terminated = terminated or reading.succeeded or reading.failing
            truncated = truncated or (reading.stalled and not terminated)
        info = {**info, "reading": reading, "env_reward": own_reward}
        return observation, reading.reward, bool(terminated), bool(truncated), info

    def _read(self, observation: Any) -> Reading:
        rgb: Any = self._image(observation) if self._image else self.env.render()
        return self.monitor.step(rgb, self._steps * self._period)
