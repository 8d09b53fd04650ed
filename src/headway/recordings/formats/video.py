"""Video files, through PyAV: OpenCV silently decodes nothing from AV1."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from headway.core.arrays import Image
from headway.errors import RecordingError
from headway.files.pictures import MAX_SIDE, refuse_too_large
from headway.recordings.config import RECORDING
from headway.recordings.containers.causes import head_of, unreadable
from headway.recordings.encodings import video_codec
from headway.recordings.episode import Stream
from headway.recordings.formats.reader import Reader

SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".ts", ".wmv"}
_ROUNDING = 1e-4
_BOUNDED = {"max_pixels": str((MAX_SIDE + 64) * MAX_SIDE)}
"""FFmpeg then allocates no larger frame, even as it probes a file. It pads the width."""
# Before 19, PyAV refuses a file whose tags are not UTF-8 unless told; 19 has no such option.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


class Video(Reader):
    """A video file. Each of its video tracks is a camera."""

    DESCRIPTION = "a video"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.suffix.lower() in SUFFIXES and not path.is_dir()

    @cached_property
    def cameras(self) -> tuple[str, ...]:
        with self._open() as container:
            count = len(_tracks(container))
        return ("camera",) if count == 1 else tuple(f"camera{i}" for i in range(count))

    @cached_property
    def rate(self) -> float:
        """The mean number of frames a second."""
        with self._open() as container:
            return _rate(_tracks(container)[0])

    @cached_property
    def frame_count(self) -> int:
        """The number of frames, as the header gives it or else as the packets count."""
        with self._open() as container:
            track = _tracks(container)[0]
            return track.frames or sum(bool(packet.size) for packet in container.demux(track))

    def stream(self, camera: str, start: float, end: float) -> Stream:
        with self._open() as container:
            track = _tracks(container)[self.cameras.index(camera)]
            if not track.codec_context:
                raise RecordingError(f"{self.path} has an unknown codec. Export it as H.264.")
            refuse_too_large(str(self.path), track.codec_context.width, track.codec_context.height)
            track.codec_context.thread_type = "AUTO"
            track.codec_context.options = dict(_BOUNDED)
            tick, first = float(track.time_base or 0), track.start_time or 0
            if start > 0 and tick:
                container.seek(
                    first + int(max(start - RECORDING.seek_margin, 0) / tick), stream=track
                )
            reached = 0.0
            for index, frame in enumerate(container.decode(track)):
                t = index / _rate(track) if frame.pts is None else (frame.pts - first) * tick
                reached = t + (frame.duration or 0) * tick
                if t >= end - _ROUNDING:
                    return
                if t >= start - _ROUNDING:
                    image = _pixels(frame, str(self.path))
                    yield t, np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
            self._refuse_cut_off(container, track, reached)

    def _refuse_cut_off(self, container: InputContainer, track: VideoStream, last: float) -> None:
        if track.duration and track.time_base:
            declared = float(track.duration * track.time_base)
        elif len(container.streams) == 1:
            declared = ((container.duration or 0) - (container.start_time or 0)) / av.time_base
        else:
            return
        if declared - last > max(
            RECORDING.missing_seconds, RECORDING.missing_frames / _rate(track)
        ):
            raise RecordingError(
                f"{self.path} is cut off: it ends at {last:.1f} s of {declared:.1f} s. "
                "Copy or export it again."
            )

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        container = None
        try:
            # An absolute path, so that a colon in a file's name is not taken for a protocol.
            with av.open(str(self.path.absolute()), options=_BOUNDED, **_ANY_TAGS) as container:
                if not _tracks(container):
                    raise RecordingError(
                        f"{self.path} has no camera track. Give a file with video in it."
                    )
                yield container
        except (av.FFmpegError, OSError) as error:
            if head_of(self.path, 8)[4:] == b"ftyp" and container is None:
                cause = (
                    "is cut off before its index, which is written last. Copy it again. If its "
                    "recorder was killed, record as .mkv, which needs no index."
                )
            elif container is None:
                cause = f"is not a video that FFmpeg knows ({error.strerror}). Check its source."
            else:
                cause = (
                    f"is cut off or damaged part of the way ({error.strerror}), or has frames of "
                    f"over {MAX_SIDE} pixels a side. Copy or export it again."
                )
            raise unreadable(self.path, cause) from error


def _pixels(frame: av.VideoFrame, origin: str) -> Image:
    refuse_too_large(origin, frame.width, frame.height)
    return frame.to_ndarray(format="rgb24")


def _tracks(container: InputContainer) -> list[VideoStream]:
    cover_art = av.stream.Disposition.attached_pic
    return [track for track in container.streams.video if not track.disposition & cover_art]


def _rate(track: VideoStream) -> float:
    return float(track.average_rate or track.guessed_rate or 30)


def decode_packets(packets: Iterable[tuple[float, bytes]], encoding: str, origin: str) -> Stream:
    """Decode a video that was sent a packet a message, from its first keyframe on."""
    if (name := video_codec(encoding)) is None:
        raise RecordingError(
            f"{origin} is encoded as '{encoding}'. Record it as H.264, H.265, VP9 or AV1."
        )
    decoder = av.CodecContext.create(name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.options = dict(_BOUNDED)
    times: list[float] = []

    def images(data: bytes | None) -> Iterator[Image]:
        try:
            frames = decoder.decode(None if data is None else av.Packet(data))
        except av.FFmpegError:  # Recording began between keyframes, or a packet was lost.
            frames = []
        refuse_too_large(origin, decoder.width, decoder.height)
        return (_pixels(frame, origin) for frame in frames)

    # Frames come out in the order shown, which may differ from the order sent.
    for t, data in packets:
        times.append(t)
        for image in images(data):
            del times[: -1 - decoder.reorder_depth]
            yield times.pop(0), image
    for image in images(None):
        if times:
            yield times.pop(0), image


def write_video(
    path: Path, frames: Iterable[Image], rate: int, *, quality: int = 23, preset: str = "medium"
) -> None:
    """Save frames as H.264. A lower `quality` number keeps more detail."""
    with av.open(str(path), "w") as container:
        # Left to itself, x264 writes other pixels on each run, and no seed repeats a training.
        repeatable = {"x264-params": "cpu-independent=1", "threads": "1"}
        options = {"crf": str(quality), "preset": preset, **repeatable}
        track = container.add_stream("libx264", rate=rate, options=options)
        assert isinstance(track, VideoStream)
        for index, image in enumerate(frames):
            if index == 0:
                track.codec_context.height, track.codec_context.width = image.shape[:2]
            container.mux(track.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(track.encode())
