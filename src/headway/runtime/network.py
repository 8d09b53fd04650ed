"""What every back end does with a bundle's network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headway.arrays import Array, Views

INPUT = "views"
OUTPUTS = ("progress", "success", "stands", "novelty", "oddity")


class Answer(NamedTuple):
    """See `Evidence`."""

    progress: Array
    success: float
    stands: float
    novelty: float
    oddity: Array | None = None
    """Log-odds for each patch of each camera. Networks of format 1 give none."""

    @property
    def odd_anywhere(self) -> float:
        """The probability that some patch is odd."""
        odds = 0.0 if self.oddity is None else float(np.exp(self.oddity.clip(max=30)).sum())
        return odds / (1 + odds)

    @classmethod
    def of(cls, outputs: Sequence[Array]) -> "Answer":
        """From a graph's `OUTPUTS`, each a batch of one."""
        progress, success, stands, novelty, *oddity = (output[0] for output in outputs)
        return cls(progress, float(success), float(stands), float(novelty), *oddity)


class Network(ABC):
    @abstractmethod
    def __call__(self, views: Views) -> Answer:
        """All cameras in one batch. The answer is the caller's to keep. Raises `BackendError`."""

    @abstractmethod
    def close(self) -> None:
        """Release everything. It may be called twice."""
