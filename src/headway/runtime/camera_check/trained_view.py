"""One camera's start view from training, in which an episode's first picture is looked for."""

from collections.abc import Sequence

from headway.core.arrays import Array, Image
from headway.runtime.camera_check.alignment import IN_PLACE, Aligner
from headway.runtime.camera_check.canvas import Canvas
from headway.runtime.camera_check.config import ALIGNMENT
from headway.runtime.camera_check.reference import Reference


class TrainedView:
    """A camera with no `steady` places moves anyway, so a shift of it is no fault."""

    def __init__(self, canvas: Canvas, view: Image, steady: Array | None, crop: Array) -> None:
        start = canvas.placed(view)
        self.reference = Reference(start, crop if steady is None else steady, crop)
        self._whole = Aligner(canvas, start, crop)
        self._fixtures = None
        if steady is not None:  # An arm that begins elsewhere could pass for a moved camera.
            fixtures = Aligner(canvas, start, steady & crop)
            self._fixtures = fixtures if fixtures.usable else self._whole

    def locate(self, picture: Image, modes: Sequence[Array]) -> Array | None:
        """The camera's pose, or only its mode if the viewpoint differs. None for another scene."""
        if self._fixtures and (fit := self._fixtures.search(picture, IN_PLACE, modes)).found:
            return fit.pose
        plain, *others = (self._whole.resemblance(picture, each) for each in (IN_PLACE, *modes))
        if 1 - max(others) < (1 - plain) / 2 and max(others) > ALIGNMENT.resemblance:
            return modes[others.index(max(others))]
        return IN_PLACE if plain > ALIGNMENT.resemblance else None
