"""The frames, joints and labels of a LeRobot dataset's episodes."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from headway.errors import RecordingError
from headway.files.bounded import read_bytes
from headway.files.pictures import MAX_BYTES
from headway.recordings.config import RECORDING
from headway.recordings.encodings import decode_compressed
from headway.recordings.episode import Episode, JointStream, Stream
from headway.recordings.formats.lerobot import labels, listing
from headway.recordings.formats.lerobot.tables import (
    Row,
    listed_by_length,
    reading,
    rows_by_episode,
    rows_of,
    texts_by_index,
)
from headway.recordings.formats.reader import Reader
from headway.recordings.formats.video import Video
from headway.recordings.joints import unique_names
from headway.recordings.outcomes import FLAGS, Flagged, numbers_in, with_outcomes

log = logging.getLogger(__name__)

_STATE, _REWARD = "observation.state", "next.reward"
_SUCCESS = ("next.success", *FLAGS)
_SUBTASKS = ("subtask_index", "language_persistent")


@dataclass(frozen=True)
class LeRobot(Reader):
    """One episode of a LeRobot dataset, which may share its files with others."""

    info: Row = field(hash=False)
    """The dataset's meta/info.json."""
    listed: listing.Listed = field(hash=False)

    DESCRIPTION = "a LeRobot dataset"
    IS_DATASET = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return (path / "meta" / "info.json").is_file()

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        """The dataset's episodes, without those that a partial copy lacks."""
        info = listing.read_info(path)
        tasks, subtasks = texts_by_index(path, "task"), texts_by_index(path, "subtask")
        with reading(path / "meta"):
            sources = [cls(path, info, each) for each in listing.list_episodes(path, info)]
            return with_outcomes(_labels_of(sources, tasks, subtasks))

    def at_rate(self, episode: Episode, fps: float) -> Episode:
        times = self._times if episode.subgoals else []
        rows = np.arange(len(times))
        subgoals = ((name, float(np.interp(t, times, rows)) / fps) for name, t in episode.subgoals)
        return replace(episode, fps=fps, subgoals=tuple(subgoals))

    @cached_property
    def cameras(self) -> tuple[str, ...]:
        visual = listing.features(self.info, "video", "image")
        colour = tuple(name for name, feature in visual.items() if not _is_depth(name, feature))
        if not colour:
            problem = f"only depth images ({', '.join(visual)})" if visual else "no camera"
            raise RecordingError(f"{self.path} has {problem}. Record a colour or grey camera.")
        return colour

    def stream(self, camera: str, start: float, end: float) -> Stream:
        in_video = camera in self.listed.videos
        for t, image in self._video_frames(camera) if in_video else self._table_frames(camera):
            if t >= end:
                return
            if t >= start:
                yield t, image

    def joints(self, start: float, end: float) -> JointStream:
        if _STATE not in self.info["features"]:
            return
        names = unique_names(_flat(self.info["features"][_STATE].get("names")))
        for t, row in zip(self._times, self._rows(_STATE), strict=True):
            if row.get(_STATE) is None:
                continue
            with reading(self.listed.table):
                values = np.array(row[_STATE], float).ravel().tolist()
            if len(names) != len(values):
                names = [f"joint_{number}" for number in range(len(values))]
            if start <= t < end:
                yield t, dict(zip(names, values, strict=False))

    def frame_rows(self, episode: Episode) -> list[tuple[int, int, int, float]]:
        """Each of the episode's rows: its index, episode index, frame index and seconds."""
        first, start = self.listed.meta["dataset_from_index"], episode.start
        rows = enumerate(zip(self._times, self._rows("index", "frame_index"), strict=True))
        chosen = [(n, t, row) for n, (t, row) in rows if start <= t < episode.end]
        return [
            (
                int(row.get("index", first + n)),
                int(row["episode_index"]),
                int(row.get("frame_index", n)),
                count / episode.fps if episode.fps else t - start,
            )
            for count, (n, t, row) in enumerate(chosen)
        ]

    @property
    def _label_columns(self) -> set[str]:
        """The table's columns that its labels need."""
        meta = self.listed.meta
        columns = {c for c in (*_SUCCESS, _REWARD, *_SUBTASKS) if c in self.info["features"]}
        if any("subtask" in key for key in meta) or columns & set(_SUBTASKS):
            columns.add("timestamp")
        return columns if len(labels.listed_tasks(meta)) == 1 else columns | {"task_index"}

    def _labels(self, rows: list[Row], tasks: dict[int, str], names: dict[int, str]) -> Flagged:
        meta, times = self.listed.meta, []
        if rows and "timestamp" in self._label_columns:
            with suppress(RecordingError):  # Reading the episode raises it again.
                times = self._times_of(rows)
        episode = Episode(
            name=str(meta["episode_index"]),
            source=self,
            task=labels.task_of(meta, rows, tasks),
            subgoals=labels.subgoals_of(meta, rows, times, names) if times else (),
        )
        flags = numbers_in(row[key] for row in (meta, *rows) for key in _SUCCESS if key in row)
        return Flagged(episode, flags, numbers_in(row[_REWARD] for row in rows if _REWARD in row))

    def _table_frames(self, camera: str) -> Stream:
        table = self.listed.table
        # Rows that hold images are large, so few are read at a time.
        rows = rows_of(table, self.listed.meta["episode_index"], [camera], 16)
        for t, row in zip(self._times, rows, strict=True):
            with reading(table):
                data = row[camera]["bytes"] or read_bytes(
                    self.path / row[camera]["path"], MAX_BYTES
                )
            yield t, decode_compressed(np.frombuffer(data, np.uint8), f"{table}: {camera}")

    def _video_frames(self, camera: str) -> Stream:
        claim, times = self.listed.videos[camera], self._times
        assert claim.file
        video = Video(claim.file)
        # The bounds drift in joined files, so half a frame early is the safe place to cut.
        margin = 0.5 / video.rate
        # A video at the nominal rate has a frame a row, and the rows know when each was taken.
        one_frame_per_row = abs(video.rate / self.info["fps"] - 1) < RECORDING.rate_tolerance
        if one_frame_per_row and not listing.is_joined(self.info):
            self._check_length(video, camera, len(times))
        count, t = 0, 0.0
        for shown, image in video.stream(
            video.cameras[0], claim.start - margin, claim.end - margin
        ):
            if one_frame_per_row and count == len(times):
                return
            t = times[count] if one_frame_per_row else shown - claim.start
            count += 1
            yield t, image
        if times[-1] - t > RECORDING.missing_frames / video.rate:
            raise RecordingError(
                f"{video.path} is cut off: it has {count} of the episode's {len(times)} frames. "
                "Download it again."
            )

    def _check_length(self, video: Video, camera: str, rows: int) -> None:
        """Refuse a video of one episode that is as long as another whose own video is wrong too."""
        if not (extra := video.frame_count - rows):
            return
        for meta in listed_by_length(self.path).get(video.frame_count, ()):
            if (index := meta["episode_index"]) != self.listed.meta["episode_index"]:
                theirs = None
                with suppress(RecordingError):
                    file = listing.locate(self.path, self.info, meta, camera)
                    theirs = Video(file).frame_count - video.frame_count
                if abs(extra) > RECORDING.missing_frames or theirs not in (None, 0, extra):
                    raise RecordingError(
                        f"{video.path} has {video.frame_count} frames, as episode {index} has, "
                        f"and not this episode's {rows}. It may be another's video, as after a "
                        "faulty merge. Merge or download the dataset again."
                    )
        if extra > RECORDING.missing_frames:
            log.warning(
                "%s has %d frames for the episode's %d rows. Reading the first %d. Check that they "
                "are the episode's with `headway inspect --out`.",
                *(video.path, video.frame_count, rows, rows),
            )

    @property
    def _times(self) -> list[float]:
        return self._times_of(self._rows("timestamp"))

    def _times_of(self, rows: Iterable[Row]) -> list[float]:
        with reading(self.listed.table):
            times = np.array([row["timestamp"] for row in rows], float).ravel()
        if not times.size:
            raise RecordingError(
                f"{self.listed.table} has no rows of episode {self.listed.meta['episode_index']}, "
                "as after a faulty merge. Merge or download the dataset again."
            )
        if not np.isfinite(times).all() or (times.size > 1 and times[-1] <= times[0]):
            times = np.arange(times.size) / self.info["fps"]
        return [float(t) for t in times - times[0]]

    def _rows(self, *columns: str) -> Iterator[Row]:
        return rows_of(self.listed.table, self.listed.meta["episode_index"], columns)


