"""Outlines each object's goal: the thing that lies, at the start, where the object will end."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from rich.progress import Progress

from headway_export.config import OBJECTS
from headway_export.data.demonstration import Demonstration
from headway_export.objects.discovery import Reference, spread, uncut, whole_thing
from headway_export.objects.outline import Outline
from headway_export.objects.segmenter import Point, Segmenter
from headway_export.objects.track import ObjectColours, ObjectTrack, tracks_by_object


def with_goals(
    outlines: Sequence[Outline], demos: Sequence[Demonstration], segmenter: Segmenter, bar: Progress
) -> list[Outline]:
    """A goal that was not clicked is looked for in a few demonstrations, and found again in all."""
    outlined = []
    for tracks, colours in tracks_by_object(outlines, demos):
        lacking = (each for each in tracks if each.outline.goal is None)
        ends = [(each.outline, points) for each in lacking if (points := _end(each, colours))]
        proposed = [
            proposal
            for number in spread(range(len(ends)), OBJECTS.probes)
            for proposal in _proposals(*ends[number], segmenter)
        ]
        own = [each.outline for each in tracks]
        if proposed:
            _, goal = max(proposed, key=lambda each: each[0])
            own = [
                replace(each, goal=segmenter.find_again(*goal, each.image))
                for each in bar.track(own, description="Outlining the goal")
            ]
        outlined += own
    return outlined


def _end(track: ObjectTrack, colours: ObjectColours) -> list[Point]:
    """Points at and under the object where it is last seen, if that is late and somewhere new."""
    late = np.flatnonzero(track.demo.progress >= OBJECTS.arrived)[::-1]
    masks = (colours.mask(track, index) for index in late)
    mask = next((each for each in masks if each.any()), None)
    if mask is None or track.core[mask].mean() > 0.5:
        return []
    rows, columns = np.array(mask.nonzero()) / len(mask)
    heights = rows.mean(), rows.max(), min(rows.max() + track.size / 2, 1)
    return [(columns.mean(), height) for height in heights]


def _proposals(
    outline: Outline, points: Sequence[Point], segmenter: Segmenter
) -> Iterator[tuple[float, Reference]]:
    """The bare table is too large to be a goal, and a speck on it too small."""
    masks, quality = segmenter.at_points(outline.image, [[point] for point in points])
    areas, shared = masks.mean(axis=(1, 2)), (masks & outline.mask).mean(axis=(1, 2))
    fit = (areas > outline.mask.mean() / 2) & (areas < OBJECTS.areas[1]) & (shared < areas / 10)
    scores = fit * uncut(masks) * quality * (quality > OBJECTS.least_quality)
    if scores.any():
        yield scores.max(), Reference(outline.image, masks[whole_thing(masks, scores**4)])
