"""Training examples: demonstration frames and counterfactuals, as other cameras would see them."""

from collections.abc import Iterator
from math import nan
from typing import NamedTuple

import cv2
import numpy as np

from headway.arrays import Image, Views
from headway_export.counterfactuals import lasting_changes, paste
from headway_export.demonstration import Demonstration

UNDONE_BEFORE = 0.8
DONE_AFTER = 0.93
"""Between these two, the result may or may not be there yet, so success has no label."""


class Example(NamedTuple):
    """A label that is not known is NaN."""

    views: Views
    progress: float
    success: float
    real: bool


def draw_examples(demo: Demonstration, count: int, rng: np.random.Generator) -> Iterator[Example]:
    changes = lasting_changes(demo)
    for index in np.resize(rng.permutation(len(demo.views)), count):
        views, progress = demo.views[index], float(demo.progress[index])
        success = 0.0 if progress < UNDONE_BEFORE else 1.0 if progress > DONE_AFTER else nan
        made = [change for change in changes if change.settles <= progress]
        chance, real = rng.random(), False
        if made and chance < 0.25:
            views = paste(views, demo.views[0], made)
            progress, success = min((made[0].begins + made[0].settles) / 2, progress), 0.0
        elif changes and chance < 0.25 and progress < min(change.begins for change in changes):
            views, progress, success = paste(views, demo.views[-1], changes), nan, 1.0
        else:
            real = True
        yield Example(np.array([_distort(view, rng) for view in views]), progress, success, real)


def _distort(view: Image, rng: np.random.Generator) -> Image:
    size = len(view)
    if rng.random() < 0.8:
        warp = cv2.getRotationMatrix2D(
            (size / 2, size / 2), rng.normal(0, 2), rng.uniform(0.92, 1.08)
        )
        warp[:, 2] += rng.uniform(-0.06, 0.06, 2) * size
        method = cv2.INTER_CUBIC if rng.random() < 0.6 else cv2.INTER_LINEAR
        view = cv2.warpAffine(
            view, warp, (size, size), flags=method, borderMode=cv2.BORDER_REPLICATE
        )
    gain = rng.uniform(0.7, 1.2) * rng.uniform(0.93, 1.07, 3)
    noise = rng.standard_normal(view.shape, np.float32) * np.float32(rng.uniform(0, 3))
    lit: Image = view * gain.astype(np.float32) + np.float32(rng.uniform(-10, 10)) + noise
    return lit.clip(0, 255).astype(np.uint8)
