from functools import partial
from operator import itemgetter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

from headway import HeadwayError, Monitor
from headway.gym import HeadwayReward, HeadwayVectorReward
from headway.shipped import DEMO_BUNDLE
from tests.gym.replay import PixelReplay, Replay

MAKERS = (
    partial(PixelReplay, "success", every=4),
    partial(PixelReplay, "success", 12, every=4),
    partial(PixelReplay, "dropped_object", every=4, limit=5),
)
"""One succeeds, one stalls, and one ends by itself."""
PIXELS = {"image": itemgetter("pixels")}


@pytest.fixture(scope="module")
def monitor():
    return Monitor.load(DEMO_BUNDLE, frozen_after=0)


def unmasked(info, number):
    """One environment's part of a vector's info."""
    return {
        key: unmasked(value, number) if isinstance(value, dict) else value[number]
        for key, value in info.items()
        if key[0] != "_" and info[f"_{key}"][number]
    }


def results(envs, mode, steps=18):
    """All that each step and reset returns."""

    def plain(*parts):
        return (*parts[:-1], [unmasked(parts[-1], number) for number in range(envs.num_envs)])

    yield plain(*envs.reset())
    for _ in range(steps):
        yield (step := plain(*envs.step(np.zeros(envs.num_envs, int))))
        if mode == AutoresetMode.DISABLED and (ended := step[2] | step[3]).any():
            yield plain(*envs.reset(options={"reset_mask": ended}))
    envs.close()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("vector", "mode", "options"),
    [
        (SyncVectorEnv, AutoresetMode.NEXT_STEP, {}),
        (partial(SyncVectorEnv, copy=False), AutoresetMode.SAME_STEP, PIXELS),
        (SyncVectorEnv, AutoresetMode.DISABLED, PIXELS),
        pytest.param(AsyncVectorEnv, AutoresetMode.NEXT_STEP, PIXELS, marks=pytest.mark.slow),
    ],
)
def test_it_gives_exactly_what_a_wrapper_around_each_would(monitor, vector, mode, options):
    singles = [lambda make=make: HeadwayReward(make(), monitor, **options) for make in MAKERS]
    batched = HeadwayVectorReward(vector(MAKERS, autoreset_mode=mode), monitor, **options)
    expected = results(SyncVectorEnv(singles, autoreset_mode=mode), mode)
    ends = np.zeros((2, 3), int)
    for found, wanted in zip(results(batched, mode), expected, strict=True):
        assert data_equivalence(found, wanted, exact=True), (found[1:], wanted[1:])
        ends += found[2:4] if len(found) == 5 else 0
    assert (ends > 0).tolist() == [[True, False, False], [False, True, True]]


def test_a_step_is_one_batch_and_need_not_end_early(monitor, monkeypatch):
    [(_, network)], sizes = monitor._plan.skills, []
    batch = network.batch
    monkeypatch.setattr(network, "batch", lambda views: sizes.append(len(views)) or batch(views))
    envs = HeadwayVectorReward(SyncVectorEnv(MAKERS[:2]), monitor, end_early=False)
    *_, (_, _, terminated, truncated, info) = results(envs, AutoresetMode.NEXT_STEP, 16)
    assert sizes == [2] * 17
    assert [each["reading"].outcome for each in info] == ["success", "failure"]
    assert not (terminated | truncated).any()


def test_what_it_could_not_reward_rightly_is_refused(monitor):
    same_step = SyncVectorEnv([partial(Replay, "stall")], autoreset_mode=AutoresetMode.SAME_STEP)
    with pytest.raises(HeadwayError, match="last frame"):
        HeadwayVectorReward(same_step, monitor)
    resets_all = gymnasium.make_vec("CartPole-v1", 2, "vector_entry_point")
    with pytest.raises(HeadwayError, match="end_early=False"):
        HeadwayVectorReward(resets_all, monitor, **PIXELS)
