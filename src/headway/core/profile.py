"""What training learned about a task, apart from the network."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

from headway.core.config import BELIEF

Band = tuple[tuple[float, float, float], ...]
"""Seconds, with the 10th and the 90th percentile of progress."""
SubgoalKind = Literal["progress", "held", "carried", "moment", "result"]
"""How a subgoal is judged. The first two are inferred from progress, and the others are seen: a
state that may rest on the hand, a moment that leaves no trace, and a result that stays in its
place. A failure may have dropped what is held or carried."""
JUMP_RATE = 1e-6
"""The prior of a jump ahead. Work can be lost in an instant, but is hardly ever skipped."""


@dataclass(frozen=True)
class Subgoal:
    """A named stage of the task."""

    name: str
    progress: float
    """The progress at which it is done. The last subgoal's is 1: it is done on success."""
    kind: SubgoalKind = "progress"
    removed_by: int | None = None
    """The number, from 0, of a later subgoal that takes its result away by design."""
    radius: float | None = None
    """How far a thing that is put back may lie from where it began, as a share of the image."""
    confidence: float | None = None
    """The probability that it is done when it is called so, if training has checked that."""

    @property
    def is_seen(self) -> bool:
        return self.kind in ("carried", "moment", "result")


@dataclass(frozen=True)
class Thresholds:
    """The limits that calibration sets. The defaults raise no alarm."""

    success: float = 0.5
    alarm: float = inf
    novelty: float = inf
    result: float | None = None
    """The most that a finished scene may differ from the demonstrations' ends; None for any."""

    @property
    def ending(self) -> float:
        """The success score from which the result is checked."""
        return self.success / 2


@dataclass(frozen=True)
class Profile:
    """All that the tracker needs to know of a task."""

    duration: float
    """The median seconds that a demonstration takes, without its idle ends."""
    subgoals: tuple[Subgoal, ...]
    scales: Mapping[str, tuple[float, ...]]
    """For each alarm signal by name, the value that scores 1, at equal steps of progress."""
    thresholds: Thresholds = Thresholds()
    progress_scale: float = 1.0
    """A factor on every distance in progress. In a long task, a subgoal is a small share."""
    checkpoints: tuple[float, ...] = ()
    """The progress at each subgoal that must be seen to happen."""
    peaks: tuple[float, ...] = ()
    """The highest alarm score of each success that set the threshold. They give any other rate."""
    jump_rate: float = JUMP_RATE
    full_peak: float = BELIEF.plausible
    """The probability from which a peak of the network's progress counts as much as any other.

    It is low where stages look alike, and 1 where the network's word is better taken as it is.
    """
    band: Band = ()
    """The demonstrations' usual progress over time. It is shown, and decides nothing."""
    signals: tuple[type[Any], ...] = ()
    """The classes of the alarm signals in `scales`, if they are not today's."""
    other_setups: tuple["Profile", ...] = ()
    """The profiles for other tables or viewpoints, each of which has a network of its own."""

    def in_setup(self, number: int) -> "Profile":
        """The profile for one setup, of which this one is number 0. It keeps these subgoals."""
        if not (number and self.other_setups):
            return self
        other, subgoals = self.other_setups[number - 1], self.subgoals
        if [each.progress for each in subgoals] == [each.progress for each in other.subgoals]:
            pairs = zip(subgoals, other.subgoals, strict=True)
            subgoals = tuple(replace(judged, name=named.name) for named, judged in pairs)
        return replace(other, subgoals=subgoals)
