"""Draws ~/annotated: the views with their heat maps, the signals' curves, and a banner."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Image
from headway.core.camera import HeatMap
from headway.core.status import Status
from headway.ros.config import ANNOTATION

Colour = tuple[int, int, int]
_BACKGROUND, _GREY, _BLUE = 24, (150, 150, 150), (70, 140, 240)
_FLAG_COLOURS = {
    "blind": (200, 90, 220),
    "succeeded": (60, 190, 90),
    "failing": (235, 60, 50),
    "stalled": (240, 180, 30),
}
_CURVE_COLOURS = {
    "success": _FLAG_COLOURS["succeeded"],
    "no_headway": _FLAG_COLOURS["stalled"],
    "unexpected_scene": _FLAG_COLOURS["failing"],
    "regressed": (90, 180, 235),
    "unexpected_state": (215, 130, 185),
    "wrong_order": (225, 225, 225),
    "undone": (150, 130, 250),
}
_LEGEND_WIDTH, _MARGIN = 140, 6


class Sample(NamedTuple):
    """One point of the curves."""

    t: float
    success_probability: float
    signals: Mapping[str, float]


def annotate(
    status: Status,
    images: Mapping[str, Image],
    heat_maps: Mapping[str, HeatMap],
    samples: Sequence[Sample],
) -> Image:
    reading, width = status.reading, ANNOTATION.view_width
    flag = next((name for name in _FLAG_COLOURS if getattr(reading, name)), None)
    idle = "paused" if status.episode else "ready" if status.ready else "no episode"
    working = status.episode and not status.paused
    label = flag or ((reading.subgoal or "recording") if working else idle)
    colour = _FLAG_COLOURS.get(flag or "", _BLUE if working else _GREY)
    images = images or {"": np.zeros((3, 4, 3), np.uint8)}
    first = next(iter(images.values()))
    height = int(np.clip(width * first.shape[0] / first.shape[1], 64, 2 * width))
    views = {name: cv2.resize(image, (width, height)) for name, image in images.items()}
    for name in views.keys() & heat_maps.keys():
        _tint(views[name], heat_maps[name])
    if place := reading.place:
        view = views.get(place.camera, next(iter(views.values())))
        centre = round(place.x * width), round(place.y * height)
        cv2.circle(view, centre, 26, colour, 2, cv2.LINE_AA)
    row = np.hstack(list(views.values()))
    banner = np.full((ANNOTATION.banner_height, row.shape[1], 3), _BACKGROUND, np.uint8)
    banner[-_MARGIN:, : round(reading.progress * row.shape[1])] = colour
    line = f"{reading.progress:.0%}  {label}" + (f": {reading.cause}" if reading.cause else "")
    _write(banner, line, (8, len(banner) - 13), 0.5, colour)
    return np.vstack([row, _chart(samples, row.shape[1]), banner])


def _tint(view: Image, heat_map: HeatMap) -> None:
    """Frame the part that the network sees, and tint it from yellow to red where unexpected."""
    height, width = view.shape[:2]
    left, top, right, bottom = map(round, np.multiply(heat_map.crop, (width, height) * 2).tolist())
    part = view[top:bottom, left:right]
    if not part.size:
        return
    heat = np.interp(heat_map.values, (ANNOTATION.faintest_share, 1), (0, 1))
    colours = np.dstack([np.ones_like(heat), 1 - heat, np.zeros_like(heat)]) * 255
    size = right - left, bottom - top
    hot = cv2.resize(colours.astype(np.uint8), size)
    opacity = cv2.resize((ANNOTATION.opacity * np.sqrt(heat)).astype(np.float32), size)
    part[:] = cv2.blendLinear(part, hot, 1 - opacity, opacity)
    cv2.rectangle(view, (left, top), (right - 1, bottom - 1), _GREY)


def _chart(samples: Sequence[Sample], width: int) -> Image:
    """Draw the last seconds of each curve, and its newest value. The grey line is at 1."""
    chart = np.full((ANNOTATION.chart_height, width, 3), _BACKGROUND, np.uint8)
    if not samples or not samples[-1].signals:
        return chart
    now = samples[-1].t
    begin = max(now - ANNOTATION.seconds, 0)
    shown = [sample for sample in samples if sample.t >= begin]
    curves = {"success": [sample.success_probability for sample in shown]}
    curves |= {cause: [each.signals.get(cause, 0) for each in shown] for cause in shown[-1].signals}
    right, span = width - _LEGEND_WIDTH - _MARGIN, (begin, max(now, ANNOTATION.seconds / 3))
    xs = np.interp([sample.t for sample in shown], span, (_MARGIN, right))
    scale = (0, ANNOTATION.highest_share), (len(chart) - _MARGIN, _MARGIN)
    limit = round(float(np.interp(1, *scale)))
    chart[limit, _MARGIN:right:3] = _GREY
    _write(chart, "limit", (_MARGIN, limit - 4), 0.33, _GREY)
    for number, (name, values) in enumerate(curves.items(), start=1):
        colour = _CURVE_COLOURS.get(name, _GREY)
        points = np.column_stack([xs, np.interp(values, *scale)]).round().astype(np.int32)
        cv2.polylines(chart, [points], False, colour, 1, cv2.LINE_AA)
        place = right + _MARGIN, number * (len(chart) - 2) // max(len(curves), 7)
        _write(chart, f"{min(values[-1], 9.99):.2f} {name}", place, 0.36, colour)
    return chart


def _write(picture: Image, text: str, place: tuple[int, int], size: float, colour: Colour) -> None:
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
