"""What one monitor made of one episode, against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headway.core.reading import Reading
from headway.evaluation.metrics import order
from headway.sim.recording import RATE
from headway.sim.referee import Truth


@dataclass(frozen=True)
class Mark:
    task: str
    group: str
    monitor: str
    truly_succeeded: bool
    called_success: bool
    ever_succeeded: bool
    probability: float
    alarmed: bool
    """Any stall, failure or blindness."""
    delay: float | None
    """From the fault's onset until a stall or failure is on; None if none ever is."""
    cause: str | None
    subgoals_right: bool
    order: float
    progress_error: float
    covered: float
    """The share of readings within twice their uncertainty of the true progress."""


def mark(task: str, group: str, monitor: str, readings: Sequence[Reading], truth: Truth) -> Mark:
    onset = np.inf if truth.onset is None else truth.onset
    alarm = next((r for r in readings if r.t >= onset - 1e-6 and (r.stalled or r.failing)), None)
    times = np.arange(len(truth.progress)) / RATE
    errors = [abs(r.progress - np.interp(r.t, times, truth.progress)) for r in readings]
    return Mark(
        task=task,
        group=group,
        monitor=monitor,
        truly_succeeded=truth.succeeded,
        called_success=readings[-1].outcome == "success",
        ever_succeeded=any(r.succeeded and not was_done(truth, r.t) for r in readings),
        probability=readings[-1].success_probability,
        alarmed=any(r.stalled or r.failing or r.blind for r in readings),
        delay=max(alarm.t - onset, 0.0) if alarm else None,
        cause=alarm.cause if alarm else None,
        subgoals_right=set(readings[-1].completed) == set(truth.subgoals),
        order=order([reading.progress for reading in readings]),
        progress_error=float(np.mean(errors)),
        covered=float(
            np.mean([e <= 2 * r.uncertainty for e, r in zip(errors, readings, strict=True)])
        ),
    )


def was_done(truth: Truth, t: float) -> bool:
    """A task that is done and then undone was truly a success in between."""
    done = np.flatnonzero(np.array(truth.progress) >= 1 - 1e-9) / RATE
    return not truth.succeeded and bool(done.size) and t >= done[0] - 0.5
