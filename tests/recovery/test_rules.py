from dataclasses import replace

import pytest

from headway import HeadwayError, Monitor, Reading
from headway.core.config import TRACKER
from headway.core.status import SessionEvent, Status
from headway.recovery.dispatch import RuleDispatcher
from headway.recovery.rule_file import RuleFile
from headway.runtime.record_only import RecordOnly
from headway.shipped import DEMO_BUNDLE
from tests.scenes import clip, held

WATCHING = Status(Reading())


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path, demo = tmp_path_factory.mktemp("rules") / "rules.yaml", Monitor.load(DEMO_BUNDLE)

    def rules(text, monitor=demo):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return RuleFile(path, [monitor]).rules

    return rules


def event(kind, cause="no_headway"):
    return SessionEvent("episode", 1, 0.0, kind, cause)


def test_rules_read_as_people_type_them(read):
    text = "Rules:\r\n\t- When: {Kind: [Stall], Subgoal: GRASP}\r\n"
    text += "\t\tCooldown: 2 s\r\n\t\tSteps: Retry"
    [rule] = read(text.encode("utf-16"))
    assert (rule.kinds, rule.subgoals, rule.cooldown) == ({"stall"}, {"grasp"}, 2)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("when: stal, steps: retry", "Write `stall`"),
        ("when: {kind: stall, cause: regressed}, steps: retry", "can never match"),
        ("when: {kind: stall, subgoal: pour}, steps: retry", "grasp, carry, place"),
        ("when: {kind: failure, cause: unexpected_state}, steps: retry", "trained on joints"),
        ("when: stall", "`steps` is missing"),
        ("when: stall, steps: []", "is empty"),
        ("when: stall, steps: [retry, stop]", "last step"),
        ("when: stop, steps: retry", "no episode"),
        ("when: stall, steps: [{call: a}]", "`type` is missing"),
        ("when: stall, steps: [{call: a, publish: b}]", "not one step"),
        ("when: stall, steps: [{cancel: a, timout: 1}]", "Write `timeout`"),
        ("when: stall, steps: [{wait: .nan}]", "cannot read"),
        ("when: stall, steps: retry, tries: 1.5", "whole number"),
        ("when: stall, steps: retry, false_alarm_rate: 1%", "calibrate` on 99"),
        ("when: blind, steps: retry, false_alarm_rate: 0.5", "only a stall"),
        ("when: {kind: stall, task: juggle}, steps: retry", "'juggle' is not loaded"),
        ("when: stall, task: juggle, steps: retry", "under `when`"),
        ("when: stall, steps: [{call: a, type: b, expect: ok}]", "key: value"),
        ("when: stall, steps: [{goal: a, type: b, await: no, expect: {a: b}}]", "no result"),
        ("when: stall, steps: [{rest: a, speed: 0}]", "a speed"),
        (f"when: stall, steps: [&x {{wait: 1}}{', *x' * 200}]", "over 200 steps"),
        ("when: stall, steps: [{call: a, type: b, with: &x {a: *x}}]", "contains itself"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_line(read, rule, cause):
    with pytest.raises(HeadwayError, match=r"rules\.yaml, line 2") as refusal:
        read(f"rules:\n- {{{rule}}}")
    assert cause in str(refusal.value)


def test_a_rule_for_one_task_is_checked_against_that_task_and_fires_for_no_other(monitor, tmp_path):
    other, path = RecordOnly("Pour"), tmp_path / "rules.yaml"
    rule = (
        "- {when: {kind: stall, task: [%s], subgoal: grasp}, steps: retry, false_alarm_rate: 0.1}"
    )
    path.write_text(rule % "POUR.")
    with pytest.raises(HeadwayError, match="too few to set a rate"):
        RuleFile(path, [monitor, other])
    path.write_text(rule % monitor.task)
    [rule] = RuleFile(path, [monitor, other]).rules
    stall = replace(event("stall"), subgoal="grasp")
    assert (rule.matches(stall, monitor), rule.matches(stall, other)) == (True, False)


@pytest.mark.parametrize("since", [event("retry"), event("start"), event("cleared", "stall")])
def test_an_event_of_an_earlier_attempt_or_a_state_that_is_over_never_fires(read, since):
    dispatcher = RuleDispatcher(read("- {when: stall, steps: retry}"))
    dispatcher.on_event(event("stall"), 0)
    assert dispatcher.next(replace(WATCHING, paused=True), 0) is None
    assert dispatcher.waiting
    dispatcher.on_event(since, 1)
    assert dispatcher.next(WATCHING, 1) is None


def test_a_blindness_fires_each_rule_once_though_its_cause_changes(read):
    rules = "- {name: any, when: blind, steps: stop}\n"
    rules += "- {name: moved, when: {kind: blind, cause: moved}, steps: stop}"
    dispatcher = RuleDispatcher(read(rules))
    for cause in ("absent", "moved", "dark", "moved"):
        dispatcher.on_event(event("blind", cause), 0)
    assert [rule.name for rule, _ in dispatcher.waiting] == ["any", "moved"]
    for each in (event("cleared", "blind"), event("blind", "dark")):
        dispatcher.on_event(each, 1)
    assert [rule.name for rule, _ in dispatcher.waiting] == ["any"]


def test_an_alarm_waits_out_the_cool_down_and_both_it_and_the_tries_are_for_an_episode(read):
    [rule] = rules = read("- {when: stall, steps: retry, cooldown: 5, tries: 1}")
    dispatcher, fired = RuleDispatcher(rules), []
    for now in range(30):
        if now in (0, 1, 6, 8):
            dispatcher.on_event(event("stall"), now)
        if now == 7:
            dispatcher.on_event(event("start"), now)
        if firing := dispatcher.next(WATCHING, now):
            fired.append((now, firing.out_of_tries))
            dispatcher.finish(rule, now, escalated=firing.out_of_tries)
    assert fired == [(0, False), (5, True), (8, False)]


@pytest.mark.slow
def test_acting_can_demand_a_stricter_rate_than_warning(read):
    monitor, fired = Monitor.load(DEMO_BUNDLE, false_alarm_rate=0.9), {}
    rules = "- {name: warn, when: stall, steps: stop}\n"
    rules += "- {name: act, when: stall, steps: stop, false_alarm_rate: 0.025}"
    dispatcher = RuleDispatcher(read(rules, monitor))
    for t, image in held(clip("success")[0][1], -TRACKER.start_up, 13, rate=10):
        reading = monitor.step(image, t)
        for each in reading.events:
            dispatcher.on_event(event(each.kind), t)
        if firing := dispatcher.next(Status(reading), t):
            fired[firing.rule.name] = t
    profile = monitor.bundles[0].profile
    warns, acts = profile.thresholds.alarm, max(profile.peaks)
    assert 0 < fired["warn"] < fired["act"] - 0.25
    gap = (acts - warns) * profile.scales["wait"][0]
    assert fired["act"] - fired["warn"] == pytest.approx(gap, abs=0.15)
