"""The public face of Headway: images in, readings out."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import isfinite, nan
from pathlib import Path
from typing import NamedTuple

from headway.core.arrays import Array, Image, Views
from headway.core.camera import HeatMap
from headway.core.clock import EpisodeClock
from headway.core.estimation.scene import Scene
from headway.core.estimation.subgoal_memory import Milestone
from headway.core.observation import Evidence, Observation
from headway.core.plans.plan_tracker import PlanTracker
from headway.core.plans.step import Step
from headway.core.profile import Band
from headway.core.reading import Reading, without_alarms
from headway.core.status import ALARMS
from headway.core.tracker import Tracker
from headway.errors import HeadwayError
from headway.runtime import inputs
from headway.runtime.backends.graphs import checksum
from headway.runtime.backends.registry import NAMES
from headway.runtime.bundle import Bundle, open_bundle
from headway.runtime.camera_check.config import ALIGNMENT
from headway.runtime.camera_check.knocks import Alignment, KnockDetector
from headway.runtime.config import FRAMES
from headway.runtime.frame_buffer import Clip, FrameBuffer
from headway.runtime.observer import Observer, observe_batch
from headway.runtime.plans.plan import Plan, open_plan
from headway.runtime.plans.plan_file import is_plan

log = logging.getLogger(__name__)


class _Frame(NamedTuple):
    """The checked arguments of a step."""

    t: float
    images: list[list[Image | None]]
    """For each of the plan's bundles, an image for each of its cameras."""
    positions: dict[str, float]


