import json

import pytest

from headway import HeadwayError, Monitor, Session
from headway.core.status import INTERRUPTIONS, SessionListener
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip, held, noisy, shifted

SUCCESS, DROPPED = clip("success"), clip("dropped_object")
START, END = SUCCESS[0][1], SUCCESS[-1][1]


class Run(SessionListener):
    """Plays frames on one running clock, and keeps the events."""

    def __init__(self, monitor, **options):
        self.session, self.events, self._t = Session(monitor, **options), [], 0.0
        self.session.listeners.append(self)

    def on_event(self, event, status):
        self.events.append(event)

    def play(self, frames):
        frames = shifted(frames, self._t + 0.1 - frames[0][0])
        self._t = frames[-1][0]
        return [self.session.step(image, t) for t, image in frames]

    def hold(self, image, seconds):
        return self.play(held(image, 0, seconds, rate=10))

    def emitted(self, *kinds):
        return [(event.kind, event.cause) for event in self.events if event.kind in kinds]


def test_a_retry_keeps_the_subgoals_that_hold(monitor):
    run = Run(monitor)
    run.session.start()
    run.play(SUCCESS[:28])
    assert run.hold(SUCCESS[27][1], 3)[-1].stalled
    run.session.retry()
    readings = run.play(SUCCESS[28:])
    assert all("grasp" in reading.completed for reading in readings)
    assert not any(reading.stalled or reading.failing for reading in readings)
    assert (run.session.stop(), run.events[-1].attempt) == ("success", 2)


@pytest.mark.parametrize("as_plan", [False, True])
def test_a_retry_from_the_start_undoes_what_was_lost_without_an_alarm(as_plan, tmp_path):
    (tmp_path / "plan.yaml").write_text(f"once: {DEMO_BUNDLE}")
    run = Run(Monitor.load(tmp_path / "plan.yaml" if as_plan else DEMO_BUNDLE))
    run.session.start()
    assert run.play(DROPPED[:45])[-1].failing
    run.session.retry()
    readings = run.play(SUCCESS)
    assert readings[3].completed == ()
    assert not any(reading.stalled or reading.failing for reading in readings)
    assert readings[-1].succeeded


@pytest.mark.slow
def test_a_retry_does_not_turn_a_failure_into_a_success(monitor):
    run = Run(monitor)
    run.session.start()
    for frame in DROPPED:
        [reading] = run.play([frame])
        assert not reading.succeeded
        if reading.failing:
            run.session.retry()
    assert run.emitted("retry")
    assert run.hold(DROPPED[-1][1], 8)[-1].stalled


def test_a_dismissed_alarm_is_cleared_and_marked_and_a_new_one_still_comes(monitor):
    run = Run(monitor)
    run.session.start()
    assert run.play(DROPPED[:38])[-1].failing
    run.session.dismiss()
    assert not any(reading.failing for reading in run.hold(DROPPED[37][1], 1))
    assert run.emitted("dismissed") == [("dismissed", "failure")]
    assert run.hold(DROPPED[37][1], 3)[-1].stalled


def test_episodes_follow_each_other_by_themselves(monitor):
    run = Run(monitor, automatic=True)
    for frames in (SUCCESS, SUCCESS[:16] + shifted(SUCCESS[:16], 1.6)[:1]):
        run.hold(START, 1)
        assert not run.session.episode
        run.play(frames)
        run.hold(frames[-1][1], 2.5)
    assert stops(run) == [("goal_reached", "success"), ("back_at_start", "failure")]


def test_a_passing_shadow_is_a_false_start_and_no_failure(monitor):
    run, shadowed = Run(monitor, automatic=True), START.copy()
    shadowed[20:60, 60:110] //= 2
    for image, seconds in ((START, 1), (shadowed, 0.3), (START, 3)):
        run.hold(image, seconds)
    assert run.emitted("stop", "stall", "failure") == [("stop", "false_start")]
    assert run.events[-1].detail == "unknown"


def stops(run):
    return [(event.cause, event.detail) for event in run.events if event.kind == "stop"]


