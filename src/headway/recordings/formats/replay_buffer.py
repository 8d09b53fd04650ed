"""Diffusion Policy's and UMI's replay buffers: zarr stores in which episodes follow each other."""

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
from headway.recordings.formats.reader import TooManyEpisodesError, refuse_too_many, skipped
from headway.recordings.formats.video import Video
from headway.recordings.names import visible
from headway.recordings.outcomes import FLAGS, REWARDS, Flagged, numbers_in, with_outcomes

_BESIDE_VIDEOS = "replay_buffer.zarr"
"""On a real robot, Diffusion Policy keeps this beside `videos/EPISODE/CAMERA.mp4`."""
_GOPRO_RATE = 59.94


@dataclass(frozen=True)
class ReplayBuffer(ArrayReader):
    """One episode: the rows of `data/*` between two of `meta/episode_ends`."""

    number: int = 0

    DESCRIPTION = "a Diffusion Policy or UMI zarr store"
    USUAL_RATE = 10.0

    @classmethod
    def recognises(cls, path: Path) -> bool:
        try:
            return is_store(_store_at(path))
        except OSError:
            return False

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        try:
            stored_ends, arrays = open_store(_store_at(path))
            refuse_too_many(path, prod(stored_ends.shape))
            ends = column({ENDS: stored_ends}, [ENDS], path)
            flags, rewards = column(arrays, FLAGS, path), column(arrays, REWARDS, path)
        except TooManyEpisodesError:
            raise
        except RecordingError as error:
            return skipped(path, error)
        if not (ends > 0).any() or (np.diff(ends.astype(float), prepend=0) < 0).any():
            raise RecordingError(
                f"{path}: {ENDS} is empty or does not rise. Record or convert it again."
            )
        listed = []
        for number, (first, end) in enumerate(pairwise([0, *map(int, ends)])):
            if first < end:
                episode = Episode(str(number), cls(path, rows=(first, end), number=number))
                marks = numbers_in([flags[first:end]]), numbers_in([rewards[first:end]])
                listed.append(Flagged(episode, *marks))
        return with_outcomes(listed)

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
        return _GOPRO_RATE if "camera0_rgb" in self._arrays() else self.USUAL_RATE

    @cached_property
    def _videos(self) -> dict[str, Video]:
        store = _store_at(self.path)
        folder = store.parent / "videos" / str(self.number)
        if store.name != _BESIDE_VIDEOS or not self.rows or not folder.is_dir():
            return {}
        return {f"camera_{f.stem}": Video(f) for f in visible(folder) if Video.recognises(f)}

    def _arrays(self) -> Arrays:
        return open_store(_store_at(self.path))[1]


def _store_at(path: Path) -> Path:
    inner = path / _BESIDE_VIDEOS
    return inner if inner.is_dir() and (path / "videos").is_dir() else path
