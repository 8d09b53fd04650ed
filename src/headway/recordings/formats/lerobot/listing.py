"""Which episodes a LeRobot dataset has, and in which files, whatever its list of them says."""

import glob
import logging
import re
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf
from pathlib import Path

from headway.errors import RecordingError
from headway.files.bounded import read_bytes
from headway.files.config import LIMITS
from headway.files.json_text import parse_json
from headway.recordings.formats.lerobot.tables import (
    Row,
    index_of,
    listed_episodes,
    number,
    reading,
)
from headway.recordings.formats.lerobot.video_index import Claim, checked_claims
from headway.recordings.formats.reader import TooManyEpisodesError, refuse_too_many
from headway.recordings.names import natural

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listed:
    """An episode's row in the list of episodes, with the files that were found to hold it."""

    meta: Row
    table: Path
    videos: dict[str, Claim] = field(default_factory=dict)


def read_info(root: Path) -> Row:
    with reading(path := root / "meta/info.json"):
        info: Row = parse_json(read_bytes(path, LIMITS.metadata_bytes))
        version = str(info["codebase_version"])
        if not version.startswith(("v2.", "v3.")):
            raise RecordingError(
                f"{root} is LeRobot {version}. Convert it to v2.0, v2.1 or v3.0, "
                "or upgrade Headway."
            )
        if not (fps := number(info["fps"])):
            raise RecordingError(f"{path} gives '{info['fps']}' as its fps. Write the true rate.")
    return info | {"fps": fps, "chunks_size": int(number(info.get("chunks_size"))) or 1000}


def is_joined(info: Row) -> bool:
    """Whether episodes share their files."""
    return str(info["codebase_version"]).startswith("v3.")


def features(info: Row, *dtypes: str) -> dict[str, Row]:
    return {k: v for k, v in info["features"].items() if v.get("dtype") in dtypes}


def locate(root: Path, info: Row, meta: Row, camera: str | None = None) -> Path:
    """The table, or a camera's video, that an episode's row names."""
    index, prefix = meta["episode_index"], f"videos/{camera}" if camera else "data"
    template: str = info["video_path" if camera else "data_path"]
    name = template.format(
        episode_index=index,
        episode_chunk=index // info["chunks_size"],
        chunk_index=int(meta.get(f"{prefix}/chunk_index") or 0),
        file_index=int(meta.get(f"{prefix}/file_index") or 0),
        video_key=camera,
    )
    return _path(root, name)


@lru_cache(maxsize=64)
def _path(root: Path, name: str) -> Path:
    """Thousands of episodes share a joined file, and so its path, which saves time and memory."""
    return root / name


def list_episodes(root: Path, info: Row) -> list[Listed]:
    """The episodes in order, without those whose frames are absent or cannot be told apart."""
    rows, problems = listed_episodes(root, is_joined(info))
    tables = {index: locate(root, info, row) for index, row in rows.items()}
    if is_joined(info) or problems:
        for index, (table, length) in _in_tables(root, info, tables).items():
            if index in rows or problems:
                rows[index] = rows.get(index, {"episode_index": index}) | {"length": length}
                tables[index] = table
    if problems and not rows:
        raise RecordingError(problems[0])
    for problem in problems:
        log.warning("%s Reading the episodes that are whole.", problem)

    first, listed = 0, {}
    for index, row in sorted(rows.items()):
        listed[index] = Listed({"dataset_from_index": first, **row}, tables[index])
        first += row.get("length") or 0
    cameras = list(features(info, "video"))
    for camera in cameras:
        claims = [_claim(root, info, each.meta, camera) for each in listed.values()]
        if is_joined(info):
            files = _matching(root, info["video_path"], camera)
            claims = checked_claims(claims, files, f"{root}: {camera}", whole_list=not problems)
        for claim in claims:
            listed[claim.episode].videos[camera] = claim

    placed = [each for each in listed.values() if len(each.videos) == len(cameras)]
    present = [each for each in placed if _is_present(each)]
    if not placed:
        raise RecordingError(
            f"The index of {root} does not match its videos, so no episode's frames are known. "
            "Merge or download the dataset again."
        )
    if not present:
        raise RecordingError(f"{root} holds no episode's files. Download its data and videos too.")
    if absent := len(placed) - len(present):
        log.warning("%s lists %d episodes whose files are absent. Skipping them.", root, absent)
    return present


def _is_present(listed: Listed) -> bool:
    videos = [claim.file and claim.file.is_file() for claim in listed.videos.values()]
    return listed.table.is_file() and (not videos or any(videos))


def _in_tables(root: Path, info: Row, named: dict[int, Path]) -> dict[int, tuple[Path, int]]:
    """The table that holds each episode, and its rows there. Of two, the one named wins."""
    found: dict[int, tuple[Path, int]] = {}
    for table in _matching(root, info["data_path"]):
        try:
            lengths = index_of(table).lengths
        except TooManyEpisodesError:
            raise
        except RecordingError:  # Reading its episodes gives the cause.
            continue
        for index, length in lengths.items():
            if index not in found or named.get(index) == table:
                found[index] = table, length
        refuse_too_many(root, len(found))
    return found


def _matching(root: Path, template: str, camera: str = "") -> list[Path]:
    """The files that a template of paths can name."""
    pattern = re.sub(r"\{[^}]*\}", "[0-9]*", template.replace("{video_key}", glob.escape(camera)))
    return sorted(root.glob(pattern), key=lambda path: natural(str(path)))


def _claim(root: Path, info: Row, meta: Row, camera: str) -> Claim:
    index, file = meta["episode_index"], locate(root, info, meta, camera)
    if not is_joined(info):
        return Claim(index, file, 0.0, inf, meta.get("length") or 0)
    start, end = (meta.get(f"videos/{camera}/{side}_timestamp") for side in ("from", "to"))
    if start is None or end is None:
        return Claim(index, None, 0.0, 0.0, meta.get("length") or 0)
    return Claim(index, file, start, end, meta.get("length") or round((end - start) * info["fps"]))
