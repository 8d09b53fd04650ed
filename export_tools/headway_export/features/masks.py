"""Segmentation targets: which pixels of an example show the robot, and which the task's object."""

from collections.abc import Sequence

import cv2
import numpy as np

from headway.core.arrays import Array
from headway_export.config import MASKS
from headway_export.data.demonstration import Demonstration
from headway_export.features.changes import Change, differs, fixed_cameras
from headway_export.features.object_edits import ObjectEditor
from headway_export.objects.footage import dilate

UNKNOWN, OTHER, ROBOT, OBJECT = range(4)


class PixelLabeller:
    """Labels one demonstration's pixels, with hindsight.

    The robot is what moves and is no object, so its shadow counts too. Whatever looks as it began
    once the robot has set off is neither. The segmenter's search may miss an object that is
    `put_back`, so its changes show where it lies.
    """

    def __init__(
        self, demo: Demonstration, editors: Sequence[ObjectEditor], put_back: Sequence[Change] = ()
    ) -> None:
        self._demo, self._editors, self._fixed = demo, editors, fixed_cameras(demo)
        self._put_back = put_back

    def __call__(self, index: int) -> Array:
        """Cameras x rows x columns."""
        return np.array([self._of(index, camera) for camera in range(self._demo.views.shape[1])])

    def _of(self, index: int, camera: int) -> Array:
        frames, progress = self._demo.views[:, camera], self._demo.progress[index]
        labels = np.full(frames.shape[1:3], OTHER, np.uint8)
        editors = [each for each in self._editors if each.track.outline.camera == camera]
        objects = [each.mask(index) for each in editors]
        if camera in self._fixed:
            since_start = differs(frames[index], frames[0])
            labels[since_start | (not progress > MASKS.set_off)] = UNKNOWN
            # An object that is not seen, or has no outline, may be in the hand.
            if progress < MASKS.empty_handed or (objects and all(map(np.any, objects))):
                labels[since_start & differs(frames[index], frames[-1])] = ROBOT
        for editor in editors:
            if index < editor.track.gone_from:
                labels[dilate(editor.track.place, 1)] = UNKNOWN
        for mask in objects:
            labels[mask] = OBJECT
        for change in (each for each in self._put_back if each.camera == camera):
            if index <= change.begins if change.removes else index > change.begins:
                scene = change.before if change.removes else change.after
                labels[change.place & ~differs(frames[index], scene)] = OBJECT
        return labels


def patch_targets(labels: Array, grid: Sequence[int]) -> Array:
    """The robot's and the object's mask, as 2 x cameras x rows x columns, with NaN for unknown."""

    def shares(kind: int) -> Array:
        flags = (labels == kind).astype(np.float32)
        return np.array([cv2.resize(each, grid, interpolation=cv2.INTER_AREA) for each in flags])

    covered = (np.array([shares(ROBOT), shares(OBJECT)]) / MASKS.covering).clip(max=1)
    doubt = (shares(UNKNOWN) > MASKS.covering) & (covered.max(axis=0) < 1)
    return np.where(doubt, np.nan, covered)
