"""The steps of a log as its monitor got them, with those at which a camera gave nothing."""

from collections.abc import Callable, Iterator, Sequence
from heapq import merge
from typing import Any

from headway.core.config import BLINDNESS
from headway.logs.log_format import EVENTS, STATE
from headway.recordings.episode import Episode, Frame
from headway.recordings.formats.log import ROUNDING, Log
from headway.recordings.formats.log_messages import read_topics
from headway.runtime.backends.graphs import MODEL
from headway.runtime.bundle import Bundle

_STEP, _JOINTS = -1, -2
"""What a logged value is, if not the image of a camera, which goes by its number."""


def replayed_frames(
    episode: Episode,
    cameras: Sequence[str],
    bundles: Sequence[Bundle],
    is_blind: Callable[[], bool] = lambda: False,
) -> Iterator[Frame]:
    """The frames to give the monitor of `bundles`. `is_blind` tells of that monitor's last step.

    A camera that stops leaves nothing in its topic. A log's readings show that time went on.
    """
    log, joints = episode.source, any(bundle.joints for bundle in bundles)
    if not isinstance(log, Log) or episode.fps:
        yield from episode.frames(cameras, joints=joints)
        return
    steps, ending = _blind_steps(episode, log)
    origin, last, waiting = None, None, list[Frame]()
    for frame in _merged(episode, log, cameras, steps, joints=joints):
        waiting.append(frame)
        if any(image is not None for image in frame.images):
            if origin is None:
                origin, waiting = episode.start if episode.timed_from_start else frame.t, [frame]
            yield from (last := each._replace(t=each.t - origin) for each in waiting)
            waiting = []
    if ending:
        origin = episode.start if origin is None else origin
        yield from (last := each._replace(t=each.t - origin) for each in waiting)
    if last is None:
        raise episode.no_frames(cameras)
    # Fewer frames, or their compression, can hide what blinded the monitor at the very end.
    lost = ending == "absent" and len(cameras) == len(log.cameras)
    if ending and (lost or _see_alike(bundles, log)) and not is_blind():
        yield Frame(last.t + BLINDNESS.grace + ROUNDING, (None,) * len(cameras))


def blind_ending(episode: Episode) -> str:
    """Why a log's monitor was blind at the episode's end, or "" if it was not or this is no log."""
    return _blind_steps(episode, episode.source)[1] if isinstance(episode.source, Log) else ""


def _blind_steps(episode: Episode, log: Log) -> tuple[list[float], str]:
    """The times at which a camera was absent, and the cause if the episode ends blind.

    Such an episode's last step is among the times.
    """
    steps, ending, last = [], "", 0.0
    for topic, message in read_topics(log.path, STATE, EVENTS):
        if topic not in (STATE, EVENTS):
            continue
        t = message.elapsed - log.about["since"]
        if not episode.start <= t < episode.end:
            continue
        if topic == STATE:
            ending, last = message.cause if message.blind else "", t
            if ending == "absent" and not message.paused:
                steps.append(t)
        elif (message.kind, message.cause) == ("stop", "monitor_error"):
            ending = message.cause
    return [log.clock(t) for t in steps + [last] * bool(ending)], ending


def _merged(
    episode: Episode, log: Log, cameras: Sequence[str], steps: list[float], *, joints: bool
) -> Iterator[Frame]:
    """A frame for each of `steps`, and for each step at which any camera was logged."""

    def tagged(tag: int, stream: Iterator[tuple[float, Any]]) -> Iterator[tuple[float, int, Any]]:
        return ((t, tag, value) for t, value in stream)

    span = episode.start, episode.end
    streams = [tagged(number, log.stream(name, *span)) for number, name in enumerate(cameras)]
    streams += [tagged(_JOINTS, log.joints(*span) if joints else iter(()))]
    streams += [((t, _STEP, None) for t in steps)]
    now, values = 0.0, dict[int, Any]()

    def frame() -> Iterator[Frame]:
        if values.keys() - {_JOINTS}:
            yield Frame(now, tuple(map(values.get, range(len(cameras)))), values.get(_JOINTS))

    for t, tag, value in merge(*streams, key=lambda each: each[0]):
        if not values or t > now + ROUNDING:
            yield from frame()
            now, values = t, {}
        values[tag] = value
    yield from frame()


def _see_alike(bundles: Sequence[Bundle], log: Log) -> bool:
    """Whether these bundles go blind where the log's did. Others may see what those could not."""
    own = [(b.checksums.get(MODEL), b.frozen_after, b.profile.thresholds.novelty) for b in bundles]
    logged = log.about["bundles"]
    return own == [(b["model"], b["frozen_after"], b["thresholds"]["novelty"]) for b in logged]
