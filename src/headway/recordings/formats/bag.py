"""ROS 1 bags, and ROS 2 bags in sqlite3 or MCAP, read without ROS."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from headway.errors import RecordingError
from headway.logs.log_format import ABOUT
from headway.recordings.config import RECORDING
from headway.recordings.containers.bag_files import METADATA, is_storage, split_name, storage_files
from headway.recordings.containers.bag_index import BagIndex, index_of
from headway.recordings.containers.causes import head_of
from headway.recordings.containers.messages import JOINTS, VIDEOS, deserialise, is_camera, type_name
from headway.recordings.containers.storage import Channel
from headway.recordings.encodings import (
    colour_warning,
    decode,
    encoding_of,
    refuse_depth,
    video_codec,
)
from headway.recordings.episode import Episode, JointStream, Stream
from headway.recordings.formats.reader import Reader, without_unreadable
from headway.recordings.formats.video import decode_packets
from headway.recordings.joints import merge_topics, positions_of
from headway.recordings.names import visible
from headway.recordings.timeline import Timeline, stamp_of

log = logging.getLogger(__name__)


class Bag(Reader):
    """A bag: one storage file, or a folder of them. Each of its image topics is a camera."""

    DESCRIPTION = "a bag"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        try:
            if path.is_dir():
                return _is_one_bag(path.absolute(), path.stat().st_mtime_ns)
            return is_storage(path)
        except OSError:
            return False

    @classmethod
    def episodes(cls, path: Path) -> list[Episode]:
        folder = path.parent
        if split_name(path) and cls.recognises(folder) and len(storage_files(folder)) > 1:
            log.warning(
                "The files in %s are parts of one bag, but each that you name is taken for an "
                "episode. To read the whole bag, name the folder.",
                folder,
            )
        return super().episodes(path)

    @property
    def cameras(self) -> tuple[str, ...]:
        return tuple(self._topics)

    def stream(self, camera: str, start: float, end: float) -> Stream:
        origin = f"{self.path}: {camera}"
        kind, encoding = self._topics[camera]
        if kind in VIDEOS or video_codec(encoding):
            messages = self._messages(camera, start - RECORDING.keyframe_interval, end)
            packets = ((t, bytes(message.data)) for t, message in messages)
            return (f for f in decode_packets(packets, encoding, origin) if f[0] >= start)
        messages = self._messages(camera, start, end)
        return without_unreadable(messages, lambda each: (each[0], decode(each[1], origin)))

    def joints(self, start: float, end: float) -> JointStream:
        """The positions on every JointState topic. Each publisher has a clock of its own."""
        index = index_of(self.path)
        channels = [each for each in index.channels if type_name(each) == JOINTS]
        # Names are known ahead, so that the arm that speaks first does not take the other's.
        by_topic: dict[str, dict[str, float | None]] = {each.topic: {} for each in channels}
        for channel in channels:
            with suppress(RecordingError, StopIteration):
                first = next(self._read(index, [channel], -inf, inf))[2]
                by_topic[channel.topic] |= dict.fromkeys(positions_of(first))
        # A bag does not say who sent a message, but each publisher has its own joints.
        clocks: dict[tuple[str, ...], tuple[Timeline, float]] = {}
        drift = 0.0
        for topic, arrival, message in self._read(index, channels, start, end, lenient=True):
            if (publisher := (topic, *message.name)) not in clocks:
                clocks[publisher] = Timeline(), drift
            timeline, offset = clocks[publisher]
            t = timeline.place(stamp_of(message), arrival + offset)
            drift = t - arrival
            by_topic[topic] |= positions_of(message)
            if state := {k: v for k, v in merge_topics(by_topic).items() if v is not None}:
                yield t, state

    @cached_property
    def _topics(self) -> dict[str, tuple[str, str]]:
        """Each camera's message type and encoding."""
        index, topics, refusals = index_of(self.path), {}, []
        for channel in sorted(filter(is_camera, index.channels)):
            origin = f"{self.path}: {channel.topic}"
            try:
                _, _, message = next(self._read(index, [channel], -inf, inf))
                # RealSense's viewer records depth as mono16, and only the topic's name tells.
                refuse_depth(message, origin, named_depth="depth" in channel.topic.lower())
            except RecordingError as error:
                refusals.append(error)
                continue
            topics[channel.topic] = type_name(channel), encoding_of(message)
            if warning := colour_warning(message, channel.topic):
                log.warning(warning)
        if topics:
            for problem in index.problems:
                log.warning("%s Reading what is whole.", problem)
            return topics
        if refusals:
            raise refusals[0]
        if index.problems:
            raise RecordingError(_of_bag(self.path, index.problems[0]))
        if not storage_files(self.path):
            raise RecordingError(
                f"{self.path} has a {METADATA}, but no .mcap or .db3 file. Copy those too."
            )
        raise RecordingError(
            f"{self.path} has no camera: no topic in it holds images. "
            "Record a sensor_msgs/Image or CompressedImage topic."
        )

    def _messages(self, topic: str, start: float, end: float) -> Iterator[tuple[float, Any]]:
        """One camera's messages, each with its time."""
        index, timeline = index_of(self.path), Timeline()
        channels = [each for each in index.channels if each.topic == topic and is_camera(each)]
        for _, arrival, message in self._read(index, channels, start, end):
            yield timeline.place(stamp_of(message), arrival), message

    def _read(
        self,
        index: BagIndex,
        channels: list[Channel],
        start: float,
        end: float,
        *,
        lenient: bool = False,
    ) -> Iterator[tuple[str, float, Any]]:
        """Each sound message's topic, arrival and fields. Unless `lenient`, one must be sound."""

        def parse(found: tuple[Channel, float, bytes]) -> tuple[str, float, Any]:
            channel, arrival, data = found
            origin = f"{self.path}: {channel.topic}"
            return channel.topic, arrival, deserialise(channel, data, origin)

        messages = index.messages(channels, start, end)
        return without_unreadable(messages, parse, "message", lenient=lenient)