INTERRUPT = {
    "shutdown": lambda session: session.close(),
    "clock_reset": lambda session: session.rewind(surely=True),
    "task_changed": lambda session: session.switch_to(session.monitor.fork()),
    "preempted": lambda session: session.stop(cause="preempted"),
    "monitor_error": lambda session: session.stop(cause="monitor_error"),
}


@pytest.mark.parametrize("cause", INTERRUPTIONS)
@pytest.mark.parametrize(("frames", "outcome"), [(SUCCESS[:20], "unknown"), (SUCCESS, "success")])
def test_an_interrupted_episode_is_no_failure(monitor, cause, frames, outcome):
    run = Run(monitor)
    run.session.start()
    run.play(frames)
    INTERRUPT[cause](run.session)
    assert stops(run) == [(cause, outcome)]


@pytest.mark.parametrize("cause", ["clock_reset", "task_changed"])
def test_a_persons_pause_outlasts_a_restart_that_nobody_asked_for(monitor, cause):
    run = Run(monitor)
    run.session.start()
    run.play(SUCCESS[:10])
    run.session.pause()
    INTERRUPT[cause](run.session)
    assert (run.events[-2].kind, run.session.taken_over) == ("start", True)
    run.session.resume()
    assert not run.session.status.paused


def take_over_and_move(run):
    run.session.pause(cause="topic")
    run.hold(END, 0.5)


def reach_in(run):
    shadowed = START.copy()
    shadowed[20:60, 60:110] //= 2
    run.hold(shadowed, 0.3)
    run.hold(START, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "end", ["shutdown", "clock_reset", "task_changed", take_over_and_move, reach_in]
)
def test_a_policy_that_never_moves_is_one_trial_and_raises_no_alarm(monitor, end):
    run = Run(monitor, automatic=True)
    readings = run.hold(START, 15)
    assert (run.events, run.session.status.ready) == ([], True)
    assert not any(reading.stalled or reading.failing for reading in readings)
    INTERRUPT[end](run.session) if end in INTERRUPT else end(run)
    run.session.close()
    assert stops(run) == [("false_start", "unknown")]


@pytest.mark.parametrize(("end", "trials"), [("clock_reset", 3), ("task_changed", 1)])
def test_a_still_scene_is_a_trial_once_for_each_reset(monitor, end, trials):
    run = Run(monitor, automatic=True, time_limit=1)
    for _ in range(3):
        run.hold(START, 2)
        INTERRUPT[end](run.session)
    assert len(stops(run)) == trials


@pytest.mark.parametrize(
    ("options", "image", "paused"),
    [
        ({"automatic": False}, START, False),
        ({"time_limit": 6}, START, False),
        ({}, END, False),
        ({}, START, True),
    ],
)
def test_no_trial_is_made_of_a_short_wait_a_pause_or_no_start(monitor, options, image, paused):
    run = Run(monitor, **{"automatic": True} | options)
    if paused:
        run.session.pause(cause="topic")
    run.hold(image, 5)
    run.session.close()
    assert not run.events


def test_a_still_scene_that_had_a_requested_episode_is_no_second_trial(monitor):
    run = Run(monitor, automatic=True, time_limit=1)
    run.session.start()
    run.hold(START, 4)
    run.session.close()
    assert stops(run) == [("time_limit", "failure")]


@pytest.mark.slow
@pytest.mark.parametrize("requested", [False, True])
def test_a_policy_that_starts_late_is_one_ordinary_episode(monitor, requested):
    run = Run(monitor, automatic=True)
    run.hold(START, 15)
    if requested:
        run.session.start()
    run.play(SUCCESS)
    run.hold(END, 6)
    run.session.close()
    assert [outcome for _, outcome in stops(run)] == ["success"]


def test_the_log_of_a_policy_that_never_moved_is_a_failed_trial(monitor, headway, tmp_path):
    run = Run(monitor, automatic=True, tag="dead", log=tmp_path)
    run.hold(START, 5)
    run.play([(0.0, None), (1.0, None)])  # The camera's driver may end first.
    run.session.close()
    for judge in ([], [DEMO_BUNDLE]):
        [group] = json.loads(headway("compare", *judge, tmp_path, "--by", "tag", "--json").out)[
            "groups"
        ]
        assert (group["name"], group["episodes"], group["failures"]) == ("dead", 1, 1)
        assert group["failures_by"][0]["cause"] == "never_started"


