"""Test vectors of random shapes, for a bundle that may hold no picture of its recordings."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from headway.core.arrays import Views
from headway.runtime.backends.network import Network
from headway.runtime.backends.reference_outputs import MEAN, ReferenceOutputs
from headway.runtime.config import SYNTHETIC

_SCORES = range(4)
"""The columns of progress, success, goal state and anomaly among the outputs."""


def synthetic_vectors(
    exact: Network, rounded: Sequence[Network], cameras: int, size: int
) -> ReferenceOutputs:
    """Frames that drive each of `exact`'s scores up and down, and on which `rounded` agree with it.

    Shapes at random would not do. They seldom look like a success, so that score would go
    unchecked. And on most, eight bits miss the tolerances, being fitted to the task's own scene.
    """
    random = np.random.default_rng(0)

    def merit(frames: Sequence[Views], column: int, away_from: int) -> float:
        reference = ReferenceOutputs.of(exact, frames)
        errors = [(reference.gaps(each).mean(axis=0) / MEAN).max() for each in rounded]
        excess = max([SYNTHETIC.free_error, *errors]) - SYNTHETIC.free_error
        distance = abs(reference.outputs[:, column].mean() - away_from)
        return float(np.log(distance + 1e-9) - SYNTHETIC.error_cost * excess)

    chosen: list[Views] = []
    for goal in product(_SCORES, (0, 1)):
        tried: list[tuple[float, Views]] = []
        for step in range(SYNTHETIC.steps):
            if step < SYNTHETIC.starts:
                views = np.full((cameras, size, size, 3), random.integers(40, 215), np.uint8)
                views = _with_shapes(random, views, int(random.integers(10, 60)))
            else:
                views = _with_shapes(random, tried[0][1], 3)
            tried = sorted([*tried, (merit([views], *goal), views)], key=lambda each: -each[0])
            del tried[SYNTHETIC.shortlist :]
        # A GPU rounds in its own way, so a frame that agrees here by luck would not agree there.
        tried.sort(key=lambda each: -merit(_dithered(random, each[1]), *goal))
        chosen += [views for _, views in tried[: SYNTHETIC.frames]]
    return ReferenceOutputs.of(exact, chosen)


def _with_shapes(random: np.random.Generator, views: Views, count: int) -> Views:
    """The views with more quadrilaterals on each, in colours around its own mean."""
    views, contrast = views.copy(), random.uniform(20, 110)
    for view in views:
        for _ in range(count):
            corners = random.random(2) + random.normal(0, random.uniform(0.03, 0.2), (4, 2))
            shade = random.uniform(-1, 1) + random.uniform(-0.6, 0.6, 3)
            colour = (view.mean() + contrast * shade).clip(0, 255).tolist()
            cv2.fillConvexPoly(view, (len(view) * corners).astype(np.int32), colour, cv2.LINE_AA)
    return views


def _dithered(random: np.random.Generator, views: Views) -> list[Views]:
    noises = random.integers(-1, 2, (SYNTHETIC.dithers, *views.shape))
    return list((views + noises).clip(0, 255).astype(np.uint8))
