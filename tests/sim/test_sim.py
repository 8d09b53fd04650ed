import numpy as np
import pytest

from headway.recordings.discovery import find_episodes
from headway.sim.ground_truth import ground_truth
from headway.sim.recording import record, simulate
from headway.sim.skills import PLACE
from headway.sim.take import Take, faults_of
from headway.sim.tasks import TASKS
from tests.scenes import clip


def truth_of(take):
    return ground_truth(TASKS[take.task], [world.state for world in simulate(take)], take.fault)


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_the_expert_does_each_task_from_no_progress_to_all(task):
    truth = truth_of(Take(task, 0))
    assert (truth.succeeded, truth.onset) == (True, None)
    assert (truth.progress[0], truth.progress[-1]) == (0, 1)


@pytest.mark.parametrize("change", [{"pace": 0.6}, {"pace": 1.5}, {"retry": True}, {"clutter": 1}])
def test_a_harmless_change_still_succeeds(change):
    assert truth_of(Take("place", 1, **change)).succeeded


@pytest.mark.parametrize("fault", faults_of(PLACE))
def test_each_fault_spoils_the_task_and_shows_at_some_moment(fault):
    truth = truth_of(Take("place", 1, fault))
    assert not truth.succeeded
    assert truth.onset > 0.5
    assert truth.progress[-1] < 0.9


def test_steps_in_the_wrong_order_do_not_count():
    truth = truth_of(Take("in_order", 0, "wrong_order"))
    assert truth.onset is not None
    assert len(truth.subgoals) < 3


def test_the_long_task_ends_as_it_began():
    first, *_, last = (world.state for world in simulate(Take("long", 0)))
    assert last.drawer == pytest.approx(first.drawer, abs=0.15)
    assert last.places["red"] == pytest.approx(first.places["red"], abs=0.03)


@pytest.mark.slow
def test_the_simulator_remakes_the_shipped_clip(monitor, tmp_path):
    record(tmp_path, {"success": Take("place", 0)})
    [episode] = find_episodes([tmp_path])
    frames = list(episode.frames(["camera"]))
    assert (episode.outcome, len(episode.subgoals)) == ("success", 3)
    assert len(frames) == len(clip("success"))
    assert np.abs(frames[-1].images[0].astype(int) - clip("success")[-1][1]).mean() < 3
    assert [monitor.step(frame.images[0], frame.t) for frame in frames][-1].succeeded
