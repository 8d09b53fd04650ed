"""Training examples: demonstration frames and counterfactuals, as other cameras would see them."""

from collections.abc import Iterator, Sequence
from math import nan

import numpy as np

from headway_export.counterfactuals import Counterfactuals, Example
from headway_export.distortions import clutter, occlude, relight, warp
from headway_export.lessons import Lesson

COUNTERFACTUAL = 0.35
RETOUCHED = 0.3
CLUTTERED = 0.3
OCCLUDED = 0.12
CAMERA_LOST = 0.3


def draw_examples(
    lesson: Lesson, count: int, rng: np.random.Generator, spares: Sequence[int] = ()
) -> Iterator[Example]:
    """`spares` are the cameras that may be lost."""
    demo, maker = lesson.demo, Counterfactuals(lesson, rng)
    things = [(c.before if c.removes else c.after)[c.place] for c in maker.changes]
    colours = [np.median(pixels, axis=0) for pixels in things]
    for index in np.resize(rng.permutation(len(demo.views)), count).tolist():
        labels = lesson.progress[index], lesson.success[index], lesson.stands[index]
        example = Example(demo.views[index], *labels, nan if demo.failed else 0.0, real=True)
        if maker.changes and rng.random() < COUNTERFACTUAL:
            example = maker.spoil(index, example)
        elif rng.random() < RETOUCHED:
            example = example._replace(views=maker.retouch(index, example.views))
        views = example.views.copy()
        if rng.random() < CLUTTERED:
            for view in views:
                clutter(view, colours, rng)
        if example.real and not demo.failed and rng.random() < OCCLUDED:
            occlude(views[rng.integers(len(views))], rng)
            # What cannot be seen may keep a success going, but must not begin one.
            example = example._replace(success=nan if example.success else 0.0, real=False)

        camera, *spot = example.spot
        for number, view in enumerate(views):
            warped, matrix = warp(view, rng)
            view[:] = relight(warped, rng)
            if number == camera:
                column, row = matrix @ [*np.multiply(spot, len(view)), 1] / len(view)
                example = example._replace(spot=(camera, column, row))
        if spares and rng.random() < CAMERA_LOST and (lost := rng.choice(spares)) != camera:
            views[lost] = 0
        yield example._replace(views=views)
