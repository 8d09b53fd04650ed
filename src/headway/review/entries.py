"""One episode's entry in the page, with its video, curves and pictures in files beside it."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Image
from headway.core.estimation.subgoal_memory import Milestone
from headway.core.reading import Reading
from headway.errors import RecordingError
from headway.evaluation.heat_maps import HeatMapSampler
from headway.evaluation.logged import logged_record, within
from headway.evaluation.record import Record
from headway.evaluation.replay import Fingerprint, match_cameras
from headway.evaluation.scoring import Scorer
from headway.logs.log_format import CLIP, EVENTS, KEYFRAMES, compressed_topics
from headway.recordings.encodings import decode
from headway.recordings.episode import Episode, Frame
from headway.recordings.formats import log
from headway.recordings.formats.bag import Bag
from headway.recordings.labels import checksum_of
from headway.review.config import REVIEW
from headway.review.priority import Doubt, doubt_of
from headway.review.thumbnails import Thumbnails
from headway.review.video import Video, save_still
from headway.runtime.monitor import Monitor

Entry = dict[str, Any]
_SHOWN_EVENTS = (
    "stall",
    "failure",
    "blind",
    "success",
    "subgoal_undone",
    "retry",
    "recovery",
    "dismissed",
)


class Reviewed(NamedTuple):
    """What is kept of an episode once its files are written."""

    entry: Entry
    record: Record
    """With only the columns that a comparison needs, so that thousands fit in memory."""
    doubt: Doubt
    thumbnails: Thumbnails
    """Empty where a monitor times the subgoals, so that none need be proposed."""


@dataclass
class _Pictures:
    """An episode's thumbnails, by file name."""

    stem: Path
    keyframes: dict[str, str] = field(default_factory=dict)
    alarms: dict[float, dict[str, str]] = field(default_factory=dict)

    def add_keyframe(self, subgoals: Sequence[str], name: str, image: Image) -> None:
        self.keyframes[name] = save_still(self.stem, str(subgoals.index(name)), image)

    def add_alarm(self, t: float, **images: Image | None) -> None:
        """Alarms in one frame share their pictures."""
        if (number := len(self.alarms)) < REVIEW.alarm_pictures and round(t, 2) not in self.alarms:
            self.alarms[round(t, 2)] = {
                role: save_still(self.stem, f"{role}{number}", image)
                for role, image in images.items()
                if image is not None
            }


def write_entry(
    folder: Path, scorer: Scorer | None, cameras: Sequence[str], numbered: tuple[int, Episode]
) -> Reviewed:
    """Write one episode's files into `folder`, and return its entry for the page's JSON.

    `scorer` replays the episode. With None, a log shows its own readings, and any other recording
    the video of its `cameras`, or of all.
    """
    number, episode = numbered
    stem, path = folder / str(number), episode.source.path
    video, pictures = Video(stem.with_suffix(".mp4")), _Pictures(stem)
    thumbnails, objects = Thumbnails(), HeatMapSampler()
    if scorer:
        record, about = _replayed(scorer, episode, video, pictures, objects)
    elif isinstance(episode.source, log.Log):
        record, about = _logged(episode, video, pictures, thumbnails)
    else:
        record, about = _recorded(episode, cameras, video, thumbnails)
    # A script, because a page that is opened from a file may not fetch.
    overlays = {"objectMaps": objects.samples, "frameTimes": video.times}
    curves = json.dumps(_curves(record) | overlays, separators=(",", ":"))
    stem.with_suffix(".js").write_text(f"takeCurves({number}, {curves});\n")
    t, progress = np.array(record.frames["t"]), np.array(record.frames["progress"])
    shown = (event for event in record.events if event["kind"] in _SHOWN_EVENTS)
    entry = {
        "id": number,
        "name": episode.name,
        # A file of many episodes changes as more are added to it.
        "checksum": checksum_of(path) if (episode.unlabelled or episode).name == path.name else "",
        "verdict": record.outcome,
        "score": record.score,
        "seconds": round(t[-1], 2),
        "progress": round(record.at_end("progress"), 2),
        "validStart": record.valid_start,
        "done": record.done,
        "evidence": {
            each["cause"]: each.get("detail", "")
            for each in record.events
            if each["kind"] == "subgoal_done"
        },
        "levels": {name: np.interp(at, t, progress) for name, at in record.done.items()},
        "events": [_event_entry(record, event, pictures) for event in shown],
        "keyframes": pictures.keyframes,
        "spark": np.interp(np.linspace(0, t[-1], 24), t, progress).round(2).tolist(),
        "video": bool(video.spans),
        **about,
    }
    frames = {column: record.frames[column] for column in ("t", "progress", "subgoal")}
    brief = replace(record, frames=frames, signals={}, heat_maps=[])
    return Reviewed(entry, brief, doubt_of(record), thumbnails)


