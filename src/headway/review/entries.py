"""One episode's entry in the page, with its video, curves and pictures in files beside it."""

import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from headway.core.arrays import Image
from headway.core.estimation.subgoal_memory import Milestone
from headway.core.reading import Reading
from headway.core.status import ALARMS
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
_DONE = "subgoal_done"
_SHOWN_EVENTS = (*ALARMS, "blind", "success", "subgoal_undone", "retry", "recovery", "dismissed")


class Reviewed(NamedTuple):
    """What is kept of an episode once its files are written."""

    entry: Entry
    record: Record
    """With only the columns that a comparison needs, so that thousands fit in memory."""
    doubt: Doubt
    thumbnails: Thumbnails
    """Empty where a monitor times the subgoals, so that none need be proposed."""


class _Media:
    """An episode's video, pictures and overlays, gathered as its frames pass."""

    def __init__(self, stem: Path) -> None:
        self.stem, self.video = stem, Video(stem.with_suffix(".mp4"))
        self.thumbnails, self.objects = Thumbnails(), HeatMapSampler()
        self.keyframes: dict[str, str] = {}
        self.alarms: dict[float, dict[str, str]] = {}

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

    def cameras(self, names: Sequence[str], recorded: Sequence[str]) -> list[Entry]:
        """Each camera in the video: the monitor's name for it, the recording's, and its place."""
        parts = zip(names, recorded, self.video.spans, strict=False)
        return [{"name": name, "recorded": own, "span": span} for name, own, span in parts]


def write_entry(
    folder: Path, scorer: Scorer | None, cameras: Sequence[str], numbered: tuple[int, Episode]
) -> Reviewed:
    """Write one episode's files into `folder`, and return its entry for the page's JSON.

    `scorer` replays the episode. With None, a log shows its own readings, and any other recording
    the video of its `cameras`, or of all.
    """
    number, episode = numbered
    source, media = episode.source, _Media(folder / str(number))
    if scorer:
        record, about = _replayed(scorer, episode, media)
    elif isinstance(source, log.Log):
        record, about = _logged(episode, source, media)
    else:
        record, about = _recorded(episode, cameras, media)
    # A script, because a page that is opened from a file may not fetch.
    overlays = {"objectMaps": media.objects.samples, "frameTimes": media.video.times}
    curves = json.dumps(_curves(record) | overlays, separators=(",", ":"))
    media.stem.with_suffix(".js").write_text(f"takeCurves({number}, {curves});\n")
    t, progress = record.frames["t"], record.frames["progress"]
    whole_file = (episode.unlabelled or episode).name == source.path.name
    entry = {
        "id": number,
        "name": episode.name,
        "tag": source.about["tag"] if isinstance(source, log.Log) else "",
        "content": checksum_of(source.path) if isinstance(source, log.Log) else record.fingerprint,
        # A file of many episodes changes as more are added to it.
        "checksum": checksum_of(source.path) if whole_file else "",
        "verdict": record.outcome,
        "score": record.score,
        "seconds": round(t[-1], 2),
        "done": record.done,
        "details": {e["cause"]: e.get("detail") for e in record.events if e["kind"] == _DONE},
        "levels": {name: np.interp(at, t, progress) for name, at in record.done.items()},
        "events": [_event(record, e, media) for e in record.events if e["kind"] in _SHOWN_EVENTS],
        "keyframes": media.keyframes,
        "spark": np.interp(np.linspace(0, t[-1], 24), t, progress).round(2).tolist(),
        "video": bool(media.video.spans),
        **about,
    }
    frames = {column: record.frames[column] for column in ("t", "progress", "subgoal")}
    brief = replace(record, frames=frames, signals={}, heat_maps=[])
    return Reviewed(entry, brief, doubt_of(record), media.thumbnails)


def _curves(record: Record) -> dict[str, Any]:
    count = len(record.frames["t"])
    kept = np.unique(np.linspace(0, count - 1, REVIEW.curve_points).round().astype(int))
    # A signal's point is the highest since the last one, so that no alarm's peak is skipped.
    since = np.append(0, kept[:-1] + 1)
    signals = {cause: np.maximum.reduceat(y, since).tolist() for cause, y in record.signals.items()}
    columns = "t", "progress", "success_probability"
    curves = {each: np.array(record.frames[each])[kept].round(3).tolist() for each in columns}
    return curves | {"signals": signals, "heatMaps": record.heat_maps}


def _event(record: Record, event: Entry, media: _Media) -> Entry:
    """The event with its pictures, and the most progress that its attempt had reached by then."""
    retries = [e["t"] for e in record.events if e["kind"] == "retry" and e["t"] < event["t"]]
    t, at = np.array(record.frames["t"]), round(event["t"], 2)
    attempt = (t <= event["t"]) & (t > max(retries, default=-np.inf) + REVIEW.retry_settling)
    reached = np.array(record.frames["progress"])[attempt].max(initial=0)
    pictures = media.alarms.get(at, {}) if event["kind"] in ALARMS else {}
    return {**event, "t": at, "progress": round(reached, 2), **pictures}


