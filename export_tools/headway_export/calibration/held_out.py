"""Replays each episode through the network and the memory bank that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rich.progress import Progress

from headway.core.calibration import Trace, Versions
from headway.evaluation.controls import make_controls
from headway.evaluation.metrics import Case
from headway.evaluation.replay import observe_episode, versions
from headway.recordings.episode import Episode
from headway.recordings.truth import is_monitors_word
from headway.runtime.backends.network import Network
from headway.runtime.bundle import Bundle
from headway.runtime.images import thumbnail
from headway.runtime.observer import evidence_of
from headway.runtime.start_view import median_view
from headway_export.config import CHECKS, SYNTHETIC
from headway_export.data.dataset import Dataset
from headway_export.data.demonstration import Demonstration, joints_of
from headway_export.features.splices import Splicer
from headway_export.heads.model import Model
from headway_export.parallel import run_all


@dataclass(frozen=True)
class HeldOut:
    """One episode as seen by a network that was not trained on it."""

    case: Case
    versions: Versions = ()
    """The traces that thresholds are fitted to. A failure has none: it is no false alarm."""
    synthetic_failure: Trace = ()
    """The trace of a success with its result painted out of the images."""
    monitors_word: bool = False
    """Whether only a monitor vouches for its outcome, so that it counts in no figure."""


def replay_held_out(
    data: Dataset, episodes: Sequence[Episode], model: Model, bar: Progress, *, adapted: bool
) -> list[HeldOut]:
    """Replay every episode that was trained on. An `adapted` bundle keeps its joints' bounds."""
    numbers, variation = model.episodes, model.memory_bank.variation

    def replay(number: int) -> HeldOut:
        demo, recording = data.demos[number], data.recordings[number]
        network = model.held_out(number, data.bundle.size)
        others = [data.demos[n] for n in numbers if n != number]
        joints = data.bundle.joints if adapted else joints_of(others)
        start = median_view([other.views[0] for other in others if not other.failed])
        bundle = replace(data.bundle, joints=joints, start_view=start, variation=variation)
        episode = episodes[recording.index]
        observed = observe_episode(episode, recording.cameras, bundle, network)
        if demo.failed:
            case = Case(recording.name, observed.trace, None, episode.onset, episode.false_alarms)
            return HeldOut(case, monitors_word=is_monitors_word(episode))
        controls = make_controls(observed, bundle, network, CHECKS.held_frames)
        return HeldOut(
            Case(recording.name, observed.trace, controls),
            versions(observed, bundle, network),
            _observe_synthetic_failure(demo, observed.trace, bundle, network),
            is_monitors_word(episode),
        )

    return run_all(replay, numbers, bar, "Replaying")


def _observe_synthetic_failure(
    demo: Demonstration, trace: Trace, bundle: Bundle, network: Network
) -> Trace:
    """The trace of a failure that tests whether the network looks at the result.

    The arm ends as it did, but in each camera the place of the result stays as it began.
    """
    first, splicer = int((demo.progress >= SYNTHETIC.spliced_from).argmax()), Splicer(demo)
    places = [(n, *divmod(int(m.argmax()), len(m))) for n, m in enumerate(splicer.lasting)]
    made = [(t, seen) for t, seen in trace if t < demo.times[first]]
    for t, views in zip(demo.times[first:], demo.views[first:], strict=True):
        for place in places:
            views = splicer.splice(views, demo.views[0], place)
        seen = evidence_of(network(views), views, thumbnail(views), bundle)
        made.append((t, replace(seen, views=None)))
    return made
