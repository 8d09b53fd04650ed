"""How each camera saw the start of the task in training, and which of its places vary."""

from collections.abc import Sequence

import cv2
import numpy as np

from headway.core.arrays import Views
from headway.files.arrays import pack_arrays, unpack_arrays
from headway.files.pictures import decode_picture
from headway.runtime.memory_bank import Variation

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


def pack_variation(variation: Variation) -> bytes:
    return pack_arrays({"overall": variation.overall, "within": variation.within})


def unpack_variation(data: bytes) -> Variation:
    stored = unpack_arrays(data)
    return Variation(stored["overall"], stored["within"])
