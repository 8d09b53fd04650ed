"""The metrics of a monitor: a verdict for each episode, and figures over many."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf
from statistics import median
from typing import NamedTuple

import numpy as np

from headway.core.arrays import Array
from headway.core.calibration import Trace
from headway.core.reading import Reading
from headway.core.status import ALARMS
from headway.evaluation.config import EVALUATION
from headway.evaluation.controls import Controls
from headway.recordings.truth import dismissed_alarms

TraceMonitor = Callable[[Trace], Sequence[Reading]]
"""A monitor or a baseline, as a function from the network's outputs to readings."""
_ROUNDING = 1e-6


class Share(NamedTuple):
    """A count out of a total, such as 3 of 20."""

    hits: int
    of: int

    @classmethod
    def true(cls, flags: Iterable[bool]) -> "Share":
        found = list(flags)
        return cls(sum(found), len(found))


@dataclass(frozen=True)
class Case:
    """An episode of known outcome. A success comes with its controls."""

    name: str
    trace: Trace
    controls: Controls | None
    onset: float | None = None
    false_alarms: Sequence[float] = ()


@dataclass(frozen=True)
class Verdict:
    """How one monitor did on one episode. `truth` is the label, `outcome` the monitor's."""

    episode: str
    truth: str
    outcome: str
    order: float
    success_probability: float
    ever_succeeded: bool
    ever_blind: bool
    alarm_at: float | None
    """The first stall or failure, as a share of the episode's length."""
    half_succeeded: bool | None = None
    stopped_gain: float | None = None
    stopped_stalled: bool | None = None
    rewound_loss: float | None = None
    onset: float | None = None
    found: bool = False
    """Whether a failure had an alarm from just before its onset on; with no onset, at any time."""
    delay: float | None = None
    """Seconds from the onset to that alarm, and infinite for a miss. None without an onset."""
    early_alarm: bool | None = None
    """Whether an alarm came well before the onset. None without an onset."""
    completed: tuple[str, ...] = ()
    """The subgoals that are done at the end."""

    @property
    def mistakes(self) -> list[str]:
        """What the monitor got wrong, each as the figures count it."""
        failed = self.truth == "failure"
        made = {
            "wrong_outcome": self.outcome != self.truth,
            "false_success": failed and self.ever_succeeded,
            "missed_failure": failed and not self.found,
            "false_alarm": not failed and (self.ever_blind or self.alarm_at is not None),
        }
        return [mistake for mistake, was_made in made.items() if was_made]


@dataclass(frozen=True)
class Figures:
    """The metrics over many verdicts. One that they cannot give is None, or 0 of 0.

    The fields here and in `Verdict` are the keys of `headway eval --json`. A share is written as
    {"count": 3, "of": 4}, and infinity as null.
    """

    order: float | None
    """The mean Spearman correlation of progress with time, in the successes."""
    successes_called: Share
    failures_called: Share
    """Those whose outcome is right. `unknown` is wrong."""
    balanced_accuracy: float | None
    false_successes: Share
    """The failures with a `success` event at any time."""
    calibration_error: float | None
    false_alarms: Share
    """The successes that were ever stalled, failing or blind."""
    failures_found: Share
    alarm_time: float | None
    """The mean of `Verdict.alarm_at` over the failures. No alarm counts as 1."""
    median_delay: float | None
    """Infinite if half or more of the failures with an onset are missed."""
    early_alarms: Share
    half_is_no_success: Share
    stopped_holds: Share
    stopped_stalls: Share
    rewound_falls: Share
    """These four count the successes whose `Controls` the monitor passes."""


def clock(duration: float) -> TraceMonitor:
    """A baseline that ignores the images, and takes every episode to last `duration`."""

    def reading(t: float) -> Reading:
        done = t >= duration
        return Reading(t, min(t / duration, 1), success_probability=float(done), succeeded=done)

    return lambda trace: [reading(t) for t, _ in trace]


def alarmed_times(readings: Sequence[Reading], false_alarms: Sequence[float]) -> list[float]:
    """The times at which an alarm stands that no person has marked as false."""
    onsets = [event.t for each in readings for event in each.events if event.kind in ALARMS]
    dismissed, is_false, times = dismissed_alarms(onsets, false_alarms), dict[str, bool](), []
    for each in readings:
        is_false |= {event.kind: event.t in dismissed for event in each.events}
        standing = {"stall": each.stalled, "failure": each.failing}
        if any(stands and not is_false.get(kind) for kind, stands in standing.items()):
            times.append(each.t)
    return times


