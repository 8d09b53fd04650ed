"""Holds one camera's view as it was in training: its pose, its exposure and its colours."""

from functools import partial
from math import inf

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.core.observation import Problem
from headway.runtime.bundle import Bundle
from headway.runtime.camera_check.alignment import IN_PLACE, Aligner, Fit
from headway.runtime.camera_check.canvas import Canvas
from headway.runtime.camera_check.config import ALIGNMENT, CHECK, TONE
from headway.runtime.camera_check.fixtures import fixture_variation
from headway.runtime.camera_check.reference import Probes, Reference
from headway.runtime.camera_check.tone import has_swapped_colours
from headway.runtime.camera_check.trained_view import TrainedView


class Stabiliser:
    """An episode's first image is laid on training's start view, and the others on that image."""

    def __init__(self, bundle: Bundle, number: int, image: Image) -> None:
        assert bundle.variation is not None
        self._canvas = canvas = Canvas(bundle.cameras[number], image)
        self._size, variation = bundle.size, bundle.variation.within[number]
        self._crop = canvas.placed(np.ones((self._size,) * 2, np.uint8), 0) > 0
        self._steady = canvas.placed(variation) < CHECK.steady
        movement = canvas.placed(variation.clip(CHECK.steady) - CHECK.steady) * self._crop
        self._weights = [each / max(each.sum(), 1e-6) for each in (self._crop, movement)]
        self.fixed = bool(self._steady[self._crop].mean() >= CHECK.least_steady)
        """Whether the camera stood still during each demonstration."""
        self._steady |= ~self._crop
        self._trained = None
        if bundle.start_view is not None:
            start = canvas.placed(bundle.start_view[number])
            steady = self._steady if self.fixed else self._crop
            one_pose = fixture_variation(bundle.variation, number) is not None
            self._trained = TrainedView(canvas, start, steady, self._crop, one_pose=one_pose)
        self._pose: Array = IN_PLACE
        self._sure: Array = IN_PLACE
        """The last pose that a second frame bore out. A damaged frame can suggest a wrong one."""
        self._tone: Array | None = None
        self.next_episode()

    @property
    def has_moved(self) -> bool:
        return self._sure is not IN_PLACE

    def next_episode(self) -> None:
        self._first: tuple[Aligner, Reference] | None = None
        self._probes: Probes | None = None
        self._view: Image | None = None
        """The last corrected view."""
        self._last: tuple[tuple[int, ...], Image, Array] | None = None
        self._begun, self._moved, self._searched_at = False, False, -inf
        self._fault: Problem | None = None

    def fault(self, image: Image, t: float) -> Problem | None:
        """Take in the next image, and say what is wrong with it that cannot be undone."""
        may_search = not 0 <= t - self._searched_at < ALIGNMENT.period
        if not self._begun and may_search:
            self._fault = self._begin(image)
            self._searched_at = t if self._fault else -inf
        elif self._probes and (
            self._moved or self._probes.changed(image) or (self._fault and may_search)
        ):
            self._fault = self._follow(image, t if may_search else None)
        return self._fault

    def follow_moving(self, image: Image, view: Image, thumbnail: Array) -> Problem | None:
        """A moving camera's last view still shows a flip, another aspect or swapped colours."""
        small, canvas = thumbnail.astype(np.float32), self._canvas
        now = image.shape, view, small
        (shape, last, last_small), self._last = self._last or now, now
        if has_swapped_colours(last_small, small):
            self._fault = None if self._fault else "wrong_colours"
        elif (
            shape != image.shape
            or cv2.matchTemplate(last_small, small, cv2.TM_CCOEFF_NORMED) < CHECK.cut
        ):
            before = TrainedView(
                canvas, self._undone(canvas.placed(last))[0], self._crop, self._crop
            )
            pose = before.locate(canvas.shrunk(image), canvas.modes(image))
            self._pose = self._pose if pose is None else pose
        return self._fault

    def corrected(self, image: Image, view: Image) -> tuple[Image, Array | None]:
        """The image's plain `view` as it should be, and its pixels that the camera does not see."""
        unseen = None
        if self._pose is not IN_PLACE:
            view, unseen = self._canvas.view(image, self._pose, self._size)
        self._view = self._toned(view)
        return self._view, unseen

    def _begin(self, image: Image) -> Problem | None:
        """A scene that is not training's is left as it is, for the network to decide on."""
        picture, self._tone = self._canvas.shrunk(image), None
        if self._trained:
            reference = self._trained.reference
            held = self._pose if self._fault else IN_PLACE
            pose = self._trained.locate(picture, self._canvas.modes(image), held)
            if pose is not None or not self._fault:  # By now, the arm may hide what was found.
                self._take(IN_PLACE if pose is None else pose, ALIGNMENT.nudge)
            if self.fixed and (pose is not None or self._fault):
                fault = self._compare(picture, reference, TONE.cast)
                # Other things may lie about than in training, and it had many poses at once.
                if fault and fault != "unrecognised":
                    return fault
            elif pose is None and self._fault:
                return self._fault
            elif pose is not None and reference.has_lost_its_hues(
                *self._undone(picture), self._fault
            ):
                return "wrong_colours"
        self._begun, self._sure = True, self._pose
        if self.fixed:
            picture, seen = self._undone(picture)
            picture = self._toned(picture)
            aligner = Aligner(self._canvas, picture, self._steady & seen, weighted=True)
            self._first = aligner, Reference(picture, self._steady & seen, self._crop)
            self._probes = Probes(self._canvas, image, self._first[1].points(self._pose))
        return None

    def _follow(self, image: Image, search_at: float | None) -> Problem | None:
        assert self._first is not None
        (aligner, first), picture = self._first, self._canvas.shrunk(image)
        fit = aligner.follow(picture, self._pose, self._sure)
        # In another mode, a wrong pose may still fit some of the corners.
        doubtful = not fit.found or (fit.pose is not self._pose and fit.support < ALIGNMENT.plain)
        if doubtful and aligner.usable and search_at is not None:
            fit = aligner.search(picture, fit, self._pose, self._canvas.modes(image))
            self._searched_at = search_at
        if fit.support < ALIGNMENT.plain and self._view is not None and not self._fault:
            fit = self._from_last_view(picture, self._view, aligner) or fit
        moves = fit.found and fit.pose is not self._pose
        if fit.found and self._moved and not moves:  # It has come to rest.
            fit = aligner.exact(picture, fit)
        if fit.found and fit.pose is not self._pose:
            self._take(fit.pose, ALIGNMENT.tolerance)
        self._sure = self._pose if fit.found and not moves else self._sure
        self._moved = moves and self._pose is not IN_PLACE
        self._probes = Probes(self._canvas, image, first.points(self._pose))
        return self._compare(picture, first, TONE.drift, aligned=fit.found)

    def _from_last_view(self, picture: Image, view: Image, first: Aligner) -> Fit | None:
        """A knock moves the arm and the objects too, whose corners help a plain scene."""
        canvas, pose = self._canvas, self._pose
        last = Aligner(canvas, canvas.placed(view), self._crop & canvas.in_view(pose))
        fit = last.follow(picture, pose)
        knocked = canvas.reach(np.linalg.solve(pose, fit.pose)) > ALIGNMENT.most_polish
        if not knocked or fit.support < ALIGNMENT.plain:
            return None
        return fit if first.support(picture, fit.pose) > first.support(picture, pose) else None

    def _take(self, pose: Array, slack: float) -> None:
        self._pose = IN_PLACE if self._canvas.reach(pose) < slack else pose

    def _compare(
        self, picture: Image, reference: Reference, tolerance: float, *, aligned: bool = False
    ) -> Problem | None:
        picture, seen = self._undone(picture)
        if max(each[~seen].sum() for each in self._weights) > CHECK.most_unseen:
            return "moved"
        if reference.has_lost_its_hues(picture, seen, self._fault):
            return "wrong_colours"
        judge = partial(reference.fault, seen=seen, aligned=aligned)
        self._tone = reference.tone_curve(picture, seen, tolerance, self._tone)
        if fault := judge(self._toned(picture), before=self._fault):
            # Gains do not undo another contrast, which can pass for blur or for another scene.
            table = reference.histogram_matching(picture, seen)
            if not judge(cv2.LUT(picture, table), before=fault):
                self._tone, fault = table, None
        return fault

    def _toned(self, picture: Image) -> Image:
        return picture if self._tone is None else cv2.LUT(picture, self._tone)

    def _undone(self, picture: Image) -> tuple[Image, Array]:
        """The picture without the pose, and which of its pixels the camera sees."""
        if self._pose is IN_PLACE:
            return picture, np.ones(picture.shape[:2], bool)
        return self._canvas.undone(picture, self._pose), self._canvas.in_view(self._pose)