def _replayed(scorer: Scorer, episode: Episode, media: _Media) -> tuple[Record, Entry]:
    """The record and the page's details, from replaying the episode through a bundle."""
    monitor = scorer.monitor

    def frames() -> Iterator[Frame]:
        for frame in media.video.tee(scorer.frames(episode)):
            clip = monitor.alarm_clip
            yield frame
            media.objects.add(frame.t, monitor.object_maps, alarm=False)
            for each in monitor.milestones:
                if each.t == frame.t and (image := _ringed(monitor, frame, each)) is not None:
                    media.add_keyframe(monitor.subgoals, each.name, image)
            if monitor.alarm_clip and monitor.alarm_clip is not clip:
                views = monitor.alarm_clip[-1][1], monitor.nearest_demonstration
                seen, nearest = (None if v is None else np.hstack(list(v)) for v in views)
                media.add_alarm(round(frame.t, 6), seen=seen, nearest=nearest)

    record = scorer.record(episode, frames(), maps=True)
    levels = {each.name: each.progress for each in monitor.bundles[0].profile.subgoals}
    recorded = match_cameras(episode, monitor.cameras, scorer.cameras)
    return record, {
        "task": monitor.task,
        "subgoalNames": monitor.subgoals,
        "band": monitor.band,
        "monitored": True,
        "cameras": media.cameras(monitor.cameras, recorded),
        **({"levels": levels} if tuple(levels) == monitor.subgoals else {}),
    }


def _ringed(monitor: Monitor, frame: Frame, milestone: Milestone) -> Image | None:
    """The frame's picture, with a ring around the subgoal's result if that was seen."""
    place, images = milestone.place, dict(zip(monitor.cameras, frame.images, strict=True))
    image = images.get(place.camera if place else "", frame.images[0])
    if place is None or image is None:
        return image
    height, width = image.shape[:2]
    centre = round(place.x * width), round(place.y * height)
    return cv2.circle(image.copy(), centre, width // 12, REVIEW.ring, width // 120 + 1, cv2.LINE_AA)


def _recorded(episode: Episode, cameras: Sequence[str], media: _Media) -> tuple[Record, Entry]:
    """The record and the page's details of a recording that no monitor has seen."""
    cameras = episode.find_cameras(cameras) if cameras else episode.source.cameras
    fingerprint = Fingerprint()
    for frame in media.thumbnails.tee(media.video.tee(episode.frames(cameras))):
        fingerprint.add(frame.whole)
    record = Record(fingerprint=str(fingerprint))
    for t in (0.0, media.thumbnails.seconds):
        record.add(t, Reading(t))
    about = {"task": episode.task or "", "subgoalNames": (), "band": (), "monitored": False}
    return record, about | {"cameras": media.cameras(cameras, cameras)}


def _logged(episode: Episode, source: log.Log, media: _Media) -> tuple[Record, Entry]:
    """The record and the page's details, from the readings in a log."""
    record, about = logged_record(episode)
    topics = tuple[str, ...]()
    with suppress(RecordingError):  # A log may have no video.
        # As a plain bag, it has the frames of its pauses too.
        whole = replace(episode, source=Bag(source.path))
        frames = media.video.tee(whole.frames(topics := whole.source.cameras))
        deque(frames if about["subgoals"] else media.thumbnails.tee(frames), 0)
    seen, maps = {}, HeatMapSampler()
    messages = islice(log.read_topics(source.path, EVENTS, KEYFRAMES, CLIP), 1, None)
    for topic, t, message in within(episode, messages, about["since"]):
        if topic == KEYFRAMES and (name := message.header.frame_id) in about["subgoals"]:
            media.add_keyframe(about["subgoals"], name, decode(message, str(source.path)))
        elif topic == CLIP:
            seen[t] = message
    for alarm in (each for each in source.alarms() if episode.start <= each.t <= episode.end):
        t = alarm.t - episode.start
        image = decode(seen[t], str(source.path)) if t in seen else None
        media.add_alarm(t, seen=image, nearest=alarm.nearest)
        maps.add(t, alarm.heat_maps, alarm=True)
    record.heat_maps = [each | {"brief": True} for each in maps.samples]

    def names(topic_of: Mapping[str, str]) -> list[str]:
        return [next((n for n in topic_of if topic_of[n] == topic), topic) for topic in topics]

    monitored = names(compressed_topics(tuple(about["cameras"])))
    cameras = media.cameras(monitored, names(source.camera_topics)) if media.video.spans else []
    shared = {key: about[key] for key in ("task", "band", "monitored")}
    return record, shared | {"subgoalNames": about["subgoals"], "cameras": cameras}
