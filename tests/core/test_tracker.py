from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.core.alarms.signal import SignalInput
from headway.core.alarms.wait import Wait
from headway.core.config import TRACKER
from headway.core.tracker import Tracker
from headway.evaluation.replay import follow
from headway.runtime.frame_buffer import FrameBuffer
from tests.core.evidence import PROFILE, events, moving, seeing, timed

HALF, WHOLE = moving(0, 0.5, 3), moving(0, 1, 6)


def run(observations, rate=30, profile=PROFILE):
    return follow(profile, timed(observations, rate))


def test_a_success_completes_each_subgoal_once_and_in_order():
    readings = run(WHOLE)
    assert events(readings) == [
        ("subgoal_done", "grasp"),
        ("subgoal_done", "carry"),
        ("subgoal_done", "place"),
        ("success", "goal_reached"),
    ]
    assert (readings[0].subgoal, readings[-1].subgoal) == ("grasp", None)
    assert readings[-1].completed == ("grasp", "carry", "place")


@pytest.mark.parametrize("rate", [5, 15, 60])
@pytest.mark.parametrize("seconds", [3, 6, 12])
def test_progress_follows_the_evidence_at_any_rate_and_pace(rate, seconds):
    readings = run(moving(0, 0.8, 0.8 * seconds, rate), rate)
    assert readings[-1].progress == pytest.approx(0.8, abs=0.07)


def test_a_still_scene_gains_nothing_and_stalls_until_it_moves_on():
    readings = run(HALF + [seeing(0.5)] * 120 + moving(0.5, 0.75, 1.5))
    assert readings[209].progress == readings[89].progress
    assert not readings[120].stalled
    assert readings[160].stalled
    assert events(readings)[-3:-1] == [("stall", "no_headway"), ("cleared", "stall")]


def test_moving_without_headway_is_a_stall():
    dithering = [seeing(0.5, scene=n) for n in range(150)]
    readings = run(HALF + dithering)
    assert readings[-1].stalled
    assert readings[-1].progress == pytest.approx(0.5, abs=0.07)


def test_going_back_fails_undoes_subgoals_and_clears_on_recovery():
    readings = run(
        moving(0, 0.6, 3)
        + moving(0.6, 0.05, 1)
        + moving(0.05, 0, 1)
        + moving(0, 0.65, 4)
        + [seeing(0.65)] * 20
    )
    told = events(readings)
    assert ("subgoal_undone", "grasp") in told
    assert told.index(("failure", "regressed")) < told.index(("cleared", "failure"))
    assert readings[-1].completed == ("grasp",)


def test_belief_catches_up_with_a_cut_to_a_still_scene():
    assert run(HALF + [seeing(0.05)] * 45)[-1].progress < 0.25


def test_an_end_that_looks_like_the_start_is_told_apart_by_history():
    def alike(scene):
        return seeing(0.0, 1.0, success=0.6, scene=scene)

    readings = run(
        [alike(n) for n in range(20)] + moving(0, 0.92, 5) + [alike(n) for n in range(20)]
    )
    assert readings[19].progress < 0.1
    assert not any(reading.succeeded for reading in readings[:150])
    assert readings[-1].succeeded


def test_at_1_hz_the_last_frame_may_be_the_only_one_of_a_success():
    assert run([*moving(0, 0.9, 6, 1), seeing(1.0)], 1)[-1].succeeded


@pytest.mark.parametrize("rate", [5, 30])
def test_one_frame_of_many_decides_no_success(rate):
    late = moving(0, 0.9, 6, rate)
    readings = run([*late, seeing(0.9, success=1.0), seeing(0.9, success=0.0)], rate)
    assert not any(reading.succeeded for reading in readings)


def test_a_scene_that_was_never_reset_is_no_success():
    assert not any(reading.succeeded for reading in run([seeing(1, scene=n) for n in range(200)]))


def test_a_hidden_object_starts_no_success():
    hidden = [seeing(0.85, goal_state=1.0, scene=n) for n in range(30)]
    assert not any(reading.succeeded for reading in run(moving(0, 0.85, 5) + hidden))


def test_success_survives_the_arms_retreat():
    retreat = [seeing(progress, goal_state=0.9) for progress in np.linspace(1, 0, 200)]
    last = run(WHOLE + retreat)[-1]
    assert (last.succeeded, last.progress, last.failing, last.stalled) == (True, 1, False, False)


