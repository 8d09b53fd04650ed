"""What training is given: episodes, and whatever teachers have added to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from headway.core.arrays import Array
from headway.recordings.episode import Episode


@dataclass(frozen=True)
class PseudoLabels:
    """A training without teachers fills in only the episodes."""

    episodes: Sequence[Episode] = ()
    """The episodes to train on, with their outcomes. The mappings below are keyed by these."""
    curves: Mapping[Episode, tuple[Array, Array]] = field(default_factory=dict)
    """For each episode, some times and the teachers' progress at each."""
    progress_weight: float = 0.0
    """How far those curves are trusted, from 0 to 1."""
    subgoals: tuple[str, ...] = ()
    subgoal_times: Mapping[Episode, Array] = field(default_factory=dict)
    """For each episode, the times of all subgoals but the last."""
    card_section: str = ""
    """What the bundle's card says of the teachers."""