def test_a_scene_that_was_not_reset_is_not_ready_and_is_an_invalid_start(monitor):
    run = Run(monitor)
    run.hold(START, 1)
    assert run.session.status.ready
    run.hold(END, 1)
    assert not run.session.status.ready
    run.session.start()
    run.hold(END, 1)
    assert run.emitted("invalid_start", "success") == [("invalid_start", "not_ready")]


def test_the_time_limit_waits_until_every_pause_is_over(monitor):
    run = Run(monitor, time_limit=1)
    run.session.start()
    run.session.pause()
    run.session.pause(cause="topic")
    run.session.resume()
    run.hold(START, 3)
    run.session.resume(cause="topic")
    run.hold(START, 0.8)
    assert run.session.episode
    run.hold(START, 0.4)
    assert run.emitted("stop", "stall") == [("stop", "time_limit")]


@pytest.mark.parametrize("steps", [[], [60], [0.1, 0.2]])
@pytest.mark.parametrize("recording", [False, True])
def test_a_pause_spends_none_of_the_time_limit(monitor, steps, recording):
    session = Session(None if recording else monitor, time_limit=0.15)
    session.start()
    session.step(START, 0)
    session.pause()
    for t in steps:
        session.step(noisy(START, 1), t)
    session.resume()
    session.step(noisy(START, 2), 120)
    session.step(noisy(START, 3), 120.1)
    assert session.episode
    session.step(noisy(START, 4), 120.2)
    assert not session.episode


def test_pauses_without_steps_bring_no_stall_nearer(monitor):
    for t in range(20):
        assert not monitor.step(noisy(START, t), t).stalled
        monitor.pause()
        monitor.resume()


@pytest.mark.parametrize("origin", [0.0, 1.1])
@pytest.mark.parametrize("calls", [["start"], ["start", "start"], ["start", "stop"]])
def test_a_frozen_camera_stays_blind_across_episodes(monitor, calls, origin):
    session = Session(monitor)
    assert [session.step(START, n / 10) for n in range(11)][-1].cause == "frozen"
    for call in calls:
        getattr(session, call)()
    assert {session.step(START, origin + n / 10).cause for n in range(8)} == {"frozen"}
    thawing = [session.step(noisy(START, n), origin + 1 + n / 10).blind for n in range(6)]
    assert (thawing[0], thawing[-1]) == (True, False)


@pytest.mark.parametrize("call", ["retry", "dismiss"])
@pytest.mark.parametrize("back", [0.0, 0.5])
def test_a_repeated_time_does_not_bring_a_cleared_alarm_back(monitor, call, back):
    run = Run(monitor)
    run.session.start()
    last = run.play(DROPPED[:45])[-1]
    assert last.failing
    getattr(run.session, call)()
    for step in (run.session.step, monitor.step):
        again = step(DROPPED[44][1], last.t - back)
        assert (again.failing, again.cause, again.place, again.alarm_rate) == (False, None, None, 1)


def test_a_pause_without_steps_is_no_clock_fault(monitor, caplog):
    with Session(monitor, time_limit=5) as session:
        session.start()
        session.step(START, 0)
        session.pause()
        session.resume()
        session.step(SUCCESS[1][1], 120)
        assert session.episode
        assert not caplog.text
        session.step(SUCCESS[2][1], 240)
        assert not session.episode
        assert "t moved by 120" in caplog.text


@pytest.mark.parametrize("call", ["stop", "pause", "resume", "retry", "dismiss"])
def test_a_call_outside_an_episode_is_refused(monitor, call):
    with pytest.raises(HeadwayError, match=r"No episode|no stall"):
        getattr(Session(monitor), call)()


def test_a_monitors_episode_is_begun_once(monitor, monkeypatch):
    begun, begin = [], Monitor.next_episode
    monkeypatch.setattr(Monitor, "next_episode", lambda self: begun.append(self) or begin(self))
    Session(monitor)
    Session().switch_to(monitor)
    assert begun == [monitor, monitor]