def _of_bag(bag: Path, problem: str) -> str:
    """A problem of one file, said of the bag in which it leaves no frame."""
    state = "cut off" if " is cut off" in problem else "unreadable"
    return f"{bag} is {state}, with no whole frame. {problem}" if bag.is_dir() else problem


@lru_cache(maxsize=4)
def _is_one_bag(folder: Path, modified: int) -> bool:
    """Whether a folder is one bag. Without metadata, it may instead hold a bag for each episode."""
    files = storage_files(folder)
    parts = [part for file in files if (part := split_name(file))]
    one_name = len(parts) == len(files) and len({name for name, _ in parts}) == 1
    if (folder / METADATA).is_file():
        is_rosbags = b"rosbag2_bagfile_information" in head_of(folder / METADATA, 4096)
        return is_rosbags or one_name or len(files) == 1
    if not one_name:
        return False
    if any(ABOUT.encode() in head_of(file, 512) for file in files[:2]):
        return False
    named_as_folder = parts[0][0] == folder.resolve().name
    if len(files) == 1:
        alone = all(each.name.startswith(files[0].name) for each in visible(folder))
        return parts[0][1] == 0 and files[0].suffix != ".bag" and (alone or named_as_folder)
    logged = (BagIndex(file, [file]).logged * 1e-9 for file in files)
    numbered = ((n, times) for (_, n), times in zip(parts, logged, strict=True) if len(times))
    return _all_of_some(
        _continues(before, after, skips=named_as_folder and second > first + 1)
        for (first, before), (second, after) in pairwise(numbered)
    ) or (named_as_folder and sum(bool(file.stat().st_size) for file in files) == 1)


def _all_of_some(answers: Iterator[bool]) -> bool:
    return next(answers, False) and all(answers)


def _continues(before: Any, after: Any, *, skips: bool) -> bool:
    """Whether a file's log times go on from another's. If one is missing between, a gap is due."""
    gap, usual = after.min() - before.max(), np.median(np.diff(before)) if len(before) > 1 else 0
    overlap = min(RECORDING.split_gap, np.ptp(before) / 2)
    return bool(-overlap < gap <= (inf if skips else max(RECORDING.split_gap, 2 * usual)))
