import numpy as np
import pytest

from headway.recordings.discovery import find_episodes
from headway.sim.expert import perform
from headway.sim.recording import Take, record
from headway.sim.task import SUBGOALS
from headway.sim.world import World
from tests.scenes import clip


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("fault", "reached"),
    [
        (None, {"reach", "lift", "carry", "place"}),
        ("stall", {"reach", "lift"}),
        ("drop", {"reach", "lift"}),
        ("miss", set()),
    ],
)
def test_the_expert_gets_as_far_as_its_fault_allows(seed, fault, reached):
    rng = np.random.default_rng(seed)
    world = World(rng)
    held = {
        name for _ in perform(world, rng, fault) for name, holds in SUBGOALS.items() if holds(world)
    }
    assert held == reached
    assert (world.cube[2] > 0.08) == (fault == "stall")


def test_the_simulator_remakes_the_shipped_clip(monitor, tmp_path):
    record(tmp_path, [Take("success", 0)])
    [episode] = find_episodes([tmp_path])
    frames = list(episode.frames(["camera"]))
    assert (episode.outcome, len(episode.subgoals), len(frames)) == (
        "success",
        4,
        len(clip("success")),
    )
    assert np.abs(frames[-1].images[0].astype(int) - clip("success")[-1][1]).mean() < 3
    assert [monitor.step(images[0], t) for t, images in frames][-1].succeeded
