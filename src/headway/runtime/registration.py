"""Image registration: the start view of training, and how far a camera has been nudged from it."""

from collections.abc import Sequence

import cv2
import numpy as np

from headway.core.arrays import Array, Image, Views
from headway.files.pictures import decode_picture
from headway.runtime.config import REGISTRATION

START = "start.png"
"""The file of how each camera saw the start of the task in training, the views side by side."""
VARIATION = "variation.npz"
"""The file of how much each place varies in the demonstrations, which tells the fixtures."""


def median_view(starts: Sequence[Views]) -> Views:
    """The median keeps the fixtures, and loses what lies in a new place each time."""
    return np.asarray(np.median(starts, axis=0), np.uint8)


def pack_start(views: Views) -> bytes:
    return cv2.imencode(".png", np.hstack(list(views))[..., ::-1].copy())[1].tobytes()


def unpack_start(data: bytes, cameras: int) -> Views:
    return np.array(np.hsplit(decode_picture(data, START)[..., ::-1], cameras))


def camera_shift(trained: Image, live: Image) -> Array | None:
    """The 2x3 matrix from pixels of `trained` to those of `live`, if the camera has plainly moved.

    The objects may be anywhere, so corners are tracked, and RANSAC finds the fixtures. An arm far
    from its start hides too many of them.
    """
    before, after = _grey(trained), _grey(live)
    corners = cv2.goodFeaturesToTrack(
        before, REGISTRATION.corners, qualityLevel=1e-3, minDistance=5
    )
    if corners is None or len(corners) < REGISTRATION.fewest_corners:
        return None
    tracked, _, _ = cv2.calcOpticalFlowPyrLK(
        before, after, corners, corners.copy(), winSize=(11, 11), maxLevel=2, minEigThreshold=1e-5
    )
    matrix, inliers = cv2.estimateAffinePartial2D(
        corners, tracked, ransacReprojThreshold=REGISTRATION.tolerance
    )
    unmoved = np.mean(np.linalg.norm(tracked - corners, axis=-1) < REGISTRATION.tolerance)
    if matrix is None or inliers.mean() < max(
        REGISTRATION.inliers, REGISTRATION.over_unmoved * unmoved
    ):
        return None
    return np.asarray(matrix)


def _grey(view: Image) -> Array:
    """The view in grey at one brightness, which optical flow takes for granted."""
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.convertScaleAbs(grey, alpha=110 / max(grey.mean(), 1)))
