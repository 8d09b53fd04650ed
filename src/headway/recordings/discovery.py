"""Finds the episodes in what a user names as DATA."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import groupby
from pathlib import Path, PurePath
from typing import cast

from headway.errors import HeadwayError, RecordingError
from headway.recordings.config import RECORDING
from headway.recordings.episode import Episode
from headway.recordings.formats.image_folder import SUFFIXES, ImageFolder
from headway.recordings.formats.log import Log, cut_pauses
from headway.recordings.formats.reader import Reader
from headway.recordings.formats.registry import FORMATS, reader_for
from headway.recordings.labels import apply_labels
from headway.recordings.names import visible
from headway.sheet.rows import read_sheet

log = logging.getLogger(__name__)
_REMEDY = f"Give {', '.join(each.DESCRIPTION for each in FORMATS)}, or a folder of recordings."


def find_episodes(
    paths: Iterable[Path],
    selection: str | None = None,
    *,
    real_time: bool = False,
    fps: float | None = None,
) -> list[Episode]:
    """The episodes at `paths`. A `selection` such as "0-9,14,take*" applies to each path.

    A log's clock stops for its pauses, unless `real_time` is asked for. `fps` supplies or
    overrides the recordings' rate.
    """
    episodes: dict[tuple[Path, str], Episode] = {}
    finder = _Finder(fps)
    for path in paths:
        try:
            found = finder.episodes_at(path)
        except OSError as error:
            raise RecordingError(f"Cannot read {path}: {error.strerror}. {_REMEDY}") from error
        # An episode named twice would sit on both sides of a cross-validation.
        for episode in found if selection is None else _select(found, selection, path):
            own_name = episode.name.removeprefix(f"{episode.source.path.name}/")
            episodes.setdefault((episode.source.path.resolve(), own_name), episode)
    return [each if real_time else cut_pauses(each) for each in episodes.values()]


class _Finder:
    """Finds episodes, and reads each folder once, though a shell pattern names all its files."""

    def __init__(self, fps: float | None) -> None:
        self._fps = fps
        self._recordings_in = cache(self._list)
        self._neighbours = cache(self._labelled_by_path)

    def episodes_at(self, path: Path) -> list[Episode]:
        if not path.exists():
            raise RecordingError(f"{path} does not exist. {_REMEDY}")
        if reader := reader_for(path, dataset=True):
            return _labelled(self._read(reader, path), _sheet_in(path) or _sheet_in(path / "meta"))
        if recordings := self._recordings_at(path):
            if path.is_dir() and (sheet := _sheet_in(path)):
                return _labelled(recordings, sheet)
            # The sheet beside a recording may label its neighbours too.
            return self._neighbours(path.parent).get(path, recordings)
        if path.is_file():
            raise RecordingError(f"{path} is not a recording that Headway knows. {_REMEDY}")
        if self._recordings_in(path):
            return self._episodes_in(path)
        folders = [child for child in visible(path) if child.is_dir()]
        if len(folders) == 1 and not folders[0].is_symlink():
            return self.episodes_at(folders[0])
        names = ", ".join(folder.name for folder in folders[:8])
        remedy = f"Name the folders in it that you mean ({names})." if folders else _REMEDY
        raise RecordingError(f"{path} holds no recordings itself. {remedy}")

    def _labelled_by_path(self, folder: Path) -> dict[Path, list[Episode]]:
        """The episodes of each recording in a folder that has a sheet."""
        by_path: dict[Path, list[Episode]] = {}
        if sheet := _sheet_in(folder):
            for episode in _labelled(self._recordings_in(folder), sheet):
                by_path.setdefault(episode.source.path, []).append(episode)
        return by_path

    def _episodes_in(self, folder: Path) -> list[Episode]:
        """A folder's episodes. A recording that its sheet leaves out may have a sheet inside."""
        recordings = self._recordings_in(folder)
        unmentioned, episodes = set(recordings), []
        labelled = _labelled(recordings, _sheet_in(folder))
        for (path, left_out), group in groupby(
            labelled, lambda e: (e.source.path, e in unmentioned)
        ):
            episodes += _labelled(list(group), _sheet_in(path) if left_out else None)
        return episodes

    def _recordings_at(self, path: Path) -> list[Episode]:
        reader = reader_for(path, dataset=False)
        if reader is ImageFolder and any(
            reader_for(child, dataset=False) not in (None, ImageFolder)
            or (_is_long(child) and not _is_long(path))
            for child in visible(path)
            if child.suffix.lower() not in SUFFIXES
        ):
            return []  # The pictures are those of the recordings beside them.
        return self._read(reader, path) if reader else []

    def _list(self, folder: Path) -> list[Episode]:
        """The recordings in a folder. Where files' episodes share names, each gets its file's."""
        found = [each for child in visible(folder) for each in self._recordings_at(child)]
        others = sum(not isinstance(each.source, ImageFolder) for each in found)
        kept = []
        for each in found:
            source = each.source
            if others and isinstance(source, ImageFolder) and not _is_long(source.path, others):
                log.warning(
                    "Ignoring the few images in %s. If they are an episode, name that folder too.",
                    source.path,
                )
            else:
                kept.append(each)
        if len({each.name for each in kept}) == len(kept):
            return kept
        return [
            e if e.name == e.source.path.name else replace(e, name=f"{e.source.path.name}/{e.name}")
            for e in kept
        ]

    def _read(self, reader: type[Reader], path: Path) -> list[Episode]:
        episodes = reader.episodes(path)
        if self._fps and reader is Log:
            log.warning("--fps does not apply to Headway's logs, which have the monitor's times.")
        elif self._fps:
            return [cast("Reader", each.source).at_rate(each, self._fps) for each in episodes]
        return episodes


