"""Counterfactuals made with an object's outline: left behind, dropped, tipped or swapped."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from headway.core.arrays import Array, Image, Views
from headway_export.config import OBJECTS, SYNTHETIC
from headway_export.data.demonstration import Demonstration
from headway_export.features.counterfactuals import Example
from headway_export.objects.footage import dilate, distance
from headway_export.objects.outline import Outline
from headway_export.objects.track import ObjectColours, ObjectTrack, tracks_by_object


def object_editors(
    outlines: Sequence[Outline], demos: Sequence[Demonstration]
) -> list[list["ObjectEditor"]]:
    """For each demonstration, an editor for each object that is outlined in it."""
    editors: list[list[ObjectEditor]] = [[] for _ in demos]
    for tracks, colours in tracks_by_object(outlines, demos):
        for track in tracks:
            editors[track.outline.episode].append(ObjectEditor(track, tracks, colours))
    return editors


class ObjectEditor:
    """Moves one object about in one demonstration's frames. `others` show it in every layout."""

    def __init__(
        self, track: ObjectTrack, others: Sequence[ObjectTrack], colours: ObjectColours
    ) -> None:
        self.track, self._others, self._colours = track, others, colours
        self._camera = track.outline.camera
        self._starts = np.array([each.centre for each in others])
        self._upright = abs(np.mean([_elongation(each) for each in others])) > OBJECTS.upright

    def mask(self, index: int) -> Array:
        """Where the object shows in a recorded frame."""
        track = self.track
        if index >= track.gone_from:
            return self._colours.mask(track, index)
        return track.core & (distance(track.frames[index], track.start) <= OBJECTS.pixel_change)

    @cached_property
    def moves(self) -> list[tuple[int, int]]:
        """The first and the last frame of each of the object's moves. It rests between them."""
        track, times = self.track, self.track.demo.times
        stays: list[list[int]] = [[]]
        places = {n: _centre(self.mask(n)) for n in range(track.gone_from, track.moved_until + 1)}
        here = track.centre
        for index, place in ((n, each) for n, each in places.items() if each is not None):
            if np.linalg.norm(place - here) > track.size:
                stays, here = [*stays, []], place
            stays[-1].append(index)
        rests = [s for s in stays[1:] if times[s[-1]] - times[s[0]] >= SYNTHETIC.rest_between]
        ends = [track.rests_until, *(n for s in rests for n in (s[0], s[-1])), track.moved_until]
        return [move for move in zip(ends[::2], ends[1::2], strict=True) if move[0] < move[1]]

    def may_move(self, index: int) -> bool:
        """Whether the hand is still so far that the object could as well lie elsewhere."""
        return index < 0.4 * self.track.rests_until

    def may_tip(self, index: int) -> bool:
        near = 0.6 * self.track.rests_until <= index <= self.track.rests_until
        return bool(near and self._upright and self.track.moves)

    def misplace(self, index: int, real: Example, rng: np.random.Generator) -> Example:
        """The arm goes on as it did, and the object lies elsewhere. If that is hidden, `real`."""
        track, view = self.track, real.views[self._camera]
        held, arm = self._colours.mask(track, index), track.foreground(view)
        chance = rng.random()
        if chance < OBJECTS.erased:
            view, arm = self._erase(view, held, rng), arm & ~held
        elif chance < OBJECTS.erased + OBJECTS.swapped:
            own = (held & self._colours.pixels(view))[..., None]
            view = (view + own * _tint(rng)).clip(0, 255).astype(np.uint8)
        hand = _centre(held)
        spot, angle = self._wrong_place(hand, rng)
        in_hand = track.moves and hand is not None and np.linalg.norm(spot - hand) < track.size
        if in_hand or track.is_at_goal(spot):
            return real
        source = track if rng.random() < 0.6 else self._other(rng)
        front = arm if track.moves or rng.random() < 0.4 else None
        pasted, seen, pixels = _paste(view, source, spot, angle, rng.uniform(0.9, 1.15), front)
        if seen < 0.4 or distance(pasted, view).max() < OBJECTS.pixel_change:
            return real
        # The work has to be taken up again from before the grasp.
        progress, views = track.demo.progress, self._with(real.views, pasted)
        rested, gone = progress[track.rests_until], progress[track.gone_from]
        again = max(0.6 * rested, rested - 1 / track.demo.seconds)
        made = Example(views, again, 0.0, 0.0, np.nan, placed=(self._camera, pixels))
        made = made._replace(undone=tuple(move for move in self.moves if move[0] <= index)[-1:])
        if progress[index] <= gone + OBJECTS.doubtful * (1 - gone):
            return made
        return made._replace(anomaly=1.0, spot=(self._camera, spot[0], spot[1]))

    def rearrange(self, real: Example, rng: np.random.Generator) -> Example:
        """An early frame, with the object where another demonstration might have had it."""
        source = self._other(rng)
        spot = source.centre + rng.normal(0, 0.5, 2) * self._starts.std(axis=0)
        made, _ = self._moved(real, source, spot, rng.normal(0, 5))
        return real if self.track.is_at_goal(spot) else made

    def tip(self, real: Example, rng: np.random.Generator) -> Example:
        """The hand has come for the object, and has knocked it over. If that is hidden, `real`."""
        track = self.track
        x, y = spot = (track.centre + rng.normal(0, track.size / 2, 2)).clip(0.03, 0.97)
        made, seen = self._moved(real, track, spot, rng.choice([-1, 1]) * rng.uniform(55, 125))
        return made._replace(anomaly=1.0, spot=(self._camera, x, y)) if seen > 0.6 else real

    def deliver(self, real: Example, rng: np.random.Generator) -> Example:
        """An early frame with the object where it ends, as when the arm has gone home again."""
        if self._arrival is None:
            return real
        end, is_last = self._arrival
        spot = end + rng.normal(0, self.track.size / 4, 2)
        made, seen = self._moved(real, self._other(rng), spot, rng.normal(0, 20))
        done = 1.0 if is_last else np.nan
        return made._replace(progress=done, success=done, goal_state=1.0) if seen > 0.6 else real

    @cached_property
    def _arrival(self) -> tuple[Array, bool] | None:
        """Where the object ends, if that is seen, and whether getting it there is the last work."""
        track, progress = self.track, self.track.demo.progress
        last, early = len(progress) - 1, int(np.searchsorted(progress, OBJECTS.arrived))
        end, before = _centre(self.mask(last)), _centre(self.mask(min(early, last)))
        if end is None or not track.moves:
            return None
        return end, before is not None and bool(np.linalg.norm(end - before) > track.size)

    def _moved(
        self, real: Example, source: ObjectTrack, spot: Array, angle: float
    ) -> tuple[Example, float]:
        """A frame from before the grasp with the object at `spot`, and the share that shows."""
        track, view = self.track, real.views[self._camera]
        arm = distance(view, track.start) > OBJECTS.pixel_change
        view = np.where((dilate(track.place, 1) & ~arm)[..., None], track.background, view)
        pasted, seen, pixels = _paste(view, source, spot, angle, 1, arm)
        views = self._with(real.views, pasted)
        return real._replace(views=views, real=False, placed=(self._camera, pixels)), seen

    def distract(self, views: Views, rng: np.random.Generator) -> Views:
        """Add a look-alike of another colour and an erased patch, so that neither is a fault."""
        track, view = self.track, views[self._camera]
        front = (distance(view, track.background) > OBJECTS.pixel_change) | track.place
        spot = self._anywhere(rng) + rng.normal(0, 0.08, 2)
        view = _paste(view, self._other(rng), spot, rng.uniform(0, 360), 1, front, _tint(rng))[0]
        if rng.random() < 0.5:
            patch = np.roll(track.place, tuple(rng.integers(0, len(view), 2)), (0, 1))
            view = self._erase(view, patch & ~dilate(self._colours.pixels(view), 2), rng)
        return self._with(views, view)

    def _wrong_place(self, hand: Array | None, rng: np.random.Generator) -> tuple[Array, float]:
        """A place and a turn: left behind, knocked aside, fallen from the hand, or anywhere."""
        centre, size, chance = self.track.centre, self.track.size, rng.random()
        angle = rng.uniform(0, 360)
        if chance < 0.45:
            spot, angle = centre + rng.normal(0, size / 4, 2), rng.normal(0, 12)
        elif chance < 0.6:
            spot = centre + rng.normal(0, size + 0.03, 2)
        elif chance < 0.8 and hand is not None:
            down, reach = (
                rng.uniform(-0.3, np.pi + 0.3),
                rng.uniform(1.2 * size + 0.03, 2 * size + 0.2),
            )
            spot = hand + reach * np.array([np.cos(down), np.sin(down)])
        else:
            spot, angle = self._anywhere(rng), angle * (rng.random() < 0.5)
        return spot.clip(0.03, 0.97), angle

    def _anywhere(self, rng: np.random.Generator) -> Array:
        """A place among those where the object begins, and so on the table."""
        one, other = self._starts[rng.integers(len(self._starts), size=2)]
        spot = one + (other - one) * rng.uniform(-0.3, 1.3) + rng.normal(0, 0.05, 2)
        return np.asarray(spot.clip(0.04, 0.96))

    def _other(self, rng: np.random.Generator) -> ObjectTrack:
        return self._others[int(rng.integers(len(self._others)))]

    def _erase(self, view: Image, mask: Array, rng: np.random.Generator) -> Image:
        """By inpainting or with the background, so that the trace of neither becomes a sign."""
        if rng.random() < 0.5:
            return cv2.inpaint(view, mask.astype(np.uint8), 2, cv2.INPAINT_TELEA)
        opacity = cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0.6)
        return cv2.blendLinear(self.track.background, view, opacity, 1 - opacity)

    def _with(self, views: Views, view: Image) -> Views:
        views = views.copy()
        views[self._camera] = view
        return views


