"""A first, coarse pass over the demonstrations: when and where things move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headway.core.arrays import Array
from headway.core.camera import Camera
from headway.errors import RecordingError
from headway.evaluation.replay import Fingerprint
from headway.recordings.episode import Episode
from headway.runtime.camera_check.repeats import Repeats
from headway.runtime.config import FRAMES
from headway.runtime.images import prepare
from headway_export.config import DATA


@dataclass(frozen=True)
class EpisodeStats:
    """When and where things move in one episode."""

    episode: Episode
    cameras: tuple[str, ...]
    fingerprint: str
    length: float
    begins: float
    ends: float
    """The movement lasts from `begins` to `ends`, in seconds. The rest is idle."""
    motion: Array
    """For each camera, how much each coarse pixel changes."""
    longest_repeat: float
    """The most seconds for which a camera's pixels stayed identical."""
    aspects: Sequence[float]
    """For each camera, the width of its images over their height."""
    exposed: float = 0.0
    """When the cameras' automatic exposure has settled. Earlier frames are not learned from."""

    @property
    def marks(self) -> tuple[tuple[str, float], ...]:
        """The subgoals' times. If only some were set, the last one is not the task's end."""
        return () if self.episode.partly_marked else self.episode.subgoals

    @property
    def done(self) -> float:
        """When the task is done: at its last marked subgoal, or else when movement ends."""
        marked = self.marks[-1][1] if self.marks else self.ends
        return marked if self.begins < marked < self.ends else self.ends


def episode_stats(episode: Episode, names: Sequence[str]) -> EpisodeStats:
    cameras = episode.find_cameras(names)
    whole = [Camera(name) for name in cameras]
    repeats = [Repeats() for _ in cameras]
    fingerprint, longest_repeat, t = Fingerprint(), 0.0, 0.0
    kept: list[tuple[float, Array]] = []
    stride, (fewest_frames, most_frames) = 1, DATA.coarse_frames
    for index, frame in enumerate(episode.frames(cameras)):
        t, images = frame.t, frame.whole
        if not images:
            continue
        fingerprint.add(images)
        aspects = [image.shape[1] / len(image) for image in images]
        ages = (r.seconds(image, t) for r, image in zip(repeats, images, strict=True))
        longest_repeat = max(longest_repeat, *ages)
        if (
            index % stride == 0
            and (small := prepare(images, whole, DATA.coarse_size)).max() >= FRAMES.dark
        ):
            kept.append((t, small))
        if len(kept) > most_frames:
            kept, stride = kept[::2], stride * 2

    where = f"{episode.source.path} (episode {episode.name})"
    if len(kept) < fewest_frames:
        raise RecordingError(
            f"{where} has only {len(kept)} lit frame(s). "
            f"A demonstration needs at least {fewest_frames}: record the whole task."
        )
    if episode.subgoals and episode.subgoals[-1][1] > 1.1 * t + 1:
        name, marked = episode.subgoals[-1]
        raise RecordingError(
            f"{where} lasts {t:.1f} s, but its subgoal '{name}' is marked at {marked:g}. "
            "Give subgoal times in seconds from the episode's start."
        )
    unsettled = _unsettled([small for t, small in kept if t <= DATA.exposure_seconds])
    kept = kept[unsettled:]
    frames = np.array([small for _, small in kept], np.int16)
    first, last = _departure(frames), len(frames) - 1 - _departure(frames[::-1])
    if last - first < 2 and episode.outcome == "failure":
        first, last = 0, len(frames) - 1
    if last - first < 2:
        raise RecordingError(f"Nothing moves in {where}. Check that its camera sees the task.")
    active = frames[first : last + 1]
    motion = _changed(active, np.median(active, axis=0)).mean(axis=0)
    times, exposed = (t, kept[first][0], kept[last][0]), kept[0][0] if unsettled else 0.0
    return EpisodeStats(
        episode, cameras, str(fingerprint), *times, motion, longest_repeat, aspects, exposed
    )


def find_workspace(stats: Sequence[EpisodeStats]) -> tuple[Camera, ...]:
    """Crop each camera to where things move."""
    # The root lets a place that is seldom visited, such as an object's, count beside the arm's.
    motion = np.mean([np.sqrt(each.motion) for each in stats], axis=0)
    extents = ((_extent(heat.sum(axis=0)), _extent(heat.sum(axis=1))) for heat in motion)
    aspects = np.median([each.aspects for each in stats], axis=0).round(4).tolist()
    parts = zip(stats[0].cameras, extents, aspects, strict=True)
    return tuple(
        Camera(name, (left, top, right, bottom), aspect=aspect)
        for name, ((left, right), (top, bottom)), aspect in parts
    )


def _unsettled(frames: Sequence[Array]) -> int:
    """How many of the first frames show the same scene as the last one, at another exposure."""
    count = 0
    for number, views in enumerate(frames, start=1):
        for view, settled in zip(views + 1.0, frames[-1] + 1.0, strict=True):
            low, gain, high = np.quantile(np.log(view / settled), [0.25, 0.5, 0.75])
            count = number if abs(gain) > max(DATA.exposure_change, high - low) else count
    return count


def _changed(frames: Array, reference: Array) -> Array:
    return np.asarray(np.abs(frames - reference).max(axis=-1) > DATA.coarse_change)


def _departure(frames: Array) -> int:
    """The last frame that still looks like the first."""
    area = _changed(frames, frames[0]).sum(axis=(1, 2, 3))
    moved = area > DATA.moved_area * area.max()
    return int(moved.argmax()) - 1 if moved.any() else len(frames)


def _extent(profile: Array) -> tuple[float, float]:
    """The stretch of one axis that holds nearly all of the motion, with a margin."""
    if not profile.any():
        return 0.0, 1.0
    low, high = np.searchsorted(np.cumsum(profile) / profile.sum(), [0.005, 0.995])
    start, end = low / len(profile) - DATA.crop_margin, (high + 1) / len(profile) + DATA.crop_margin
    return round(max(float(start), 0.0), 3), round(min(float(end), 1.0), 3)
