"""An episode in thumbnails, by which it is aligned with others."""

from collections.abc import Iterable, Iterator

import numpy as np

from headway.core.arrays import Array
from headway.recordings.episode import Frame
from headway.review.config import PROPOSALS
from headway.runtime.images import shrink


class Thumbnails:
    """A bounded, evenly spaced sample of an episode's frames."""

    def __init__(self) -> None:
        self.cameras, self.seconds = 0, 0.0
        self._times: list[float] = []
        self._pixels: list[Array] = []

    def tee(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Yield the frames unchanged, while sampling them."""
        stride = 1
        for number, frame in enumerate(frames):
            self.seconds = frame.t
            if number % stride == 0 and (images := frame.whole):
                self.cameras = len(images)
                self._times.append(frame.t)
                self._pixels.append(np.ravel([shrink(each, PROPOSALS.size) for each in images]))
            if len(self._times) > PROPOSALS.most_thumbnails:
                self._times, self._pixels, stride = self._times[::2], self._pixels[::2], 2 * stride
            yield frame

    def features(self, times: Array) -> Array:
        """A unit vector for each time: half how the scene looks, and half where it moves.

        Looks alone say little while an arm does fine work in one place, which differs by layout.
        """
        pixels = np.array(self._pixels, np.float32)
        before, now, after = (
            pixels[np.interp(times + shift, self._times, range(len(pixels))).round().astype(int)]
            for shift in (-PROPOSALS.motion_span / 2, 0, PROPOSALS.motion_span / 2)
        )
        motion = np.sqrt(np.abs(after - before))
        # Taking off the episode's mean takes off its layout and its light.
        halves = now - pixels.mean(axis=0), motion - motion.mean(axis=0)
        return np.asarray(np.hstack([_unit(each) for each in halves]) / np.sqrt(2))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-6))
