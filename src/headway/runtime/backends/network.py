"""What every back end does with a bundle's network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from headway.core.arrays import Array, Views

INPUT = "views"
_FIELDS = {
    "progress": "progress",
    "success": "success",
    "stands": "goal_state",
    "novelty": "novelty",
    "oddity": "anomaly_map",
    "patches": "patches",
    "masks": "masks",
    "subgoals": "subgoals",
}
"""The heads' outputs, by their names in the stored graphs, with their fields below."""
HEAD_OUTPUTS = tuple(_FIELDS)
OUTPUTS = (*HEAD_OUTPUTS, "to_stage", "to_goal", "to_background", "clutter", "likeness")
"""The outputs that this release reads. A graph may lack the optional ones, and may have more."""


class NetworkOutput(NamedTuple):
    """The network's outputs for one frame. `Evidence` says what they mean."""

    progress: Array
    success: float
    goal_state: float
    novelty: float
    anomaly_map: Array | None = None
    """Log-odds for each patch of each camera. Networks of format 1 give none."""
    patches: Array | None = None
    """A unit vector for each patch of each camera, for the memory bank. From format 4 on."""
    masks: Array | None = None
    """The robot's and the objects' masks, as 2 x cameras x rows x columns. From format 5 on."""
    subgoals: Array | None = None
    """The subgoal detectors' maps, if it has those. `sightings_of` says what they hold."""
    to_stage: Array | None = None
    to_goal: Array | None = None
    to_background: Array | None = None
    clutter: Array | None = None
    """1 for each patch that shows something of a colour that the task does not have."""
    likeness: Array | None = None
    """For each camera, how much each of the memory bank's frames looks like this one."""

    @property
    def anomaly(self) -> float:
        """The probability that some patch is anomalous."""
        odds = (
            0.0 if self.anomaly_map is None else float(np.exp(self.anomaly_map.clip(max=30)).sum())
        )
        return odds / (1 + odds)

    @classmethod
    def of(cls, outputs: Mapping[str, Array]) -> "NetworkOutput":
        """Take a graph's outputs by their names in the graph. Each is a batch of one."""
        first = {_FIELDS.get(name, name): output[0] for name, output in outputs.items()}
        return cls(**{name: each if each.ndim else float(each) for name, each in first.items()})  # type: ignore[arg-type]


class Network(ABC):
    """A bundle's network, loaded on one back end."""

    other_setups: Sequence["Network"] = ()
    """The networks for the bundle's other tables or viewpoints."""

    @abstractmethod
    def __call__(self, views: Views) -> NetworkOutput:
        """Run all cameras as one batch. The caller may keep the output. Raises `BackendError`."""

    def batch(self, frames: Sequence[Views]) -> list[NetworkOutput]:
        """The outputs for several frames, each exactly as it would be alone."""
        return [self(views) for views in frames]

    @abstractmethod
    def close(self) -> None:
        """Release everything. It may be called twice."""
