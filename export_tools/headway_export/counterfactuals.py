"""Scenes that no demonstration shows, pieced together from those that one does.

In a success the arm and the objects always agree, so a network would watch the arm, which is
larger. Here the two are made to disagree: a late arm with an object back where it started, and
an early arm with the objects as they ended.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from headway.arrays import Array, Views
from headway_export.demonstration import Demonstration

DIFFERENT = 28


@dataclass(frozen=True)
class Change:
    """A place that the task alters for good, such as where an object was taken from."""

    camera: int
    mask: Array
    """The opacity with which to paste it, size x size x 1."""
    begins: float
    settles: float
    clarity: float
    shift: tuple[int, int] = (0, 0)
    """Rows and columns by which to move it when it is pasted."""


def lasting_changes(demonstration: Demonstration) -> list[Change]:
    """Places that lie untouched at first, change, and then stay so; the clearest first."""
    cameras = range(demonstration.views.shape[1])
    changes = [change for camera in cameras for change in _changes(demonstration, camera)]
    changes.sort(key=lambda change: -change.clarity)
    return [change for change in changes if change.clarity >= 0.25 * changes[0].clarity]


def _changes(demonstration: Demonstration, camera: int) -> Iterator[Change]:
    frames, progress = demonstration.views[:, camera], demonstration.progress
    unlike_first, unlike_last = _unlike(frames, frames[0]), _unlike(frames, frames[-1])
    if unlike_first.any(axis=0).mean() > 0.75:  # The camera itself moves.
        return
    still_before, still_after = unlike_first.argmax(axis=0), unlike_last[::-1].argmax(axis=0)
    # An arm moves from the start or until the end, so it rests little on one side or the other.
    rest = np.minimum(still_before, still_after) / len(frames)
    lasting = (unlike_first[-1] & (rest > 0.1)).astype(np.uint8)
    lasting = cv2.morphologyEx(lasting, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    clarity = (rest * cv2.absdiff(frames[0], frames[-1]).max(axis=-1)) ** 2
    count, labels = cv2.connectedComponents(lasting)
    for place in (labels == label for label in range(1, count)):
        grown = cv2.dilate(place.astype(np.uint8), np.ones((7, 7), np.uint8))
        yield Change(
            camera,
            mask=cv2.blur(grown * 255, (3, 3))[..., None],
            begins=float(np.median(progress[still_before[place]])),
            settles=float(np.median(progress[::-1][still_after[place]])),
            clarity=float(clarity[place].sum()),
        )


def paste(views: Views, source: Views, changes: Sequence[Change]) -> Views:
    """`views`, with the changed places as they are in `source`."""
    pasted = views.copy()
    for change in changes:
        patch = np.roll(source[change.camera], change.shift, (0, 1))
        opacity = np.roll(change.mask, change.shift, (0, 1)) / np.float32(255)
        pasted[change.camera] = np.rint(patch * opacity + pasted[change.camera] * (1 - opacity))
    return pasted


def _unlike(frames: Array, reference: Array) -> Array:
    unlike: Array = np.array([cv2.absdiff(f, reference) for f in frames]).max(axis=-1) > DIFFERENT
    return unlike
