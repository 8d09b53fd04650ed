"""One camera's view of a demonstration as the teacher sees it: how it begins, and what changes."""

from dataclasses import dataclass

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.recordings.episode import Episode
from headway.runtime.bundle import Bundle
from headway.runtime.images import prepare
from headway_export.config import OBJECTS
from headway_export.data.dataset import Recording


@dataclass(frozen=True)
class Footage:
    """The view as the work begins, and how much each pixel differs from it as time goes on."""

    start: Image
    changes: Array
    """Frames x rows x columns, from 0 for the same to 1 for plainly different."""

    def departure(self, mask: Array) -> float:
        """How plainly the masked thing lies still, and is then gone for good; from 0 to 1.

        The robot also leaves its place, but at once. A place that the robot merely covers changes
        together with its surroundings.
        """
        least, most = OBJECTS.areas
        if not least < mask.mean() < most:
            return 0.0
        near = dilate(mask, 2)
        ring = dilate(near, max(3, int(np.sqrt(mask.sum()) / 4))) & ~near
        inside, around = (self.changes[:, part].mean(1, np.float32) for part in (mask, ring))
        moving = self.changes[:, ::4, ::4].mean((1, 2), np.float32)
        waited = np.argmax(inside > 0.25) - np.argmax(moving > 0.15 * moving.max())
        lasting = np.minimum.accumulate(inside[::-1])[::-1]
        clearest = np.sort(lasting - around)[-3:].mean()
        return float(max(clearest, 0) * np.clip(waited / (OBJECTS.rest * len(inside)), 0, 1))


def read_footage(episode: Episode, recording: Recording, bundle: Bundle) -> list[Footage]:
    """The footage of each camera."""
    wanted, passed, views = np.linspace(*recording.work, OBJECTS.frames), 0, []
    for frame in episode.frames(recording.cameras):
        if frame.whole and (due := int(np.searchsorted(wanted, frame.t + 1e-6))) > passed:
            views.append(prepare(frame.images, bundle.cameras, OBJECTS.size))
            passed = due
    return [_footage(frames) for frames in zip(*views, strict=True)]


def _footage(frames: tuple[Image, ...]) -> Footage:
    noise, plain = OBJECTS.change
    first, *later = (cv2.GaussianBlur(frame, (3, 3), 0) for frame in frames)
    distances = np.array([distance(frame, first) for frame in (first, *later)], np.float16)
    return Footage(frames[0], ((distances - noise) / (plain - noise)).clip(0, 1))


def distance(image: Image, other: Image) -> Array:
    """For each pixel, the grey levels by which its most different colour differs."""
    red, green, blue = cv2.split(cv2.absdiff(image, other))
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def dilate(mask: Array, radius: int) -> Array:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return np.asarray(cv2.dilate(mask.astype(np.uint8), disc) > 0)