def _is_long(folder: Path, recordings: int = 0) -> bool:
    """Whether a folder has more numbered images than examples, or thumbnails of `recordings`."""
    least = max(RECORDING.least_images, recordings + 1)
    return ImageFolder.recognises(folder) and ImageFolder(folder).frame_count >= least


def _sheet_in(folder: Path) -> Path | None:
    children = visible(folder) if folder.is_dir() else []
    sheet = next((child for child in children if child.name.lower() == "episodes.csv"), None)
    for child in children:
        name = child.name.lower()
        misnamed = re.fullmatch(r"episodes( ?\(\d+\)\.csv|\.csv\.(csv|txt))", name)
        if misnamed or (not sheet and re.fullmatch(r"episodes(\.csv)?\.(xlsx?|ods)", name)):
            log.warning("Ignoring %s. Save it as CSV, named episodes.csv.", child)
    return sheet


def _labelled(recordings: list[Episode], sheet: Path | None) -> list[Episode]:
    return apply_labels(recordings, read_sheet(sheet)) if sheet else recordings


def _select(episodes: Sequence[Episode], selection: str, path: Path) -> list[Episode]:
    stems = [PurePath(episode.name).stem for episode in episodes]
    numbered = all(stem.isdecimal() for stem in stems)
    numbers = [int(stem) for stem in stems] if numbered else list(range(len(stems)))
    chosen: set[int] = set()
    for part in (part.strip() for part in selection.split(",")):
        span = re.fullmatch(r"(\d+)(?:\s*[-\u2013]\s*(\d+))?", part)
        matches = {
            index
            for index, episode in enumerate(episodes)
            if (
                int(span[1]) <= numbers[index] <= int(span[2] or span[1])
                if span
                else part in (episode.name, stems[index]) or fnmatchcase(episode.name, part)
            )
        }
        if not matches:
            raise HeadwayError(
                f"--episodes '{part}' matches nothing in {path}. Give names, or numbers "
                f"from {min(numbers)} to {max(numbers)} such as {min(numbers)}-{max(numbers)}."
            )
        chosen |= matches
    return [episodes[index] for index in sorted(chosen)]
