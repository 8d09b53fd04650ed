import pytest

from headway.core.estimation.scene import Scene
from headway.core.estimation.start_up import StartUp
from tests.core.evidence import PROFILE, seeing, timed


@pytest.mark.parametrize(("frames", "began_well"), [(0, True), (10, True), (20, False)])
def test_an_episode_has_a_moment_in_which_to_show_a_start(frames, began_well):
    scene = Scene(PROFILE)
    for t, seen in timed([seeing(0.5)] * frames + [seeing(0)] * 30):
        scene.update(seen, t)
    assert scene.began_well is began_well


@pytest.mark.parametrize(
    ("more", "waits"), [({}, True), ({"anomaly": 0.99}, False), ({"novelty": 2.0}, False)]
)
def test_a_robot_is_given_time_to_begin_only_in_a_scene_like_a_start(more, waits):
    assert StartUp(PROFILE, 10).update(seeing(0, **more), 0.0, 0.1) is waits
