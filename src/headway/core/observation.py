"""What the cameras and the network make of one moment, before anything is concluded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from headway.core.arrays import Array, Views, levels
from headway.core.camera import Camera
from headway.core.reading import Place

BlindCause = Literal[
    "absent",
    "dark",
    "overexposed",
    "wrong_colours",
    "blurred",
    "moved",
    "frozen",
    "unrecognised",
    "backend_error",
]
Problem = BlindCause | Literal["repeated"]


@dataclass(frozen=True)
class PatchDistances:
    """How far each patch is from the memory bank, as maps of cameras x rows x columns."""

    cameras: tuple[Camera, ...]
    judged: Array
    """False for the patches of a lost camera, and of things that are none of the task's."""
    to_stage: Array
    """The distances from the demonstrations' frames that look most like this one."""
    to_goal: Array | None = None
    """The distances from their finished frames. None while the heads see no sign of a success."""
    to_background: Array | None = None
    """The distances from what the demonstrations usually show in each place."""


@dataclass(frozen=True)
class Masks:
    """The probability that each patch shows the robot, and one of the task's objects."""

    robot: Array
    object: Array
    object_place: Place | None = None
    """Where the object most likely is, if it is seen."""


@dataclass(frozen=True)
class Sighting:
    """How sure a frame is that a subgoal's state holds, and that it does not. Else it is hidden."""

    there: float
    gone: float
    place: Place | None = None


HIDDEN = Sighting(0.0, 0.0)


@dataclass(frozen=True)
class Evidence:
    """What one frame shows. It knows nothing of the time or of other frames."""

    progress: Array
    """A distribution over equal steps from 0 to 1. It may have several peaks."""
    success: float
    """How much the scene looks like a demonstration's end, from 0 to 1."""
    goal_state: float
    """How much the objects alone do. A hand that hides one can fake this, so it only keeps a
    success going."""
    novelty: float
    """How unlike the task's scene the frame is as a whole."""
    thumbnail: Array
    """A few hundred colour averages, enough to tell movement from noise."""
    views: Views | None = None
    anomaly: float = 0.0
    """The probability that something is not where it belongs at this stage."""
    place: Place | None = None
    """Where the anomaly would be."""
    joint_deviation: Array | None = None
    """For equal steps of progress, how badly the joints' state fits."""
    distances: PatchDistances | None = None
    """None for a bundle without a memory bank."""
    anomaly_map: Array | None = None
    """The log-odds of an anomaly in each patch, as cameras x rows x columns."""
    masks: Masks | None = None
    """None for formats 1 to 4."""
    sightings: Mapping[int, Sighting] = field(default_factory=dict)
    """By the subgoals' numbers. Only those of subgoals that are seen mean anything."""
    setup: int = 0
    """Which of the bundle's setups it shows."""

    @property
    def stage(self) -> float:
        """The mean of `progress`."""
        return float(self.progress @ levels(len(self.progress)))


Observation = Evidence | Problem
