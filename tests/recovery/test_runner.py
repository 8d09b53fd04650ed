"""What ends a rule, what holds one back, and what its result then says."""

import pytest

from tests.recovery.rig import Rig, read_rules

HALT_AND_GO = """
- name: r
  when: stall
  steps: [{call: halt, T}, {wait: 1}, {goal: home, T}, {publish: a, T}, {publish: go, T}, retry]
  escalate: [{publish: help, T}]
"""


@pytest.fixture
def stalled(tmp_path):
    def start(text=HALT_AND_GO):
        rig = Rig(read_rules(tmp_path, text))
        rig.session.start()
        rig.frame(stall="no_headway")
        return rig

    return start


def hand_back(rig):
    rig.topic(False)
    rig.fault, rig.runner.dry_run = None, False
    rig.session.resume()
    for _ in range(3):
        rig.frame(blind=None)
        rig.advance(10)


HINDRANCES = {
    "service": (lambda rig: rig.session.pause(), "a person took over"),
    "topic, not yet passed on": (lambda rig: rig.topic(True), "a person took over"),
    "topic, over already": (lambda rig: (rig.topic(True), rig.topic(False)), "a person took over"),
    "blindness": (lambda rig: rig.frame(blind="dark"), "the monitor is blind"),
    "a blink": (lambda r: (r.frame(blind="dark"), r.frame(blind=None)), "the monitor is blind"),
    "hang": (lambda rig: setattr(rig, "fault", "inference has stopped"), "inference has stopped"),
    "dry run": (lambda rig: setattr(rig.runner, "dry_run", True), "dry_run was set"),
    "shutdown": (lambda rig: rig.runner.close(), "the node is shutting down or inactive"),
}


@pytest.mark.parametrize("hindrance", HINDRANCES)
@pytest.mark.parametrize(
    ("sent", "cut_off"),
    [
        ([], "not run: call halt, wait 1 s, goal home, publish a, publish go, retry"),
        (["halt"], "already sent: call halt; not run: wait 1 s, goal home, publish a, publish go,"),
        (["halt", "home"], "cancelled: goal home; not run: publish a, publish go, retry"),
        (["halt", "home", "a"], "not run: publish go, retry"),
    ],
)
def test_a_hindered_rule_says_what_was_cut_off_and_never_goes_on(stalled, hindrance, sent, cut_off):
    rig, (hinder, reason) = stalled(), HINDRANCES[hindrance]
    rig.replies = dict.fromkeys(sent[:-1], True)
    while rig.sent != sent:
        rig.advance()
    hinder(rig)
    rig.advance()
    hand_back(rig)
    assert rig.results == ["started", "abandoned"]
    assert rig.reports[1].startswith(f"abandoned: r: {reason}; {cut_off}")
    assert (rig.sent, rig.cancelled) == (sent, [each for each in sent[-1:] if each != "a"])
    assert (rig.session.status.paused, rig.session.status.attempt) == (False, 1)


def test_a_step_whose_server_appears_during_a_take_over_is_not_sent(stalled):
    rig = stalled()
    rig.absent = {"halt"}
    rig.advance(1)
    rig.topic(True)
    rig.absent = set()
    rig.advance(1)
    assert (rig.results, rig.sent) == (["started", "abandoned"], [])


def test_a_take_over_drops_the_alarms_that_wait_and_a_later_alarm_fires(stalled):
    rig = stalled(HALT_AND_GO + "- {name: next, when: stall, steps: [{publish: b, T}]}")
    rig.session.pause()
    hand_back(rig)
    assert rig.reports[2:] == ["skipped: next: on stall (no_headway), as a person took over"]
    rig.frame(stall=None)
    rig.frame(stall="no_headway")
    assert rig.results[3:] == ["started"]


def test_a_rule_that_has_cooled_down_waits_for_sight(stalled):
    rig = stalled("- {when: stall, cooldown: 2, steps: [{publish: go, T}, retry]}")
    rig.advance()
    for states in ({}, {"stall": "no_headway"}, {"blind": "absent"}, {}):
        rig.frame(**states)
        rig.advance(3 if rig.session.status.reading.blind else 0.1)
    assert rig.sent == ["go"]
    rig.frame(blind=None)
    rig.advance()
    assert rig.sent == ["go", "go"]


