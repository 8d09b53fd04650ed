"""Camera frames to time with."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, groupby, islice
from pathlib import Path

import cv2
import numpy as np

from headway.bench.config import BENCH
from headway.core.arrays import Image
from headway.core.camera import Camera
from headway.errors import BackendError, HeadwayError, RecordingError
from headway.evaluation.replay import match_cameras
from headway.recordings.episode import Episode
from headway.runtime.backends.graphs import TEST_VECTORS, Graphs
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.bundle import Bundle
from headway.runtime.images import cropped

Size = tuple[int, int]
Frames = Sequence[Sequence[Image]]
"""For each moment, one image from each camera."""


def recorded_frames(episode: Episode, bundle: Bundle, chosen: Sequence[str], size: Size) -> Frames:
    """Return an episode's first frames, resized."""
    cameras = match_cameras(episode, bundle.camera_names, chosen)
    whole = (frame.whole for frame in episode.frames(cameras) if frame.whole)
    # The monitor skips a repeated frame, which would make it seem faster.
    distinct = (next(run) for _, run in groupby(whole, lambda images: images[0].tobytes()))
    first = islice(distinct, BENCH.max_frames)
    frames = [[cv2.resize(image, size) for image in images] for images in first]
    if len(frames) < 2:
        raise RecordingError(f"Nothing changes in {episode.source.path}. Give another.")
    return frames


def bundle_frames(bundle: Bundle, folder: Path, size: Size) -> Frames:
    """Return the bundle's start view with a sensor's noise, put back where it was cropped from.

    A bundle without one gives its first test vector. Those are each shifted and tinted in their
    own way, so in a row they would only time the camera check's search for a moved camera.
    """
    views = bundle.start_view
    try:
        if views is None:
            packed = Graphs(folder, bundle.checksums).read(TEST_VECTORS)
            views = ReferenceOutputs.unpack(packed).views[0]
    except BackendError as error:
        message = f"{folder} has no frames to time with. {error} Or give a recording."
        raise HeadwayError(message) from error
    images = list(map(partial(_uncropped, size), views, bundle.cameras))
    shape = BENCH.max_frames, *images[0].shape
    noises = np.random.default_rng(0).integers(0, BENCH.noise, shape, np.uint8)
    return [[cv2.add(image, noise) for image in images] for noise in noises]


def back_and_forth(frames: Frames) -> Iterator[int]:
    """Return endless indices that run up and down the frames, never the same twice in a row."""
    last = len(frames) - 1
    return cycle([*range(last), *range(last, 0, -1)])


def _uncropped(size: Size, view: Image, camera: Camera) -> Image:
    image = cv2.resize(view, size)
    crop = cropped(image, camera)
    crop[:] = cv2.resize(view, crop.shape[1::-1])
    return image
