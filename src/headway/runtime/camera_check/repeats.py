"""A camera that sends the same pictures again."""

import zlib
from collections import deque
from math import inf
from typing import Literal

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.runtime.camera_check.config import CHECK


class Repeats:
    """How long one camera has been sending only pixels that it had just sent."""

    def __init__(self) -> None:
        self._recent: deque[object] = deque(maxlen=CHECK.buffers)
        self._since = 0.0

    def seconds(self, image: Image, t: float) -> float:
        # Some rows, and the sum of all. Reading every byte twice would cost a tenth of a step.
        signature = zlib.crc32(image[::16].tobytes()), cv2.sumElems(image)
        if signature not in self._recent:
            self._recent.append(signature)
            self._since = t
        return t - self._since


class FreezeDetector:
    """Whether a camera is frozen. A video's codec changes a frozen picture now and then."""

    def __init__(self, patience: float) -> None:
        self._patience, self._repeats = patience, Repeats()
        self._picture: Array | None = None
        """The thumbnail that it is frozen on."""
        self._repeated_at = inf

    def next_episode(self) -> None:
        """A frozen camera stays frozen until its pixels change, wherever the new clock starts."""
        self._repeats, self._repeated_at = Repeats(), inf

    def fault(self, image: Image, small: Array, t: float) -> Literal["frozen", "repeated"] | None:
        if not self._patience:
            return None
        age = self._repeats.seconds(image, t)
        self._repeated_at = t if age else min(self._repeated_at, t)
        if age >= self._patience:
            self._picture = small
        elif self._picture is not None and (
            t - self._repeated_at >= self._patience
            or np.abs(small - self._picture).max() > CHECK.thawing_change
        ):
            self._picture = None
        return "frozen" if self._picture is not None else "repeated" if age else None
