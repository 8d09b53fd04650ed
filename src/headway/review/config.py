"""The numbers that shape a review."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReviewConfig:
    """How much of an episode the page holds, and which episodes it offers first."""

    curve_points: int = 1200
    """The most points of a curve: about one a pixel."""
    retry_settling: float = 0.5
    """Seconds after a retry in which progress may still be that of the attempt before."""
    ring: tuple[int, int, int] = (0, 255, 120)
    """The colour of the ring around a subgoal's result."""
    alarm_pictures: int = 20
    """The alarms of an episode that get pictures. Later ones seldom show anything new."""
    near_limit: float = 0.3
    """A signal that peaks this share from its limit is about a third as doubtful as one at it."""
    repeat_discount: float = 0.25
    """The nth episode of one outcome and cause counts 1 / (1 + n times this), for variety."""
    most_groups: int = 40
    """A column with more values than this is a note, and no grouping."""
    most_pairs: int = 28
    """The page tests the pairs of up to eight groups. More are no table that anyone reads."""
    longest_name: int = 80
    """The characters of a subgoal's or an object's name, which must fit a card and a chart."""
    largest_request: int = 4_000_000
    """The bytes of one edit. That of an audit may mark some ten thousand episodes."""


@dataclass(frozen=True)
class ProposalConfig:
    """How episodes are aligned, to carry marks from one to another."""

    size: tuple[int, int] = (16, 12)
    """A thumbnail's width and height: enough to show where the arm is, and little of the layout."""
    most_thumbnails: int = 400
    """A longer episode keeps its thumbnails further apart, so that thousands fit in memory."""
    steps: int = 200
    """The moments at which two episodes are matched."""
    motion_span: float = 0.5
    """The seconds over which motion is measured, so that a slow arm shows in a thumbnail."""
    penalty: float = 0.3
    """The cosine distance that it costs for one to wait while the other goes on. Pixels are noisier
    than the encoder's features, so it is higher than in training."""
    shortest: float = 0.25
    """The least share of its marked time that a step may take, or the run never got so far."""
    slack: float = 0.3
    """The seconds that are added to it first, since marks that lie close are not so exact."""


REVIEW, PROPOSALS = ReviewConfig(), ProposalConfig()
