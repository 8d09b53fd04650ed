"""Reads a log's messages, and checks what it says about itself."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isfinite
from pathlib import Path
from typing import Any, BinaryIO

from mcap.reader import SeekingReader
from mcap.records import Schema
from mcap_ros2.decoder import DecoderFactory

from headway.errors import RecordingError
from headway.files.config import LIMITS, MB
from headway.files.json_text import parse_json
from headway.logs.log_format import ABOUT, FORMAT_VERSION, HEAT_MAPS, SIGNALS, episode_time
from headway.recordings.containers.mcap_file import MAGIC, McapFile
from headway.recordings.containers.storage import Channel

log = logging.getLogger(__name__)

_Message = tuple[str, bytes, Any]
"""A topic, and one of its messages as stored and as decoded."""
_JSON = (SIGNALS, HEAT_MAPS)
_NOT_IN_FORMAT_1: dict[str, Any] = {
    "identity": "",
    "backend": "",
    "bundles": [],
    "cameras": [],
    "log_rate": None,
}
_ABOUT = {
    "episode": str,
    "task": str,
    "tag": str,
    "monitored": bool,
    "subgoals": [str],
    "band": [[float]],
    "part": float,
    "since": float,
    "identity": str,
    "cameras": [str],
    "bundles": [{"model": str, "frozen_after": float, "thresholds": {"novelty": float}}],
}
"""The shape of what the readers rely on."""


def is_log(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return ABOUT.encode() in file.read(512)
    except OSError:
        return False


def read_topics(path: Path, *topics: str) -> Iterator[tuple[str, Any]]:
    """The messages of `topics` in the order written, after `ABOUT`. JSON comes parsed."""
    with as_damage(path), path.open("rb") as file:
        found = _messages(path, file, (ABOUT, *topics))
        if not (first := next(found, None)):
            raise RecordingError(f"{path} is cut off before its first message. Copy it again.")
        yield ABOUT, _about(path, _parsed(path, *first))
        for topic, raw, message in found:
            if topic in topics:
                yield topic, _parsed(path, topic, raw, message) if topic in _JSON else message


def _messages(path: Path, file: BinaryIO, topics: Sequence[str]) -> Iterator[_Message]:
    """The topics' messages, through the index if the log was closed."""
    reader = SeekingReader(file, False, [DecoderFactory()], LIMITS.log_chunk_bytes)
    file.seek(-len(MAGIC), os.SEEK_END)
    if file.read() != MAGIC or not (summary := reader.get_summary()):
        yield from _whole_messages(path, topics)
        return
    for chunk in summary.chunk_indexes:
        _require_size(path, "a chunk", chunk.uncompressed_size, LIMITS.log_chunk_bytes)
    for _, channel, raw, message in reader.iter_decoded_messages(topics, log_time_order=False):
        yield channel.topic, raw.data, message


def _whole_messages(path: Path, topics: Sequence[str]) -> Iterator[_Message]:
    """Those of a log that has no index and may be cut off, read as any bag is."""
    storage, factory = McapFile(path, path), DecoderFactory()
    decoders: dict[Channel, Any] = {}
    for channel, _, _, raw in storage.scan():
        if channel.topic in topics:
            if channel not in decoders:
                schema = Schema(len(decoders), channel.definition.encode(), "ros2msg", channel.kind)
                decoders[channel] = factory.decoder_for(channel.encoding, schema)
            yield channel.topic, raw, decoders[channel](raw)
    for problem in storage.problems if decoders else ():
        log.warning("%s Reading what is whole.", problem)


@contextmanager
def as_damage(path: Path) -> Iterator[None]:
    """Turn any error in reading the log into one that names it."""
    try:
        yield
    except RecordingError:
        raise
    except Exception as error:  # Damage surfaces from any of the parsers.
        raise RecordingError(
            f"{path} is cut off or damaged ({type(error).__name__}). Copy it again."
        ) from error


def _require_size(path: Path, what: str, size: int, most: int) -> None:
    if size > most:
        raise _damaged(path, f"{what} is over the limit of {most / MB:g} MB")


def _parsed(path: Path, topic: str, raw: bytes, message: Any) -> Any:
    _require_size(path, topic, len(raw), LIMITS.metadata_bytes)
    try:
        return parse_json(message.data)
    except ValueError as error:
        raise _damaged(path, f"{topic} is no usable JSON: {error}") from error


def _about(path: Path, about: dict[str, Any]) -> dict[str, Any]:
    if about["format_version"] > FORMAT_VERSION:
        raise RecordingError(
            f"{path} is a newer log (format {about['format_version']}) than this Headway reads "
            f"(format {FORMAT_VERSION}). Upgrade Headway."
        )
    about = _NOT_IN_FORMAT_1 | about
    for key, shape in _ABOUT.items():
        if not _fits(about.get(key), shape):
            raise _damaged(path, f"{ABOUT} has no valid {key}")
    if len(about["subgoals"]) > LIMITS.subgoals:
        raise _damaged(path, f"it is over the limit of {LIMITS.subgoals:,} subgoals")
    episode_time(about["episode"])
    return about


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(each, shape[0]) for each in value)
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(k), s) for k, s in shape.items())
    if shape is float:
        return isinstance(value, int | float) and isfinite(value)
    return isinstance(value, shape)


def _damaged(path: Path, cause: str) -> RecordingError:
    return RecordingError(f"{path} is damaged: {cause}. Copy it again, or remove it.")
