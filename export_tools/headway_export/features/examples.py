"""Training examples: demonstration frames and counterfactuals, as other cameras would see them."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from headway.core.arrays import Array, Views
from headway_export.augmentation import clutter, degrade, occlude, relight, warp
from headway_export.config import AUGMENTATION, OBJECTS, SYNTHETIC
from headway_export.features.changes import differs
from headway_export.features.counterfactuals import CounterfactualMaker, Example
from headway_export.features.masks import OBJECT, OTHER, UNKNOWN, PixelLabeller
from headway_export.features.object_edits import ObjectEditor
from headway_export.features.splices import Splicer
from headway_export.features.targets import Targets


def draw_examples(
    targets: Targets,
    count: int,
    rng: np.random.Generator,
    spares: Sequence[int] = (),
    editors: Sequence[ObjectEditor] = (),
    delivered: float = 0.0,
) -> Iterator[tuple[int, Example, Array]]:
    """`count` augmented examples of one episode, each with its frame and its pixels' labels.

    `spares` are the cameras that may be lost. In a `delivered` share of the frames from before the
    grasp, an outlined object is already where it ends.
    """
    demo, maker = targets.demo, CounterfactualMaker(targets, rng)
    splicer, label_pixels = Splicer(demo), PixelLabeller(demo, editors, targets.put_back)
    things = [(c.before if c.removes else c.after)[c.place] for c in targets.changes]
    colours = [np.median(pixels, axis=0) for pixels in things]
    colours += [each.track.start[each.track.core].mean(axis=0) for each in editors]
    success = targets.success.copy()
    undelivered = success[: max((each.track.delivered_from for each in editors), default=0)]
    undelivered[np.isnan(undelivered)] = 0.0
    for index in np.resize(rng.permutation(len(demo.views)), count).tolist():
        labels = targets.progress[index], success[index], targets.goal_state[index]
        anomaly = 0.0 if demo.anomaly is None else demo.anomaly[index]
        example = Example(demo.views[index], *labels, anomaly, real=True)
        editor = editors[int(rng.integers(len(editors)))] if editors else None
        if editor and index >= editor.track.gone_from and rng.random() < OBJECTS.misplaced:
            example = editor.misplace(index, example, rng)
        elif (
            delivered and editor and index <= editor.track.rests_until and rng.random() < delivered
        ):
            example = editor.deliver(example, rng)
        elif editor and editor.may_move(index) and rng.random() < OBJECTS.rearranged:
            example = editor.rearrange(example, rng)
        elif editor and editor.may_tip(index) and rng.random() < OBJECTS.tipped:
            example = editor.tip(example, rng)
        elif targets.changes and rng.random() < SYNTHETIC.counterfactual:
            example = maker.contradict(index, example)
        elif not targets.changes and splicer.usable and example.progress >= SYNTHETIC.spliced_from:
            example = example if demo.failed else _spliced(example, splicer, rng)
        elif rng.random() < SYNTHETIC.retouched:
            example = example._replace(views=maker.retouch(index, example.views))
        views = example.views.copy()
        pixels = _after_edit(label_pixels(index), demo.views[index], example)
        if editor and rng.random() < OBJECTS.distracted:
            views = editor.distract(views, rng)
        if rng.random() < AUGMENTATION.cluttered:
            for view in views:
                clutter(view, colours, rng)
        if example.real and not demo.failed and rng.random() < AUGMENTATION.occluded:
            occlude(views[rng.integers(len(views))], rng)
            # What cannot be seen may keep a success going, but must not begin one.
            example = example._replace(success=np.nan if example.success else 0.0, real=False)
        pixels[_changed(views, example.views)] = OTHER

        camera, *spot = example.spot
        for number, view in enumerate(views):
            warped, matrix = warp(view, rng)
            view[:] = relight(degrade(warped, rng), rng)
            pixels[number] = cv2.warpAffine(
                pixels[number], matrix, view.shape[:2], flags=cv2.INTER_NEAREST
            )
            if number == camera:
                column, row = matrix @ [*np.multiply(spot, len(view)), 1] / len(view)
                example = example._replace(spot=(camera, column, row))
        if (
            spares
            and rng.random() < AUGMENTATION.camera_lost
            and (lost := rng.choice(spares)) != camera
        ):
            views[lost], pixels[lost] = 0, OTHER
        yield index, example._replace(views=views), pixels


def _after_edit(pixels: Array, recorded: Views, example: Example) -> Array:
    if (changed := _changed(example.views, recorded)).any():
        pixels[changed | (pixels == OBJECT)] = UNKNOWN
    if example.placed:
        pixels[example.placed] = OBJECT
    return pixels


def _changed(views: Views, others: Views) -> Array:
    return np.array(list(map(differs, views, others)))


def _spliced(example: Example, splicer: Splicer, rng: np.random.Generator) -> Example:
    """The example, perhaps spliced. Some get their own frame, so that a seam is no fault's sign."""
    chance, place = rng.random(), splicer.draw_place(rng)
    if chance < SYNTHETIC.spliced and splicer.has_changed(example.views, place):
        camera, row, column = place
        views = splicer.splice(example.views, splicer.draw_start(rng), place, rng)
        size = views.shape[1]
        return Example(views, np.nan, 0.0, 0.0, 1.0, (camera, column / size, row / size))
    if chance > 1 - SYNTHETIC.retouched / 2:
        return example._replace(views=splicer.splice(example.views, example.views, place, rng))
    return example
