"""Whatever happens at any step, no rule acts when it may not, and each has exactly one result."""

import re
from collections import Counter
from contextlib import contextmanager, suppress
from random import Random

import pytest

from headway import HeadwayError
from headway.core.status import SessionListener
from headway.recovery.run import StepError
from tests.recovery.rig import Rig, read_rules

RULES = """
- name: again
  when: [stall, failure]
  tries: 2
  cooldown: 0.3
  steps: [{call: halt, T, timeout: 0.6}, {publish: a, T}, {wait: 0.2}, {goal: home, T}, retry]
  escalate: [{publish: a, T}, {goal: home, T, timeout: 0.4}, stop]
- {name: second, when: failure, steps: [{cancel: halt, timeout: 0.2, optional: yes}, retry]}
- {name: unseen, when: blind, tries: 100, steps: [{publish: a, T}, {call: halt, T, timeout: 0.3}]}
- {name: tidy, when: stop, steps: [{publish: a, T}, {goal: home, T, timeout: 0.5}]}
"""
FINAL = {"done", "escalated", "failed", "abandoned"}
ERRORS = (StepError, HeadwayError, RuntimeError, KeyError, SystemExit)
STOPPED, UNREADABLE = "inference has stopped", "pause_topic cannot be read"


class Unreliable(SessionListener):
    """A listener that may raise at any call."""

    def __init__(self, chaos):
        self.on_event = self.on_status = self.on_interruption = lambda *_: chaos.may_raise(0.002)


