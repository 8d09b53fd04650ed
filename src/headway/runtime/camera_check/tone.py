"""A camera's exposure and colours, against those of a reference."""

from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array
from headway.runtime.camera_check.config import CHECK, TONE

_LEVELS = np.arange(256)
_WHITE = 250


def tone_curve(reference: Array, live: Array, tolerance: float) -> Array | None:
    """The look-up table that gives `live` pixels the colours of the same ones in `reference`.

    None if they have those but for exposure, which the network ignores, or show other things.
    """
    kept = np.flatnonzero((live.max(axis=1) < _WHITE) & (reference.max(axis=1) < _WHITE))
    if (each := len(kept) // TONE.bands) < 10:
        return None
    bands = kept[np.argsort(reference[kept].sum(axis=1))][: TONE.bands * each].reshape(-1, each)
    # The offset keeps the noise of nearly black pixels out of the gains.
    levels, gains = live[bands], np.log((reference[bands] + 2.0) / (live[bands] + 2.0))
    usual = np.median(gains, axis=1)
    agree = np.median(np.abs(gains - usual[:, None]), axis=(1, 2)) < TONE.agreement
    if 2 * agree.sum() < TONE.bands:
        return None
    usual, knots = usual[agree], np.median(levels[agree], axis=1)
    # A gain that changes a dark band by a level or two is no change.
    if (np.abs(usual - usual.mean()) < np.maximum(tolerance, 2 / (knots + 1))).all():
        return None
    curves = [np.interp(_LEVELS, np.sort(knots[:, n]), usual[:, n]) for n in range(3)]
    # A table of another colour would be mended at the cost of the wall behind it.
    left = gains - np.transpose(curves)[levels, np.arange(3)]
    before, after = (
        np.quantile(np.abs(each).max(axis=2), 0.8) for each in (gains - usual.mean(), left)
    )
    if after > max(before / 2, TONE.drift):
        return None
    table = (_LEVELS[:, None] + 2) * np.exp(np.transpose(curves)) - 2
    return np.asarray(np.rint(table.clip(0, 255)), np.uint8)[None]


def contrast_curve(reference: Array, live: Array) -> Array | None:
    """The look-up table that undoes another black level. None if that is much as it was."""
    own, now = (each.mean(axis=1) for each in (reference, live))
    # The Theil-Sen line, which the pixels that show other things do not move.
    rise, run = (each[:, None] - each[::4] for each in (own, now))
    apart = (np.abs(run) > CHECK.differs) & (now[:, None] < _WHITE)
    if apart.mean() < TONE.least_varied:
        return None
    slope, (least, most) = np.median(rise[apart] / run[apart]), TONE.contrasts
    if not least < slope < most:
        return None
    offsets = np.median(reference - slope * live, axis=0)
    left = np.median(np.abs(reference - slope * live - offsets))
    if np.abs(offsets).min() < max(TONE.black_level, TONE.over_scatter * left):
        return None
    return np.asarray(np.rint((slope * _LEVELS[:, None] + offsets).clip(0, 255)), np.uint8)[None]


def histogram_matching(reference: Array, live: Array) -> Array:
    """The look-up table that spreads each colour of `live` pixels as those of `reference` are."""
    wanted, found = (np.quantile(each, np.linspace(0, 1, 9), axis=0) for each in (reference, live))
    curves = [
        np.interp(_LEVELS, [-1, *found[:, n], 256], [0, *wanted[:, n], 255]) for n in range(3)
    ]
    return np.asarray(np.transpose(curves), np.uint8)[None]


def has_lost_its_hues(reference: Array, live: Array, *, already: bool) -> bool:
    """Whether red and blue have changed places, or a cast is too strong to undo.

    If they `already` had, they stay so until they are plainly right.
    """
    warmth = [each[:, 0] - each[:, 2].astype(float) for each in (reference, live)]
    before, now = (each - each.mean() for each in warmth)
    least = CHECK.least_hue_agreement[already] * (before @ before)
    swapped = before.std() > CHECK.chroma[1] and before @ now < least
    cast = np.log((reference.mean(axis=0) + 2) / (live.mean(axis=0) + 2))
    return bool(swapped or np.ptp(cast) > 2 * TONE.most_cast)


def has_swapped_colours(last: Array, now: Array) -> bool:
    """Whether a picture is far more like the last one with its red and blue swapped."""
    plain, swapped = (np.abs(each - last).mean() for each in (now, now[..., ::-1]))
    return bool(plain > 2 * swapped + CHECK.chroma[0])


def blank_lines(trained: Array, live: Array) -> int:
    """The most rows, or columns, of a thumbnail that are of one colour which they never had."""
    counts = [0]
    for axis in (0, 1):
        low, high = (cv2.reduce(live, axis, how) for how in (cv2.REDUCE_MIN, cv2.REDUCE_MAX))
        if (blank := (high - low).max(axis=2).ravel() <= 2).any():
            gain = np.median((trained + 2.0) / (live + 2.0))
            nearest = np.abs(trained - gain * low).max(axis=2).min(axis=axis)
            counts.append(int((blank & (nearest > CHECK.differs)).sum()))
    return max(counts)


class Light(NamedTuple):
    """How a picture is lit, in grey levels."""

    brightness: float
    chroma: float
    """The mean spread of a pixel's colours."""
    clipped: float
    """The share of the pixels that are burnt out, in two colours or all."""

    @classmethod
    def of(cls, picture: Array) -> "Light":
        red, green, blue = cv2.split(picture)
        spread = cv2.mean(cv2.absdiff(red, green) + cv2.absdiff(green, blue))[0]
        middle = np.maximum(np.minimum(red, green), np.minimum(np.maximum(red, green), blue))
        return cls(
            sum(cv2.mean(picture)) / 3, spread, np.count_nonzero(middle >= _WHITE) / red.size
        )
