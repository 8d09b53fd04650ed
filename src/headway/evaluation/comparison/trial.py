"""What a comparison needs to know of one episode."""

from dataclasses import dataclass
from math import inf

from headway.core.reading import Outcome
from headway.evaluation.record import Record
from headway.recordings.episode import Episode
from headway.recordings.truth import dismissed_alarms, persons_outcome
from headway.session.automatic import BEGUN


@dataclass(frozen=True)
class Trial:
    """One episode in a comparison: its outcome, how far it got, and where it went wrong."""

    verdict: Outcome
    """The monitor's outcome."""
    label: Outcome | None = None
    """A person's outcome."""
    audited: bool = False
    """Whether the label belongs to the audit's random sample."""
    valid_start: bool = True
    progress: float = 0.0
    seconds: float = 0.0
    """When its last success began or, without one, when it ended."""
    subgoal: str | None = None
    """The furthest subgoal in hand by its first true alarm or, without one, by its end."""
    cause: str = "no_alarm"
    """That alarm's cause, or else `never_started` or `no_alarm`."""
    trained_on: bool = False
    """Whether the bundle has learned from it, and so is right more often than on others."""

    @property
    def outcome(self) -> Outcome:
        return self.label or self.verdict

    @property
    def counts(self) -> list[str]:
        """The counts of its group that it adds one to. The review page sums the same."""
        said, sure = self.verdict == "success", self.label == "success"
        # `refine` learns the audit's own labels, and would then seem to make no mistakes.
        auditable = self.verdict != "unknown" and not self.trained_on
        judged = auditable and self.audited and self.label
        counts = {
            "episodes": True,
            "successes": self.outcome == "success",
            "failures": self.outcome == "failure",
            "unknown": self.outcome == "unknown",
            "invalid_starts": not self.valid_start,
            "monitor_successes": said,
            "by_person": self.label,
            "audited_but_trained_on": self.audited and self.trained_on,
            "auditable": auditable,
            "judged": judged,
            "missed": judged and sure and not said,
            "invented": judged and said and not sure,
            # Labels outside the audit only bound the rate: people pick episodes that look wrong.
            "called": said if auditable else self.outcome == "success",
            "least": sure,
            "most": sure or (not self.label and self.verdict != "unknown"),
        }
        return [name for name, counted in counts.items() if counted]


def trial_of(episode: Episode, record: Record) -> Trial:
    t, progress, subgoals = (record.frames[key] for key in ("t", "progress", "subgoal"))
    false = dismissed_alarms([each["t"] for each in record.alarms], episode.false_alarms)
    alarm = next((each for each in record.alarms if each["t"] not in false), None)
    until = alarm["t"] + 1e-6 if alarm else inf
    # A dropped object undoes subgoals before its alarm comes, so the alarm's own frame misleads.
    working = [n for n, subgoal in enumerate(subgoals) if subgoal and t[n] <= until]
    unalarmed = "never_started" if max(progress) < BEGUN else "no_alarm"
    successes = [event["t"] for event in record.events if event["kind"] == "success"]
    return Trial(
        verdict=record.outcome,
        label=persons_outcome(episode),
        audited=episode.audited,
        valid_start=record.valid_start,
        progress=record.at_end("progress"),
        seconds=max(successes, default=t[-1]),
        subgoal=subgoals[max(working, key=progress.__getitem__)] if working else None,
        cause=alarm["cause"] if alarm else unalarmed,
        trained_on=record.trained_on,
    )
