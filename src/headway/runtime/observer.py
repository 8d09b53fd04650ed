"""From images to an observation: checks on the camera, then the network."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import nan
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
from headway.runtime.camera_check.config import ALIGNMENT
from headway.runtime.camera_check.obstruction import Sample
from headway.runtime.images import prepare, thumbnail
from headway.runtime.legacy.looks import LookFinder
from headway.runtime.sightings import sightings_of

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
        setups = (replace(each, frozen_after=bundle.frozen_after) for each in bundle.setups)
        self._setups = list(zip(setups, (network, *network.other_setups), strict=False))
        self._enter(0)
        self.next_episode()

    def _enter(self, number: int) -> None:
        self.setup = number
        self.bundle, self.network = self._setups[number]
        """Those of the setup in view."""
        self._checks = [CameraCheck(self.bundle, n) for n in range(len(self.bundle.cameras))]
        self._likeness: Array | None = None
        self.masks: Masks | None = None
        """Those of the last frame that the network saw."""
        self._looks = LookFinder(self.bundle.looks, self.bundle.cameras)

    def next_episode(self) -> None:
        self._looks = LookFinder(self.bundle.looks, self.bundle.cameras)
        self.recognised = False
        """Whether the last fresh frame had no fault, and showed that setup."""
        self._begun = False
        self._searched_at = nan
        for check in self._checks:
            check.next_episode()

    def find_setup(self, images: Sequence[Image | None], t: float) -> None:
        """Take the setup that is likeliest as an episode begins, or while none is recognised."""
        if (
            len(self._setups) < 2
            or self.recognised
            or 0 <= t - self._searched_at < ALIGNMENT.period
        ):
            return
        with suppress(BackendError):
            novelties = [_novelty(*each, images) for each in self._setups]
            best = int(np.argmin(novelties))
            known = novelties[best] <= self._setups[best][0].profile.thresholds.novelty
            # In mid-episode, a hand in front of the camera may look more like another table.
            if best != self.setup and (known or not self._begun):
                self._enter(best)
        self._searched_at = t if any(each is not None for each in images) else nan

    def observe(
        self, images: Sequence[Image | None], t: float, state: Mapping[str, float] | None = None
    ) -> Observation:
        self.find_setup(images, t)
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
                if len(faults) > 1 or not self.bundle.cameras[number].spare:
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
            self.recognised &= frame == "repeated"
            return frame
        if output is None:
            return "backend_error"
        self._likeness = output.likeness
        seen = evidence_of(output, frame.views, frame.thumbnail, self.bundle, state, frame.unseen)
        self.masks, fault = seen.masks, self.obstruction(frame, seen)
        self.recognised = not fault and seen.novelty <= self.bundle.profile.thresholds.novelty
        self._begun |= self.recognised
        if fault:
            return fault
        sightings = seen.sightings or self._looks.sightings(output.patches)
        return replace(seen, sightings=sightings, setup=self.setup)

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
    """One frame for each of several observers of the same bundle."""
    for observer, own, t in zip(observers, images, times, strict=True):
        observer.find_setup(own, t)
    frames = map_threads(Observer.prepare, observers, images, times)
    outputs: dict[int, NetworkOutput] = {}
    usable = {n: frame.views for n, frame in enumerate(frames) if isinstance(frame, Prepared)}
    for network in {observers[number].network for number in usable}:
        batch = {n: views for n, views in usable.items() if observers[n].network is network}
        with suppress(BackendError):
            outputs |= dict(zip(batch, network.batch([*batch.values()]), strict=True))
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
    sightings = {}
    if output.subgoals is not None and output.masks is not None:
        sightings = sightings_of(output.subgoals, output.masks[1], bundle.cameras)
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
        sightings=sightings,
    )


def _novelty(bundle: Bundle, network: Network, images: Sequence[Image | None]) -> float:
    views = prepare(images, bundle.cameras, bundle.size)
    lost = {number: EVERYWHERE for number, image in enumerate(images) if image is None}
    return evidence_of(network(views), views, thumbnail(views), bundle, unseen=lost).novelty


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
