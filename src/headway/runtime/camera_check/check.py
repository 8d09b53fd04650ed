"""The camera check: each image becomes the view that training would have had, or a fault."""

from typing import NamedTuple

import numpy as np

from headway.core.arrays import Array, Image
from headway.core.observation import Problem
from headway.runtime.bundle import Bundle
from headway.runtime.camera_check.config import CHECK
from headway.runtime.camera_check.obstruction import ObstructionDetector, Sample
from headway.runtime.camera_check.repeats import FreezeDetector
from headway.runtime.camera_check.stabiliser import Stabiliser
from headway.runtime.camera_check.tone import Light, blank_lines
from headway.runtime.config import FRAMES
from headway.runtime.images import prepare, thumbnail


class Checked(NamedTuple):
    """One camera's view after the check."""

    view: Image
    thumbnail: Array
    fault: Problem | None
    """Why it must not be judged."""
    unseen: Array | None = None
    """The pixels that are made up, as a moved camera does not see them."""


class CameraCheck:
    """Checks one of a bundle's cameras, frame by frame."""

    def __init__(self, bundle: Bundle, number: int) -> None:
        self._bundle, self._number = bundle, number
        self._freeze = FreezeDetector(bundle.frozen_after)
        self._obstruction = ObstructionDetector()
        self._stabiliser: Stabiliser | None = None
        self._trained: Light | None = None
        self._start: Array | None = None
        self._spoilt: Problem | None = None
        """What was wrong with the last picture that was no repeat."""
        if bundle.start_view is not None:
            self._start = thumbnail(bundle.start_view)[number]
            self._trained = Light.of(self._start)

    def next_episode(self) -> None:
        self._freeze.next_episode()
        self._obstruction = ObstructionDetector()
        if self._stabiliser:
            self._stabiliser.next_episode()

    def check(self, image: Image | None, t: float) -> Checked:
        bundle = self._bundle
        [view] = views = prepare([image], [bundle.cameras[self._number]], bundle.size)
        [small] = thumbnail(views)
        if image is None:
            return Checked(view, small, "absent")
        fault = self._unlit(small) or self._freeze.fault(image, small, t)
        if fault == "frozen":  # A cover hides all movement too.
            fault = self._spoilt or fault
        if fault or bundle.variation is None:
            return Checked(view, small, fault)
        self._stabiliser = stabiliser = self._stabiliser or Stabiliser(bundle, self._number, image)
        fault = stabiliser.fault(image, t)
        if not stabiliser.fixed:
            fault = stabiliser.follow_moving(image, view, small)
        steady, unseen = stabiliser.corrected(image, view)
        small = small if steady is view else thumbnail(steady[None])[0]
        if stabiliser.fixed and self._start is not None and fault != "moved":
            fault = "unrecognised" if blank_lines(self._start, small) > CHECK.widest_band else fault
        if fault in ("moved", "unrecognised"):
            self._obstruction.suspect(t)
        self._spoilt = fault
        return Checked(steady, small, fault, unseen)

    def obstruction(self, sample: Sample, weights: Array) -> Problem | None:
        """The fault of a view that has passed, if what the network made of it shows one."""
        stabiliser = self._stabiliser
        if not (stabiliser and stabiliser.fixed and self._obstruction.update(sample, weights)):
            return None
        self._spoilt = "moved" if stabiliser.has_moved else "unrecognised"
        return self._spoilt

    def _unlit(self, small: Array) -> Problem | None:
        """The faults that show in any picture, wherever the camera looks."""
        if small.max() < FRAMES.dark:
            return "dark"
        if self._trained is None:
            return None
        trained, now = self._trained, Light.of(small)
        fixed = not self._stabiliser or self._stabiliser.fixed
        if fixed and now.brightness < CHECK.least_light * trained.brightness:
            return "dark"
        if now.clipped > trained.clipped + CHECK.most_clipped[not fixed]:
            return "overexposed"
        grey, coloured = CHECK.chroma
        if now.chroma < grey and trained.chroma > coloured:
            return "wrong_colours" if np.ptp(small) > CHECK.differs else "unrecognised"
        return None
