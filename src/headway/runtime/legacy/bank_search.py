"""Format 4's memory bank, which is no part of its graph, and is searched in NumPy."""

from collections.abc import Sequence

import cv2
import numpy as np

from headway.core.arrays import Array, Image, Views
from headway.files.arrays import pack_arrays, unpack_arrays
from headway.parallel.threads import map_threads
from headway.runtime.backends.choice import Backend
from headway.runtime.backends.graphs import Graphs
from headway.runtime.backends.network import NetworkOutput
from headway.runtime.config import BANK
from headway.runtime.memory_bank import SCALE, MemoryBank, colour_codes, layout, neighbourhoods

BANK_ARRAYS = "memory_bank.npz"
NEIGHBOURS = 24
"""The stored frames that a frame is compared with, as when format 4 was calibrated."""


def unpack_bank(data: bytes) -> MemoryBank:
    return MemoryBank.of(unpack_arrays(data))


def repacked_bank(data: bytes) -> bytes:
    """The file without anything that was added to it."""
    return pack_arrays(unpack_bank(data).arrays)


class SearchingBackend(Backend):
    """A back end that adds the outputs which a newer graph has itself."""

    def __init__(self, wanted: str, graphs: Graphs, ending: float) -> None:
        """Under the success score `ending`, no time is spent on the distances to the goal."""
        self._bank, self._ending = unpack_bank(graphs.read(BANK_ARRAYS)), ending
        super().__init__(wanted, graphs)

    def __call__(self, views: Views) -> NetworkOutput:
        return self._searched(super().__call__(views), views)

    def batch(self, frames: Sequence[Views]) -> list[NetworkOutput]:
        return map_threads(self._searched, super().batch(frames), frames)

    def _searched(self, output: NetworkOutput, views: Views) -> NetworkOutput:
        if output.to_stage is not None:  # A batch that fails is run again frame by frame.
            return output
        return searched(self._bank, output, views, ending=output.success >= self._ending)


def searched(bank: MemoryBank, output: NetworkOutput, views: Views, ending: bool) -> NetworkOutput:
    patches = output.patches
    assert patches is not None
    likeness = np.einsum("cfd,cd->cf", bank.layouts, layout(patches))
    side = patches.shape[1]

    def distances(frames: Array) -> Array:
        nearest = frames[np.argsort(likeness[:, frames])[:, -NEIGHBOURS:]]
        cosines = [_best_cosine(own, bank.patches[nearest[n], n]) for n, own in enumerate(patches)]
        return np.asarray(1 - np.array(cosines))

    return output._replace(
        to_stage=distances(np.arange(len(bank.patches))),
        to_goal=distances(np.flatnonzero(bank.finished)) if ending else None,
        clutter=np.array([_clutter(*each, side) for each in zip(views, bank.palette, strict=True)]),
        likeness=likeness,
    )


def _best_cosine(patches: Array, frames: Array) -> Array:
    side, width = len(patches), patches.shape[-1]
    nearby, order = neighbourhoods(side)
    stored = frames.reshape(len(frames), -1, width).astype(np.float32).transpose(1, 0, 2)
    products = patches.reshape(-1, width)[nearby] @ stored.transpose(0, 2, 1)
    # NumPy finds the maximum over a first axis several times faster than over a short last one.
    cosines = np.ascontiguousarray(products.transpose(2, 0, 1)).max(axis=0)
    return np.asarray(cosines.ravel()[order].max(axis=1).reshape(side, side) / SCALE)


def _clutter(view: Image, palette: Array, side: int) -> Array:
    unseen = (~palette[colour_codes(view)]).astype(np.float32)
    shares = cv2.resize(unseen, (side, side), interpolation=cv2.INTER_AREA)
    clutter = cv2.dilate(shares, np.ones((3, 3), np.uint8)) >= BANK.clutter_share
    return np.asarray(clutter & (clutter.mean() <= BANK.most_clutter), np.float32)
