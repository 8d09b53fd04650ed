"""The demonstrations' patch features. A bundle's graph holds them, and searches them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.runtime.config import BANK

SCALE = 127
"""Unit vectors are stored in int8."""
SHADES = 32
"""The levels of each of red, green and blue in a stored palette."""
_KEYS = ("patches", "progress", "finished", "episode", "palettes")


class Variation(NamedTuple):
    """How much each camera's places vary in the demonstrations, beside how much all of them do."""

    overall: Array
    within: Array
    """In the course of one episode, whatever its layout or the camera's pose."""


@dataclass(frozen=True, eq=False)
class MemoryBank:
    """The patch features of frames of the demonstrations.

    The arm decides which frames look alike as a whole, so those show the same stage. A patch that
    none of them has nearby is then something other than the arm, in the wrong state.
    """

    patches: Array
    """Frames x cameras x rows x columns x features."""
    progress: Array
    finished: Array
    """Whether each frame shows the result."""
    episode: Array
    palettes: Array
    """For each episode in rising order, and each camera: whether it shows each colour."""

    @classmethod
    def of(cls, stored: Mapping[str, Array]) -> "MemoryBank":
        return cls(*(stored[key] for key in _KEYS))

    @property
    def arrays(self) -> dict[str, Array]:
        parts = self.patches, self.progress, self.finished, self.episode, self.palettes
        return dict(zip(_KEYS, parts, strict=True))

    def without(self, episodes: Sequence[int]) -> "MemoryBank":
        kept = ~np.isin(self.episode, episodes)
        palettes = self.palettes[~np.isin(np.unique(self.episode), episodes)]
        return MemoryBank(
            self.patches[kept],
            self.progress[kept],
            self.finished[kept],
            self.episode[kept],
            palettes,
        )

    def joined(self, other: "MemoryBank") -> "MemoryBank":
        """This bank's frames and those of `other`, which has other episodes."""
        order = np.argsort([*np.unique(self.episode), *np.unique(other.episode)])
        return MemoryBank(
            np.concatenate([self.patches, other.patches]),
            np.concatenate([self.progress, other.progress]),
            np.concatenate([self.finished, other.finished]),
            np.concatenate([self.episode, other.episode]),
            np.concatenate([self.palettes, other.palettes])[order],
        )

    @cached_property
    def palette(self) -> Array:
        """For each camera, the colours that the task has. A thing of another is no failure."""
        return np.asarray(self.palettes.any(axis=0))

    @cached_property
    def layouts(self) -> Array:
        """Cameras x frames of unit vectors, by which frames are compared as a whole."""
        layouts = np.array([layout(frame) for frame in self.patches]).swapaxes(0, 1)
        return np.ascontiguousarray(layouts / np.linalg.norm(layouts, axis=-1, keepdims=True))

    @property
    def variation(self) -> Variation:
        # By sums, since a float copy would add tens of megabytes to the node.
        patches, count = self.patches, len(self.patches)
        squares = np.einsum("fnrcd,fnrcd->nrc", patches, patches, dtype=np.float64) / count
        means, own = patches.mean(axis=0, dtype=np.float64), np.zeros_like(squares)
        for episode in np.unique(self.episode):
            frames = patches[self.episode == episode]
            own += (frames.mean(axis=0, dtype=np.float64) ** 2).sum(axis=-1) * len(frames) / count
        whole = squares.mean(axis=(1, 2)) - (means.mean(axis=(1, 2)) ** 2).sum(axis=-1)
        shares = (squares - [(means**2).sum(axis=-1), own]) / whole.clip(min=1e-6)[:, None, None]
        return Variation(*shares.astype(np.float32))


def layout(patches: Array) -> Array:
    """Each camera's patches at half their resolution, as one vector."""
    cameras, side = len(patches), patches.shape[1] // 2
    blocks = patches[:, : 2 * side, : 2 * side].reshape(cameras, side, 2, side, 2, -1)
    return np.asarray(blocks.sum(axis=(2, 4), dtype=np.float32).reshape(cameras, -1))


@cache
def neighbourhoods(side: int) -> tuple[Array, Array]:
    """For each patch, those within reach, and its index in their lists.

    At the border, the lists are filled up with repeats.
    """
    places = np.argwhere(np.ones((side, side)))
    near = np.abs(places[:, None] - places).max(axis=-1) <= BANK.reach
    length = (2 * BANK.reach + 1) ** 2
    nearby = np.array([np.resize(np.flatnonzero(row), length) for row in near])
    ranks = np.cumsum(near, axis=1) - 1
    return nearby, nearby * length + ranks[nearby, np.arange(len(places))[:, None]]


def colour_codes(view: Image) -> Array:
    """Each pixel's index in a palette."""
    gain = BANK.brightness / max(sum(cv2.mean(view)) / 3, 1)
    shades = cv2.convertScaleAbs(view, alpha=gain) // (256 // SHADES)
    red, green, blue = cv2.split(shades.astype(np.uint16))
    return np.asarray((red * SHADES + green) * SHADES + blue)
