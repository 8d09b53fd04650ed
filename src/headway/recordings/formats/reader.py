"""The contract of a recording format.

To add a format, subclass `Reader` in a new file here, and list the class in `registry.py`. If
its episodes are rows of arrays, subclass `ArrayReader` of `arrays.py`.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, TypeVar

from headway.errors import RecordingError
from headway.recordings.config import RECORDING
from headway.recordings.episode import Episode, JointStream, Stream

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Reader(ABC):
    """A recording on disk, which serves as the `Source` of its episodes.

    A subclass sets `DESCRIPTION` and writes `recognises`, `cameras` and `stream`, and `joints` if
    it has any. It raises `RecordingError` for a damaged file, which then skips only that episode.
    """

    path: Path

    DESCRIPTION: ClassVar[str]
    """The format's name in a message, such as "a video"."""
    IS_DATASET: ClassVar[bool] = False
    """A dataset is a folder with its own episodes.csv, and is never blended with its neighbours."""

    @classmethod
    @abstractmethod
    def recognises(cls, path: Path) -> bool:
        """Whether a file or folder is of this format. It must be quick, and must not raise."""

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        """The episodes at a recognised path, with any labels that the format stores."""
        return [Episode(path.name or path.resolve().name, cls(path))]

    @property
    @abstractmethod
    def cameras(self) -> tuple[str, ...]:
        """The names of the cameras that are not depth cameras; at least one."""

    @abstractmethod
    def stream(self, camera: str, start: float, end: float) -> Stream:
        """One camera's RGB images, from `start` to before `end`, in seconds."""

    def joints(self, start: float, end: float) -> JointStream:
        """The joint positions in the same span. By default, a format has none."""
        return iter(())

    @property
    def timed(self) -> bool:
        """Whether its times rest on the data, its format or the user, and not on a guess."""
        return True

    def at_rate(self, episode: Episode, fps: float) -> Episode:
        """One of its episodes, as taken at `fps` frames a second."""
        return replace(episode, fps=fps)


@dataclass(frozen=True)
class Unreadable(Reader):
    """A recording that could not be listed. Its error waits for the read, and skips only it."""

    error: str

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return False

    @property
    def cameras(self) -> tuple[str, ...]:
        raise RecordingError(self.error)

    def stream(self, camera: str, start: float, end: float) -> Stream:
        raise RecordingError(self.error)


def skipped(path: Path, error: object) -> list[Episode]:
    return [Episode(path.name or path.resolve().name, Unreadable(path, str(error)))]


class TooManyEpisodesError(RecordingError):
    """Unlike damage, this refuses the whole set: no part of it is read instead."""


def refuse_too_many(origin: Path, count: int, things: str = "episodes") -> None:
    if count > RECORDING.max_episodes:
        raise TooManyEpisodesError(
            f"{origin} is over the limit of {RECORDING.max_episodes:,} {things}. Split the set."
        )


def without_unreadable(
    items: Iterable[Item],
    read: Callable[[Item], Result],
    noun: str = "frame",
    *,
    lenient: bool = False,
) -> Iterator[Result]:
    """Read each item, with one warning for all that fail. Unless `lenient`, raise if all do."""
    failures, first, any_read = 0, "", False
    for item in items:
        try:
            result = read(item)
        except RecordingError as error:
            failures, first = failures + 1, first or str(error)
        else:
            any_read = True
            yield result
    if failures and not (any_read or lenient):
        raise RecordingError(first)
    if failures:
        logging.getLogger(__name__).warning(
            "Leaving out %d unreadable %s(s). %s", failures, noun, first
        )