def _paste(
    view: Image,
    source: ObjectTrack,
    spot: Array,
    angle: float,
    scale: float,
    front: Array | None,
    tint: Array | float = 0.0,
) -> tuple[Image, float, Array]:
    """The view with the object at `spot`, behind `front`; the share that shows; and its pixels."""
    image, mask = source.outline.image, source.outline.mask[..., None]
    move = cv2.getRotationMatrix2D(tuple(source.centre * len(image)), angle, scale)
    move[:, 2] += (spot - source.centre) * len(image)
    cutout = (np.dstack([(image + tint).clip(0, 255), mask]) * mask).astype(np.float32)
    moved = cv2.warpAffine(cutout, move, image.shape[:2])
    layer = cv2.resize(moved, view.shape[:2], interpolation=cv2.INTER_AREA)
    whole = max(float(layer[..., 3].sum()), 1e-6)
    if front is not None:
        layer = layer * cv2.GaussianBlur(1 - front.astype(np.float32), (3, 3), 0.5)[..., None]
    pasted = view * (1 - layer[..., 3:]) + layer[..., :3]
    cover = layer[..., 3]
    return pasted.clip(0, 255).astype(np.uint8), float(cover.sum()) / whole, cover > 0.5


def _centre(mask: Array) -> Array | None:
    return np.argwhere(mask).mean(axis=0)[::-1] / len(mask) if mask.any() else None


def _elongation(track: ObjectTrack) -> complex:
    """Its size is 0 for a round outline and 1 for a line, and its angle twice the outline's."""
    moments = cv2.moments(track.outline.mask.astype(np.uint8))
    across, down = moments["mu20"], moments["mu02"]
    return complex(across - down, 2 * moments["mu11"]) / max(across + down, 1)


def _tint(rng: np.random.Generator) -> Array:
    direction = rng.normal(size=3)
    return np.asarray(direction / np.linalg.norm(direction) * rng.uniform(*OBJECTS.tint))
