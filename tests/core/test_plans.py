from dataclasses import replace

import pytest

from headway.core.plans.plan_tracker import PlanTracker
from headway.core.plans.step import Step
from headway.core.profile import Subgoal
from tests.core.evidence import PROFILE, events, moving, seeing

WORK = moving(0, 1, 6, rate=10)
AT_START, AT_END = [seeing(0)] * 60, [seeing(1)] * 60


def step(name, skill, *after, once=False, seconds=6.0):
    profile = replace(PROFILE, subgoals=(Subgoal(name, 1.0),), duration=seconds)
    return Step(skill, profile, frozenset(after), once)


def run(steps, *skills):
    tracker = PlanTracker(steps)
    return [tracker.step(seen, n / 10) for n, seen in enumerate(zip(*skills, strict=True))]


def alarms(readings):
    return [cause for kind, cause in events(readings) if kind in ("stall", "failure", "blind")]


def test_a_sequence_weighs_its_steps_by_their_durations():
    steps = [step("a", 0, seconds=9), step("b", 1, 0, seconds=3)]
    readings = run(steps, WORK + AT_END, AT_START + WORK)
    assert (readings[59].completed, readings[59].subgoal) == (("a",), "b")
    assert readings[59].progress == pytest.approx(0.75, abs=0.01)
    assert (readings[-1].succeeded, readings[-1].progress, alarms(readings)) == (True, 1, [])
    assert sum(r.reward for r in readings) == pytest.approx(1 - readings[0].progress)


def test_a_step_out_of_turn_is_the_wrong_order_and_does_not_count():
    readings = run([step("a", 0), step("b", 1, 0)], AT_START, WORK)
    assert (readings[-1].cause, readings[-1].completed) == ("wrong_order", ())


@pytest.mark.parametrize("flip", [1, -1])
def test_any_order_serves_and_the_waiting_step_is_not_stalled(flip):
    readings = run([step("a", 0), step("b", 1)], *[WORK + AT_END, AT_START + WORK][::flip])
    assert (readings[-1].completed, alarms(readings)) == (("a", "b")[::flip], [])


def test_a_repeat_counts_rounds_and_not_a_result_that_lingers():
    steps = [step("a", 0, once=True), step("a_2", 0, 0, once=True)]
    assert run(steps, WORK + AT_END)[-1].completed == ("a",)
    assert run(steps, WORK + moving(1, 0, 1, rate=10) + WORK)[-1].succeeded


@pytest.mark.parametrize("once", [False, True])
def test_only_once_outlives_its_result(once):
    last = run([step("a", 0, once=once), step("b", 1, 0)], WORK + AT_START, AT_START + WORK)[-1]
    assert (last.succeeded, last.cause) == (once, None if once else "undone")


def test_an_undone_step_can_be_done_again():
    first = WORK + AT_START[:10] + WORK + AT_END
    readings = run([step("a", 0), step("b", 1, 0)], first, AT_START * 2 + AT_START[:10] + WORK)
    assert alarms(readings) == ["undone"]
    assert readings[-1].succeeded


@pytest.mark.parametrize(
    ("first", "second", "cause", "skill"),
    [
        (WORK + AT_START, AT_START + moving(0, 0.6, 6, rate=10), "undone", 0),
        (
            moving(0, 0.3, 6, rate=10) + moving(0.3, 0.8, 6, rate=10),
            WORK + AT_END,
            "wrong_order",
            1,
        ),
        (WORK + AT_END, AT_START + AT_START, "no_headway", 1),
        (moving(0, 0.7, 7, rate=10) + [seeing(0.7)] * 50, WORK + AT_END, "no_headway", 0),
        (
            WORK + AT_END,
            AT_START + WORK[:40] + [seeing(0.65, anomaly=0.99)] * 20,
            "unexpected_scene",
            1,
        ),
    ],
)
def test_an_alarm_is_about_the_step_that_failed_and_earns_nothing(first, second, cause, skill):
    tracker, skills = PlanTracker([step("a", 0), step("b", 1, 0)]), {}
    for n, seen in enumerate(zip(first, second, strict=True)):
        reading = tracker.step(seen, n / 10)
        skills |= {event.cause: tracker.alarm_skill for event in reading.events}
        assert not (reading.failing and reading.reward > 0)
    assert skills[cause] == skill


def test_a_retry_or_a_dismissal_forgets_a_step_that_was_undone():
    for clear in (PlanTracker.retry, PlanTracker.dismiss):
        tracker = PlanTracker([step("a", 0), step("b", 1, 0)])
        for n, seen in enumerate(zip(WORK + AT_START[:10], AT_START * 2, strict=False)):
            reading = tracker.step(seen, n / 10)
        assert reading.cause == "undone"
        clear(tracker)
        assert not tracker.step([seeing(0), seeing(0)], 7.0).failing


def test_a_dismissal_keeps_the_progress_of_the_step_in_hand():
    tracker = PlanTracker([step("a", 0), step("b", 1, 0)])
    before = [tracker.step([seen, seeing(0)], n / 10) for n, seen in enumerate(WORK[:40])][-1]
    tracker.dismiss()
    assert tracker.step([WORK[40], seeing(0)], 4.0).progress > before.progress > 0.25


def test_an_arm_that_is_still_leaving_the_last_step_raises_no_alarm():
    leaving = [seeing(0)] * 3 + [seeing(0.3, anomaly=0.99)] * 12
    readings = run(
        [step("a", 0), step("b", 1, 0)], WORK + AT_END + AT_END[:15], AT_START + leaving + WORK
    )
    assert (readings[-1].succeeded, alarms(readings)) == (True, [])
    assert max(reading.uncertainty for reading in readings[60:110]) < 0.1


def test_blindness_undoes_nothing():
    readings = run([step("a", 0), step("b", 1, 0)], WORK + ["dark"] * 60, AT_START + ["dark"] * 60)
    assert (readings[-1].outcome, readings[-1].completed) == ("unknown", ("a",))
    assert alarms(readings) == ["dark"]


def test_the_first_frame_after_a_pause_at_the_start_earns_nothing():
    tracker = PlanTracker([step("a", 0)])
    tracker.step([seeing(0.5)], 0.0, paused=True)
    readings = [tracker.step([seen], 1 + n / 10) for n, seen in enumerate(WORK[30:])]
    assert readings[0].progress > 0
    assert readings[0].reward == 0
