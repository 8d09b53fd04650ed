"""The public face of Headway: images in, readings out."""

from __future__ import annotations

import logging
import os
import reprlib
from collections.abc import Mapping
from dataclasses import replace
from math import isfinite
from pathlib import Path

import numpy as np

from headway.arrays import Image, Views
from headway.core.memory import Milestone
from headway.core.reading import Reading
from headway.core.tracker import Tracker
from headway.errors import HeadwayError
from headway.runtime.bundle import Bundle, open_bundle
from headway.runtime.network import Network
from headway.runtime.observer import Observer

log = logging.getLogger(__name__)

BACKENDS = ("auto", "cpu")
LIKELY_INTERVALS = (-1.0, 10.0)


class Monitor:
    """Follows one task, an episode at a time. Make one with `load`; use it from one thread."""

    def __init__(self, bundle: Bundle, network: Network) -> None:
        self._bundle = bundle
        self._network = network
        self.reset()

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        backend: str = "auto",
        *,
        frozen_after: float | None = None,
    ) -> Monitor:
        """Open a bundle.

        `frozen_after` overrides the bundle's seconds of identical pixels after which a camera
        counts as frozen. Pass 0 for a noiseless simulator.
        """
        if backend not in BACKENDS:
            raise HeadwayError(f"There is no back end '{backend}'. Use {' or '.join(BACKENDS)}.")
        if not isinstance(path, str | os.PathLike):
            raise HeadwayError(f"The bundle's path is {path!r}. Give a folder that training wrote.")
        bundle, network = open_bundle(Path(path).expanduser())
        if frozen_after is not None:
            bundle = replace(bundle, frozen_after=max(_seconds(frozen_after, "frozen_after"), 0))
        return cls(bundle, network)

    @property
    def task(self) -> str:
        return self._bundle.task

    @property
    def cameras(self) -> tuple[str, ...]:
        return self._bundle.camera_names

    @property
    def subgoals(self) -> tuple[str, ...]:
        return tuple(subgoal.name for subgoal in self._bundle.profile.subgoals)

    @property
    def backend(self) -> str:
        return self._network.backend

    @property
    def milestones(self) -> tuple[Milestone, ...]:
        """The completed subgoals, each with its `name`, `t` and `keyframe`."""
        return tuple(self._tracker.memory.milestones)

    @property
    def alarm_clip(self) -> tuple[tuple[float, Views], ...]:
        """The times and cropped frames that led to this episode's latest stall or failure."""
        return self._tracker.alarm_clip

    def reset(self) -> None:
        """Begin a new episode."""
        bundle = self._bundle
        self._observer = Observer(self._network, bundle.cameras, bundle.size, bundle.frozen_after)
        self._tracker = Tracker(bundle.profile)
        self._last: Reading | None = None
        self._paused = False
        self._doubted_clock = False

    def pause(self) -> None:
        """Hold progress and the stall clock until `resume`. Blindness is still reported."""
        self._paused = True

    def resume(self) -> None:
        self._paused = False

    def step(self, rgb: Image | Mapping[str, Image | None] | None, t: float) -> Reading:
        """Take the frame of time `t`, in seconds: an image, one for each camera, or None."""
        t = _seconds(t, "t")
        images = self._images(rgb)
        if self._last is not None:
            self._check_clock(t - self._last.t)
            if t <= self._last.t:
                return replace(self._last, reward=0.0, events=())
        self._last = self._tracker.step(self._observer.observe(images, t), t, paused=self._paused)
        return self._last

    def _check_clock(self, interval: float) -> None:
        least, most = LIKELY_INTERVALS
        if not (least <= interval <= most or self._paused or self._doubted_clock):
            self._doubted_clock = True
            log.warning(
                "t moved by %g between two steps. Pass seconds, and call reset() when the clock "
                "starts again: earlier frames are ignored.",
                interval,
            )

    def _images(self, rgb: Image | Mapping[str, Image | None] | None) -> list[Image] | None:
        names = self.cameras
        if rgb is None:
            return None
        if not isinstance(rgb, Mapping):
            if len(names) > 1:
                raise HeadwayError(
                    f"This bundle needs the cameras {', '.join(names)}. Pass {{camera: image}}."
                )
            return [_checked(rgb, names[0])]
        if len(names) == len(rgb) == 1:
            return self._images(next(iter(rgb.values())))
        if set(names) - set(rgb) and (strangers := set(rgb) - set(names)):
            raise HeadwayError(
                f"This bundle has no camera '{min(map(str, strangers))}'. "
                f"Name the images {', '.join(names)}."
            )
        images = [_checked(image, name) for name in names if (image := rgb.get(name)) is not None]
        return images if len(images) == len(names) else None


def _seconds(t: float, name: str) -> float:
    try:
        if isfinite(t):
            return float(t)
    except TypeError:
        pass
    raise HeadwayError(f"{name} is {reprlib.repr(t)}. Pass a finite number of seconds.")


def _checked(image: object, camera: str) -> Image:
    if not isinstance(image, np.ndarray):
        found = f"a {type(image).__name__}"
    elif image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
        found = f"{image.dtype} of shape {image.shape}"
    else:
        return image
    raise HeadwayError(
        f"The image for '{camera}' is {found}. Pass a uint8 array, height x width x 3, in RGB."
    )
