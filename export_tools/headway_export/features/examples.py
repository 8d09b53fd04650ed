"""Training examples: demonstration frames and counterfactuals, as other cameras would see them."""

from collections.abc import Iterator, Sequence
from math import nan

import numpy as np

from headway_export.features.augmentation import clutter, occlude, relight, warp
from headway_export.features.counterfactuals import Counterfactuals, Example
from headway_export.features.splices import SPLICED_FROM, Splicer
from headway_export.features.targets import Targets

COUNTERFACTUAL = 0.35
RETOUCHED = 0.3
SPLICED = 0.55
CLUTTERED = 0.3
OCCLUDED = 0.12
CAMERA_LOST = 0.3


def draw_examples(
    targets: Targets, count: int, rng: np.random.Generator, spares: Sequence[int] = ()
) -> Iterator[Example]:
    """`spares` are the cameras that may be lost."""
    demo, maker = targets.demo, Counterfactuals(targets, rng)
    splicer = Splicer(demo)
    things = [(c.before if c.removes else c.after)[c.place] for c in maker.changes]
    colours = [np.median(pixels, axis=0) for pixels in things]
    for index in np.resize(rng.permutation(len(demo.views)), count).tolist():
        labels = targets.progress[index], targets.success[index], targets.stands[index]
        odd = 0.0 if demo.odd is None else demo.odd[index]
        example = Example(demo.views[index], *labels, odd, real=True)
        if maker.changes and rng.random() < COUNTERFACTUAL:
            example = maker.spoil(index, example)
        elif not maker.changes and splicer.usable and example.progress >= SPLICED_FROM:
            example = example if demo.failed else _spliced(example, splicer, rng)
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


def _spliced(example: Example, splicer: Splicer, rng: np.random.Generator) -> Example:
    """Some get their own frame spliced in, so that a seam is no sign of a fault."""
    chance, place = rng.random(), splicer.draw_place(rng)
    if chance < SPLICED and splicer.has_changed(example.views, place):
        camera, row, column = place
        views = splicer.splice(example.views, splicer.draw_start(rng), place, rng)
        size = views.shape[1]
        return Example(views, nan, 0.0, 0.0, 1.0, (camera, column / size, row / size))
    if chance > 1 - RETOUCHED / 2:
        return example._replace(views=splicer.splice(example.views, example.views, place, rng))
    return example
