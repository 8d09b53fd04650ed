"""What training learned about a task, apart from the network."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Subgoal:
    name: str
    progress: float
    """The progress at which it is done. The last subgoal's is 1: it is done on success."""


@dataclass(frozen=True)
class Thresholds:
    """The defaults raise no alarm, which is how calibration replays its episodes."""

    success: float = 0.5
    alarm: float = inf
    novelty: float = inf


@dataclass(frozen=True)
class Profile:
    duration: float
    """The median seconds that a demonstration takes, without its idle ends."""
    subgoals: tuple[Subgoal, ...]
    usual_wait: tuple[float, ...] = (1.0,)
    """Seconds without headway that give an alarm score of 1, at equal steps of progress."""
    usual_setback: float = 1.0
    """The loss of progress that gives an alarm score of 1."""
    thresholds: Thresholds = Thresholds()
