"""Measures of how a run ends: against the successes' ends, and against all the other runs."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from headway.core.arrays import Array
from headway.core.config import PATCHES
from headway.core.estimation.heat_map import worst_patches
from headway.runtime.backends.network import NetworkOutput
from headway.runtime.memory_bank import layout
from headway_export.config import HINDSIGHT


class Ending(NamedTuple):
    """A run's first and last patches: unit vectors, as cameras x rows x columns x features."""

    start: Array
    end: Array
    weights: Array
    """How much each of the last patches counts. The robot may come to rest anywhere."""
    object: Array
    """For each camera, the mean of those patches under the object's mask; 0 if none is seen."""

    @classmethod
    def of(cls, first: NetworkOutput, last: Sequence[NetworkOutput]) -> "Ending":
        assert first.patches is not None
        end = np.mean([each.patches for each in last if each.patches is not None], axis=0)
        end /= np.linalg.norm(end, axis=-1, keepdims=True)
        masks = [each.masks for each in last if each.masks is not None]
        robot, thing = np.mean(masks, axis=0) if masks else np.zeros((2, *end.shape[:-1]))
        pooled = (end * thing[..., None]).sum(axis=(1, 2))
        pooled /= np.linalg.norm(pooled, axis=-1, keepdims=True).clip(min=1e-9)
        seen = thing.max(axis=(1, 2)) > HINDSIGHT.object_seen
        weights = 1 - (1 - PATCHES.robot_weight) * robot
        return cls(first.patches, end, weights, pooled * seen[:, None])


class EndDistances:
    """The distance of each run's patches from those of each reference, which is one of the runs."""

    def __init__(self, endings: Sequence[Ending], references: Array) -> None:
        self._references = references
        starts, ends, self._weights, _ = map(np.array, zip(*endings, strict=True))
        self._start, self._end = _distances(starts, references), _distances(ends, references)
        self._others = references != np.arange(len(endings))[:, None]

    def rises(self, successes: Array, look_alikes: float = 0.0) -> Array:
        """How much further each run ends from the other `successes` than it began.

        It is judged without the share of them that are its `look_alikes`, so that a few failures
        of one kind cannot vouch for one another.
        """
        rises = []
        for start, end, weights, others in zip(
            self._start, self._end, self._weights, self._others, strict=True
        ):
            kept = np.flatnonzero(others & successes[self._references])
            kept = kept[np.argsort([worst_patches(weights * end[each]) for each in kept])]
            kept = kept[int(look_alikes * len(kept)) :]
            rises.append(worst_patches(weights * (end[kept].min(axis=0) - start[kept].min(axis=0))))
        return np.array(rises)


def object_distances(looks: Array, successes: Array) -> Array:
    """The squared Mahalanobis distance of each of an object's `looks` from the other successes'."""

    def distance(number: int) -> float:
        others = looks[successes & (np.arange(len(looks)) != number)]
        offset, covariance = looks[number] - others.mean(axis=0), np.cov(others.T)
        # There are more features than runs, so the covariance is shrunk by half.
        covariance += np.eye(len(offset)) * (np.diag(covariance).mean() + 1e-9)
        return float(offset @ np.linalg.solve(covariance, offset))

    return np.array(list(map(distance, range(len(looks)))))


def change_kernel(endings: Sequence[Ending]) -> Array:
    """How alike the runs' lasting changes are. A day's light is in both frames, and cancels."""

    def described(start: Array, end: Array, weights: Array, thing: Array) -> tuple[Array, ...]:
        change = (end - start) * weights[..., None]
        where = layout(change)
        # The extremes find a small object wherever it lies.
        what = change, end * np.linalg.norm(change, axis=-1, keepdims=True)
        extremes = (np.stack([each.min(axis=(1, 2)), each.max(axis=(1, 2))]) for each in what)
        return where, *extremes, thing

    kernels = []
    for part in zip(*(described(*each) for each in endings), strict=True):
        rows = np.reshape(part, (len(endings), -1)).astype(float)
        rows -= rows.mean(axis=0)
        if size := (rows**2).sum(axis=1).mean():
            kernels.append(rows @ rows.T / size)
    return np.asarray(np.mean(kernels or [np.zeros((len(endings),) * 2)], axis=0))


def left_out_scores(kernel: Array, targets: Array, weights: Array) -> Array:
    """Each run's prediction by a ridge regression that was fitted to all the others."""
    inverse = np.linalg.inv(kernel + 1 + np.diag(HINDSIGHT.ridge / weights))
    return np.asarray(targets - inverse @ targets / np.diag(inverse))


def _distances(patches: Array, references: Array) -> Array:
    """Runs x references x cameras x rows x columns. A patch may match a neighbour of its place."""
    own = np.moveaxis(patches, 0, -2)
    padded = np.pad(own[..., references, :], [(0, 0), (1, 1), (1, 1), (0, 0), (0, 0)], "edge")
    best, side = np.array(-1, np.float32), own.shape[1]
    for row, column in product(range(3), repeat=2):
        shifted = padded[:, row : row + side, column : column + side]
        best = np.maximum(best, own @ shifted.swapaxes(-1, -2))
    return 1 - best.transpose(3, 4, 0, 1, 2)
