"""What the cameras and the network make of one moment, before anything is concluded."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from headway.arrays import Array, Views
from headway.core.camera import Camera
from headway.core.reading import Place

Problem = Literal["absent", "dark", "frozen", "unrecognised", "repeated", "backend_error"]


@dataclass(frozen=True)
class PatchDistances:
    """How far each patch is from the memory bank, as maps of cameras x rows x columns."""

    cameras: tuple[Camera, ...]
    to_stage: Array
    """From the demonstrations' frames that look most like this one."""
    to_goal: Array | None = None
    """From their finished frames. None while the heads see no sign of a success."""


@dataclass(frozen=True)
class Evidence:
    """One frame's testimony. It knows nothing of the time or of other frames."""

    progress: Array
    """A distribution over equal steps from 0 to 1. It may have several peaks."""
    success: float
    """How much the scene looks like a demonstration's end, from 0 to 1."""
    stands: float
    """How much the objects alone do. A hand that hides one can fake this, so it only keeps a
    success going."""
    novelty: float
    """The distance to the most similar training frame."""
    thumbnail: Array
    """A few hundred colour averages, enough to tell movement from noise."""
    views: Views | None = None
    oddity: float = 0.0
    """The probability that something is not where it belongs at this stage."""
    place: Place | None = None
    """Where that would be."""
    strain: Array | None = None
    """For equal steps of progress, how badly the joints' state fits."""
    distances: PatchDistances | None = None
    """None for a bundle without a memory bank."""

    @property
    def scene_distance(self) -> float:
        """How unlike the task's scene the frame is, by `novelty` or by its typical patch.

        Early layers give all scenes similar means, so `novelty` alone would miss another robot.
        """
        if self.distances is None:
            return self.novelty
        ranked = np.sort(self.distances.to_stage.reshape(len(self.distances.cameras), -1))
        return max(self.novelty, float(ranked[:, ranked.shape[1] // 2].max()) / 2)


Observation = Evidence | Problem
