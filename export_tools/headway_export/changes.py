"""Finds the places that a task alters: where an object was taken from, or a drawer came out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from headway.arrays import Array, Image
from headway_export.demonstration import Demonstration

DIFFERENT = 28
REST_AT_AN_END = 0.1, 1.0
"""A share of the episode or so many seconds, whichever is less."""
REST_BETWEEN = 2.5
"""Seconds. An arm seldom keeps so still, so what does is the scene."""


@dataclass(frozen=True)
class Change:
    camera: int
    place: Array
    """True where the picture changes."""
    before: Image
    after: Image
    """With `before`: the scene at rest, without the arm."""
    begins: int
    lasts: int
    """With `begins`: the last frames that show `before` and `after`."""
    clarity: float

    @cached_property
    def centre(self) -> Array:
        """As a column and a row."""
        return np.asarray(np.argwhere(self.place).mean(axis=0)[::-1])

    @cached_property
    def removes(self) -> bool:
        """Whether a thing goes away, which leaves the place more like its surroundings."""
        ring = grow(self.place) & ~self.place
        before, after = (
            np.abs(scene[self.place] - np.median(scene[ring], axis=0)).mean()
            for scene in (self.before, self.after)
        )
        return bool(before > after)

    def shows(self, image: Image, scene: Image) -> bool:
        """Whether most of the place can be seen in `image`, and is as in `scene`."""
        return bool(unlike(image, scene)[self.place].mean() < 0.4)


def lasting_changes(demo: Demonstration) -> list[Change]:
    """Places that lie untouched, change, and lie untouched again; the earliest first."""
    changes = [c for camera in range(demo.views.shape[1]) for c in _changes(demo, camera)]
    clearest = max((change.clarity for change in changes), default=0)
    return sorted((c for c in changes if c.clarity >= 0.3 * clearest), key=lambda c: c.begins)


def unlike(image: Image, other: Image) -> Array:
    red, green, blue = cv2.split(cv2.absdiff(image, other))
    return np.asarray(np.maximum(np.maximum(red, green), blue) > DIFFERENT)


def despeckle(place: Array) -> Array:
    opened = cv2.morphologyEx(place.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return np.asarray(opened > 0)


def grow(place: Array) -> Array:
    return np.asarray(cv2.dilate(place.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0)


def _changes(demo: Demonstration, camera: int) -> Iterator[Change]:
    frames = demo.views[:, camera]
    starts, ends = _spells(frames)
    if (starts[-1] > 0).mean() > 0.75:  # The camera itself moves.
        return
    count, lengths = len(frames), ends - starts + 1
    share, seconds = REST_AT_AN_END
    at_an_end = (starts == 0) | (ends == count - 1)
    least = np.where(at_an_end, min(share * count, seconds * demo.rate), REST_BETWEEN * demo.rate)
    index = np.arange(count, dtype=np.int16)[:, None, None]
    lasts = np.maximum.accumulate(np.where(lengths > least, index, -1))
    nexts = np.minimum.accumulate(np.where(lengths > least, index, count)[::-1])[::-1]
    rows, columns = np.indices(frames.shape[1:3])

    found = []
    for last, following in zip(lasts[:-1:2], nexts[1::2], strict=True):
        # A pixel that rests on one side only takes that side for both.
        early = np.where(last < 0, following, last).clip(max=count - 1), rows, columns
        late = np.where(following == count, early[0], following), rows, columns
        before, after = (
            frames[(starts[at] + ends[at]) // 2, rows, columns] for at in (early, late)
        )
        total, labels = cv2.connectedComponents(despeckle(unlike(before, after)).astype(np.uint8))
        rest = np.minimum(lengths[early], lengths[late]).clip(max=2 * REST_BETWEEN * demo.rate)
        for place in (labels == label for label in range(1, total)):
            contrast = cv2.absdiff(before[place], after[place]).max(axis=-1)
            clarity = float((rest[place] * contrast).mean() * place.sum() ** 0.25)
            begins, until = int(np.median(last[place])), int(np.median(ends[late][place]))
            found.append(Change(camera, place, before, after, begins, until, clarity))

    # A change shows at several moments, at some of them only in part.
    kept: list[Change] = []
    for change in sorted(found, key=lambda change: -change.place.sum()):
        near = (k for k in kept if abs(k.begins - change.begins) < REST_BETWEEN * demo.rate)
        if not any((each.place & change.place).any() for each in near):
            kept.append(change)
    yield from kept


def _spells(frames: Array) -> tuple[Array, Array]:
    """For each pixel of each frame, the first and the last frame in which it keeps its colour."""
    colour, starts = frames[0].copy(), np.zeros(frames.shape[:3], np.int16)
    for number in range(1, len(frames)):
        moved = unlike(frames[number], colour)
        colour[moved] = frames[number][moved]
        starts[number] = np.where(moved, number, starts[number - 1])
    ends = np.full_like(starts, len(frames) - 1)
    for number in reversed(range(len(frames) - 1)):
        ends[number] = np.where(starts[number + 1] > number, number, ends[number + 1])
    return starts, ends
