"""Stored frames with the float network's outputs, which a GPU must reproduce before it is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from headway.core.arrays import Array, Views, levels
from headway.errors import BackendError, BackendMismatchError
from headway.files.arrays import pack_arrays, unpack_arrays
from headway.runtime.backends.graphs import TEST_VECTORS
from headway.runtime.backends.network import Network, NetworkOutput
from headway.runtime.sightings import in_any_patch


class OutputErrors(NamedTuple):
    """Differences in each number that the monitor decides by."""

    progress: float
    success: float
    goal_state: float
    anomaly: float
    novelty: float
    patches: float
    """The mean distance between a patch and its stored self."""
    distances: float
    """The mean difference in a patch's search of the memory bank, in a mask, or in a sighting."""


MEAN = OutputErrors(
    progress=0.01,
    success=0.02,
    goal_state=0.02,
    anomaly=0.02,
    novelty=0.002,
    patches=0.002,
    distances=0.01,
)
"""The most mean error: a third of what counts as headway, and a twenty-fifth of a threshold."""
_MAPS = ("patches", "distances")
_SEARCHED, _MASK_WEIGHT = 4, 0.25
"""The maps of the bank's search. Those after them are probabilities, which may err more."""
WORST = 10
"""The most error on any one frame, as a multiple of `MEAN`. Debouncing absorbs so much."""


def output_summary(output: NetworkOutput) -> Array:
    """The numbers of `OutputErrors`, but for those of the patches."""
    progress = output.progress @ levels(len(output.progress))
    return np.array([progress, output.success, output.goal_state, output.anomaly, output.novelty])


def _searched(output: NetworkOutput) -> Array:
    maps = [output.to_stage, output.to_goal, output.clutter, output.to_background]
    if output.masks is not None:
        signs = () if output.subgoals is None else in_any_patch(output.subgoals).ravel()
        maps += [*output.masks, *(np.full_like(output.masks[0], each) for each in signs)]
    return np.array(maps)


@dataclass(frozen=True)
class ReferenceOutputs:
    """Frames with the float network's outputs for them, as probes.npz stores them."""

    views: Array
    outputs: Array
    patches: Array | None = None
    distances: Array | None = None

    @classmethod
    def of(cls, network: Network, frames: Sequence[Views]) -> "ReferenceOutputs":
        outputs = [network(views) for views in frames]
        summaries = np.array([output_summary(output) for output in outputs])
        patches = [output.patches for output in outputs if output.patches is not None]
        distances = [_searched(output) for output in outputs if output.to_stage is not None]
        maps = (np.array(each, np.float16) if each else None for each in (patches, distances))
        return cls(np.array(frames), summaries, *maps)

    @classmethod
    def unpack(cls, data: bytes) -> "ReferenceOutputs":
        try:
            stored = unpack_arrays(data)
            return cls(stored["views"], stored["answers"], *map(stored.get, _MAPS))
        except (KeyError, ValueError) as error:
            raise BackendError(f"Cannot read {TEST_VECTORS}: {error}. Train it again.") from error

    def pack(self) -> bytes:
        maps = zip(_MAPS, (self.patches, self.distances), strict=True)
        present = {name: each for name, each in maps if each is not None}
        return pack_arrays({"views": self.views, "answers": self.outputs, **present})

    def gaps(self, network: Network) -> Array:
        """A row of `OutputErrors` for each frame."""
        outputs = [network(views) for views in self.views]
        patches = distances = np.zeros(len(outputs))
        if self.patches is not None:
            apart = np.array([output.patches for output in outputs]) - self.patches
            patches = np.square(apart).sum(axis=-1).mean(axis=(1, 2, 3)) / 2
        if self.distances is not None:
            apart = np.array([_searched(output) for output in outputs]) - self.distances
            apart[:, _SEARCHED:] *= _MASK_WEIGHT
            distances = np.abs(apart).mean(axis=(2, 3, 4)).max(axis=1)
        summaries = np.abs([output_summary(output) for output in outputs] - self.outputs)
        return np.column_stack([summaries, patches, distances])

    def verify(self, network: Network) -> None:
        for name, gaps, limit in zip(OutputErrors._fields, self.gaps(network).T, MEAN, strict=True):
            # Written so that NaN fails.
            if not (gaps.mean() <= limit and gaps.max() <= WORST * limit):
                raise BackendMismatchError(
                    f"Its {name} output differs from the bundle's reference by {gaps.mean():.3f} "
                    f"on average and {gaps.max():.3f} at most, so the calibration would not hold. "
                    "Use another back end."
                )
