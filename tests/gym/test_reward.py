import pytest

from headway import HeadwayError, Reading
from headway.gym import HeadwayReward
from headway.gym.episodes import early_end
from headway.shipped import DEMO_BUNDLE
from tests.gym.replay import Replay


@pytest.mark.slow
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


@pytest.mark.parametrize("flag", ["succeeded", "failing", "stalled"])
def test_a_blind_monitor_ends_no_episode(flag):
    assert any(early_end(Reading(**{flag: True}), False, False))
    assert early_end(Reading(blind=True, **{flag: True}), False, False) == (False, False)


def test_the_wrapper_takes_its_image_from_the_observation_if_told_how(monitor):
    env = Replay("success", render_mode=None)
    with pytest.raises(HeadwayError, match="rgb_array"):
        HeadwayReward(env, monitor)
    wrapped = HeadwayReward(env, monitor, image=env.images.__getitem__, end_early=False)
    wrapped.reset()
    *_, terminated, _, info = [wrapped.step(0) for _ in env.images][-1]
    assert (terminated, info["reading"].succeeded) == (False, True)


def test_wrappers_that_share_a_monitor_keep_their_own_episodes(monitor):
    def rewards(*names):
        envs = [HeadwayReward(Replay(name, every=5), monitor) for name in names]
        for env in envs:
            env.reset()
        return [env.step(0)[1] for _ in range(10) for env in envs][:: len(envs)]

    alone = rewards("success")
    assert sum(alone) > 0.5
    assert rewards("success", "stall") == alone
    assert monitor.reading is None
