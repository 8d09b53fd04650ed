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


class CodedRepeats:
    """The same behind a lossy codec, which gives a repeated picture slightly other pixels.

    A robot at rest looks much like that. But it slows down first, and never goes round a cycle.
    """

    def __init__(self) -> None:
        self._recent: deque[Array] = deque(maxlen=CHECK.buffers)
        """The thumbnails of the last different pictures, at one brightness, the newest first."""
        self._rows: Array | None = None
        """Some rows of the last image, if movement has stopped abruptly."""
        self._since, self._match, self._frames, self._copies = 0.0, 0, 0, 0
        self._moved_at = -inf

    def seconds(self, image: Image, small: Array, t: float, *, exact: bool) -> float:
        """An `exact` repeat tells nothing, as some cameras send every frame several times."""
        small = small.astype(np.float32) * (100 / max(cv2.mean(small)[1], 1))
        gaps = [cv2.norm(small, each, cv2.NORM_INF) for each in self._recent]
        noise, movement = CHECK.coded_change
        if min(gaps, default=inf) > noise:
            if gaps and gaps[self._match] > movement:
                self._moved_at = t
            self._rows = image[::16].copy() if t - self._moved_at <= CHECK.abrupt else None
            self._since, self._match, self._frames, self._copies = t, 0, 0, 0
            self._recent.appendleft(small)
        elif self._rows is not None and self._rows.shape == image[::16].shape and not exact:
            rows = image[::16].copy()
            same = cv2.norm(rows, self._rows, cv2.NORM_L1) < CHECK.coded_noise * rows.size
            same = same or gaps[self._match] > movement
            self._rows, self._match = rows, int(np.argmin(gaps))
            if not same and t - self._since <= CHECK.coded_settling:
                return 0.0
            self._copies, self._frames = self._copies + same, self._frames + 1
        return t - self._since if self._copies > CHECK.coded_share * self._frames else 0.0


class FreezeDetector:
    """Whether a camera is frozen."""

    def __init__(self, patience: float) -> None:
        self._patience, self._repeats, self._coded = patience, Repeats(), CodedRepeats()
        self._picture: Array | None = None
        """The thumbnail that it is frozen on."""
        self._repeated_at = inf

    def next_episode(self) -> None:
        """A frozen camera stays frozen until its pixels change, wherever the new clock starts."""
        self._repeats, self._coded, self._repeated_at = Repeats(), CodedRepeats(), inf

    def fault(self, image: Image, small: Array, t: float) -> Literal["frozen", "repeated"] | None:
        if not self._patience:
            return None
        age = self._repeats.seconds(image, t)
        age = max(age, self._coded.seconds(image, small, t, exact=age > 0))
        self._repeated_at = t if age else min(self._repeated_at, t)
        if age >= self._patience:
            self._picture = small
        elif self._picture is not None and (
            t - self._repeated_at >= self._patience
            or np.abs(small - self._picture).max() > CHECK.thawing_change
        ):
            self._picture = None
        return "frozen" if self._picture is not None else "repeated" if age else None