def basic_verdict(
    episode: str,
    truth: str,
    readings: Sequence[Reading],
    onset: float | None = None,
    false_alarms: Sequence[float] = (),
) -> Verdict:
    """The verdict on an episode's readings, without the controls."""
    alarms = alarmed_times(readings, false_alarms if truth == "failure" else ())
    verdict = Verdict(
        episode=episode,
        truth=truth,
        outcome=readings[-1].outcome,
        order=order([reading.progress for reading in readings]),
        success_probability=readings[-1].success_probability,
        ever_succeeded=any(reading.succeeded for reading in readings),
        ever_blind=any(reading.blind for reading in readings),
        alarm_at=alarms[0] / readings[-1].t if alarms else None,
        found=truth == "failure" and bool(alarms),
        completed=readings[-1].completed,
    )
    if truth != "failure" or onset is None:
        return verdict
    delays = [max(t - onset, 0.0) for t in alarms if onset - t <= EVALUATION.onset_lead + _ROUNDING]
    return replace(
        verdict,
        onset=onset,
        found=bool(delays),
        delay=min(delays, default=inf),
        early_alarm=any(onset - t > EVALUATION.early_alarm + _ROUNDING for t in alarms),
    )


def judge(case: Case, monitor: TraceMonitor) -> Verdict:
    """Run `monitor` on an episode and, for a success, on its controls."""
    readings = monitor(case.trace)
    truth = "success" if case.controls else "failure"
    verdict = basic_verdict(case.name, truth, readings, case.onset, case.false_alarms)
    if case.controls is None:
        return verdict
    half, middle = case.controls.half, len(case.controls.half) - 1
    stopped = monitor([*half, *case.controls.held])[middle:]
    rewound = monitor([*half, *case.controls.rewound])[middle:]
    return replace(
        verdict,
        half_succeeded=any(reading.succeeded for reading in readings[: middle + 1]),
        stopped_gain=max(reading.progress for reading in stopped) - stopped[0].progress,
        stopped_stalled=any(reading.stalled for reading in stopped),
        rewound_loss=rewound[0].progress - rewound[-1].progress,
    )


def summarise(verdicts: Sequence[Verdict]) -> Figures:
    successes = [verdict for verdict in verdicts if verdict.truth == "success"]
    failures = [verdict for verdict in verdicts if verdict.truth == "failure"]
    called = [Share.true(v.outcome == v.truth for v in group) for group in (successes, failures)]
    both = bool(successes and failures)
    controlled = [verdict for verdict in successes if verdict.half_succeeded is not None]
    delays = [verdict.delay for verdict in failures if verdict.delay is not None]
    predicted = np.array([(v.success_probability, v.truth == "success") for v in verdicts])
    return Figures(
        order=_mean([v.order for v in successes]),
        successes_called=called[0],
        failures_called=called[1],
        balanced_accuracy=_mean([share.hits / share.of for share in called]) if both else None,
        false_successes=Share.true(v.ever_succeeded for v in failures),
        calibration_error=calibration_error(*predicted.T) if both else None,
        false_alarms=Share.true(v.ever_blind or v.alarm_at is not None for v in successes),
        failures_found=Share.true(v.found for v in failures),
        alarm_time=_mean([1.0 if v.alarm_at is None else v.alarm_at for v in failures]),
        median_delay=median(delays) if delays else None,
        early_alarms=Share.true(v.early_alarm for v in failures if v.early_alarm is not None),
        half_is_no_success=Share.true(not v.half_succeeded for v in controlled),
        stopped_holds=Share.true(
            (v.stopped_gain or 0) < EVALUATION.progress_margin for v in controlled
        ),
        stopped_stalls=Share.true(bool(v.stopped_stalled) for v in controlled),
        rewound_falls=Share.true(
            (v.rewound_loss or 0) > EVALUATION.progress_margin for v in controlled
        ),
    )


def order(progress: Sequence[float]) -> float:
    """Spearman's correlation of progress with time; 0 if progress never moves."""
    _, level, counts = np.unique(progress, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return 0.0
    ranks: Array = (np.cumsum(counts) - counts / 2)[level]
    return float(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1])


def calibration_error(predicted: Array, succeeded: Array) -> float:
    """The mean gap between predicted probability and true frequency, over bins."""
    bins = EVALUATION.calibration_bins
    by_bin = np.bincount(np.minimum(predicted * bins, bins - 1).astype(int), predicted - succeeded)
    return float(np.abs(by_bin).sum() / len(predicted))


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