def test_a_rule_for_blindness_runs_while_blind_but_only_once_the_robot_is_handed_back(stalled):
    rig = stalled("- {when: blind, steps: [{publish: halt, T}]}")
    rig.topic(True)
    rig.frame(blind="dark")
    rig.advance(1)
    assert not rig.reports
    rig.topic(False)
    rig.frame()
    rig.advance()
    assert (rig.results, rig.sent) == (["started", "done"], ["halt"])


@pytest.mark.parametrize(("cause", "result"), [("dark", "done"), ("frozen", "abandoned")])
def test_a_rule_goes_on_in_a_blindness_that_it_was_also_written_for(stalled, cause, result):
    rig = stalled("- {when: {kind: [stall, blind], cause: [no_headway, dark]}, steps: [{wait: 1}]}")
    rig.advance()
    rig.frame(blind=cause)
    rig.advance(2)
    assert rig.results == ["started", result]


@pytest.mark.parametrize("hindrance", ["service", "topic, not yet passed on", "blindness"])
def test_a_rule_on_stop_is_skipped_for_good_if_it_may_not_act_then(stalled, hindrance):
    rig, (hinder, reason) = (
        stalled("- {when: stop, steps: [{publish: home, T}]}"),
        HINDRANCES[hindrance],
    )
    hinder(rig)
    rig.session.stop()
    rig.topic(False)
    rig.frame(blind=None)
    rig.advance(1)
    assert (rig.reports, rig.sent) == ([f"skipped: rule 1: on stop (requested), as {reason}"], [])


@pytest.mark.parametrize("call", ["start", "stop", "retry", "dismiss"])
def test_a_rule_has_its_result_within_its_own_episode_and_attempt(stalled, call):
    rig = stalled()
    rig.advance()
    getattr(rig.session, call)()
    rig.advance()
    ours = [event for event in rig.events if "recovery" in (event.kind, event.cause)]
    assert [event.kind for event in ours] == ["pause", "recovery", "recovery", "resume"]
    assert rig.events[2:6] == ours
    assert rig.cancelled == ["halt"]


def test_a_stop_of_the_process_spends_no_time_out_and_the_queues_are_read_before_a_step(stalled):
    rig = stalled("- {when: stall, steps: [{call: a, T, timeout: 0.2}, {wait: 0.1}, {call: b, T}]}")
    rig.advance(0.2)
    rig.t += 2.5
    rig.advance(3.5)  # Fast DDS has been this late.
    rig.replies["a"] = True
    while "a" in rig.replies:
        rig.advance()
    rig.advance()
    rig.t += 2.5
    rig.advance(3.5)
    rig.topic(True)
    rig.advance()
    assert rig.sent == ["a"]
    assert rig.reports[1].endswith("took over; cancelled: wait 0.1 s; not run: call b")


def test_after_a_stop_of_the_process_a_step_that_is_due_waits_for_a_late_take_over(stalled):
    rig = stalled("- {when: stall, steps: [{publish: a, T}, {publish: b, T}]}")
    rig.advance()
    rig.t += 2.5
    rig.advance(3.5)
    rig.topic(True)
    rig.advance()
    assert (rig.sent, rig.results) == (["a"], ["started", "abandoned"])


def test_a_rule_goes_on_after_an_optional_step_fails_and_says_so(stalled):
    rig = stalled("- {when: stall, steps: [{call: a, T, optional: yes}, {publish: b, T}]}")
    rig.advance(6)
    assert rig.sent == ["a", "b"]
    assert rig.reports[1] == "done: rule 1: optional call a: waited 5 s for its reply"


def test_a_reply_that_waited_behind_a_busy_executor_is_no_time_out(stalled):
    rig = stalled("- {when: stall, steps: [{call: a, T, timeout: 0.2}]}")
    rig.advance()
    for _ in range(10):
        rig.t += 0.1
        rig.clock.now()
    rig.advance()
    rig.replies["a"] = True
    rig.advance()
    assert rig.results == ["started", "done"]


def test_any_error_in_a_step_escalates(stalled):
    rig = stalled()
    rig.replies["halt"] = KeyError("lost")
    rig.advance(1)
    assert rig.reports[1:] == ["escalating: r: call halt: KeyError('lost')", "escalated: r"]
    assert rig.sent == ["halt", "help"]