def _labels_of(
    sources: Sequence[LeRobot], tasks: dict[int, str], names: dict[int, str]
) -> list[Flagged]:
    """Each table is read once, as a search for each episode would take their number squared."""
    tables: dict[Path, dict[int, LeRobot]] = {}
    for source in sources:
        tables.setdefault(source.listed.table, {})[source.listed.meta["episode_index"]] = source
    found: dict[int, Flagged] = {}
    for table, own in tables.items():
        columns = sorted({name for source in own.values() for name in source._label_columns})
        with suppress(RecordingError):  # Reading an episode raises it again, and skips only that.
            for index, rows in rows_by_episode(table, columns) if columns else ():
                if index in own:
                    found[index] = own[index]._labels(rows, tasks, names)
    return [
        found.get(source.listed.meta["episode_index"]) or source._labels([], tasks, names)
        for source in sources
    ]


def _flat(names: Any) -> list[str]:
    """Joint names from a list, a list of lists, or lists under keys such as "motors"."""
    if isinstance(names, dict | list):
        parts = names.values() if isinstance(names, dict) else names
        return [name for part in parts for name in _flat(part)]
    return [names] if isinstance(names, str) else []


def _is_depth(name: str, feature: Row) -> bool:
    details: dict[str, Any] = feature.get("info") or feature.get("video_info") or {}
    flagged = any(value for key, value in details.items() if key.endswith("is_depth_map"))
    return flagged or "depth" in name.lower()
