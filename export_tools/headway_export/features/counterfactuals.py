"""Synthetic failures that move a demonstration's objects, by pasting in its own pixels.

In a success the arm and the objects always agree, so a network would watch the arm, which is
larger. Here the two are made to disagree: a late arm with an object back where it started or
lying astray, and an early arm with the objects as they ended.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image, Views
from headway.runtime.images import thumbnail
from headway_export.config import SYNTHETIC
from headway_export.features.changes import Change, despeckle, differs, grow
from headway_export.features.targets import Targets


class Example(NamedTuple):
    """One training image of each camera, with its labels. A label that is not known is NaN."""

    views: Views
    progress: float
    success: float
    goal_state: float
    anomaly: float
    spot: tuple[float, float, float] = (np.nan, np.nan, np.nan)
    """Where the anomaly is: a camera, and a column and a row as shares of its view."""
    real: bool = False
    """Whether the scene is as recorded, and in plain view."""
    placed: tuple[int, Array] | None = None
    """The camera and the pixels where an outlined object was pasted."""
    undone: tuple[tuple[int, int], ...] = ()
    """The first and the last frame of each piece of work that was taken back."""


class CounterfactualMaker:
    """Makes versions of one demonstration's frames with the objects in other places."""

    def __init__(self, targets: Targets, rng: np.random.Generator) -> None:
        self._demo = demo = targets.demo
        self._changes, self._rng = targets.changes, rng
        self._thumbnails = np.array([thumbnail(views) for views in demo.views])
        gap = min(max(round(demo.rate / 4), 1), len(demo.views) - 1)
        self._same_scene = np.median(_distance(self._thumbnails[gap:], self._thumbnails[:-gap]))

    def contradict(self, index: int, real: Example) -> Example:
        """A version of the frame in which the objects disagree with the arm, if there is one."""
        first, progress = self._changes[0], self._demo.progress
        if index > first.begins:
            return self._undone(index, real)
        taken = first.removes and progress[first.begins] < SYNTHETIC.taken_before
        if real.progress > 0.1 and taken and self._rng.random() < 0.7:
            # The object is merely out of sight, which is no progress.
            return Example(redo(real.views, [first]), real.progress, 0.0, np.nan, 0.0)
        # The arm has gone home after a success.
        return Example(redo(real.views, self._changes), np.nan, np.nan, 1.0, np.nan)

    def retouch(self, index: int, views: Views) -> Views:
        """Paste what is there anyway, so that a seam is no sign of a fault."""
        for change in (c for c in self._changes if c.begins < index <= c.lasts):
            views = _paste(views, change, change.after, change.after)
        return views

    def _undone(self, index: int, real: Example) -> Example:
        """The frame with some of the changes so far taken back."""
        demo, rng = self._demo, self._rng
        since = min(index, int(demo.progress.argmax())) - SYNTHETIC.recent * demo.rate
        since = since if rng.random() < 0.7 else -1
        made = [
            change
            for change in self._changes
            if since < change.begins < index <= change.lasts and change.hidden(real.views) < 0.5
        ]
        if not made:
            return real
        undone, chance = made[0], rng.random()
        if chance < 0.12:  # In one place only: the object left its start, but never arrived.
            made = [undone := made[rng.integers(len(made))]]
        # The work has to be taken up again from some way before that change.
        begins = demo.progress[undone.begins]
        progress = max(0.6 * begins, begins - 1 / demo.seconds)
        work = tuple((change.begins, change.begins) for change in made)
        if chance > 0.45 and undone.removes:
            views, spot = self._misplace(undo(real.views, made[1:]), undone)
        else:
            views, spot = undo(real.views, made), undone.centre
            earlier = _distance(self._thumbnails[: undone.begins + 1], thumbnail(views))
            if earlier.min() < self._same_scene:  # An earlier stage is no anomaly.
                progress = demo.progress[earlier.argmin()]
                return Example(views, progress, 0.0, 0.0, np.nan, undone=work)
        column, row = spot / views.shape[1]
        return Example(views, progress, 0.0, 0.0, 1.0, (undone.camera, column, row), undone=work)

    def _misplace(self, views: Views, taken: Change) -> tuple[Views, Array]:
        """Put the object near its start, beside or behind its goal, or anywhere."""
        rng, size = self._rng, views.shape[1]
        later = [c for c in self._changes if c.camera == taken.camera and c.begins > taken.begins]
        chance = rng.random()
        behind = 0.55 < chance < 0.8 and bool(later)
        if chance < 0.25:
            spot = taken.centre + rng.normal(0, [0.12, 0.05]) * size
        elif chance < 0.8 and later:
            angle = rng.uniform(0, 2 * np.pi)
            reach = rng.uniform(*((0.2, 1.3) if behind else (0.6, 2.5))) * np.sqrt(
                taken.place.sum()
            )
            spot = later[0].centre + reach * np.array([np.cos(angle), np.sin(angle)])
        else:
            spot = rng.uniform(0.1, 0.9, 2) * size
        spot = spot.clip(0.05 * size, 0.95 * size)
        shift = np.rint(spot - taken.centre).astype(int)[::-1]
        views = views.copy()
        thing, place = (np.roll(part, shift, (0, 1)) for part in (taken.before, taken.place))
        view = views[taken.camera]
        if behind:  # Whatever is unlike the ground there stands in front of it.
            ground = np.median(view[grow(grow(grow(place)))], axis=0)
            place &= np.abs(view - ground).max(axis=-1) < 2 * SYNTHETIC.pixel_change
        views[taken.camera] = _blend(view, thing, place)
        return views, spot


def undo(views: Views, changes: Sequence[Change]) -> Views:
    for change in reversed(changes):
        views = _paste(views, change, change.after, change.before)
    return views


def redo(views: Views, changes: Sequence[Change]) -> Views:
    for change in changes:
        views = _paste(views, change, change.before, change.after)
    return views


def _paste(views: Views, change: Change, old: Image, new: Image) -> Views:
    """Whatever stands in front of the place, such as the arm, stays in front."""
    pasted, view = views.copy(), views[change.camera]
    front = despeckle(differs(view, old))
    pasted[change.camera] = _blend(view, new, grow(change.place) & ~front)
    return pasted


def _blend(image: Image, patch: Image, where: Array) -> Image:
    opacity = cv2.GaussianBlur(where.astype(np.float32), (3, 3), 0.6)
    return cv2.blendLinear(patch, image, opacity, 1 - opacity)


def _distance(thumbnails: Array, others: Array) -> Array:
    return np.asarray(np.abs(thumbnails - others).mean(axis=(1, 2, 3, 4)))
