"""What becomes of one outlined object in the course of one demonstration."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from headway.core.arrays import Array, Image
from headway_export.config import OBJECTS
from headway_export.data.demonstration import Demonstration
from headway_export.objects.footage import dilate, distance
from headway_export.objects.outline import Outline

_SHADES = 16


class ObjectTrack:
    """When the object leaves its place, and the scene without it, at the size of the views."""

    def __init__(self, outline: Outline, demo: Demonstration) -> None:
        self.outline, self.demo = outline, demo
        self.frames = frames = demo.views[:, outline.camera]
        first = min(int(np.searchsorted(demo.times, outline.begins - 1e-3)), len(frames) - 2)
        self.start = start = frames[first]
        cover = cv2.resize(
            outline.mask * np.float32(1), start.shape[:2], interpolation=cv2.INTER_AREA
        )
        self.core, self.place = cover >= min(0.6, 0.9 * cover.max()), dilate(cover > 0.1, 1)
        self.centre: Array = np.argwhere(outline.mask).mean(axis=0)[::-1] / len(outline.mask)
        self.size = float(np.sqrt(outline.mask.mean()))
        """`centre` and `size` are shares of the view."""

        distances = np.array([distance(frame, start) for frame in frames])
        inside = distances[:, self.core].mean(axis=1)
        resting = inside <= 0.4 * np.median(inside[-max(len(frames) // 6, 1) :])
        self.rests_until = min(int(np.flatnonzero(resting)[-1]), len(frames) - 2)
        """The last frame that shows it lying where it began."""
        ring = dilate(self.place, 3) & ~self.place
        clear = np.flatnonzero((distances[:, ring] > OBJECTS.pixel_change).mean(axis=1) < 0.2)
        clear = clear[clear > self.rests_until]
        self.moves = len(clear) > 1
        """Whether its place is seen empty. If not, it changes there, or the arm stays in front."""
        self.gone_from = int(clear[0]) if self.moves else self.rests_until + 1
        if self.moves:
            empty = np.median(frames[clear], axis=0).astype(np.uint8)
            self.background = np.where(dilate(self.place, 1)[..., None], empty, start)
        else:
            self.background = cv2.inpaint(start, self.place.astype(np.uint8), 3, cv2.INPAINT_TELEA)

    @cached_property
    def delivered_from(self) -> int:
        """The frame from which the goal looks as it ends, so that the hand is done there, or 0."""
        if (goal := self.outline.goal) is None or not goal.any():
            return 0
        around = dilate(cv2.resize(goal.astype(np.uint8), self.start.shape[:2]), 2)
        changed = [distance(each, self.frames[-1]) > OBJECTS.pixel_change for each in self.frames]
        busy = np.array(changed)[:, around].mean(axis=1) > OBJECTS.busy_goal
        return int(np.flatnonzero(busy).max(initial=-1)) + 1

    @property
    def moved_until(self) -> int:
        """The frame at which it has arrived, or else the last."""
        arrived = self.gone_from < self.delivered_from < len(self.frames)
        return self.delivered_from if arrived else len(self.frames) - 1

    def is_at_goal(self, spot: Array) -> bool:
        if (goal := self.outline.goal) is None:
            return False
        column, row = (spot * len(goal)).astype(int).clip(0, len(goal) - 1)
        return bool(goal[row, column])

    def foreground(self, view: Image) -> Array:
        """What stands in front of the scene: the arm, and whatever it has moved."""
        changed = (distance(view, self.background) > OBJECTS.pixel_change).astype(np.uint8)
        return np.asarray(cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)) > 0)


class ObjectColours:
    """Follows an object by the colours that it has and the arm has not.

    The segmenter's own tracking takes a second a frame, and slips to the hand at the grasp.
    """

    def __init__(self, tracks: Sequence[ObjectTrack]) -> None:
        own, arm = np.zeros(_SHADES**3), np.zeros(_SHADES**3)
        for track in tracks:
            elsewhere = ~dilate(track.place, 1)
            for frame in track.frames[: max(2 * track.rests_until // 3, 1) : 2]:
                changed, codes = distance(frame, track.start) > OBJECTS.pixel_change, _codes(frame)
                own += np.bincount(codes[track.core & ~changed], minlength=len(own))
                arm += np.bincount(codes[elsewhere & changed], minlength=len(arm))
        own, arm = (
            gaussian_filter(each.reshape((_SHADES,) * 3), 0.7).ravel() for each in (own, arm)
        )
        self._is_own = own / max(own.sum(), 1) > 4 * arm / max(arm.sum(), 1) + 2e-4

    def pixels(self, view: Image) -> Array:
        return np.asarray(self._is_own[_codes(view)])

    def mask(self, track: ObjectTrack, index: int) -> Array:
        """Where the object is in a frame after it was taken. It is empty if that cannot be seen."""
        view = track.frames[index]
        changed = distance(view, track.background) > 0.6 * OBJECTS.pixel_change
        found = self.pixels(view) & (changed | (track.place & (not track.moves)))
        count, blobs = cv2.connectedComponents(dilate(found, 1).astype(np.uint8))
        sizes = np.bincount(blobs[found], minlength=count)
        return np.asarray((blobs == sizes.argmax()) & (sizes.max() >= 0.12 * track.core.sum()))


def tracks_by_object(
    outlines: Sequence[Outline], demos: Sequence[Demonstration]
) -> Iterator[tuple[list[ObjectTrack], ObjectColours]]:
    """Each object's tracks in one camera, and its colours there."""
    for key in dict.fromkeys((each.name, each.camera) for each in outlines):
        tracks = [ObjectTrack(o, demos[o.episode]) for o in outlines if (o.name, o.camera) == key]
        yield tracks, ObjectColours(tracks)


def _codes(view: Image) -> Array:
    red, green, blue = cv2.split((view // (256 // _SHADES)).astype(np.uint16))
    return np.asarray((red * _SHADES + green) * _SHADES + blue)
