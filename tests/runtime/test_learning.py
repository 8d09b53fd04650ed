"""Ranking roll-outs, and the Gymnasium wrapper."""

import gymnasium
import numpy as np
import pytest

from headway import HeadwayError, rank
from headway.gym import HeadwayReward
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip


class Replay(gymnasium.Env):
    """It shows a clip, whatever is done, and then its last frame without any noise."""

    observation_space = action_space = gymnasium.spaces.Discrete(1000)

    def __init__(self, name, length=None, render_mode="rgb_array"):
        self.metadata, self.render_mode = {"render_fps": 10}, render_mode
        self.images = [image for _, image in clip(name)[:length]]

    def reset(self, *, seed=None, options=None):
        self.n = 0
        return 0, {}

    def step(self, action):
        self.n = min(self.n + 1, len(self.images) - 1)
        return self.n, -1.0, False, False, {}

    def render(self):
        return self.images[self.n]


def test_roll_outs_are_ranked_by_outcome_and_then_by_progress(monitor):
    success, dark = clip("success"), [(0, np.zeros((9, 9, 3), np.uint8))]
    ranked = rank(monitor, [success[:10], iter(success), dark, success[:30]])
    assert [each.number for each in ranked] == [1, 2, 3, 0]
    assert ranked[0].reading.succeeded
    with pytest.raises(HeadwayError, match="pairs"):
        rank(monitor, [[success[0][1]]])


@pytest.mark.parametrize(
    ("env", "end"),
    [
        (("success",), (True, False, "succeeded")),
        (("dropped_object",), (True, False, "failing")),
        (("success", 20), (False, True, "stalled")),
    ],
)
def test_the_wrapper_rewards_progress_and_ends_early(env, end):
    wrapped = HeadwayReward(Replay(*env), DEMO_BUNDLE)
    for _ in range(2):
        first, rewards = wrapped.reset()[1]["reading"], []
        for _ in range(100):
            _, reward, terminated, truncated, info = wrapped.step(0)
            rewards.append(reward)
            if terminated or truncated:
                break
        assert (terminated, truncated, getattr(info["reading"], end[2])) == (*end[:2], True)
        assert sum(rewards) == pytest.approx(info["reading"].progress - first.progress)
        assert info["env_reward"] == -1


def test_the_wrapper_takes_its_image_from_the_observation_if_told_how(monitor):
    env = Replay("success", render_mode=None)
    with pytest.raises(HeadwayError, match="rgb_array"):
        HeadwayReward(env, monitor)
    wrapped = HeadwayReward(env, monitor, image=env.images.__getitem__, end_early=False)
    wrapped.reset()
    *_, terminated, _, info = [wrapped.step(0) for _ in env.images][-1]
    assert (terminated, info["reading"].succeeded) == (False, True)