def test_success_falls_when_the_result_is_undone():
    readings = run(WHOLE + [seeing(0.1)] * 45)
    assert {("cleared", "success"), ("failure", "undone")} <= set(events(readings))
    assert readings[-1].completed == ()


@pytest.mark.parametrize(
    ("observation", "cause"),
    [
        *((problem, problem) for problem in ("absent", "dark", "frozen")),
        (seeing(1, novelty=2), "unrecognised"),
    ],
)
def test_blindness_holds_progress_and_stops_the_stall_clock(observation, cause):
    readings = run(HALF + [observation] * 300 + [seeing(0.5)] * 10)
    assert {reading.progress for reading in readings[89:390]} == {readings[89].progress}
    assert readings[389].outcome == "unknown"
    assert events(readings)[1:] == [("blind", cause), ("cleared", "blind")]


def test_the_cause_of_blindness_follows_the_camera_and_does_not_flicker():
    strange = seeing(0, novelty=2)
    readings = run(["absent", strange, *["blurred", strange] * 20, *["dark"] * 9, "repeated"])
    assert events(readings) == [("blind", "absent"), ("blind", "unrecognised"), ("blind", "dark")]
    assert readings[-1].cause == "dark"


@pytest.mark.parametrize(("progress", "grace"), [(0, TRACKER.start_up), (0.3, 0)])
def test_only_a_rest_at_the_very_start_is_given_time_and_it_ends_in_a_stall(progress, grace):
    before = moving(0, progress, 6 * progress)
    readings = run(before + [seeing(progress)] * 600)
    waited = next(each.t for each in readings if each.stalled) - len(before) / 30
    assert waited == pytest.approx(grace + 2, abs=1)


def test_a_dropped_frame_is_not_blindness():
    assert not any(reading.blind for reading in run([*HALF, "absent", "dark", seeing(0.5)]))


def test_a_blind_monitor_claims_no_success():
    readings = run(WHOLE + ["dark"] * 15 + [seeing(1.0)])
    assert (readings[-2].succeeded, readings[-1].succeeded) == (False, True)


def test_a_gap_between_frames_is_not_a_stall():
    assert not follow(PROFILE, [*timed(HALF), (60.0, seeing(0.5))])[-1].stalled


def test_a_stall_may_take_longer_where_the_task_is_slow():
    profile = replace(PROFILE, scales={**PROFILE.scales, "wait": (2.0, 10.0, 2.0)})
    assert not run(HALF + [seeing(0.5)] * 150, profile=profile)[-1].stalled
    assert run([seeing(0.0)] * 450, profile=profile)[-1].stalled


def test_a_pause_holds_progress_and_stops_the_stall_clock():
    tracker = Tracker(PROFILE)
    before = [tracker.step(seen, t) for t, seen in timed(HALF)][-1]
    during = [tracker.step(seen, 3 + t, paused=True) for t, seen in timed(WHOLE)]
    assert {(reading.progress, reading.reward) for reading in during} == {(before.progress, 0)}
    assert not tracker.step(seeing(0.5), 9.0).stalled


SHARES = st.floats(0, 1)
observations = st.one_of(
    st.sampled_from(["absent", "dark", "frozen", "repeated"]),
    st.builds(seeing, SHARES, success=SHARES, novelty=st.floats(0, 1.2), anomaly=SHARES),
)


@pytest.mark.slow
@given(st.lists(st.tuples(observations, st.floats(1e-4, 3), st.integers(1, 12)), min_size=1))
def test_readings_are_consistent_whatever_is_seen(spells):
    steps = [(seen, dt) for seen, dt, count in spells for _ in range(count)]
    times = np.cumsum([dt for _, dt in steps])
    readings = follow(PROFILE, [(t, seen) for t, (seen, _) in zip(times, steps, strict=True)])
    on = set()
    for reading in readings:
        assert 0 <= reading.progress <= 1
        assert 0 <= reading.success_probability <= 1
        assert 0 <= reading.uncertainty <= 1
        assert bool(reading.cause) == (reading.stalled or reading.failing or reading.blind)
        assert not (reading.succeeded and (reading.stalled or reading.failing or reading.blind))
        assert not (reading.blind and reading.reward)
        for event in reading.events:
            if event.kind == "blind":  # Each new cause has an event.
                on.add("blind")
            elif not event.kind.startswith("subgoal"):
                on ^= {event.cause if event.kind == "cleared" else event.kind}
        flags = reading.succeeded, reading.stalled, reading.failing, reading.blind
        assert flags == tuple(kind in on for kind in ("success", "stall", "failure", "blind"))
    for before, after in pairwise(readings):
        if before.uncertainty < 1 and after.failing and after.cause != "regressed":
            assert after.progress <= before.progress
    first = next((reading.progress for reading in readings if reading.uncertainty < 1), 0)
    assert sum(r.reward for r in readings) == pytest.approx(readings[-1].progress - first)


