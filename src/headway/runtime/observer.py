"""From images to an observation: checks on the camera, then the network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Array, Image, Views
from headway.core.camera import peak_place
from headway.core.estimation.heat_map import typical_patch
from headway.core.estimation.joints import joint_deviation
from headway.core.observation import Evidence, Observation, PatchDistances, Problem
from headway.errors import BackendError
from headway.parallel.threads import map_threads
from headway.runtime.backends.network import Network, NetworkOutput
from headway.runtime.bundle import Bundle
from headway.runtime.config import FRAMES
from headway.runtime.images import prepare, thumbnail
from headway.runtime.registration import camera_shift
from headway.runtime.subgoal_looks import LookFinder


class Repeats:
    """How long one camera has been sending the very same pixels."""

    def __init__(self) -> None:
        self._signature: object = None
        self._since = self._seconds = 0.0

    def seconds(self, image: Image, t: float) -> float:
        # Some rows, and the sum of all. Keeping a whole copy would cost a fifth of a step.
        signature = image[::8].tobytes(), cv2.sumElems(image)
        if signature != self._signature:
            self._signature, self._since = signature, t
        self._seconds = t - self._since
        return self._seconds

    def next_episode(self, frozen_after: float) -> None:
        """A frozen camera stays frozen until its pixels change, wherever the new clock starts."""
        if self._seconds >= frozen_after:
            self._since = -inf
        else:
            self._signature = None


class Prepared(NamedTuple):
    """A frame that has passed the checks, ready for the network."""

    views: Views
    thumbnail: Array
    lost: list[int]
    """The numbers of the spare cameras that gave no usable image."""


class Observer:
    """Turns one bundle's camera images into observations."""

    def __init__(self, bundle: Bundle, network: Network) -> None:
        self._bundle = bundle
        self.network = network
        self._repeats = [Repeats() for _ in bundle.cameras]
        self._shifts: dict[int, Array | None] = {}
        self._likeness: Array | None = None
        self._looks = LookFinder(bundle.looks, bundle.cameras)

    def next_episode(self) -> None:
        self._shifts.clear()
        self._looks = LookFinder(self._bundle.looks, self._bundle.cameras)
        for repeats in self._repeats:
            repeats.next_episode(self._bundle.frozen_after)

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
        bundle = self._bundle
        views = self._views(images)
        small = thumbnail(views)
        checks = [self._check(n, image, small[n], t) for n, image in enumerate(images)]
        faults = {n: check for n, check in enumerate(checks) if check and check != "repeated"}
        for number, fault in faults.items():
            if len(faults) > 1 or not bundle.cameras[number].spare:
                return fault
            views[number] = small[number] = 0
        return Prepared(views, small, list(faults)) if None in checks else "repeated"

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
        seen = evidence_of(output, frame.views, frame.thumbnail, self._bundle, state, frame.lost)
        return replace(seen, sightings=self._looks.sightings(output.patches))

    def nearest_frame(self) -> int | None:
        """The number of the memory bank's frame that is most like the last one observed."""
        return None if self._likeness is None else int(self._likeness.sum(axis=0).argmax())

    def _views(self, images: Sequence[Image | None]) -> Views:
        """Each camera is registered once, by its first lit frame: later, the arm could mislead."""
        cameras, size, start = self._bundle.cameras, self._bundle.size, self._bundle.start_view
        if start is not None and len(self._shifts) < len(cameras):
            for number, view in enumerate(prepare(images, cameras, size)):
                if number not in self._shifts and view.max() >= FRAMES.dark:
                    self._shifts[number] = camera_shift(start[number], view)
        return prepare(images, cameras, size, self._shifts)

    def _check(self, camera: int, image: Image | None, small: Array, t: float) -> Problem | None:
        if image is None:
            return "absent"
        if small.max() < FRAMES.dark:
            return "dark"
        patience = self._bundle.frozen_after
        if patience and (age := self._repeats[camera].seconds(image, t)):
            return "frozen" if age >= patience else "repeated"
        return None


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
    lost: Sequence[int] = (),
) -> Evidence:
    """Join the network's output with the joints' deviation.

    `small` is the views' thumbnail, and `lost` numbers the cameras that gave no image.
    """
    distances, novelty = None, output.novelty
    if output.to_stage is not None:
        judged = np.asarray(output.clutter == 0)
        judged[list(lost)] = False
        to_goal = output.to_goal if output.success >= bundle.profile.thresholds.ending else None
        distances = PatchDistances(bundle.cameras, judged, output.to_stage, to_goal)
        # Early layers give all scenes similar means, so the network alone would miss another robot.
        novelty = max(novelty, typical_patch(judged * distances.to_stage) / 2)
    return Evidence(
        progress=output.progress,
        success=output.success,
        goal_state=output.goal_state,
        novelty=novelty,
        thumbnail=small,
        views=views,
        anomaly=output.anomaly,
        place=None
        if output.anomaly_map is None
        else peak_place(output.anomaly_map, bundle.cameras),
        joint_deviation=joint_deviation(bundle.joints, state) if state else None,
        distances=distances,
        anomaly_map=output.anomaly_map,
    )
