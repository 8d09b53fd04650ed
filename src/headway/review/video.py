"""An episode's video for the page: small, quick to seek, and true to its frames' times."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import pairwise
from math import inf
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.stream import VideoStream

from headway.core.arrays import Image
from headway.recordings.episode import Frame

HEIGHT = 360
RATE = 15
STILL_HEIGHT = 180
_TICK = Fraction(1, 1000)


class Video:
    """An MP4 file that shows an episode's cameras side by side."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sizes: list[tuple[int, int]] = []
        self.times: list[float] = []
        """The time of each frame that it shows, to the millisecond."""

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Each camera's left and right edge, as shares of the width. Empty if none gave a frame."""
        edges = np.cumsum([0, *(width for width, _ in self._sizes)]).tolist()
        return [(left / edges[-1], right / edges[-1]) for left, right in pairwise(edges)]

    def tee(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Yield the frames unchanged, while writing them."""
        with ExitStack() as stack:
            written, waiting, first = -inf, None, None
            for frame in frames:
                first = first or frame
                if not self._sizes and any(image is not None for image in frame.images):
                    self._open(stack, frame)
                    if frame.t > 2 * _TICK:  # A player would take the first frame's time for zero.
                        self._write(first._replace(t=0.0))
                if self._sizes and frame.t - written >= 0.9 / RATE:
                    self._write(frame)
                    written, waiting = frame.t, None
                elif self._sizes and frame.t - written > 2 * _TICK:
                    waiting = frame
                try:
                    yield frame
                except GeneratorExit:  # Nobody could catch an error now, as on a full disk.
                    with suppress(OSError):
                        stack.close()
                    raise
            if waiting:
                self._write(waiting)
            if self._sizes:
                self._container.mux(self._track.encode())

    def _open(self, stack: ExitStack, frame: Frame) -> None:
        # With its index at the front, a browser needs no second request to find it.
        self._container = stack.enter_context(
            av.open(str(self._path.absolute()), "w", options={"movflags": "+faststart"})
        )
        options = {"crf": "26", "preset": "veryfast", "g": "30", "bf": "0", "threads": "1"}
        track = self._container.add_stream("libx264", rate=RATE, options=options)
        assert isinstance(track, VideoStream)
        self._track, self._sizes = track, _sizes(frame)
        codec = track.codec_context
        codec.width, codec.height = sum(width for width, _ in self._sizes), self._sizes[0][1]
        track.time_base = codec.time_base = _TICK

    def _write(self, frame: Frame) -> None:
        black = np.zeros((2, 2, 3), np.uint8)
        pairs = zip(frame.images, self._sizes, strict=True)
        views = [cv2.resize(black if image is None else image, size) for image, size in pairs]
        picture = av.VideoFrame.from_ndarray(np.hstack(views).astype(np.uint8), format="rgb24")
        picture.pts, picture.time_base = round(frame.t / _TICK), _TICK
        self._container.mux(self._track.encode(picture))
        self.times.append(round(frame.t, 3))


def save_still(stem: Path, name: str, image: Image) -> str:
    """Write a thumbnail beside the episode's video, and return its file name."""
    path = stem.with_name(f"{stem.name}-{name}.jpg")
    height, width = image.shape[:2]
    size = max(round(width * STILL_HEIGHT / height), 1), STILL_HEIGHT
    small = cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if height > STILL_HEIGHT else cv2.INTER_CUBIC
    )
    path.write_bytes(cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR))[1].tobytes())
    return path.name


def _sizes(frame: Frame) -> list[tuple[int, int]]:
    """Each camera's width and height in the video. H.264 needs even numbers."""
    present = next(image for image in frame.images if image is not None)
    shapes = [(present if image is None else image).shape for image in frame.images]
    height = max(min(shapes[0][0], HEIGHT) // 2 * 2, 16)
    widths = (np.clip(shape[1] * height / shape[0], 16, 4 * HEIGHT) for shape in shapes)
    return [(round(width / 2) * 2, height) for width in widths]