@pytest.mark.parametrize(("size", "kept"), [(10, 6), (TRACKER.clip_bytes // 3, 3)])
def test_the_buffer_is_bounded_in_seconds_and_bytes(size, kept):
    buffer = FrameBuffer()
    for t in range(20):
        buffer.add(t, np.zeros(size, np.uint8))
    assert [t for t, _ in buffer.clip()] == list(range(20 - kept, 20))


def test_progress_holds_while_a_success_is_undone_and_returns_with_it():
    readings = run(WHOLE + [seeing(0.1, scene=n) for n in range(45)] + moving(0.1, 1, 5))
    undone = [reading for reading in readings if reading.cause == "undone"]
    assert len(undone) > 60
    assert max(reading.reward for reading in undone) <= 0
    assert readings[-1].succeeded


def test_a_stall_comes_at_one_time_whatever_the_frame_rate():
    def stalls_at(rate):
        creeping = moving(0, 0.4, 2.4, rate) + moving(0.4, 0.45, 6, rate)
        return next(reading.t for reading in run(creeping, rate) if reading.stalled)

    assert np.ptp([stalls_at(rate) for rate in (5, 10, 30, 60)]) <= 0.3


@pytest.mark.parametrize("rate", [1, 2])
@pytest.mark.parametrize("seconds", [2, 3])
def test_a_slow_camera_shows_a_stall_within_a_frame_of_its_time(rate, seconds):
    def stalls_at(rate):
        stopping = moving(0, 0.4, seconds, rate) + moving(0.4, 0.4, 8, rate)
        return next(reading.t for reading in run(stopping, rate) if reading.stalled)

    assert stalls_at(rate) == pytest.approx(stalls_at(30), abs=1 / rate)


def test_a_quick_task_may_stall_in_under_two_seconds():
    quick = replace(PROFILE, duration=3.0, scales={**PROFILE.scales, "wait": (0.8,)})
    assert run(moving(0, 0.5, 1.5) + [seeing(0.5)] * 30, profile=quick)[-1].stalled


def test_a_run_that_is_slow_throughout_may_pause_for_longer():
    pause = [seeing(0.5)] * 70
    assert run(HALF + pause)[-1].stalled
    assert not run(moving(0, 0.5, 7) + pause)[-1].stalled
    assert run(moving(0, 0.5, 7) + 2 * pause)[-1].stalled


def test_ground_is_made_up_from_the_lowest_point_of_a_fall():
    wait = Wait(PROFILE)
    for progress in (0.5, 0.44, 0.42, 0.43, 0.475):
        wait.update(SignalInput(seeing(progress), progress, 0.5, 0.0, dt=0.1))
    assert wait.value == pytest.approx(0.1)


def test_fumbling_stays_a_stall_though_its_progress_wanders():
    wandering = 0.33 + 0.03 * np.sin(np.arange(300) / 10) + np.linspace(0, 0.015, 300)
    setback = moving(0.35, 0.2, 0.5) + moving(0.2, 0.36, 1)
    readings = run(moving(0, 0.36, 2) + [seeing(each) for each in wandering] + setback)
    assert all(reading.stalled for reading in readings[160:])


@pytest.mark.parametrize(("seconds", "ended"), [(2.2, True), (6, False)])
def test_a_long_stall_takes_more_headway_to_end_than_a_short_one(seconds, ended):
    halted = moving(0, 0.3, 1.8) + [seeing(0.3)] * round(30 * seconds)
    assert run(halted)[-1].stalled
    assert run(halted + moving(0.3, 0.42, 0.7))[-1].stalled != ended
    assert not run(halted + moving(0.3, 0.6, 1.8))[-1].stalled


@pytest.mark.parametrize("seconds", [0.4, 0.7, 1.0])
def test_progress_catches_up_with_the_work_done_while_blind(seconds):
    resumed = 0.3 + seconds / PROFILE.duration
    readings = run([*moving(0, 0.3, 1.8), *["absent"] * round(30 * seconds), seeing(resumed)])
    assert readings[-1].progress == pytest.approx(resumed, abs=0.03)
