"""The few frames of an episode that a teacher sees."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from headway.core.arrays import Image
from headway.errors import RecordingError
from headway.recordings.episode import Episode, Frame, read_each
from headway_export.config import TEACHERS
from headway_export.teachers.contract import Clip

Prompt = Sequence[str | Image]
"""Text and frames, in the order in which a chat model gets them."""


def take_clip(episode: Episode, cameras: Sequence[str] = (), frames: int = TEACHERS.frames) -> Clip:
    """Evenly spaced frames of the first of `cameras`.

    The episode's length is not known ahead, so the frames that are held are thinned as they come.
    """
    kept: list[Frame] = []
    stride = 1
    for index, last in enumerate(episode.frames(episode.find_cameras(cameras)[:1], joints=True)):
        if index % stride == 0:
            kept.append(last._replace(images=(shrink(last.whole[0], TEACHERS.image_size),)))
        if len(kept) > 16 * frames:
            kept, stride = kept[::2], stride * 2
    if last.t <= 0:
        raise RecordingError(
            f"{episode.source.path} has one frame in episode {episode.name}. Record the whole task."
        )
    times = np.array([frame.t for frame in kept])
    chosen = [kept[np.abs(times - t).argmin()] for t in np.linspace(0, last.t, frames)[:-1]]
    chosen = list({frame.t: frame for frame in (*chosen, last)}.values())
    return Clip(
        episode.name,
        tuple(round(frame.t, 6) for frame in chosen),
        tuple(shrink(frame.whole[0], TEACHERS.image_size) for frame in chosen),
        tuple(dict(frame.joints or {}) for frame in chosen),
    )


def read_clips(
    episodes: Iterable[Episode], cameras: Sequence[str] = (), frames: int = TEACHERS.frames
) -> Iterator[tuple[Episode, Clip]]:
    """Each episode with its clip. Those that cannot be read are skipped, with a warning."""
    return read_each(episodes, lambda each: (each, take_clip(each, cameras, frames)))


def shrink(image: Image, longest: int) -> Image:
    if (factor := longest / max(image.shape[:2])) >= 1:
        return image
    size = [max(round(factor * side), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def reordered(clip: Clip, order: Sequence[int]) -> Clip:
    """The clip with the same times, but its frames in another order."""
    return replace(
        clip,
        images=tuple(clip.images[n] for n in order),
        states=tuple(clip.states[n] for n in order),
    )


def digest_of(images: Sequence[Image]) -> str:
    digest = hashlib.sha256()
    for image in images:
        digest.update(repr(image.shape).encode() + image.tobytes())
    return digest.hexdigest()[:16]


def rng_for(clip: Clip) -> np.random.Generator:
    """A generator seeded by the clip alone, so that a resumed run asks the same questions."""
    return np.random.default_rng(int(digest_of(clip.images), 16))
