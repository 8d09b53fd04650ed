"""Image registration: a live picture's pose against a reference, by optical flow and RANSAC."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.runtime.camera_check.canvas import Canvas, moved
from headway.runtime.camera_check.config import ALIGNMENT, EDGES
from headway.runtime.camera_check.edges import EdgeMatcher

IN_PLACE = np.eye(3)
_WINDOW = 13
_UNTIL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS


class Fit(NamedTuple):
    """A pose, and the share of the reference's corners in view that agree with it."""

    support: float
    pose: Array

    @property
    def found(self) -> bool:
        return self.support >= ALIGNMENT.support


class Aligner:
    """Aligns pictures with one reference, by its corners within a mask."""

    def __init__(
        self, canvas: Canvas, reference: Image, mask: Array, *, weighted: bool = False
    ) -> None:
        """`weighted` counts corners by strength, which misleads where loose things have them."""
        self._canvas, self._reference = canvas, _grey(reference)
        self._matcher = cache(partial(EdgeMatcher, canvas, reference, mask))
        self._mask = cv2.erode(mask.astype(np.uint8), np.ones((5, 5), np.uint8))
        self._brightness = cv2.mean(self._reference, self._mask)[0]
        corners = cv2.goodFeaturesToTrack(
            self._reference, ALIGNMENT.corners, 1e-3, minDistance=5, mask=self._mask
        )
        self._corners = np.empty((0, 2), np.float32) if corners is None else corners[:, 0]
        (columns, rows), fewest = self._corners.astype(int).T, ALIGNMENT.fewest_corners
        strengths = np.sqrt(cv2.cornerMinEigenVal(self._reference, 3)[rows, columns].clip(1e-12))
        self._weights = strengths.clip(max=np.sort(strengths)[-fewest:].min(initial=1)) ** weighted
        """What each corner counts for. A faint one is half noise, and a few must not decide."""
        self.usable = len(self._corners) >= fewest

    def __len__(self) -> int:
        return len(self._corners)

    def support(self, picture: Image, pose: Array) -> float:
        return self._tracked(_grey(picture), pose)[0].support

    def follow(self, picture: Image, pose: Array, earlier: Array | None = None) -> Fit:
        """The pose near `pose`, or an `earlier` one. It is `pose` unless it has plainly changed."""
        grey = _grey(picture)
        fit = self._refined(grey, pose)
        if fit.support < ALIGNMENT.plain and earlier is not None and earlier is not pose:
            fit = _better(fit, self._tracked(grey, earlier)[0])
        return self._polished(grey, fit)

    def search(self, picture: Image, near: Fit, pose: Array, modes: Sequence[Array]) -> Fit:
        """`near`, or a better pose that a camera at `pose` may be in all of a sudden."""
        grey = _grey(picture)
        best = Fit(0.0, pose)
        for guess in self._guesses(pose, [*modes, self.likeliest_shift(picture, 1.0)]):
            best = max(best, self._refined(grey, guess), key=lambda fit: fit.support)
            if best.support >= ALIGNMENT.plain:
                break
        return _better(near, self._polished(grey, best))

    def exact(self, picture: Image, fit: Fit) -> Fit:
        """The fit, to a fraction of a pixel. Half a pixel can make a thin line look new."""
        motion = cv2.MOTION_HOMOGRAPHY if fit.pose[2, :2].any() else cv2.MOTION_EUCLIDEAN
        dense = self._densely(_grey(picture), fit, motion)
        # Fixtures on one side of the view can pull the other side far away.
        slight = self._canvas.reach(np.linalg.solve(fit.pose, dense.pose)) < ALIGNMENT.most_polish
        return _better(dense, fit) if slight else fit

    def resemblance(self, picture: Image, pose: Array) -> float:
        """The correlation of the coarse shading, which a slightly other viewpoint keeps."""
        live, inside = self._canvas.undone(_grey(picture), pose), self._canvas.in_view(pose)
        inside = inside & (self._mask > 0)
        one, other = (
            cv2.blur(each, (7, 7))[inside] - each[inside].mean() for each in (self._reference, live)
        )
        # A dot product this long would wake BLAS's threads, which then spin on every core.
        return float(np.sum(one * other) / (np.sqrt(np.sum(one**2) * np.sum(other**2)) + 1e-6))

    def likeliest_shift(self, picture: Image, reach: float = EDGES.reach) -> Array:
        """The shift at which the edges match best, of up to `reach` times the crop."""
        return self._matcher().match(picture, IN_PLACE, reach).pose

    def _guesses(self, pose: Array, modes: Sequence[Array]) -> Iterator[Array]:
        yield from modes
        yield from () if pose is IN_PLACE else (IN_PLACE, *(mode @ pose for mode in modes))
        yield from (pose @ each for each in self._canvas.turned(ALIGNMENT.turns, ALIGNMENT.zooms))

    def _refined(self, grey: Array, pose: Array) -> Fit:
        """A large move is found roughly at first, and exactly from there."""
        best, corners, tracked = self._tracked(grey, pose)
        for _ in range(2):
            if best.support >= ALIGNMENT.plain or (step := _similarity(corners, tracked)) is None:
                break
            fit, corners, tracked = self._tracked(grey, pose := pose @ step)
            best = _better(best, fit)
        if best.support < ALIGNMENT.plain and (step := _homography(corners, tracked)) is not None:
            # Few corners on one side would bend the other side anyhow.
            fit = self._tracked(grey, pose @ step)[0]
            best = _better(best, fit) if fit.support >= ALIGNMENT.plain else best
        return best

    def _polished(self, grey: Array, fit: Fit) -> Fit:
        """A corner slides along a straight edge, so a scene of few corners is fitted densely."""
        if fit.support >= ALIGNMENT.plain or not self.usable:
            return fit
        return _better(fit, self._densely(grey, fit, cv2.MOTION_HOMOGRAPHY))

    def _densely(self, grey: Array, fit: Fit, motion: int) -> Fit:
        mask = self._mask * self._canvas.in_view(fit.pose)
        live, stop = self._canvas.undone(grey, fit.pose), (_UNTIL, 12, 1e-4)
        step: Array = np.eye(3, dtype=np.float32)
        rows = 3 if motion == cv2.MOTION_HOMOGRAPHY else 2
        try:
            _, step[:rows] = cv2.findTransformECC(
                self._reference, live, step[:rows], motion, stop, mask, 5
            )
        except cv2.error:  # It diverged.
            return fit
        return self._tracked(grey, fit.pose @ step)[0]

    def _tracked(self, grey: Array, pose: Array) -> tuple[Fit, Array, Array]:
        """The fit of this very pose, the corners in view, and where those are found under it."""
        places = moved(self._corners, pose)
        # A corner's window must not reach further out of the picture than it does in the reference.
        rim = (
            np.minimum(self._corners, self._canvas.size - self._corners).clip(max=_WINDOW // 2) - 1
        )
        inside = ((places >= rim) & (places <= self._canvas.size - rim)).all(axis=1)
        corners = self._corners[inside]
        if len(corners) < max(ALIGNMENT.fewest_corners, len(self._corners) / 3):
            return Fit(0.0, pose), corners[:0], corners[:0]
        live = grey if pose is IN_PLACE else self._canvas.undone(grey, pose)
        gain = self._brightness / max(cv2.mean(live, self._mask)[0], 1)
        tracked, _, _ = cv2.calcOpticalFlowPyrLK(
            *(self._reference, cv2.convertScaleAbs(live, alpha=gain), corners, corners.copy()),
            winSize=(_WINDOW, _WINDOW),
            maxLevel=2,
            criteria=(_UNTIL, 12, 0.03),
            minEigThreshold=0,
        )
        unmoved = np.linalg.norm(tracked - corners, axis=1) < ALIGNMENT.tolerance
        return (
            Fit(float(np.average(unmoved, weights=self._weights[inside])), pose),
            corners,
            tracked,
        )


def _better(held: Fit, other: Fit) -> Fit:
    return other if other.support > held.support + ALIGNMENT.margin else held


def _similarity(corners: Array, tracked: Array) -> Array | None:
    """The shift, turn and zoom that many of the corners agree on."""
    if not len(corners):
        return None
    matrix, inliers = cv2.estimateAffinePartial2D(
        corners, tracked, ransacReprojThreshold=2 * ALIGNMENT.tolerance, maxIters=200
    )
    if matrix is None or inliers.mean() < ALIGNMENT.margin:
        return None
    return np.vstack([matrix, [0, 0, 1]]) if 0.4 < np.linalg.det(matrix[:, :2]) < 2.5 else None


def _homography(corners: Array, tracked: Array) -> Array | None:
    """The change of perspective, as a knock that tilts the camera leaves it."""
    if not len(corners):
        return None
    matrix, _ = cv2.findHomography(corners, tracked, cv2.RANSAC, ALIGNMENT.tolerance, maxIters=200)
    return matrix


def _grey(picture: Image) -> Array:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
