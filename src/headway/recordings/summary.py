"""What Headway reads of an episode, for `headway inspect`."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

import cv2
import numpy as np

from headway.core.arrays import Image
from headway.errors import RecordingError
from headway.recordings.config import RECORDING
from headway.recordings.episode import Episode, Frame
from headway.recordings.formats.reader import Reader

log = logging.getLogger(__name__)


@dataclass
class Footage:
    """One camera's frames: their times and sizes, and small copies of a few."""

    times: list[float] = field(default_factory=list)
    sizes: dict[tuple[int, int], None] = field(default_factory=dict)
    thumbnails: list[tuple[float, Image]] = field(default_factory=list)


@dataclass
class Summary:
    """An episode, read to its end."""

    episode: Episode
    cameras: dict[str, Footage]
    """Each camera that could be read. The first sets the pace."""
    joints: dict[str, list[float]]
    """Each joint's lowest and highest position at the frames."""

    @property
    def times(self) -> list[float]:
        return next(iter(self.cameras.values())).times

    @property
    def seconds(self) -> float | None:
        source = self.episode.source
        guessed = isinstance(source, Reader) and not source.timed
        return None if guessed else round(self.times[-1], 3)

    def to_json(self) -> dict[str, Any]:
        return {
            "episode": self.episode.name,
            "frames": len(self.times),
            "seconds": self.seconds,
            "cameras": list(self.cameras),
            "joints": self.joints or None,
            "task": self.episode.task,
            "outcome": self.episode.outcome,
            "onset": self.episode.onset,
            "subgoals": {name: round(t, 3) for name, t in self.episode.subgoals} or None,
        }


def summarise(episode: Episode, chosen: Sequence[str], thumbnails: int = 0) -> Summary:
    """Read the cameras named like `chosen`, or else all. Keep `thumbnails` frames of each."""
    summary, errors = Summary(episode, {}, {}), []
    for camera in episode.find_cameras(chosen) if chosen else episode.source.cameras:
        ranges: dict[str, list[float]] = {}
        frames = _noting_joints(episode.frames([camera], joints=not summary.cameras), ranges)
        try:
            summary.cameras[camera] = _footage(frames, thumbnails)
            summary.joints |= ranges
        except RecordingError as error:
            errors.append((camera, error))
    if not summary.cameras:
        raise errors[0][1]
    for camera, problem in errors:
        log.warning("Episode %s: leaving out %s. %s", episode.name, camera, problem)
    for doubt in _doubts(summary):
        log.warning("Episode %s: %s", episode.name, doubt)
    return summary


def warn_of_differences(summaries: Sequence[Summary]) -> None:
    """One bundle needs the same cameras and joints in every episode."""
    names = {
        "cameras": [frozenset(s.cameras if len(s.cameras) > 1 else ()) for s in summaries],
        "joints": [frozenset(s.joints) for s in summaries],
    }
    for noun, sets in names.items():
        [(usual, _)] = Counter(sets).most_common(1)
        if odd := [(s, own) for s, own in zip(summaries, sets, strict=True) if own != usual]:
            log.warning(
                "%d episode(s) have other %s than the rest, such as %s, which differs in %s. "
                "Leave them out with --episodes, or use only what all have.",
                *(len(odd), noun, odd[0][0].episode.name, ", ".join(sorted(odd[0][1] ^ usual)[:4])),
            )


def _noting_joints(frames: Iterable[Frame], ranges: dict[str, list[float]]) -> Iterator[Frame]:
    for frame in frames:
        joints: Mapping[str, float] = frame.joints or {}
        for name, position in joints.items():
            if isfinite(position):
                lowest, highest = ranges.get(name, (position, position))
                ranges[name] = [min(lowest, position), max(highest, position)]
        yield frame


def _footage(frames: Iterable[Frame], count: int) -> Footage:
    footage, stride = Footage(), 1
    kept: list[tuple[float, Image]] = []
    for number, frame in enumerate(frames):
        [image] = frame.whole
        footage.times.append(frame.t)
        footage.sizes[image.shape[1], image.shape[0]] = None
        # The length is unknown until the end, so every other thumbnail goes when there are many.
        if count and number % stride == 0:
            kept.append((frame.t, _thumbnail(image)))
            if len(kept) > 8 * count:
                kept, stride = kept[::2], 2 * stride
    if count:
        kept += [(frame.t, _thumbnail(image))] if kept[-1][0] < frame.t else []
        picks = np.unique(np.linspace(0, len(kept) - 1, count).round().astype(int))
        footage.thumbnails = [kept[pick] for pick in picks]
    return footage


def _thumbnail(image: Image) -> Image:
    (height, width), box = image.shape[:2], RECORDING.thumbnail
    scale = min(box[0] / width, box[1] / height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _doubts(summary: Summary) -> Iterator[str]:
    """What was read, but is probably not what the user meant to record."""
    for camera, footage in summary.cameras.items():
        steps = np.diff(footage.times)
        if not len(steps):
            yield f"{camera} has one frame. Record the whole task."
            continue
        if np.median(steps) < RECORDING.shortest_interval:
            yield f"the frames of {camera} have next to no time between them. Give --fps."
        elif steps.max() > max(RECORDING.stale_after, RECORDING.long_gap * np.median(steps)):
            yield (
                f"{camera} has no frame for {steps.max():.1f} s from "
                f"{footage.times[steps.argmax()]:.1f} s. If that parts two attempts, split them in "
                "episodes.csv."
            )
        if len(footage.sizes) > 1:
            sizes = " to ".join(f"{w}x{h}" for w, h in list(footage.sizes)[:2])
            yield f"{camera} goes from {sizes}. Check that its field of view stays the same."
        if (short := summary.times[-1] - footage.times[-1]) > RECORDING.stale_after:
            yield f"{camera} has {short:.1f} s less than the first camera. Check that it ran."
    for name, t in summary.episode.subgoals:
        if t > summary.times[-1] + RECORDING.stale_after:
            yield f"the subgoal '{name}' is marked at {t:g} s, after its end. Correct the mark."
