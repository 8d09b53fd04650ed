"""Finds the task's object with no help: it is what every demonstration takes from its place."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway_export.config import OBJECTS
from headway_export.objects.footage import Footage
from headway_export.objects.segmenter import Point, Segmenter


class Reference(NamedTuple):
    """A thing, outlined in one picture, by which the segmenter knows it in others."""

    image: Image
    mask: Array


def discover(
    probes: Sequence[Footage], segmenter: Segmenter, robot: Reference | None
) -> Reference | None:
    """The object, if the `probes` agree on one. Nothing that overlaps the `robot` is taken."""
    proposed = [
        (score, own, mask) for own in probes for score, mask in _proposals(own, segmenter, robot)
    ]
    best, chosen = OBJECTS.least_departure, None
    for _, own, mask in sorted(proposed, key=lambda each: -each[0])[: OBJECTS.proposals]:
        masks = (
            mask if p is own else segmenter.find_again(own.start, mask, p.start) for p in probes
        )
        agreed = np.mean([each.departure(m) for each, m in zip(probes, masks, strict=True)])
        if agreed > best:
            best, chosen = float(agreed), Reference(own.start, mask)
    return chosen


def whole_thing(masks: Array, scores: Array) -> int:
    """The index of the largest mask that holds the best one and does nearly as well.

    A lid or a label often scores a little higher than the thing that it is part of.
    """
    best = int(scores.argmax())
    holds = (masks & masks[best]).sum(axis=(1, 2)) >= 0.7 * masks[best].sum()
    fit = holds & (scores >= OBJECTS.whole_share * scores[best])
    return int(np.argmax(fit * masks.sum(axis=(1, 2))))


def uncut(masks: Array) -> Array:
    """What the picture's edge cuts off is most often the robot or the room, and no whole thing."""
    return np.asarray(masks[:, 1:-1, 1:-1].sum(axis=(1, 2)) == masks.sum(axis=(1, 2)))


def spread(numbers: Sequence[int], most: int) -> list[int]:
    """At most so many of `numbers`, at equal steps."""
    steps = np.linspace(0, len(numbers) - 1, min(most, len(numbers)))
    return [numbers[n] for n in steps.round().astype(int)]


def _proposals(
    footage: Footage, segmenter: Segmenter, robot: Reference | None
) -> list[tuple[float, Array]]:
    """The things that this demonstration most plainly takes away, with their scores."""
    if not (points := _changed_points(footage)):
        return []
    masks, quality = segmenter.at_points(footage.start, [[point] for point in points])
    scores = uncut(masks) * quality * [footage.departure(mask) for mask in masks]
    if robot:
        arm = segmenter.find_again(*robot, footage.start)
        scores *= (masks & arm).sum(axis=(1, 2)) < masks.sum(axis=(1, 2)) / 2
    found: list[tuple[float, Array]] = []
    while scores.max() > OBJECTS.least_departure / 2 and len(found) < 2:
        found.append((float(scores.max()), mask := masks[whole_thing(masks, scores)]))
        scores[(masks & mask).sum(axis=(1, 2)) > masks.sum(axis=(1, 2)) / 2] = 0
    return found


def _changed_points(footage: Footage) -> list[Point]:
    """Points over what is still at first and different at last, the longest changed first."""
    changed, count = footage.changes > 0.5, len(footage.changes)
    left = changed[-max(count // 8, 1) :].mean(axis=0) > 0.6
    left &= ~changed[: max(round(OBJECTS.rest * count), 2)].any(axis=0)
    depth = cv2.distanceTransform(np.pad(left, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    # A small object must not lose to a large shadow, so depth counts only up to a few pixels.
    weight = (depth > 1.3) * (
        depth.clip(max=2.5) * (0.2 + changed[count // 2 :].mean(0)) + depth / 100
    )
    points: list[Point] = []
    while len(points) < OBJECTS.points and weight.any():
        row, column = divmod(int(weight.argmax()), len(weight))
        points.append((column / len(weight), row / len(weight)))
        cv2.circle(weight, (column, row), int(max(14, 1.5 * depth[row, column])), (0,), -1)
    return points
