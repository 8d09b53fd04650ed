"""Replays recorded episodes through the monitor, or through its network and tracker apart."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

from headway.core.arrays import Image
from headway.core.calibration import Trace, Versions
from headway.core.estimation.scene import Scene
from headway.core.observation import Evidence, Observation
from headway.core.profile import Profile
from headway.core.reading import Reading
from headway.core.tracker import Tracker
from headway.errors import HeadwayError
from headway.evaluation.attempts import AttemptFinder, Hindsight, is_whole, warn_of_hindsight
from headway.evaluation.pace import pace_of, warn_of_pace
from headway.recordings.episode import Episode, Frame, read_each
from headway.recordings.formats.log_replay import replayed_frames
from headway.runtime.backends.network import Network
from headway.runtime.bundle import Bundle
from headway.runtime.monitor import Monitor
from headway.runtime.observer import Observer


def match_cameras(
    episode: Episode, needed: Sequence[str], chosen: Sequence[str] = ()
) -> tuple[str, ...]:
    """The episode's cameras for those that a bundle needs: the user's choice, or else by name."""
    if chosen and len(chosen) != len(needed):
        raise HeadwayError(
            f"The bundle takes {len(needed)} camera(s): {', '.join(needed)}. "
            "Give --camera once for each, in that order."
        )
    if chosen:
        return episode.find_cameras(chosen)
    if len(needed) == 1 and needed[0] not in episode.source.cameras:
        return episode.find_cameras([])
    return episode.find_cameras(needed)


def replay(monitor: Monitor, frames: Iterable[Frame]) -> Iterator[tuple[float, Reading]]:
    """The reading that the monitor would have given at each frame, with its time."""
    monitor.reset()
    for t, images, joints in frames:
        yield t, monitor.step(dict(zip(monitor.cameras, images, strict=True)), t, joints)


class Fingerprint:
    """A digest of an episode's pixels, which survives renaming but not re-encoding."""

    def __init__(self) -> None:
        self._digest = hashlib.sha256()

    def add(self, images: Sequence[Image]) -> None:
        for image in images:
            self._digest.update(image[::8, ::8].tobytes())

    def __str__(self) -> str:
        return self._digest.hexdigest()[:16]


@dataclass(frozen=True)
class Observed:
    """An episode with the network's outputs, so that the tracker can be rerun cheaply."""

    episode: Episode
    cameras: tuple[str, ...]
    fingerprint: str
    trace: Trace


def observe_all(
    episodes: Iterable[Episode], chosen: Sequence[str], bundle: Bundle, network: Network
) -> Iterator[Observed]:
    def read(episode: Episode) -> Observed:
        cameras = match_cameras(episode, bundle.camera_names, chosen)
        return observe_episode(episode, cameras, bundle, network)

    paces, hindsights = [], []
    for observed in read_each(episodes, read):
        episode, trace = observed.episode, observed.trace
        stages = [(t, each.stage) for t, each in trace if isinstance(each, Evidence)]
        paces.append((episode, pace_of(stages, bundle.profile.band)))
        found = Hindsight() if is_whole(episode) else hindsight_of(bundle.profile, trace)
        hindsights.append((episode, found))
        yield replace(
            observed, trace=[each for each in trace if each[0] <= (found.reset_at or inf)]
        )
    warn_of_pace(paces)
    warn_of_hindsight(hindsights)


def hindsight_of(profile: Profile, trace: Trace) -> Hindsight:
    scene, attempts = Scene(profile), AttemptFinder()
    for (t, observation), reading in zip(trace, follow(profile, trace), strict=True):
        scene.update(observation, t)
        attempts.add(reading, scene)
    return attempts.found


def observe_episode(
    episode: Episode, cameras: tuple[str, ...], bundle: Bundle, network: Network
) -> Observed:
    fingerprint = Fingerprint()

    def frames() -> Iterator[Frame]:
        for frame in replayed_frames(episode, cameras, [bundle]):
            fingerprint.add(frame.whole)
            yield frame

    trace = observe(frames(), bundle, network)
    return Observed(episode, cameras, str(fingerprint), trace)


def versions(observed: Observed, bundle: Bundle, network: Network) -> Versions:
    """The episode's trace, and one more for the loss of each spare camera."""

    def without(lost: int) -> Iterator[Frame]:
        for frame in replayed_frames(observed.episode, observed.cameras, [bundle]):
            yield frame._replace(images=(*frame.images[:lost], None, *frame.images[lost + 1 :]))

    spares = [number for number, camera in enumerate(bundle.cameras) if camera.spare]
    return [observed.trace, *(observe(without(lost), bundle, network) for lost in spares)]


def observe(frames: Iterable[Frame], bundle: Bundle, network: Network) -> Trace:
    """Run the network on each frame whose time is later than the last one's."""
    observer = Observer(bundle, network)
    trace: list[tuple[float, Observation]] = []
    last = -inf
    for t, images, joints in frames:
        if t > last:
            observation, last = observer.observe(images, t, joints), t
            trace.append(
                (
                    t,
                    replace(observation, views=None)
                    if isinstance(observation, Evidence)
                    else observation,
                )
            )
    return trace


def follow(profile: Profile, trace: Trace) -> list[Reading]:
    """Run the tracker over the network's outputs."""
    tracker = Tracker(profile)
    return [tracker.step(observation, t) for t, observation in trace]
