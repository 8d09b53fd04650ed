"""From images to an observation: checks on the camera, then the network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image, Views
from headway.core.camera import peak_place
from headway.core.estimation.heat_map import robot_weights, typical_patch
from headway.core.estimation.joints import joint_deviation
from headway.core.observation import Evidence, Masks, Observation, PatchDistances, Problem
from headway.errors import BackendError
from headway.parallel.threads import map_threads
from headway.runtime.backends.network import Network, NetworkOutput
from headway.runtime.bundle import Bundle
from headway.runtime.camera_check.check import CameraCheck
from headway.runtime.camera_check.obstruction import Sample
from headway.runtime.subgoal_looks import LookFinder

EVERYWHERE = np.ones((1, 1), bool)


class Prepared(NamedTuple):
    """A frame that has passed the checks, ready for the network."""

    t: float
    views: Views
    thumbnail: Array
    unseen: Mapping[int, Array]
    """By camera, the pixels that it does not see: a moved one's edge, or all of a lost spare."""


class Observer:
    """Turns one bundle's camera images into observations."""

    def __init__(self, bundle: Bundle, network: Network) -> None:
        self._bundle = bundle
        self.network = network
        self._checks = [CameraCheck(bundle, number) for number in range(len(bundle.cameras))]
        self._likeness: Array | None = None
        self._looks = LookFinder(bundle.looks, bundle.cameras)

    def next_episode(self) -> None:
        self._looks = LookFinder(self._bundle.looks, self._bundle.cameras)
        for check in self._checks:
            check.next_episode()

    def observe(
        self, images: Sequence[Image | None], t: float, state: Mapping[str, float] | None = None
    ) -> Observation:
        frame = self.prepare(images, t)
        try:
            output = self.network(frame.views) if isinstance(frame, Prepared) else None
        except BackendError:
            output = None
        return self.conclude(frame, output, state)

    def prepare(self, images: Sequence[Image | None], t: float) -> Prepared | Problem:
        checked = [each.check(image, t) for each, image in zip(self._checks, images, strict=True)]
        faults = [each.fault for each in checked if each.fault and each.fault != "repeated"]
        views, small = np.array([c.view for c in checked]), np.array([c.thumbnail for c in checked])
        unseen = {n: each.unseen for n, each in enumerate(checked) if each.unseen is not None}
        for number, each in enumerate(checked):
            if each.fault in faults:
                if len(faults) > 1 or not self._bundle.cameras[number].spare:
                    return faults[0]
                views[number] = small[number] = 0
                unseen[number] = EVERYWHERE
        fresh = any(each.fault is None for each in checked)
        return Prepared(t, views, small, unseen) if fresh else "repeated"

    def conclude(
        self,
        frame: Prepared | Problem,
        output: NetworkOutput | None,
        state: Mapping[str, float] | None = None,
    ) -> Observation:
        if not isinstance(frame, Prepared):
            return frame
        if output is None:
            return "backend_error"
        self._likeness = output.likeness
        seen = evidence_of(output, frame.views, frame.thumbnail, self._bundle, state, frame.unseen)
        fault = self.obstruction(frame, seen)
        return fault or replace(seen, sightings=self._looks.sightings(output.patches))

    def obstruction(self, frame: Prepared, seen: Evidence) -> Problem | None:
        """The part of the camera check that follows the network."""
        if seen.distances is None:
            return None
        distances = seen.distances.to_stage
        weights = np.where(_touched(frame.unseen, distances.shape), 0.0, robot_weights(seen))
        # Each camera's check must see every frame, so none is skipped.
        faults = [
            check.obstruction(Sample(frame.t, *maps), own)
            for check, own, *maps in zip(
                self._checks, weights, frame.views, frame.thumbnail, distances, strict=True
            )
        ]
        return next(filter(None, faults), None)

    def nearest_frame(self) -> int | None:
        """The number of the memory bank's frame that is most like the last one observed."""
        return None if self._likeness is None else int(self._likeness.sum(axis=0).argmax())


def observe_batch(
    observers: Sequence[Observer],
    images: Sequence[Sequence[Image | None]],
    times: Sequence[float],
) -> list[Observation]:
    """One frame for each of several observers of the same network."""
    frames = map_threads(Observer.prepare, observers, images, times)
    usable = {n: frame.views for n, frame in enumerate(frames) if isinstance(frame, Prepared)}
    try:
        outputs = dict(zip(usable, observers[0].network.batch([*usable.values()]), strict=True))
    except BackendError:
        outputs = {}
    answers = [outputs.get(number) for number in range(len(frames))]
    return map_threads(Observer.conclude, observers, frames, answers)


def evidence_of(
    output: NetworkOutput,
    views: Views,
    small: Array,
    bundle: Bundle,
    state: Mapping[str, float] | None = None,
    unseen: Mapping[int, Array] | None = None,
) -> Evidence:
    """Join the network's output with the joints' deviation.

    `small` is the views' thumbnail. No anomaly counts in what is `unseen`.
    """
    distances, novelty, odds = None, output.novelty, output.anomaly_map
    if output.to_stage is not None:
        judged = np.asarray(output.clutter == 0)
        if unseen and odds is not None:
            blank = _touched(unseen, judged.shape)
            judged &= ~blank
            odds = np.where(blank, -30, odds)
        to_goal = output.to_goal if output.success >= bundle.profile.thresholds.ending else None
        distances = PatchDistances(
            bundle.cameras, judged, output.to_stage, to_goal, output.to_background
        )
        # Early layers give all scenes similar means, so the network alone would miss another robot.
        novelty = max(novelty, typical_patch(judged * distances.to_stage) / 2)
    return Evidence(
        progress=output.progress,
        success=output.success,
        goal_state=output.goal_state,
        novelty=novelty,
        thumbnail=small,
        views=views,
        anomaly=output._replace(anomaly_map=odds).anomaly,
        place=None if odds is None else peak_place(odds, bundle.cameras),
        joint_deviation=joint_deviation(bundle.joints, state) if state else None,
        distances=distances,
        anomaly_map=odds,
        masks=None if output.masks is None else _masks(output.masks, bundle),
    )


def _masks(masks: Array, bundle: Bundle) -> Masks:
    robot, thing = masks
    return Masks(robot, thing, peak_place(thing, bundle.cameras) if thing.max() > 0.5 else None)


def _touched(unseen: Mapping[int, Array], shape: tuple[int, ...]) -> Array:
    """The patches with unseen pixels, and the neighbours of those that have more than a sliver."""
    patches = np.zeros(shape, bool)
    for number, pixels in unseen.items():
        shares = cv2.resize(pixels.astype(np.float32), shape[1:], interpolation=cv2.INTER_AREA)
        patches[number] = (shares > 0) | (cv2.dilate(shares, np.ones((3, 3), np.uint8)) > 0.2)
    return patches
