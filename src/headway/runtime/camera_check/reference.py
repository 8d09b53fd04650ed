"""An episode's first picture, in the places where nothing of the task ever moves."""

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.core.observation import Problem
from headway.runtime.camera_check.canvas import Canvas, moved
from headway.runtime.camera_check.config import CHECK
from headway.runtime.camera_check.tone import (
    contrast_curve,
    has_lost_its_hues,
    histogram_matching,
    tone_curve,
)

_AROUND = np.ones((3, 3), np.uint8)


class Reference:
    """Pixels of a picture, at its edges and anywhere. What changes most is the camera's doing."""

    def __init__(self, picture: Image, steady: Array, crop: Array, slack: int = 0) -> None:
        """An edge may lie `slack` pixels from its place without counting as blurred."""
        mask = cv2.erode((steady & crop).astype(np.uint8), _AROUND, borderValue=(0,))
        places, self._slopes = np.flatnonzero(mask), _slopes(picture)
        self._slack, self._steepest = slack, _slopes(picture, slack)
        by_slope = places[np.argsort(self._slopes[places])]
        self._edges = _spread(by_slope[-max(len(places) // 10, 1) :])
        self._anywhere, self._whole = _spread(places), _spread(np.flatnonzero(crop))
        self._pixels, self._soft = picture.reshape(-1, 3), _soft(picture)
        self._width = picture.shape[1]

    def points(self, pose: Array) -> Array:
        """Where a camera with that pose has those pixels."""
        rows, columns = np.divmod(np.append(self._edges, self._anywhere), self._width)
        return moved(np.column_stack([columns, rows]), pose)

    def tone_curve(
        self, picture: Image, seen: Array, tolerance: float, held: Array | None
    ) -> Array | None:
        """Where things have moved too much to fit one anew, the `held` one stands if it helps."""
        # The fixtures may all be bright, and then do not show what became of the dark tones.
        if (table := contrast_curve(*self._pairs(self._whole, picture, seen))) is not None:
            return table
        own, live = self._pairs(self._anywhere, picture, seen)
        table = tone_curve(own, live, tolerance)
        if table is not None or held is None or not len(own):
            return table
        toned, plain = (
            np.median(cv2.absdiff(own, each).max(axis=1))
            for each in (cv2.LUT(live[None], held)[0], live)
        )
        return held if toned < plain else None

    def has_lost_its_hues(self, picture: Image, seen: Array, before: Problem | None) -> bool:
        own, live = self._pairs(self._whole, picture, seen)
        return len(own) > 0 and has_lost_its_hues(own, live, already=before == "wrong_colours")

    def histogram_matching(self, picture: Image, seen: Array) -> Array:
        return histogram_matching(*self._pairs(self._whole, picture, seen))

    def fault(
        self, picture: Image, seen: Array, before: Problem | None, *, aligned: bool
    ) -> Problem | None:
        """What is wrong with a picture that has these colours. If `aligned`, things may move."""
        anywhere, edges = (each[seen.ravel()[each]] for each in (self._anywhere, self._edges))
        if not (len(anywhere) and len(edges)):
            return None
        live, soft = _soft(picture), self._soft
        gain = np.median((soft[anywhere].sum(axis=1) + 6) / (live[anywhere].sum(axis=1) + 6))
        for places in (anywhere,) if aligned else (anywhere, edges):
            differences = np.abs(gain * live[places] - soft[places]).max(axis=1)
            if (differences > CHECK.differs).mean() > CHECK.most_hidden:
                return "unrecognised"
        sharp = edges[self._slopes[edges] > CHECK.differs / 2]
        if len(sharp) < len(edges) / 4:
            return None
        kept = gain * _slopes(picture, self._slack)[sharp] / self._steepest[sharp]
        least = CHECK.least_sharpness[before == "blurred"]
        return "blurred" if np.quantile(kept, 0.75) < least else None

    def _pairs(self, places: Array, picture: Image, seen: Array) -> tuple[Array, Array]:
        """Its own pixels and the picture's, in those of the places that are seen."""
        places = places[seen.ravel()[places]]
        return self._pixels[places], picture.reshape(-1, 3)[places]


class Probes:
    """A few of an image's own pixels. While they stay as they are, the camera has done nothing."""

    def __init__(self, canvas: Canvas, image: Image, points: Array) -> None:
        self._shape, self._places = image.shape, canvas.pixels(image, points)
        self._values = image[self._places].astype(np.int16)

    def changed(self, image: Image) -> bool:
        if image.shape != self._shape:
            return True
        (levels, share), change = CHECK.probe_change, image[self._places][None] - self._values
        if max(cv2.mean((np.abs(change) > levels).view(np.uint8))) > share:
            return True
        # The mean of a clipped change is as robust as the median, and far quicker.
        most = int(4 * CHECK.probe_drift)
        drift = cv2.mean(np.minimum(np.maximum(change, -most), most))
        return max(map(abs, drift)) > CHECK.probe_drift


def _slopes(picture: Image, slack: int = 0) -> Array:
    """The steepest within `slack` pixels of each place."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    slopes = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND)
    return np.asarray(cv2.dilate(slopes, _AROUND, iterations=slack).ravel())


def _soft(picture: Image) -> Array:
    return np.asarray(cv2.blur(picture, (5, 5)).reshape(-1, 3))


def _spread(places: Array) -> Array:
    """A fixed sample of them. An even stride would fall into columns."""
    return np.random.default_rng(0).permutation(places)[: CHECK.probes]
