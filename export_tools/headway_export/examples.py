"""Training examples: demonstration frames and counterfactuals, as other cameras would see them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan
from typing import NamedTuple

import cv2
import numpy as np

from headway.arrays import Array, Image, Views
from headway_export.counterfactuals import Change, lasting_changes, paste
from headway_export.demonstration import Demonstration

COUNTERFACTUAL = 0.35, 0.2
"""The shares of early and of late frames that are pieced together, where that is possible."""
TAKEN_BEFORE = 0.6
"""A change that begins before this progress is taken for an object leaving its place."""


class Example(NamedTuple):
    """A label that is not known is NaN."""

    views: Views
    progress: float
    success: float
    stands: float
    real: bool = False


def draw_examples(demo: Demonstration, count: int, rng: np.random.Generator) -> Iterator[Example]:
    changes = lasting_changes(demo)
    for index in np.resize(rng.permutation(len(demo.views)), count):
        done = demo.success[index]
        example = Example(demo.views[index], demo.progress[index], done, done, real=True)
        if changes and rng.random() < np.interp(example.progress, [0, 1], COUNTERFACTUAL):
            example = _counterfactual(example, demo, changes, rng)
        yield example._replace(views=np.array([_distort(view, rng) for view in example.views]))


def _counterfactual(
    real: Example, demo: Demonstration, changes: Sequence[Change], rng: np.random.Generator
) -> Example:
    first = min(changes, key=lambda change: change.begins)
    if real.progress < first.begins:
        if real.progress > 0.1 and first.begins < TAKEN_BEFORE and rng.random() < 0.7:
            # The object is merely out of sight, which is no progress.
            return Example(paste(real.views, demo.views[-1], [first]), real.progress, 0.0, nan)
        # The arm has gone home after a success.
        return Example(paste(real.views, demo.views[-1], changes), nan, nan, 1.0)
    made = sorted((c for c in changes if c.settles <= real.progress), key=lambda c: c.begins)
    if not made:
        return real
    chance = rng.random()
    if chance < 0.25:  # In one place only: the object left its start, but never arrived.
        made = [made[rng.integers(len(made))]]
    elif (
        chance < 0.6 and made[0].begins < TAKEN_BEFORE
    ):  # The object fell somewhere near its start.
        down, across = rng.normal(0, [0.04, 0.15]) * real.views.shape[1]
        made[0] = replace(made[0], shift=(round(down), round(across)))
    # The work has to be taken up again from some way before that change.
    progress = min(0.6 * made[0].begins, real.progress)
    return Example(paste(real.views, demo.views[0], made), progress, 0.0, 0.0)


def _distort(view: Image, rng: np.random.Generator) -> Image:
    size = len(view)
    if rng.random() < 0.8:
        warp: Array = cv2.getRotationMatrix2D(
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
