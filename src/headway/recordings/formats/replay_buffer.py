"""Diffusion Policy's and UMI's replay buffers: zarr stores in which episodes follow each other."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import prod
from pathlib import Path

import numpy as np

from headway.errors import RecordingError
from headway.recordings.containers.zarr_store import ENDS, is_store, open_store
from headway.recordings.episode import Episode, Stream
from headway.recordings.formats.arrays import ArrayReader, Arrays, column
from headway.recordings.formats.reader import TooManyEpisodesError, refuse_too_many
from headway.recordings.formats.video import Video
from headway.recordings.names import visible
from headway.recordings.outcomes import numbers_in, outcomes_of

_BESIDE_VIDEOS = "replay_buffer.zarr"
"""On a real robot, Diffusion Policy keeps this beside `videos/EPISODE/CAMERA.mp4`."""
_GOPRO_RATE = 59.94


@dataclass(frozen=True)
class ReplayBuffer(ArrayReader):
    """One episode: the rows of `data/*` between two of `meta/episode_ends`."""

    number: int = 0

    DESCRIPTION = "a Diffusion Policy or UMI zarr store"
    USUAL_RATE = 10.0

    @staticmethod
    def recognises(path: Path) -> bool:
        try:
            return is_store(_store_at(path))
        except OSError:
            return False

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        try:
            with open_store(_store_at(path)) as store:
                refuse_too_many(path, prod(store.ends.shape))
                ends = column({ENDS: store.ends}, [ENDS], str(path))
                flags = column(store.arrays, ("success", "is_success"), str(path))
                rewards = column(store.arrays, ("reward", "rewards"), str(path))
        except TooManyEpisodesError:
            raise
        except RecordingError as error:
            return cls._unreadable(path, error)
        if ends is None or not len(ends) or (np.diff(ends.astype(float), prepend=0) < 0).any():
            raise RecordingError(
                f"{path}: {ENDS} is empty or does not rise. Record or convert it again."
            )
        spans = {n: s for n, s in enumerate(pairwise([0, *map(int, ends)])) if s[0] < s[1]}
        if not spans:
            raise RecordingError(f"{path}: every episode is empty. Record or convert it again.")
        outcomes = outcomes_of(
            *(
                [numbers_in([] if each is None else [each[a:b]]) for a, b in spans.values()]
                for each in (flags, rewards)
            )
        )
        return [
            Episode(str(number), cls(path, rows=rows, number=number), outcome=outcome)
            for (number, rows), outcome in zip(spans.items(), outcomes, strict=True)
        ]

    @property
    def cameras(self) -> tuple[str, ...]:
        return tuple(self._videos) or super().cameras

    def stream(self, camera: str, start: float, end: float) -> Stream:
        if video := self._videos.get(camera):
            return video.stream(video.cameras[0], start, end)
        return super().stream(camera, start, end)

    def at_rate(self, episode: Episode, fps: float) -> Episode:
        # Videos have a rate of their own, and the joints must stay on its clock.
        return replace(episode, fps=fps) if self._videos else super().at_rate(episode, fps)

    @property
    def frame_count(self) -> int:
        return self.rows[1] - self.rows[0] if self.rows and self._videos else super().frame_count

    @property
    def _usual_rate(self) -> float | None:
        with self._arrays() as arrays:
            return _GOPRO_RATE if "camera0_rgb" in arrays else self.USUAL_RATE

    @cached_property
    def _videos(self) -> dict[str, Video]:
        store = _store_at(self.path)
        folder = store.parent / "videos" / str(self.number)
        if store.name != _BESIDE_VIDEOS or not self.rows or not folder.is_dir():
            return {}
        return {f"camera_{f.stem}": Video(f) for f in visible(folder) if Video.recognises(f)}

    def _check_written(self, arrays: Arrays, camera: str) -> None:
        with open_store(_store_at(self.path)) as store:
            store.check_chunks(camera)

    @contextmanager
    def _arrays(self) -> Iterator[Arrays]:
        with open_store(_store_at(self.path)) as store:
            yield store.arrays


def _store_at(path: Path) -> Path:
    inner = path / _BESIDE_VIDEOS
    return inner if inner.is_dir() and (path / "videos").is_dir() else path
