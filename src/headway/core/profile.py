"""What training learned about a task, apart from the network."""

from dataclasses import dataclass
from math import inf

from headway.core.band import Band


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
    usual_oddity: float = 1.0
    usual_strain: float = 1.0
    usual_skip: float = 1.0
    """With the two above: how much of each other symptom gives an alarm score of 1."""
    grain: float = 1.0
    """A factor on every distance in progress. In a long task, a subgoal is a small share."""
    checkpoints: tuple[float, ...] = ()
    """The progress at each subgoal that must be seen to happen."""
    peaks: tuple[float, ...] = ()
    """The highest alarm score of each success that set the threshold. They give any other rate."""
    band: Band = ()
    """Of the demonstrations. It is only ever shown."""
