"""The faults of real cameras, injected into a recording for the soak and the tests."""

import array
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from benchmarks.real.disturbances import BLINDING, PARTIAL, UNDONE, Change
from headway.core.arrays import Image
from headway.recordings.episode import Frame
from headway.ros.image_messages import jpeg_message, with_stamp

TICK = 0.1
"""Seconds between frames."""
MIDWAY = 20
"""The frame at which a fault begins."""
Stream = list[Any]
"""One message for each tick, or None for a tick without one."""


def clean_stream(
    images: Sequence[Image], stamp: Callable[[int], float] = lambda n: 1e3 + n * TICK
) -> Stream:
    return [with_stamp(jpeg_message(image), stamp(n)) for n, image in enumerate(images)]


def _stamps(stamp: Callable[[int], float]) -> Callable[[Sequence[Image]], Stream]:
    return lambda images: clean_stream(images, stamp)


def _out_of_order(images: Sequence[Image]) -> Stream:
    stream = clean_stream(images)
    for n in range(1, len(stream) - 1, 4):
        stream[n], stream[n + 1] = stream[n + 1], stream[n]
    return stream


def _resized(images: Sequence[Image]) -> Stream:
    sizes = (320, 240), (640, 480), (224, 168), (1280, 720)
    return clean_stream([cv2.resize(image, sizes[n // 12 % 4]) for n, image in enumerate(images)])


def _corrupt(images: Sequence[Image]) -> Stream:
    """Every third frame is empty, cut off, overwritten, holed, or claims a gigapixel."""
    stream, rng = clean_stream(images), np.random.default_rng(0)
    for n, message in enumerate(stream[3:-3:3]):
        data = message.data.tobytes()
        half, size = len(data) // 2, data.index(b"\xff\xc0") + 5
        damaged = (
            b"",
            data[:half],
            data[:half] + rng.bytes(len(data) - half - 2) + data[-2:],
            data[:half] + data[half + 1400 :],
            data[:size] + b"\x7f\xff" * 2 + data[size + 4 :],
        )
        message.data = array.array("B", damaged[n % len(damaged)])
    return stream


def _outage(
    seconds: float, *, frozen: bool, work_goes_on: bool
) -> Callable[[Sequence[Image]], Stream]:
    def inject(images: Sequence[Image]) -> Stream:
        ticks = round(seconds / TICK)
        later = images[MIDWAY + ticks * work_goes_on :]
        stream = clean_stream([*images[:MIDWAY], *[images[MIDWAY - 1]] * ticks, *later])
        if not frozen:
            stream[MIDWAY : MIDWAY + ticks] = [None] * ticks
        return stream

    return inject


def _disturbed(change: Change) -> Callable[[Sequence[Image]], Stream]:
    def inject(images: Sequence[Image]) -> Stream:
        frames = [Frame(n * TICK, (image,), {}) for n, image in enumerate(images)]
        shown = {round(f.t / TICK): f.whole[0] for f in change(frames, np.random.default_rng(0))}
        ticks = range(min(shown), max(shown) + 1)
        stream = clean_stream([shown.get(n, images[0]) for n in ticks])
        return [each if n in shown else None for n, each in zip(ticks, stream, strict=True)]

    return inject


DISTURBANCES = {name: _disturbed(change) for name, change in (UNDONE | PARTIAL | BLINDING).items()}
"""What a camera does to its pictures and its rate. `FAULTS` are those of its messages."""
FAULTS: dict[str, Callable[[Sequence[Image]], Stream]] = {
    "zero stamps": _stamps(lambda n: 0.0),
    "skewed stamps": _stamps(lambda n: 1e3 + n * TICK + 2e9 * (n >= MIDWAY)),
    "repeated stamps": _stamps(lambda n: 1e3 + min(n // 3 * 3, 2 * MIDWAY) * TICK),
    "backward stamps": _stamps(lambda n: 1e3 + n * TICK - 100 * (n >= MIDWAY)),
    "out of order": _out_of_order,
    "new resolutions": _resized,
    "corrupt JPEGs": _corrupt,
    "dies and comes back": _outage(3, frozen=False, work_goes_on=False),
    "misses some work": _outage(1, frozen=False, work_goes_on=True),
    "freezes and comes back": _outage(3, frozen=True, work_goes_on=False),
    "dies": lambda images: [*clean_stream(images[:MIDWAY]), *[None] * 30],
    "freezes": lambda images: clean_stream([*images[:MIDWAY], *[images[MIDWAY]] * 30]),
}
ENDS_BLIND = ("dies", "freezes", *BLINDING)
