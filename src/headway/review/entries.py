"""One episode's entry in the page, with its video, curve and keyframes in files beside it."""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from headway.errors import RecordingError
from headway.evaluation.record import Record, record_of
from headway.evaluation.scoring import Scorer
from headway.recordings import log
from headway.recordings.bag import Bag
from headway.recordings.encodings import decode
from headway.recordings.episode import Episode, Frame
from headway.recordings.log_format import EVENTS, KEYFRAMES, STATE
from headway.review.film import filming, save_still

POINTS = 1200
Entry = dict[str, Any]
_SHOWN = (
    "stall",
    "failure",
    "blind",
    "success",
    "subgoal_undone",
    "retry",
    "recovery",
    "dismissed",
)


@dataclass(frozen=True)
class Entries:
    folder: Path
    scorer: Scorer | None

    def __call__(self, numbered: tuple[int, Episode]) -> Entry:
        number, episode = numbered
        stem = self.folder / str(number)
        record, about = (
            _replayed(self.scorer, episode, stem) if self.scorer else _logged(episode, stem)
        )
        t, progress = np.array(record.frames["t"]), np.array(record.frames["progress"])
        kept = np.unique(np.linspace(0, len(t) - 1, POINTS).round().astype(int))
        curve = json.dumps(
            {"t": t[kept].round(3).tolist(), "progress": progress[kept].round(3).tolist()}
        )
        # A script, because a page that is opened from a file may not fetch.
        stem.with_suffix(".js").write_text(f"takeCurve({number}, {curve});\n")
        return {
            **about,
            "id": number,
            "name": episode.name,
            "verdict": record.outcome,
            "score": record.score,
            "seconds": round(t[-1], 2),
            "progress": round(progress[-1], 2),
            "validStart": record.valid_start,
            "done": record.done,
            "events": [_event(record, event) for event in record.events if event["kind"] in _SHOWN],
            "spark": np.interp(np.linspace(0, t[-1], 24), t, progress).round(2).tolist(),
            "video": stem.with_suffix(".mp4").exists(),
        }


def _event(record: Record, event: Entry) -> Entry:
    """With the furthest that the attempt had come, which is where it went wrong."""
    retries = [e["t"] for e in record.events if e["kind"] == "retry" and e["t"] < event["t"]]
    t = np.array(record.frames["t"])
    attempt = (t <= event["t"]) & (t > max(retries) + 0.5 if retries else True)
    reached = np.array(record.frames["progress"])[attempt].max(initial=0)
    return {**event, "t": round(event["t"], 2), "progress": round(reached, 2)}


def _replayed(scorer: Scorer, episode: Episode, stem: Path) -> tuple[Record, Entry]:
    monitor, saved = scorer.monitor, {}

    def frames() -> Iterator[Frame]:
        for frame in filming(scorer.frames(episode), stem.with_suffix(".mp4")):
            yield frame
            for each in monitor.milestones:
                if each.t == frame.t and (image := frame.images[0]) is not None:
                    saved[each.name] = _keyframe(stem, monitor.subgoals.index(each.name), image)

    record = record_of(monitor, frames())
    about = {"task": monitor.task, "subgoals": monitor.subgoals, "band": monitor.band}
    logged = (
        next(log.read_topics(episode.source.path))[1] if isinstance(episode.source, log.Log) else {}
    )
    return record, {**about, "tag": logged.get("tag", ""), "keyframes": saved, "monitored": True}


def _logged(episode: Episode, stem: Path) -> tuple[Record, Entry]:
    path = episode.source.path
    if path.is_file() and not path.stat().st_size:
        raise RecordingError(f"{path} is empty. Copy it again, or remove it.")
    if not (path.is_file() and log.is_log(path)):
        raise RecordingError(
            f"{path} is not one of Headway's logs. Name a bundle first: headway review BUNDLE DATA."
        )
    messages = log.read_topics(path, STATE, EVENTS, KEYFRAMES)
    _, about = next(messages, ("", Entry()))
    record, events, saved, last = Record(), [], {}, None
    for topic, message in messages:
        if topic == STATE:
            record.add(max((last := message).elapsed - about["since"], 0.0), message)
        elif topic == EVENTS:
            events.append(message)
        elif (name := message.header.frame_id) in about["subgoals"]:
            saved[name] = _keyframe(stem, about["subgoals"].index(name), decode(message, str(path)))
    if last is None:
        raise RecordingError(f"{path} holds no frame's reading. Its episode ended at once.")
    outcome, by = log.verdict(about, events)
    if by == "person" and about["monitored"]:
        outcome = "unknown" if last.blind else "success" if last.succeeded else "failure"
    record.outcome = (outcome or "unknown") if about["monitored"] else "unknown"
    record.valid_start = all(event.kind != "invalid_start" for event in events)
    record.events = [
        {
            "t": max(e.elapsed - about["since"], 0),
            "kind": e.kind,
            "cause": e.cause,
            "detail": e.detail,
        }
        for e in events
    ]
    with suppress(RecordingError):  # A log may have no video.
        whole = Episode(episode.name, Bag(path))
        deque(filming(whole.frames(whole.source.cameras), stem.with_suffix(".mp4")), 0)
    shared = {key: about[key] for key in ("task", "tag", "subgoals", "band", "monitored")}
    return record, {**shared, "keyframes": saved}


def _keyframe(stem: Path, subgoal: int, image: Any) -> str:
    save_still(path := stem.with_name(f"{stem.name}-{subgoal}.jpg"), image)
    return path.name