class Chaos(Rig):
    """A rig in which things happen at random. It judges by its own record of what happened."""

    def __init__(self, rules, seed):
        super().__init__(rules)
        self.random, self.violations, self.counts = Random(seed), [], Counter()
        self.session.listeners.insert(0, Unreliable(self))
        self.rule = self.barred = None
        """The rule that has started and has no result, and why it may start no more steps."""
        self.service_holds = self.left_held = self.crashed = False
        self.in_flight, self.woke = 0, -1.0

    def may_raise(self, chance):
        if self.random.random() < chance:
            raise self.random.choice(ERRORS)("injected")

    def hindrance(self):
        blind = self.session.status.reading.blind and self.rule != "unseen"
        held = self.service_holds or self.topic_holds
        return self.fault or (held and "held") or (blind and "blind") or self.runner.dry_run

    def require(self, holds, what):
        """An assertion here would pass for a step's error."""
        if not holds:
            self.violations.append(what)

    def acts(self, what):
        self.counts["acts"] += 1
        self.require(not (self.barred or self.hindrance()), (what, self.barred, self.hindrance()))
        self.require(self.t >= self.woke + 1, f"{what} just after a stop of the process")

    def run(self, step, variables):
        self.require(self.rule and self.session.status.paused, f"{step} outside a rule")
        self.require(not self.in_flight, f"{step} beside another")
        self.acts(step)
        self.in_flight += 1
        try:
            self.may_raise(0.03)
            yield from super().run(step, variables)
        finally:
            self.in_flight -= 1
            self.may_raise(0.03)

    def missing(self, step):
        self.may_raise(0.01)
        return super().missing(step)

    @contextmanager
    def lock_session(self):
        self.may_raise(0.03)
        if self.random.random() < 0.3:  # The wait for the lock takes a while.
            meanwhile = self.message, self.pulse, self.look, self.change, self.freeze
            self.disturb(self.random.choice(meanwhile))
        with super().lock_session() as session:
            yield session

    def on_event(self, event, status):
        super().on_event(event, status)
        if event.kind == "recovery":
            self.counts[event.cause] += 1
            name = re.match(r"\w+", event.detail)[0]
            if event.cause == "started":
                self.require(self.rule is None, "two rules at once")
                self.require(not (name == "tidy" and self.left_held), "a person has the robot")
                self.rule, self.barred = name, None
                self.require(not self.hindrance(), f"{name} fired in spite of {self.hindrance()}")
            elif event.cause in (*FINAL, "escalating"):
                self.require(self.rule == name, f"{event.cause} of a rule that does not run")
            if event.cause in FINAL:
                self.rule = None
        elif (event.kind, event.cause) in (("retry", "again"), ("retry", "second")):
            self.acts("retry")
        elif (event.kind, event.cause) == ("stop", "recovery"):
            self.acts("stop")
        elif event.cause == "requested" and event.kind in ("pause", "resume"):
            self.service_holds = event.kind == "pause"
        if event.kind in ("start", "stop"):
            self.require(self.rule is None, f"a rule outlasted a {event.kind}")
            self.left_held, self.service_holds = self.service_holds, False

    def disturb(self, action):
        with suppress(*ERRORS):
            action()
        # A fault or a dry run that came and went between two steps has held nothing back.
        if self.rule and self.hindrance() in ("held", "blind"):
            self.barred = self.hindrance()

    def look(self):
        if self.fault == STOPPED:
            return
        kind, cause = self.random.choice([("stall", "no_headway"), ("failure", "regressed")])
        states = {"blind": "dark" if self.random.random() < 0.08 else None}
        if not self.session.status.paused:
            states[kind] = self.random.choice((cause, cause, None))
        try:
            self.frame(**states)
        except ERRORS:
            self.fault, self.crashed = STOPPED, True

    def message(self):
        self.topic(self.random.random() < 0.25)

    def pulse(self):
        """A take-over that is over before the runner's next turn."""
        self.disturb(lambda: self.topic(True))
        self.topic(False)

    def freeze(self):
        self.t += self.random.choice((0.4, 2.5, 1e6))
        self.woke = self.t

    def reply(self):
        reply = self.random.choice([True] * 15 + [error("injected") for error in ERRORS])
        self.replies[self.random.choice(("halt", "home"))] = reply

    def serve(self):
        session = self.session
        calls = [session.start, session.stop, session.pause, session.retry, session.dismiss]
        calls += [session.resume] * 3 + [lambda: session.rewind(surely=True)]
        if self.fault != STOPPED:
            self.pass_on_topic()
            (self.random.choice(calls) if session.episode else session.start)()

    def change(self):
        self.absent = {name for name in ("halt", "home") if self.random.random() < 0.2}
        self.runner.dry_run = self.random.random() < 0.1
        if not self.crashed:
            self.fault = self.random.choice([None] * 10 + [STOPPED, UNREADABLE])

    def play(self, turns):
        weights = {self.look: 8, self.reply: 6, self.message: 1, self.serve: 2, self.change: 1}
        weights |= {self.freeze: 0.1, self.pulse: 0.3, self.advance: 16}
        for action in self.random.choices(list(weights), list(weights.values()), k=turns):
            if action == self.advance:
                self.advance()  # It must never raise.
                self.require(self.rule or not self.in_flight, "a step outlasted its rule")
                self.require(not (self.rule and self.hindrance()), "a hindered rule goes on")
            else:
                self.disturb(action)
            paused = self.session.status.paused and not self.session.taken_over
            self.require(self.rule or not paused, "the pause outlasted its rule")


@pytest.mark.slow
def test_no_step_starts_when_it_may_not_and_every_rule_ends_once(tmp_path):
    rules, counts = read_rules(tmp_path, RULES), Counter()
    for seed in range(400):
        chaos = Chaos(rules, seed)
        chaos.play(chaos.random.randrange(50, 400))
        if seed % 2:
            chaos.runner.close()
        else:
            chaos.random.random = lambda: 1.0  # Nothing more happens, and no reply comes.
            chaos.advance(15)
        assert not chaos.violations, (seed, chaos.reports)
        assert (chaos.rule, chaos.in_flight, chaos.runner.running) == (None, 0, False), seed
        assert chaos.session.status.paused == chaos.session.taken_over, seed
        counts += chaos.counts
    assert counts["started"] == sum(counts[result] for result in FINAL)
    assert min(counts[each] for each in (*FINAL, "escalating", "skipped", "would_fire")) > 30