class Monitor:
    """Follows one task, an episode at a time. Make one with `load`; use it from one thread.

    It owns the episode's clock with its pause, the last reading and the frame buffer.
    """

    def __init__(self, plan: Plan, owner: "Monitor | None" = None) -> None:
        """`owner` is the monitor whose networks it shares."""
        self._owner = owner
        self._plan = self._loaded = self._next_plan = plan
        bundles = [bundle for bundle, _ in plan.skills]
        names = tuple(dict.fromkeys(name for bundle in bundles for name in bundle.camera_names))
        # Recordings name a lone camera as they please, so lone cameras are all the same one.
        self._cameras = names if any(len(bundle.cameras) > 1 for bundle in bundles) else names[:1]
        self._joints = tuple(dict.fromkeys(j.name for bundle in bundles for j in bundle.joints))
        self._knock_detectors = list(map(KnockDetector, bundles[plan.steps[0].skill].setups))
        self._backends = [each for _, own in plan.skills for each in (own, *own.other_setups)]
        self._warned: set[str] = set()
        self._closed = False
        self.reading: Reading | None
        """The last reading, without its reward and events. None before the first step."""
        self.reset()

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        backend: str = "auto",
        *,
        frozen_after: float | None = None,
        false_alarm_rate: float | None = None,
    ) -> "Monitor":
        """Open a bundle, or a plan's YAML file.

        `backend` is auto, tensorrt, tensorrt-int8, tensorrt-rtx, cuda or cpu. Only auto falls back.
        `frozen_after` overrides the bundle's seconds of identical pixels after which a camera
        counts as frozen. Pass 0 for a noiseless simulator. `false_alarm_rate` picks another
        threshold from the calibration's scores.
        """
        if backend not in NAMES:
            raise HeadwayError(f"There is no back end '{backend}'. Use one of {', '.join(NAMES)}.")
        if not isinstance(path, str | os.PathLike):
            raise HeadwayError(f"The bundle's path is {path!r}. Give a folder that training wrote.")
        path = Path(path).expanduser()
        if is_plan(path):
            plan = open_plan(path, backend)
        else:
            bundle, network = open_bundle(path, backend)
            plan = Plan(bundle.task, ((bundle, network),), (Step(0, bundle.profile),))
        if frozen_after is not None:
            patience = max(inputs.seconds(frozen_after, "frozen_after"), 0)
            skills = ((replace(b, frozen_after=patience), network) for b, network in plan.skills)
            plan = replace(plan, skills=tuple(skills))
        return cls(plan if false_alarm_rate is None else plan.at_rate(false_alarm_rate))

    @property
    def task(self) -> str:
        return self._plan.task

    @property
    def is_plan(self) -> bool:
        """Whether it follows several steps, each with a bundle."""
        return len(self._plan.steps) > 1

    @property
    def cameras(self) -> tuple[str, ...]:
        return self._cameras

    @property
    def joints(self) -> tuple[str, ...]:
        """The joints whose positions `step` can use; none if training saw none."""
        return self._joints

    @property
    def subgoals(self) -> tuple[str, ...]:
        return tuple(each.name for step in self._plan.steps for each in step.profile.subgoals)

    @property
    def backend(self) -> str:
        """What runs the network now. A plan's bundles may differ, and are then all named."""
        return ", ".join(dict.fromkeys(each.name for each in self._backends))

    @property
    def backend_reason(self) -> str:
        """Why that back end runs and no faster one."""
        return " ".join(dict.fromkeys(each.reason for each in self._backends))

    @property
    def backend_error(self) -> str | None:
        """How a back end failed while it ran, for as long as it is out of use."""
        return next(filter(None, (each.error for each in self._backends)), None)

    @property
    def milestones(self) -> tuple[Milestone, ...]:
        """The completed subgoals, each with its `name`, `t` and `keyframe`."""
        return tuple(self._tracker.milestones)

    @property
    def alarm_clip(self) -> Clip:
        """The times and cropped frames that led to this episode's latest stall or failure."""
        return self._alarm_clip

    @property
    def ready(self) -> bool:
        """Whether the scene is a valid start, and no camera has moved. It works while paused."""
        return self.scene.ready and not self.moved_cameras

    @property
    def moved_cameras(self) -> dict[str, Alignment]:
        """The fixed cameras that have been knocked, and how far. Asking checks, twice a second."""
        if self._frame and not 0 <= self._frame.t - self._cameras_checked < ALIGNMENT.period:
            self.check_cameras()
        names = self._names_for(self.bundles[self._plan.steps[0].skill])
        return {names[number]: found for number, found in self._knocks.moved.items()}

    @property
    def fixed_cameras(self) -> tuple[str, ...]:
        """The cameras that are checked for knocks."""
        names = self._names_for(self.bundles[self._plan.steps[0].skill])
        return tuple(name for number, name in enumerate(names) if self._knocks.watches(number))

    def check_cameras(self) -> None:
        """Compare the last frame with the start view now."""
        if self._frame:
            self._knocks.check(self._frame.images[self._plan.steps[0].skill])
            self._cameras_checked = self._frame.t

    @property
    def _knocks(self) -> KnockDetector:
        return self._knock_detectors[self._observers[self._plan.steps[0].skill].setup]

    @property
    def strictest_rate(self) -> float:
        """The least false-alarm rate that the calibration supports, for `Reading.alarm_rate`."""
        return 1 / (1 + min(len(step.profile.peaks) for step in self._plan.steps))

    @property
    def bundles(self) -> tuple[Bundle, ...]:
        """The bundles that judge this episode, with the thresholds that are in use."""
        return tuple(bundle for bundle, _ in self._plan.skills)

    @property
    def setups(self) -> tuple[Bundle, ...]:
        """Of each of those bundles, the part for the table or viewpoint that is in view."""
        return tuple(b.setups[o.setup] for b, o in zip(self.bundles, self._observers, strict=True))

    @property
    def signals(self) -> dict[str, float]:
        """For each alarm cause, its signal as a share of its limit. Over 1 is an alarm."""
        return self._tracker.signals

    @property
    def heat_maps(self) -> dict[str, HeatMap]:
        """For each camera, where the last frame is unexpected. Older bundles give none."""
        return self._by_camera(self._tracker.alarms.heat_map)

    @property
    def object_maps(self) -> dict[str, HeatMap]:
        """For each camera, the probability of an object in each patch. Older bundles give none."""
        masks = self._observers[self._lead_skill].masks
        return self._by_camera(masks.object if masks else None)

    def _by_camera(self, maps: Array | None) -> dict[str, HeatMap]:
        if maps is None or self.clock.interrupted or not self._seeing:
            return {}
        names = self._names_for(self.bundles[self._lead_skill])
        parts = zip(names, self._observers[self._lead_skill].bundle.cameras, maps, strict=True)
        return {name: HeatMap(camera.crop, values) for name, camera, values in parts}

    @property
    def nearest_demonstration(self) -> Views | None:
        """The cropped frame of a demonstration that is most like the last frame, if stored."""
        return self.nearest_demonstration_later()()

    def nearest_demonstration_later(self) -> Callable[[], Views | None]:
        """A function that reads that frame from the bundle's files, in any thread at any time."""
        observer = self._observers[self._lead_skill]
        bundle, number = observer.bundle, observer.nearest_frame() if self._seeing else None
        return lambda: None if number is None else bundle.bank_frame(number)

    @property
    def _seeing(self) -> bool:
        return self.reading is not None and not self.reading.blind

    @property
    def _lead_skill(self) -> int:
        return self._tracker.alarm_skill if isinstance(self._tracker, PlanTracker) else 0

    @property
    def band(self) -> Band:
        """The demonstrations' usual progress over time. A plan has none."""
        return () if self.is_plan else self._plan.steps[0].profile.band

    @property
    def looks_done(self) -> float:
        """How much the objects in the last frame look like the result. A plan gives 0."""
        return 0.0 if self.is_plan else self.scene.looks_done

    @property
    def identity(self) -> str:
        """A digest of all that its readings depend on, apart from the frames and this code."""
        bundles = [(b, [each.checksums for each in b.setups]) for b, _ in self._plan.skills]
        return checksum(repr((bundles, self._plan.steps, self.backend)).encode())

    def set_false_alarm_rate(self, rate: float | None) -> None:
        """Use this rate from the next episode on. None is the rate that it was loaded with."""
        self._next_plan = self._loaded if rate is None else self._loaded.at_rate(rate)

    def fork(self) -> "Monitor":
        """Another monitor, with its own episode, over the same network."""
        other = Monitor(self._next_plan, self._owner or self)
        other._loaded = self._loaded
        return other

    def drop_alarm_clip(self) -> None:
        """Free the clip's frames, which otherwise last as long as the episode."""
        self._alarm_clip: Clip = ()

    def retry(self) -> None:
        """Clear the alarms, and go on from the last subgoal that still holds."""
        self._tracker.retry()
        self.reading = self.reading and without_alarms(self.reading)

    def dismiss(self) -> None:
        """Clear the present alarms as false. Their causes stay silent until they have gone."""
        self._tracker.dismiss()
        self.reading = self.reading and without_alarms(self.reading)

    def reset(self) -> None:
        """Begin a new episode."""
        self._observers = [Observer(*skill) for skill in self._plan.skills]
        self.next_episode()

    def next_episode(self) -> None:
        """Begin a new episode on the same cameras, so that a frozen one stays frozen."""
        self._plan = self._next_plan
        first, *others = steps = self._plan.steps
        for observer in self._observers:
            observer.next_episode()
        self._tracker = PlanTracker(steps) if others or first.once else Tracker(first.profile)
        self.scene = Scene(first.profile)
        self.clock, self.reading = EpisodeClock(), None
        self._frame: _Frame | None = None
        self._cameras_checked = nan
        self._buffers = [FrameBuffer() for _ in self._observers]
        self.drop_alarm_clip()
        self._warned.discard("clock")

    def close(self) -> None:
        """Release the GPU now, not when the monitor is collected. A fork closes only itself."""
        self._closed = True
        for _, network in () if self._owner else self._plan.skills:
            network.close()

    def pause(self) -> None:
        """Hold progress and the stall clock until `resume`. Blindness is still reported."""
        self.clock.pause()

    def resume(self) -> None:
        self.clock.resume()

    def step(self, rgb: inputs.Images, t: float, state: inputs.State = None) -> Reading:
        """Take the frame of time `t`, in seconds: an image, one for each camera, or None.

        `state` has the joints' positions, by name or in the order of `joints`.
        """
        frame = self._checked(rgb, t, state)
        if self.reading is not None and frame.t <= self.reading.t:
            return self.reading
        parts = zip(self._observers, frame.images, strict=True)
        seen = [observer.observe(images, frame.t, frame.positions) for observer, images in parts]
        return self._track(seen, frame.t)

    @staticmethod
    def step_batch(
        forks: Sequence["Monitor"], rgbs: Sequence[inputs.Images], times: Sequence[float]
    ) -> list[Reading]:
        """Step forks of one monitor, with one batch for each network. Their times must rise."""
        if not forks:
            return []
        frames = [fork._checked(rgb, t) for fork, rgb, t in zip(forks, rgbs, times, strict=True)]
        by_skill = [
            observe_batch(
                [fork._observers[skill] for fork in forks],
                [frame.images[skill] for frame in frames],
                times,
            )
            for skill in range(len(forks[0]._observers))
        ]
        by_fork = zip(forks, zip(*by_skill, strict=True), frames, strict=True)
        return [fork._track(seen, frame.t) for fork, seen, frame in by_fork]

    def _checked(self, rgb: inputs.Images, t: float, state: inputs.State = None) -> _Frame:
        if self._closed or (self._owner and self._owner._closed):
            raise HeadwayError("The monitor is closed. Load it again.")
        t = inputs.seconds(t, "t")
        images = inputs.images_by_camera(rgb, self._cameras)
        positions = inputs.positions_by_joint(state, self._joints)
        lacking = [name for name in self._joints if not isfinite(positions.get(name, nan))]
        if lacking and (positions or (isinstance(state, Mapping) and state)):
            message = f"The state has no position for {', '.join(lacking)}. Check its names."
            self._warn(message, message)
        if self.reading is not None:
            self._check_clock(t - self.reading.t)
        names = (self._names_for(bundle) for bundle, _ in self._plan.skills)
        self._frame = _Frame(t, [[images.get(name) for name in each] for each in names], positions)
        return self._frame

    def _track(self, seen: Sequence[Observation], t: float) -> Reading:
        paused, resumed = self.clock.paused, self.clock.interrupted
        self.clock.advance(t)
        self.scene.update(seen[self._plan.steps[0].skill], t)
        for buffer, each in zip(self._buffers, seen, strict=True):
            if isinstance(each, Evidence) and each.views is not None and not paused:
                buffer.add(t, each.views)
        if isinstance(self._tracker, PlanTracker):
            reading = self._tracker.step(seen, t, paused=paused, resumed=resumed)
        else:
            reading = self._tracker.step(seen[0], t, paused=paused, resumed=resumed)
        if any(event.kind in ALARMS for event in reading.events):
            self._alarm_clip = self._buffers[self._lead_skill].clip()
        self.reading = replace(reading, reward=0.0, events=())
        return reading

    def _names_for(self, bundle: Bundle) -> Sequence[str]:
        return bundle.camera_names if len(self._cameras) > 1 else self._cameras

    def _check_clock(self, interval: float) -> None:
        least, most = FRAMES.likely_intervals
        if not (least <= interval <= most or self.clock.interrupted):
            self._warn(
                "clock",
                f"t moved by {interval:g} between two steps. Pass seconds, and call reset() when "
                "the clock starts again: earlier frames are ignored.",
            )

    def _warn(self, about: str, message: str) -> None:
        if about not in self._warned:
            self._warned.add(about)
            log.warning(message)
