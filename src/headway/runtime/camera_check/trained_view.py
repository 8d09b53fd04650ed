"""One camera's start view from training, in which an episode's first picture is looked for."""

from collections.abc import Sequence

import numpy as np

from headway.core.arrays import Array, Image
from headway.runtime.camera_check.alignment import IN_PLACE, Aligner, Fit
from headway.runtime.camera_check.canvas import Canvas
from headway.runtime.camera_check.config import ALIGNMENT, CHECK
from headway.runtime.camera_check.reference import Reference


class TrainedView:
    """Unless the camera had `one_pose` in training, a shift of it is no fault."""

    def __init__(
        self, canvas: Canvas, start: Image, steady: Array, crop: Array, *, one_pose: bool = False
    ) -> None:
        self.reference = Reference(start, steady, crop, CHECK.start_slack)
        self._whole = Aligner(canvas, start, crop)
        self._fixtures = None
        if one_pose:  # An arm that begins elsewhere could pass for a moved camera.
            fixtures = Aligner(canvas, start, steady & crop)
            self._fixtures = fixtures if len(fixtures) >= ALIGNMENT.fewest_fixtures else self._whole

    def locate(
        self, picture: Image, modes: Sequence[Array], held: Array = IN_PLACE
    ) -> Array | None:
        """The camera's pose, or only its mode if the viewpoint differs. None for another scene.

        A `held` pose was found before, and stands while it is better than none.
        """
        pose, likeness = IN_PLACE, self._whole.resemblance(picture, IN_PLACE)
        unexplained = 1 - likeness
        # A scene may be nearly its own mirror image, and an arm may begin elsewhere.
        stretched, other = ALIGNMENT.unexplained
        guesses = [(mode, other if np.diag(mode).min() < 0 else stretched) for mode in modes]
        if held is not IN_PLACE:
            guesses.append((held, 1.0))
        elif (
            self._fixtures is not None and self._fixtures.support(picture, pose) < ALIGNMENT.margin
        ):
            guesses.append((self._whole.likeliest_shift(picture), other))
        for guess, share in guesses:
            found = self._whole.resemblance(picture, guess)
            if found > likeness and 1 - found < share * unexplained:
                pose, likeness = guess, found
        if self._fixtures is not None and (fit := _fit(self._fixtures, picture, pose)).found:
            # A few corners can agree by chance, so the whole view must bear them out.
            unmoved = self._fixtures.support(picture, pose)
            sure = fit.support >= min(ALIGNMENT.over_unmoved * unmoved, ALIGNMENT.plain)
            needed = likeness - ALIGNMENT.doubt if sure else (1 + likeness) / 2
            if self._whole.resemblance(picture, fit.pose) >= needed:
                return fit.pose
        return pose if likeness > ALIGNMENT.resemblance else None


def _fit(aligner: Aligner, picture: Image, pose: Array) -> Fit:
    near = aligner.follow(picture, pose)
    return near if near.found or not aligner.usable else aligner.search(picture, near, pose, ())
