"""What a teacher is given, and what it answers. This module needs no torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite

from headway.core.arrays import Image
from headway.errors import HeadwayError


@dataclass(frozen=True, eq=False)
class Goal:
    """The task that a teacher judges by: its words, and images of it done. Either may be empty."""

    text: str = ""
    images: Sequence[Image] = field(default=(), repr=False)


@dataclass(frozen=True, eq=False)
class Clip:
    """A few frames of an episode, evenly spaced from its first to its last."""

    episode: str
    t: Sequence[float]
    """Seconds from the episode's start."""
    images: Sequence[Image] = field(repr=False)
    """RGB, from the first camera."""
    states: Sequence[Mapping[str, float]] = field(repr=False)
    """The recorded state at each frame, by name; empty where there is none."""


@dataclass(frozen=True)
class Moment:
    """One instant of an episode, or the whole episode."""

    episode: str
    t: float | None = None
    """Seconds from its start. None stands for the whole episode, which is as good as its end."""


@dataclass(frozen=True)
class Preference:
    """A comparison of two moments: which is nearer to the task being done."""

    better: Moment
    worse: Moment
    probability: float = 1.0
    """The probability that `better` really is the better. A tie is 0.5."""


@dataclass(frozen=True)
class Opinion:
    """A teacher's answer about one clip. It fills in what it can tell, and leaves the rest."""

    progress: Sequence[float] = ()
    """A number a frame. Any scale serves, if it is the same in every episode."""
    success: float | None = None
    """The probability that the task stands done at the last frame."""
    subgoals: Mapping[str, float | None] = field(default_factory=dict)
    """Names in order, each with the time at which it is done, if that is known."""
    preferences: Sequence[Preference] = ()
    confidence: float = 1.0
    abstention: str = ""
    """Why there is no answer."""

    def __post_init__(self) -> None:
        # Plain numbers, whatever arrays or tensors they came in, so that they can be stored.
        plain = {
            "progress": tuple(map(_finite, self.progress)),
            "success": None if self.success is None else _share(self.success),
            "subgoals": {str(name): _time(t) for name, t in dict(self.subgoals).items()},
            "preferences": tuple(
                Preference(_moment(each.better), _moment(each.worse), _share(each.probability))
                for each in self.preferences
            ),
            "confidence": _share(self.confidence),
            "abstention": str(self.abstention),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)


class NoAnswerError(HeadwayError):
    """An abstention that may not last, such as a malformed reply. It is not cached."""


class Teacher(ABC):
    """A model or a program that labels episodes.

    Its constructor's keyword arguments are its options. Load models on first use.
    """

    version = "1"
    """The teacher's answers are cached under this, so change it when they would change."""

    def heeds_text(self, goal: Goal) -> bool:
        """Whether the goal's text matters to it. If so, the audit tries a wrong one."""
        return True

    def was_tuned_on(self, clip: Clip) -> bool:
        """Whether it learned from this episode's outcome, which then cannot test it."""
        return False

    def study(self, clips: Iterable[Clip], goal: Goal) -> None:  # noqa: B027 (optional)
        """See all the episodes before judging any."""

    @abstractmethod
    def judge(self, clip: Clip, goal: Goal) -> Opinion: ...


def instruction(goal: Goal) -> str:
    """The goal's text, for a teacher that cannot do without it."""
    if not goal.text.strip():
        raise HeadwayError(
            "This teacher needs the task in words, and the data names none. "
            'Give one, such as --task "put the cube in the cup".'
        )
    return goal.text.strip().rstrip(".")


def require_range(value: float, least: float, most: float, option: str) -> None:
    """Refuse a teacher's option that is outside its range."""
    if not least <= value <= most:
        raise HeadwayError(f"The option {option} cannot be {value:g}. Give {least:g} to {most:g}.")


def _finite(value: float) -> float:
    if not isfinite(number := float(value)):
        raise ValueError(f"{value} is not a finite number")
    return number


def _share(value: float) -> float:
    if not 0 <= (number := float(value)) <= 1:
        raise ValueError(f"{value} is not between 0 and 1")
    return number


def _time(t: float | None) -> float | None:
    return None if t is None else _finite(t)


def _moment(moment: Moment) -> Moment:
    return Moment(str(moment.episode), _time(moment.t))
