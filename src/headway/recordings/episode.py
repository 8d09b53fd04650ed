"""One attempt at a task, whatever it was recorded with."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from math import inf
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from headway.core.arrays import Image
from headway.core.reading import Outcome
from headway.errors import RecordingError
from headway.logs.log_format import topic_of
from headway.recordings.config import RECORDING

log = logging.getLogger(__name__)
Result = TypeVar("Result")

Stream = Iterator[tuple[float, Image]]
"""One camera's images, each with its seconds since the recording began."""
JointStream = Iterator[tuple[float, Mapping[str, float]]]
"""The robot's joint positions by name, each with its seconds since the recording began."""


class Source(Protocol):
    """Where an episode's frames come from. It touches no file until it is asked for something."""

    @property
    def path(self) -> Path: ...

    @property
    def cameras(self) -> tuple[str, ...]:
        """The names of the cameras that are not depth cameras; at least one."""

    def stream(self, camera: str, start: float, end: float) -> Stream:
        """One camera's RGB images, from `start` to before `end`, in seconds."""

    def joints(self, start: float, end: float) -> JointStream:
        """The joint positions in the same span. Empty if the recording has none."""


class Frame(NamedTuple):
    """The images and joint positions at one time, in seconds since the episode began."""

    t: float
    images: tuple[Image | None, ...]
    """One image a camera, or None for one that has gone silent."""
    joints: Mapping[str, float] | None = None

    @property
    def whole(self) -> list[Image]:
        """All the images, or an empty list if any is missing."""
        images = [image for image in self.images if image is not None]
        return images if len(images) == len(self.images) else []


@dataclass(frozen=True)
class Episode:
    """A span of a recording that holds one attempt at a task, with its labels."""

    name: str
    source: Source
    start: float = 0.0
    end: float = inf
    task: str | None = None
    outcome: Outcome | None = None
    subgoals: tuple[tuple[str, float], ...] = ()
    """Each subgoal's name, and the seconds into the episode at which it is done."""
    labelled_by: str = field(default="", compare=False)
    """Who decided the outcome: `person`, `monitor`, `model`, or "" for a data set's own label."""
    row: tuple[Path, int] | None = field(default=None, compare=False)
    """The episodes.csv that labels the episode, and the line in it."""
    timed_from_start: bool = False
    """Whether times count from `start`, as a log's do, instead of from the first frame."""
    onset: float | None = None
    """The seconds into a failed episode at which the failure begins, where that is marked."""
    false_alarms: tuple[float, ...] = ()
    """The seconds into the episode of each alarm that a person dismissed."""
    marked_by: str = field(default="", compare=False)
    """Who timed the subgoals: `person`, `monitor`, or "" for a data set's own marks."""
    partly_marked: bool = field(default=False, compare=False)
    """Whether a reviewer marked some subgoals only, so that the last mark is not the success."""
    audited: bool = field(default=False, compare=False)
    """Whether a person judged it as part of the audit's random sample."""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Its cells in the user's own columns of episodes.csv, by title."""
    sheet: Path | None = field(default=None, compare=False)
    """The episodes.csv that was read for it, even if that has no row for it."""
    unlabelled: "Episode | None" = field(default=None, compare=False, repr=False)
    """The recording as it was before its row was applied."""
    fps: float | None = None
    """The frames a second at which it was taken, if that overrides the recording's own times."""

    def find_cameras(self, names: Sequence[str]) -> tuple[str, ...]:
        """The cameras that match `names`, in full or in part. With no name, the only camera."""
        cameras = self.source.cameras
        found = []
        for name in names or [""]:
            matches = [camera for camera in cameras if camera == name]
            for bare in (name.strip("/"), name.strip("/").removesuffix("/compressed")):
                matches = matches or [camera for camera in cameras if camera.strip("/") == bare]
            matches = matches or [camera for camera in cameras if camera == topic_of(name)]
            matches = matches or [camera for camera in cameras if name.lower() in camera.lower()]
            if len(matches) != 1 or matches[0] in found:
                problem = "several cameras" if matches else "no colour or grey camera"
                problem += f" named like '{name}'" if name else ""
                raise RecordingError(
                    f"{self.source.path} has {problem}. "
                    f"Choose with --camera from: {', '.join(cameras)}."
                )
            found.append(matches[0])
        return tuple(found)

    def frames(self, cameras: Sequence[str], *, joints: bool = False) -> Iterator[Frame]:
        """Stream the frames. The first camera sets the pace."""
        first, *rest = (self.source.stream(camera, self.start, self.end) for camera in cameras)
        others_latest = [_LatestValue(stream) for stream in rest]
        joints_latest = _LatestValue(
            self.source.joints(self.start, self.end) if joints else iter(())
        )
        origin, numbers = None, count()
        for t, image in first:
            others = [each.at(t) for each in others_latest]
            if origin is None and all(other is not None for other in others):
                origin = self.start if self.timed_from_start else t
            if origin is not None:
                elapsed = next(numbers) / self.fps if self.fps else t - origin
                if not any(each.is_due(t) for each in others_latest):
                    yield Frame(elapsed, (image, *others), joints_latest.at(t))
        if origin is None:
            raise self.no_frames(cameras)

    def no_frames(self, cameras: Sequence[str]) -> RecordingError:
        return RecordingError(
            f"{self.source.path} has no frames from {' and '.join(cameras)} in episode "
            f"{self.name}. Check the recording, and any start and end in episodes.csv."
        )


class _LatestValue(Generic[Result]):
    """The newest value of a second camera or of the joints, at the first camera's times."""

    def __init__(self, stream: Iterator[tuple[float, Result]]) -> None:
        self._stream = stream
        self._next = next(stream, None)
        self._newest = self._next

    def is_due(self, t: float) -> bool:
        """Whether its value is old and the next is on its way, as with a slow camera."""
        if self._newest is None or self._next is None:
            return False
        since = self._newest[0]
        return t - since > RECORDING.most_lag and self._next[0] - since <= RECORDING.slowest_period

    def at(self, t: float) -> Result | None:
        while self._next is not None and self._next[0] <= t + RECORDING.sync_slack:
            self._newest, self._next = self._next, next(self._stream, None)
        if self._newest is None or abs(t - self._newest[0]) > RECORDING.stale_after:
            return None
        return self._newest[1]


def read_each(episodes: Iterable[Episode], read: Callable[[Episode], Result]) -> Iterator[Result]:
    """Read every episode, warning of those that cannot be read. If none can, raise instead."""
    unreported: list[tuple[str, RecordingError]] = []
    any_read = False
    for episode in episodes:
        try:
            result = read(episode)
        except RecordingError as error:
            unreported.append((episode.name, error))
        else:
            any_read = True
            yield result
        while any_read and unreported:
            log.warning("Skipping episode %s. %s", *unreported.pop(0))
    if unreported:
        raise unreported[0][1]


def read_parallel(
    episodes: Sequence[Episode], results: Generator[Callable[[], Result], None, None]
) -> Iterator[tuple[Episode, Result]]:
    """Pair each episode with its result from `Parallel.map`, skipping as `read_each` does."""
    with closing(results):
        yield from read_each(episodes, lambda episode: (episode, next(results)()))