def _curves(record: Record) -> dict[str, Any]:
    t = np.array(record.frames["t"])
    kept = np.unique(np.linspace(0, len(t) - 1, REVIEW.curve_points).round().astype(int))
    # A signal's point is the highest since the last one, so that no alarm's peak is skipped.
    since = np.append(0, kept[:-1] + 1)
    return {
        **{
            column: np.array(record.frames[column])[kept].round(3).tolist()
            for column in ("t", "progress", "success_probability")
        },
        "signals": {
            cause: np.maximum.reduceat(shares, since).tolist()
            for cause, shares in record.signals.items()
        },
        "heatMaps": record.heat_maps,
    }


def _event_entry(record: Record, event: Entry, pictures: _Pictures) -> Entry:
    """The event with the most progress that its attempt had reached by then."""
    retries = [e["t"] for e in record.events if e["kind"] == "retry" and e["t"] < event["t"]]
    t = np.array(record.frames["t"])
    attempt = (t <= event["t"]) & (t > max(retries) + REVIEW.retry_settling if retries else True)
    reached = np.array(record.frames["progress"])[attempt].max(initial=0)
    at = round(event["t"], 2)
    shown = pictures.alarms.get(at, {}) if event in record.alarms else {}
    return {**event, "t": at, "progress": round(reached, 2), **shown}


def _replayed(
    scorer: Scorer, episode: Episode, video: Video, pictures: _Pictures, objects: HeatMapSampler
) -> tuple[Record, Entry]:
    """The record and the page's details, from replaying the episode through a bundle."""
    monitor = scorer.monitor

    def frames() -> Iterator[Frame]:
        for frame in video.tee(scorer.frames(episode)):
            clip = monitor.alarm_clip
            yield frame
            objects.add(frame.t, monitor.object_maps, alarm=False)
            for each in monitor.milestones:
                if each.t == frame.t and (image := _evidence(monitor, frame, each)) is not None:
                    pictures.add_keyframe(monitor.subgoals, each.name, image)
            if monitor.alarm_clip and monitor.alarm_clip is not clip:
                views = monitor.alarm_clip[-1][1], monitor.nearest_demonstration
                seen, nearest = (None if v is None else np.hstack(list(v)) for v in views)
                pictures.add_alarm(round(frame.t, 6), seen=seen, nearest=nearest)

    record = scorer.record(episode, frames(), maps=True)
    source, subgoals = episode.source, monitor.bundles[0].profile.subgoals
    levels = {each.name: each.progress for each in subgoals}
    recorded = match_cameras(episode, monitor.cameras, scorer.cameras)
    return record, {
        "task": monitor.task,
        "subgoalNames": monitor.subgoals,
        "band": monitor.band,
        "tag": source.about["tag"] if isinstance(source, log.Log) else "",
        "monitored": True,
        "content": checksum_of(source.path) if isinstance(source, log.Log) else record.fingerprint,
        "cameras": _cameras(monitor.cameras, recorded, video.spans),
        **({"levels": levels} if tuple(levels) == monitor.subgoals else {}),
    }


