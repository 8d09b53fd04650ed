"""Outlines the task's objects where each demonstration begins."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from rich.progress import Progress

from headway.core.arrays import Array
from headway.errors import HeadwayError
from headway.evaluation.replay import match_cameras
from headway.recordings.clicks import NAME, ROBOT, Click
from headway.recordings.episode import Episode
from headway.runtime.bundle import Bundle
from headway.runtime.images import prepare
from headway_export.config import OBJECTS, TrainingConfig
from headway_export.data.dataset import Dataset
from headway_export.objects.discovery import Reference, discover, spread, whole_thing
from headway_export.objects.footage import Footage, read_footage
from headway_export.objects.goal import with_goals
from headway_export.objects.outline import Outline
from headway_export.objects.segmenter import Segmenter, SegmenterError

log = logging.getLogger(__name__)

FOUND = "the object"
"""The name of an object that the teacher has found by itself."""


def outline_objects(
    data: Dataset,
    episodes: Sequence[Episode],
    config: TrainingConfig,
    bar: Progress,
) -> list[Outline]:
    """The outlines of the objects that the demonstrations move or change. There may be none."""
    if not config.segmenter:
        return []
    try:
        segmenter = Segmenter(config.segmenter)
        outlines = _outlines(data, episodes, config.clicks, segmenter, bar)
        return with_goals(outlines, data.demos, segmenter, bar)
    except SegmenterError as error:
        if config.clicks or config.segmenter != TrainingConfig.segmenter:
            raise
        log.warning("%s Training goes on without outlines, and will find fewer failures.", error)
        return []


def _outlines(
    data: Dataset,
    episodes: Sequence[Episode],
    clicks: Sequence[Click],
    segmenter: Segmenter,
    bar: Progress,
) -> list[Outline]:
    bundle, recordings = data.bundle, data.recordings
    successes = [number for number, demo in enumerate(data.demos) if not demo.failed]

    def footage_of(number: int) -> list[Footage]:
        return read_footage(episodes[recordings[number].index], recordings[number], bundle)

    numbers = spread(successes, OBJECTS.most_outlined)
    job = bar.add_task("Finding the objects", total=len(bundle.cameras) + 1)
    probes = {n: footage_of(n) for n in spread(numbers, OBJECTS.probes)}
    references: dict[tuple[str, int], Reference] = {}
    in_episode: dict[tuple[str, int, str], Reference] = {}
    for camera in range(len(bundle.cameras)):
        bar.advance(job)
        own = [footage[camera] for footage in probes.values()]
        named: dict[str, Reference] = {}
        for click, reference in _clicked(clicks, bundle, camera, segmenter):
            named.setdefault(click.name, reference)
            in_episode[click.name, camera, click.episode.name] = reference
        robot = named.pop(ROBOT, None)
        if not named and _is_fixed(own) and (found := discover(own, segmenter, robot)):
            named[FOUND] = found
        references |= {(name, camera): each for name, each in named.items()}
    bar.advance(job)

    scored: dict[tuple[str, int], list[tuple[float, Outline]]] = {key: [] for key in references}
    for number in bar.track(numbers, description="Outlining") if references else ():
        cameras = probes.get(number) or footage_of(number)
        for (name, camera), reference in references.items():
            start = cameras[camera].start
            nearest = in_episode.get((name, camera, recordings[number].name), reference)
            mask = segmenter.find_again(*nearest, start)
            outline = Outline(name, camera, number, recordings[number].work[0], start, mask)
            scored[name, camera].append((cameras[camera].departure(mask), outline))
    return _moved(scored)


def _moved(scored: Mapping[tuple[str, int], Sequence[tuple[float, Outline]]]) -> list[Outline]:
    """The outlines of what the demonstrations take away. A clicked thing that stays is a goal."""
    usual = {key: float(np.median([score for score, _ in each])) for key, each in scored.items()}
    # A goal changes too, where the object comes to lie, but far less than the object's own place.
    least = max([OBJECTS.least_departure / 2, *(OBJECTS.usual_share * s for s in usual.values())])
    moved = [
        outline
        for key, each in scored.items()
        for score, outline in each
        if usual[key] >= least and score > OBJECTS.usual_share * usual[key]
    ]
    staying = {name for name, _ in scored} - {each.name for each in moved} - {FOUND}
    goals: dict[tuple[int, int], Array] = {}
    for _, goal in chain.from_iterable(scored.values()):
        if goal.name in staying:
            place = goal.camera, goal.episode
            goals[place] = goals.get(place, np.False_) | goal.mask
    with_object = {each.camera for each in moved}
    if unused := staying - {name for name, camera in scored if camera in with_object}:
        log.warning(
            "The demonstrations are not seen to move or change %s of %s, or another thing in that "
            "camera, so training makes no use of it. Point at the object that they move. If this "
            "is it, it is too small or too hidden as they begin: bring a camera nearer.",
            *(", ".join(map(repr, sorted(unused))), NAME),
        )
    return [replace(each, goal=goals.get((each.camera, each.episode))) for each in moved]


def _clicked(
    clicks: Sequence[Click],
    bundle: Bundle,
    camera: int,
    segmenter: Segmenter,
) -> Iterator[tuple[Click, Reference]]:
    """Each thing that was clicked in this camera, outlined in each episode where it was."""
    own = [click for click in clicks if click.camera_among(bundle.camera_names) == camera]
    left, top, right, bottom = bundle.cameras[camera].crop
    for key in dict.fromkeys((click.name, click.episode.name) for click in own):
        first, *_ = group = [click for click in own if (click.name, click.episode.name) == key]
        same, name = [each for each in group if each.t == first.t], first.name
        for other in (each for each in group if each.t != first.t):
            log.warning("%s is ignored: mark a thing in only one frame of an episode.", other.place)
        points = [((c.x - left) / (right - left), (c.y - top) / (bottom - top)) for c in same]
        if not (points := [point for point in points if 0 <= min(point) <= max(point) <= 1]):
            log.warning("%s: nothing moves near that point, so it is ignored.", first.place)
            continue
        image = _view_at(first, bundle)[camera]
        masks, quality = segmenter.at_points(image, [points])
        small = masks.mean(axis=(1, 2)) < (1 if name == ROBOT else OBJECTS.areas[1])
        yield first, Reference(image, masks[whole_thing(masks, quality**4 * small + 1e-9)])


def _view_at(click: Click, bundle: Bundle) -> Array:
    cameras, last = match_cameras(click.episode, bundle.camera_names), None
    for last in (each for each in click.episode.frames(cameras) if each.whole):
        if last.t >= click.t - 1e-3:
            break
    if last is None or last.t < click.t - 0.5:
        raise HeadwayError(
            f"{click.place}: {click.episode.name} ends before {click.t:g} s. "
            "Give the seconds from the episode's start."
        )
    return prepare(last.images, bundle.cameras, OBJECTS.size)


def _is_fixed(probes: Sequence[Footage]) -> bool:
    """Whether most of the view stays as it began, unlike that of a camera on the wrist."""
    return bool(
        np.median([each.changes[:, ::4, ::4].mean(dtype=np.float32) for each in probes]) < 0.5
    )
