"""Aligns the demonstrations with one another, by dynamic time warping of the encoder's features.

Time only guesses which frames of two episodes are one stage. One that needs a second try lifts
the object late, so a hand at the object would be labelled with two stages, and a robot that
fumbles there would seem to advance.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from rich.progress import Progress
from torch import nn

from headway.core.arrays import Array, levels
from headway.core.time_warping import matched_levels
from headway_export.config import DATA
from headway_export.data.demonstration import Demonstration
from headway_export.models.encoder import Encoder
from headway_export.parallel import run_all

_LEVELS = levels(DATA.warping_steps)


def warp_progress(
    demos: Sequence[Demonstration], encoder: Encoder, bar: Progress
) -> list[Demonstration]:
    """Give each frame of a success the mean progress of the frames that it matches in others."""
    good = [number for number, demo in enumerate(demos) if not demo.failed]
    courses = run_all(lambda number: _course(demos[number], encoder), good, bar, "Aligning")
    references, warped = courses[:: -(-len(good) // DATA.warping_references)], list(demos)
    for number, course in zip(good, courses, strict=True):
        costs = (1 - course @ each.T for each in references)
        matched = np.mean([matched_levels(each, DATA.warping_penalty) for each in costs], axis=0)
        matched[[0, -1]] = 0, 1
        progress = np.interp(demos[number].progress, _LEVELS, matched)
        warped[number] = replace(demos[number], progress=progress)
    return warped


@torch.no_grad()
def _course(demo: Demonstration, encoder: Encoder) -> Array:
    """A unit vector for each step of progress.

    The episode's own mean is taken off, and with it the layout. Features are pooled across the
    view, since where the object lies varies, and how high the hand is tells the stage.
    """
    nearest = np.abs(demo.progress - _LEVELS[:, None]).argmin(axis=1)
    frames, steps = np.unique(nearest, return_inverse=True)
    features = (encoder(torch.from_numpy(views)) for views in demo.views[frames])
    bands = [nn.functional.adaptive_avg_pool2d(each, (DATA.warping_bands, 1)) for each in features]
    course = torch.stack(bands).flatten(1)[steps]
    return np.asarray(nn.functional.normalize(course - course.mean(dim=0)))
