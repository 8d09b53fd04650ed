"""How each camera saw the start of the task in training: start.png, the views side by side."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from headway.arrays import Views
from headway.runtime.bundle import Bundle
from headway.runtime.pictures import read_picture

START = "start.png"


def save_start(folder: Path, starts: Sequence[Views]) -> None:
    """Their median, which keeps the fixtures and loses what lies in a new place each time."""
    picture = np.hstack(list(np.median(starts, axis=0).astype(np.uint8)))
    (folder / START).write_bytes(cv2.imencode(".png", picture[..., ::-1].copy())[1].tobytes())


def read_start(folder: Path, bundle: Bundle) -> Views | None:
    """None for a bundle that has none."""
    if not (folder / START).is_file():
        return None
    count = len(bundle.cameras)
    picture = cv2.resize(read_picture(folder / START), (count * bundle.size, bundle.size))
    return np.array(np.hsplit(picture, count))
