"""The contract of an alarm signal."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from headway.core.arrays import Array, levels
from headway.core.observation import Evidence
from headway.core.profile import Profile
from headway.core.reading import Place


class SignalInput(NamedTuple):
    """The input of every alarm signal at one frame."""

    evidence: Evidence
    progress: float
    best: float
    """The highest progress so far."""
    skipped: float
    """The orders of magnitude by which the evidence for a passed subgoal fell short."""
    dt: float
    starting: bool = False
    """Whether the robot has yet to begin, as while a policy loads."""


class AlarmSignal(ABC):
    """One number that grows when an episode goes wrong in one way.

    Training learns its usual size, and stores that in the profile under `name`. Its limit is the
    shared threshold times that size.
    """

    name: ClassVar[str]
    cause: ClassVar[str]
    kind: ClassVar[Literal["stall", "failure"]] = "failure"
    by_stage: ClassVar[bool] = False
    """Whether its usual size depends on `stage`. It is then `least_usual` over its mean."""
    stage_window: ClassVar[float] = 0.2
    """The progress on each side of a stage over which its usual size is learned."""
    clears_at: ClassVar[float] = 0.5
    """The share of its limit under which a failure has gone."""
    needs_outlines: ClassVar[bool] = False
    """Whether it serves only a task whose object the teacher has outlined."""
    waits_for_fetching: ClassVar[bool] = False
    """Whether it raises nothing while a retry fetches an object, which no demonstration does."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.value = 0.0
        self.stage = 0.0
        self.place: Place | None = None
        self.heat_map: Array | None = None
        """Each patch's own value, as cameras x rows x columns, for a signal that has those."""

    @property
    @abstractmethod
    def least_usual(self) -> float:
        """Its least usual size, so that one which the demonstrations never move has a scale."""

    @abstractmethod
    def update(self, now: SignalInput) -> None: ...

    def rest(self, best: float) -> None:
        """Stay quiet. It is called in place of `update` while a success holds."""
        self.value, self.heat_map = 0.0, None

    def forgive(self) -> None:  # noqa: B027 (most signals keep no history)
        """Count from now, after a retry or a dismissal."""

    @property
    def low(self) -> bool:
        """Whether it is so far under its limit that a failure has gone."""
        return self.value <= self.clears_at * self.limit(self.stage)

    @property
    def score(self) -> float:
        """The least threshold at which it raises no alarm."""
        return self.value / self.usual(self.stage)

    def usual(self, stage: float) -> float:
        sizes = self.profile.scales[self.name]
        return sizes[0] if len(sizes) == 1 else float(np.interp(stage, levels(len(sizes)), sizes))

    def limit(self, stage: float) -> float:
        return self.profile.thresholds.alarm * self.usual(stage)
