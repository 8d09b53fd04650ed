"""The real runner and a real session, between a scripted monitor and a robot that keeps notes."""

from contextlib import contextmanager

from headway import HeadwayError, Session
from headway.core.reading_builder import ReadingBuilder
from headway.core.status import SessionListener
from headway.recovery.awake_clock import AwakeClock
from headway.recovery.rule_file import RuleFile
from headway.recovery.runner import TAKEN_OVER, RecoveryRunner
from headway.runtime.record_only import RecordOnly


class ScriptedMonitor(RecordOnly):
    """Its readings have the states that a test puts in `states`."""

    def __init__(self):
        self.states = {}
        super().__init__()

    def next_episode(self):
        super().next_episode()
        self._readings = ReadingBuilder()
        self.retry()

    def retry(self):
        self.states = {kind: cause for kind, cause in self.states.items() if kind == "blind"}

    reset, dismiss = next_episode, retry

    def step(self, rgb, t, state=None):
        self.clock.advance(t)
        blank = dict.fromkeys(("progress", "place", "subgoal"))
        numbers = dict.fromkeys(("uncertainty", "success_probability", "alarm_rate"), 0.0)
        return self._readings.build(t, states=dict(self.states), milestones=(), **blank, **numbers)


def read_rules(folder, text):
    """In `text`, T stands for a step's type."""
    (folder / "rules.yaml").write_text(text.replace(", T", ", type: a/B"))
    return RuleFile(folder / "rules.yaml", []).rules


class Rig(SessionListener):
    """Plays the worker and the clients. Nothing happens unless a test makes it."""

    def __init__(self, rules):
        self.t, self.monitor = 0.0, ScriptedMonitor()
        self.session, self.clock = Session(self.monitor), AwakeClock(lambda: self.t)
        self.runner = RecoveryRunner(self.session, rules, self, self, lambda: None)
        self.session.listeners += [self, self.runner]
        self.topic_holds = self.topic_unseen = False
        self.fault = None
        self.absent, self.replies = set(), {}
        """The names without a server, and for each name a reply: True, or an error."""
        self.sent, self.cancelled, self.events = [], [], []

    @property
    def interlock(self):
        return TAKEN_OVER if self.topic_holds or self.topic_unseen else self.fault

    @contextmanager
    def lock_session(self):
        if self.fault == "inference has stopped":
            raise HeadwayError(self.fault)
        self.pass_on_topic()
        yield self.session

    def topic(self, holds):
        """A message of pause_topic arrives. The session hears of it at the next frame."""
        self.topic_holds, self.topic_unseen = holds, self.topic_unseen or holds

    def pass_on_topic(self):
        if self.topic_unseen:
            self.session.pause(cause="topic")
        self.topic_unseen = False
        if not self.topic_holds:
            self.session.resume(cause="topic")

    def frame(self, **states):
        """Step the session, after setting each state to a cause, or to None."""
        self.monitor.states = {k: v for k, v in (self.monitor.states | states).items() if v}
        self.pass_on_topic()
        self.session.step(None, self.t)

    def advance(self, seconds=0.1):
        """Let time pass as it does in a process that is awake."""
        for _ in range(round(seconds * 10)):
            self.t += 0.1
            self.clock.now()
            self.runner.advance()

    def missing(self, step):
        return "a server" if step.name in self.absent else None

    def run(self, step, variables):
        self.sent.append(step.name)
        try:
            while step.verb != "publish" and step.name not in self.replies:
                yield "its reply"
        except GeneratorExit:
            self.cancelled.append(step.name)
            raise
        if (reply := self.replies.pop(step.name, True)) is not True:
            raise reply

    def on_event(self, event, status):
        self.events.append(event)

    @property
    def reports(self):
        return [f"{e.cause}: {e.detail}" for e in self.events if e.kind == "recovery"]

    @property
    def results(self):
        return [e.cause for e in self.events if e.kind == "recovery"]
