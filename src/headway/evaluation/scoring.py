"""Scores many episodes in parallel, and resumes a run that was cut short."""

import json
import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from math import inf
from pathlib import Path
from uuid import uuid4

from headway import __version__
from headway.errors import HeadwayError
from headway.evaluation.attempts import is_whole, warn_of_hindsight
from headway.evaluation.pace import warn_of_pace
from headway.evaluation.record import Record, record_of
from headway.evaluation.replay import match_cameras
from headway.files.caches import cache_folder
from headway.files.outputs import staged
from headway.parallel.pool import Parallel
from headway.recordings.episode import Episode, Frame, read_parallel
from headway.recordings.formats.log import Log, resumptions
from headway.recordings.formats.log_replay import replayed_frames
from headway.runtime.backends.graphs import checksum
from headway.runtime.camera_check.remedies import REMEDIES
from headway.runtime.monitor import Monitor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scorer:
    """Replays episodes through one bundle. It pickles, and each process loads the monitor once."""

    bundle: Path
    backend: str = "auto"
    frozen_after: float | None = None
    cameras: tuple[str, ...] = ()
    false_alarm_rate: float | None = None
    run: str = field(default_factory=lambda: uuid4().hex)
    """Makes each run load the monitor anew: a worker may outlive a run, and the bundle change."""

    @property
    def monitor(self) -> Monitor:
        return _load_monitor(self)

    def frames(self, episode: Episode) -> Iterator[Frame]:
        """The episode's frames. The monitor is paused across a log's pause, which is no stall."""
        monitor, ends, last = self.monitor, resumptions(episode), 0.0
        cameras = match_cameras(episode, monitor.cameras, self.cameras)

        def is_blind() -> bool:
            return monitor.reading is not None and monitor.reading.blind

        for frame in replayed_frames(episode, cameras, monitor.bundles, is_blind):
            if any(last < t <= frame.t for t in ends):
                monitor.pause()
            yield frame
            monitor.resume()
            last = frame.t

    def __call__(self, episode: Episode) -> Record:
        return self.record(episode, self.frames(episode))

    def record(self, episode: Episode, frames: Iterable[Frame], *, maps: bool = False) -> Record:
        """The record of the episode's `frames`, with heat `maps` if they are asked for."""
        record = record_of(self.monitor, frames, heat_maps=maps, whole=is_whole(episode))
        source = episode.source
        cut_short = isinstance(source, Log) and source.interrupted and episode.end == inf
        if cut_short and record.outcome == "failure":
            record.outcome = "unknown"
        return record

    def limit_jobs(self, parallel: Parallel) -> Parallel:
        """One process keeps a GPU to itself, unless more are asked for."""
        return (
            parallel
            if self.monitor.backend == "cpu"
            else replace(parallel, jobs=parallel.jobs or 1)
        )


@lru_cache(maxsize=1)
def _load_monitor(scorer: Scorer) -> Monitor:
    return Monitor.load(
        scorer.bundle,
        scorer.backend,
        frozen_after=scorer.frozen_after,
        false_alarm_rate=scorer.false_alarm_rate,
    )


def score_all(
    scorer: Scorer, episodes: Sequence[Episode], parallel: Parallel
) -> Iterator[tuple[Episode, Record]]:
    """Each readable episode with its record. Records are cached until the whole run is over."""
    key = repr((__version__, scorer.monitor.identity, scorer.cameras))
    folder, file_digest = cache_folder("scores") / checksum(key.encode())[:24], cache(_file_digest)

    def cache_file(episode: Episode) -> Path:
        span = episode.start, episode.end, episode.fps
        which = file_digest(episode.source.path), episode.name, *span
        return folder / f"{checksum(repr(which).encode())[:24]}.json"

    def results() -> Generator[Callable[[], Record], None, None]:
        todo = [not cache_file(episode).is_file() for episode in episodes]
        fresh = scorer.limit_jobs(parallel).map(
            scorer, [e for e, new in zip(episodes, todo, strict=True) if new]
        )
        for episode, new in zip(episodes, todo, strict=True):
            get = (
                next(fresh) if new else partial(_load_record, cache_file(episode), scorer, episode)
            )
            yield partial(_save, cache_file(episode), get) if new else get

    paces, hindsights, blind = [], [], defaultdict[str, list[str]](list)
    for episode, record in read_parallel(episodes, results()):
        paces.append((episode, record.pace))
        hindsights.append((episode, record.hindsight))
        for cause in {each["cause"] for each in record.events if each["kind"] == "blind"}:
            blind[cause].append(episode.name)
        yield episode, record
    warn_of_pace(paces)
    warn_of_hindsight(hindsights)
    for cause in sorted(blind.keys() & REMEDIES.keys()):
        log.warning(
            "The monitor goes blind (%s) in %d episode(s), such as %s. %s",
            *(cause, len(blind[cause]), blind[cause][0], REMEDIES[cause]),
        )
    shutil.rmtree(folder, ignore_errors=True)


def _file_digest(path: Path) -> str:
    """A digest of the names, sizes and modification times of a recording's files."""
    files = [
        file for file in (sorted(path.rglob("*")) if path.is_dir() else [path]) if file.is_file()
    ]
    states = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return checksum(repr(states).encode())


def _save(path: Path, get: Callable[[], Record]) -> Record:
    record = get()
    with suppress(HeadwayError), staged(path) as file:
        file.write_text(json.dumps(vars(record)))
    return record


def _load_record(path: Path, scorer: Scorer, episode: Episode) -> Record:
    try:
        return Record.from_json(json.loads(path.read_bytes()))
    except (KeyError, OSError, TypeError, ValueError):
        return scorer(episode)
