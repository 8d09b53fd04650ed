from dataclasses import replace

import numpy as np
import pytest

from headway import Place
from headway.core.estimation.joints import fit_joints, joint_deviation
from headway.evaluation.replay import follow
from tests.core.evidence import PROFILE, events, moving, seeing, timed

HERE = Place("front", 0.2, 0.7)
SIGNS = {
    "unexpected_scene": {"anomaly": 0.99, "place": HERE},
    "unexpected_state": {"joint_deviation": np.ones(21)},
}


def run(observations, profile=PROFILE):
    return follow(profile, timed(observations))


@pytest.mark.parametrize("cause", SIGNS)
def test_work_after_a_failed_subgoal_earns_nothing_and_is_no_success(cause):
    readings = run(moving(0, 0.4, 2.4) + moving(0.4, 1, 3.6, **SIGNS[cause]))
    assert (readings[-1].cause, readings[-1].place) == (cause, SIGNS[cause].get("place"))
    assert readings[-1].progress < 0.55
    assert readings[-1].completed == ("grasp",)
    assert not any(reading.succeeded for reading in readings)


@pytest.mark.parametrize("cause", SIGNS)
def test_a_failure_clears_when_the_robot_recovers(cause):
    readings = run(moving(0, 0.4, 2) + moving(0.4, 0.5, 1, **SIGNS[cause]) + moving(0.5, 1, 4))
    told = [event for event in events(readings) if not event[0].startswith("subgoal")]
    assert told == [("failure", cause), ("cleared", "failure"), ("success", "goal_reached")]


@pytest.mark.parametrize("cause", SIGNS)
@pytest.mark.parametrize("rate", [1, 30])
def test_one_bad_frame_is_no_failure(cause, rate):
    frames = [*moving(0, 0.5, 3, rate), seeing(0.55, **SIGNS[cause]), seeing(0.6)]
    assert not any(reading.failing for reading in follow(PROFILE, timed(frames, rate)))


def test_an_odd_scene_late_in_a_long_task_leaves_old_subgoals_done():
    odd = [seeing(0.05, anomaly=0.99, scene=n) for n in range(90)]
    last = run(moving(0, 0.6, 18) + odd, replace(PROFILE, duration=30.0, progress_scale=0.4))[-1]
    assert (last.failing, last.completed) == (True, ("grasp",))


def test_a_subgoal_that_was_skipped_is_the_wrong_order_unless_it_was_out_of_sight():
    profile = replace(PROFILE, checkpoints=(0.5,))
    before, after = moving(0, 0.32, 2), moving(0.68, 1, 3)
    assert run(before + after, profile)[-1].cause == "wrong_order"
    for unseen in ("dark", "absent", seeing(0, novelty=2)):
        assert run(before + [unseen] * 30 + after, profile)[-1].succeeded
    assert run(moving(0, 1, 3), profile)[-1].succeeded


def test_going_back_for_a_skipped_subgoal_clears_the_alarm():
    skipping = moving(0, 0.32, 2) + moving(0.68, 0.9, 1.5)
    readings = run(skipping + moving(0.3, 0.7, 2.4), replace(PROFILE, checkpoints=(0.5,)))
    assert (readings[len(skipping) - 1].cause, readings[-1].cause) == ("wrong_order", None)


@pytest.mark.parametrize("seconds", [0.5, 1.5, 10])
def test_a_late_reset_is_at_most_a_stall(seconds):
    waiting = [seeing(1, scene=n) for n in range(round(30 * seconds))]
    readings = run(waiting + moving(0, 1, 6), replace(PROFILE, checkpoints=(0.3, 0.7)))
    assert not any(reading.failing for reading in readings)
    assert readings[len(waiting) - 1].progress == 0
    assert (readings[len(waiting) + 45].cause, readings[-1].succeeded) == (None, True)


def test_a_doubtful_result_keeps_a_success_going_but_begins_none():
    def leaving(start):
        return [seeing(p, 1.0, success=0.4) for p in np.linspace(start, 0, 30)]

    assert not any(r.succeeded for r in run(moving(0, 0.8, 5) + leaving(0.8)))
    assert run(moving(0, 1, 6) + leaving(0.9))[-1].success_probability > 0.9


def test_a_retry_is_headway_but_a_loop_is_a_stall():
    loop = moving(0.5, 0.35, 0.5) + moving(0.35, 0.5, 1)
    assert not any(r.stalled for r in run(moving(0, 0.5, 3) + loop + moving(0.5, 1, 3)))
    assert run(moving(0, 0.5, 3) + loop * 4)[-1].stalled


def test_a_passing_stranger_is_uncertainty_but_not_blindness():
    readings = run(moving(0, 0.5, 3) + [seeing(1, novelty=2)] * 30)
    assert not any(reading.blind for reading in readings)
    assert readings[-1].uncertainty > 3 * readings[-31].uncertainty
    assert [readings[n].outcome for n in (-31, -30, -1)] == ["failure", "failure", "unknown"]


def test_vague_evidence_leaves_more_uncertainty():
    vague = [seeing(*(p + np.linspace(0, 0.4, 9) - 0.2), scene=p) for p in np.linspace(0, 0.5, 90)]
    assert run(vague)[-1].uncertainty > 1.3 * run(moving(0, 0.5, 3))[-1].uncertainty


def test_only_joints_that_follow_the_task_are_watched_and_in_any_unit():
    rng, progress = np.random.default_rng(0), np.linspace(0, 1, 200)
    states = [{"grip": 20 if 0.4 < p < 0.8 else 40, "idle": rng.normal(0, 1e-4)} for p in progress]
    joints = fit_joints(states, progress)
    assert joint_deviation(joints, {"grip": 20, "idle": 5})[12] == 0
    assert joint_deviation(joints, {"grip": 0})[12] == pytest.approx(1)
    assert joint_deviation(joints, {"grip": float("nan"), "other": 1}) is None
