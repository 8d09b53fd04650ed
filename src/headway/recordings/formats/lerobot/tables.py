"""A LeRobot dataset's Parquet and JSON Lines files."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO, TextIOWrapper
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from headway.errors import RecordingError
from headway.files.bounded import TooLargeError, read_bytes
from headway.files.json_text import parse_json
from headway.recordings.config import RECORDING
from headway.recordings.containers.causes import head_of, require_at_most, unreadable
from headway.recordings.formats.reader import TooManyEpisodesError, refuse_too_many

log = logging.getLogger(__name__)
Row = dict[str, Any]
_LIST = "meta/episodes.jsonl"
_SHORT_LINE = 500
_FAULTS = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    pa.ArrowException,
)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn an error from parsing `path` into a message with its cause."""
    try:
        yield
    except TooLargeError as e:
        raise RecordingError(
            f"Cannot read {e.filename}: {e.strerror}. Check that it is the right file, or split "
            "the dataset."
        ) from e
    except _FAULTS as e:
        if "magic bytes" in str(e) and head_of(path, 4) == b"PAR1":
            cause = (
                "is cut off: it has no footer. If its session ended before `finalize()`, record "
                "its episodes again. Otherwise download it again."
            )
        elif isinstance(e, KeyError):
            cause = f"lacks {e}. Restore it from the original dataset."
        else:
            cause = f"is damaged ({str(e).strip().rstrip('.')}). Download it again."
        raise unreadable(path, cause) from e


class TableIndex(NamedTuple):
    """Where each episode is in a table of frames."""

    footer: Any
    groups: dict[int, list[int]]
    lengths: dict[int, int]


def rows_of(path: Path, episode: int, columns: Sequence[str], batch: int = 4096) -> Iterator[Row]:
    """One episode's rows in a table of frames, with those of `columns` that it has."""
    index = index_of(path)
    with reading(path):
        batches = _batches(path, index, index.groups.get(episode, []), columns, batch)
        own = (rows.filter(rows["episode_index"].to_numpy() == episode) for rows in batches)
        each = (row for rows in own for row in rows.to_pylist())
        yield from islice(each, index.lengths.get(episode, 0))


def rows_by_episode(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[Row]]]:
    """Each episode's rows, in one pass. One with a damaged part is left out."""
    index, begun = index_of(path), defaultdict[int, list[Row]](list)
    for group in range(index.footer.num_row_groups):
        with suppress(*_FAULTS):
            for rows in _batches(path, index, [group], columns, 4096):
                for row in rows.to_pylist():
                    begun[episode := row["episode_index"]].append(row)
                    if len(begun[episode]) == index.lengths[episode]:
                        yield episode, begun.pop(episode)


def index_of(path: Path) -> TableIndex:
    with reading(path):
        return _index_of(path.absolute(), path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _index_of(path: Path, modified: int) -> TableIndex:
    """Cached, as a joined file holds thousands of episodes."""
    with pq.ParquetFile(path) as file:
        require_at_most(path, file.metadata.num_rows, RECORDING.max_frames, "frames")
        index = TableIndex(file.metadata, {}, {})
        for group in range(file.num_row_groups):
            counts = file.read_row_group(group, ["episode_index"])["episode_index"].value_counts()
            refuse_too_many(path, len(counts))
            for episode, count in (each.values() for each in counts.to_pylist()):
                index.groups.setdefault(episode, []).append(group)
                index.lengths[episode] = index.lengths.get(episode, 0) + count
            refuse_too_many(path, len(index.lengths))
    return index


def _batches(
    path: Path, index: TableIndex, groups: list[int], columns: Sequence[str], batch: int
) -> Iterator[Any]:
    with pq.ParquetFile(path, metadata=index.footer, buffer_size=1 << 20) as file:
        wanted = [name for name in (*columns, "episode_index") if name in file.schema_arrow.names]
        yield from file.iter_batches(batch, groups, wanted) if groups else ()


def listed_episodes(root: Path, joined: bool) -> tuple[dict[int, Row], list[str]]:
    """The rows of the list of episodes by index, and why any part of the list is lost."""
    rows: dict[int, Row] = {}
    problems = []
    paths = sorted((root / "meta/episodes").rglob("[!.]*.parquet")) if joined else [root / _LIST]
    for path in paths:
        try:
            with reading(path):
                for row in _meta_rows(path):
                    index, length = int(row["episode_index"]), int(number(row.get("length")))
                    rows[index] = row | {"episode_index": index, "length": length}
            refuse_too_many(root, len(rows))
        except TooManyEpisodesError:
            raise
        except RecordingError as error:
            problems.append(str(error))
    if not (rows or problems):
        problems.append(f"{root / 'meta'} lists no episodes. Download all of it.")
    return rows, problems


def listed_by_length(root: Path) -> dict[int, list[Row]]:
    """The rows of a v2 dataset's list of episodes, by their number of frames."""
    with suppress(OSError):
        return _listed_by_length(root.absolute(), (root / _LIST).stat().st_mtime_ns)
    return {}


@lru_cache(maxsize=1)
def _listed_by_length(root: Path, modified: int) -> dict[int, list[Row]]:
    found: dict[int, list[Row]] = {}
    for row in listed_episodes(root, joined=False)[0].values():
        found.setdefault(row["length"], []).append(row)
    return found


def texts_by_index(root: Path, noun: str) -> dict[int, str]:
    """The texts of meta/tasks or meta/subtasks. They are optional, so a bad file only warns."""
    for path in (root / f"meta/{noun}s.parquet", root / f"meta/{noun}s.jsonl"):
        try:
            with reading(path):
                return {
                    int(row[f"{noun}_index"]): value
                    for row in _meta_rows(path)
                    for value in row.values()
                    if isinstance(value, str)
                }
        except RecordingError as error:
            if path.exists():
                log.warning("%s Going on without it.", error)
    return {}


def number(value: Any) -> float:
    """A positive number, which may have been saved as text, or else 0."""
    with suppress(TypeError, ValueError):
        if 0 < float(value) < inf:
            return float(value)
    return 0.0


def _json_lines(path: Path) -> Iterator[Row]:
    """Every sound line. Only then is a bad one raised, so that it loses no other."""
    bad, data = [], read_bytes(path, RECORDING.list_bytes)
    refuse_too_many(path, max(data.count(b"\n"), data.count(b"\r")), "rows")
    for place, line in enumerate(TextIOWrapper(BytesIO(data), json.detect_encoding(data)), start=1):
        # Measuring a line takes longer than parsing it, and a short one needs none.
        parse = parse_json if len(line) > _SHORT_LINE else json.loads
        try:
            yield from [parse(line)] if line.strip() else []
        except ValueError:
            bad.append(place)
    if bad:
        raise ValueError(f"line {bad[0]} is not JSON")


def _meta_rows(path: Path) -> Iterator[Row]:
    if path.suffix == ".jsonl":
        return _json_lines(path)
    refuse_too_many(path, pq.read_metadata(path).num_rows, "rows")
    wanted = [name for name in pq.read_schema(path).names if not name.startswith("stats/")]
    rows: list[Row] = pq.read_table(path, columns=wanted).to_pylist()
    return iter(rows)