def _evidence(monitor: Monitor, frame: Frame, milestone: Milestone) -> Image | None:
    """The frame's picture, with a ring around the subgoal's result if that was seen."""
    place, images = milestone.place, dict(zip(monitor.cameras, frame.images, strict=True))
    image = images.get(place.camera if place else "", frame.images[0])
    if place is None or image is None:
        return image
    height, width = image.shape[:2]
    centre = round(place.x * width), round(place.y * height)
    return cv2.circle(image.copy(), centre, width // 12, REVIEW.ring, width // 120 + 1, cv2.LINE_AA)


def _cameras(
    names: Sequence[str], recorded: Sequence[str], spans: Sequence[tuple[float, float]]
) -> list[Entry]:
    """Each camera in the video: the monitor's name for it, the recording's, and where it lies."""
    parts = zip(names, recorded, spans, strict=False)
    return [{"name": name, "recorded": own, "span": span} for name, own, span in parts]


def _recorded(
    episode: Episode, cameras: Sequence[str], video: Video, thumbnails: Thumbnails
) -> tuple[Record, Entry]:
    """The record and the page's details of a recording that no monitor has seen."""
    record, fingerprint = Record(), Fingerprint()
    cameras = episode.find_cameras(cameras) if cameras else episode.source.cameras
    for frame in thumbnails.tee(video.tee(episode.frames(cameras))):
        fingerprint.add(frame.whole)
    for t in (0.0, thumbnails.seconds):
        record.add(t, Reading(t))
    return record, {
        "task": episode.task or "",
        "tag": "",
        "subgoalNames": (),
        "band": (),
        "monitored": False,
        "content": str(fingerprint),
        "cameras": _cameras(cameras, cameras, video.spans),
    }


def _logged(
    episode: Episode, video: Video, pictures: _Pictures, thumbnails: Thumbnails
) -> tuple[Record, Entry]:
    """The record and the page's details, from the readings in a log."""
    record, about = logged_record(episode)
    source, cameras = episode.source, tuple[str, ...]()
    assert isinstance(source, log.Log)
    with suppress(RecordingError):  # A log may have no video.
        # As a plain bag, it has the frames of its pauses too.
        whole = replace(episode, source=Bag(source.path))
        cameras = whole.source.cameras
        frames = video.tee(whole.frames(cameras))
        deque(frames if about["subgoals"] else thumbnails.tee(frames), 0)
    seen = {}
    messages = log.read_topics(source.path, EVENTS, KEYFRAMES, CLIP)
    next(messages)
    for topic, t, message in within(episode, messages, about["since"]):
        if topic == KEYFRAMES and (name := message.header.frame_id) in about["subgoals"]:
            pictures.add_keyframe(about["subgoals"], name, decode(message, str(source.path)))
        elif topic == CLIP:
            seen[t] = message
    maps = HeatMapSampler()
    for alarm in (each for each in source.alarms() if episode.start <= each.t <= episode.end):
        t = alarm.t - episode.start
        image = decode(seen[t], str(source.path)) if t in seen else None
        pictures.add_alarm(t, seen=image, nearest=alarm.nearest)
        maps.add(t, alarm.heat_maps, alarm=True)
    recorded = {topic: name for name, topic in source.camera_topics.items()} if video.spans else {}
    monitored = {topic: name for name, topic in compressed_topics(tuple(about["cameras"])).items()}
    names, own = ([each.get(topic, topic) for topic in cameras] for each in (monitored, recorded))
    record.heat_maps = [each | {"brief": True} for each in maps.samples]
    return record, {
        "task": about["task"],
        "tag": about["tag"],
        "subgoalNames": about["subgoals"],
        "band": about["band"],
        "monitored": about["monitored"],
        "content": checksum_of(source.path),
        "cameras": _cameras(names, own, video.spans),
    }
