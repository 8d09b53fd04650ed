"""Labelled runs as episodes to learn from, and how a bundle does on such episodes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from headway.core.arrays import levels
from headway.core.calibration import Trace
from headway.core.observation import Evidence
from headway.core.profile import Profile
from headway.core.reading import Reading
from headway.core.status import ALARMS
from headway.evaluation.metrics import basic_verdict
from headway.recordings.config import RECORDING
from headway.runtime.backends.network import Network
from headway.runtime.bundle import Bundle
from headway.runtime.images import thumbnail
from headway.runtime.observer import EVERYWHERE, evidence_of
from headway_export.config import DATA, REFINING
from headway_export.data.demonstration import Demonstration, labelled
from headway_export.data.time_warping import matched_levels
from headway_export.hindsight.runs import Run
from headway_export.hindsight.teacher import RunLabel
from headway_export.refining.training_set import Judgement, StoredEpisode, TrainingSet


def as_episode(label: RunLabel, profile: Profile) -> StoredEpisode:
    """Its fold is still to be chosen. A run of unknown outcome is only replayed, as a failure."""
    run, episode = label.run, label.episode
    episode = episode if label.outcome == "success" else replace(episode, outcome="failure")
    demo = labelled(run.samples, replace(run.stats, episode=episode), profile.subgoals)
    demo = demo if demo.failed else _aligned(demo, run, profile)
    readings = run.readings
    if label.abstention:  # An alarm that it ends with could well come just after its end next time.
        readings = [
            e for e in readings if e.t <= max(readings[-1].t - REFINING.same_time, readings[0].t)
        ]
    judgement = judge(episode.name, demo, readings, episode.onset, episode.false_alarms)
    return StoredEpisode(
        *(episode.name, run.stats.fingerprint, demo, episode.onset, -1, judgement),
        model_labelled=label.model_labelled,
    )


def _aligned(demo: Demonstration, run: Run, profile: Profile) -> Demonstration:
    """The success with the progress that the bundle finds in hindsight, held to any marks.

    A policy hesitates and tries again, so its time says little about its stage.
    """
    steps = levels(DATA.warping_steps)
    seen = [each.progress for _, each in run.trace if isinstance(each, Evidence)]
    nearest = (seen[n] for n in np.abs(demo.progress - steps[:, None]).argmin(axis=1))
    fits = np.array([np.interp(steps, levels(len(each)), each / each.max()) for each in nearest])
    matched = matched_levels(1 - fits)
    matched[[0, -1]] = 0, 1
    progress = np.interp(demo.progress, steps, matched + 1e-6 * (steps - 1) * (steps > 0))
    marks = {} if run.episode.marked_by == "monitor" else dict(run.episode.subgoals)
    found, wanted = [0.0], [0.0]
    for subgoal in profile.subgoals[:-1]:
        at = float(np.interp(marks.get(subgoal.name, 0.0), demo.times, progress))
        if found[-1] < at < 1:
            found.append(at)
            wanted.append(subgoal.progress)
    return replace(demo, progress=np.interp(progress, [*found, 1], [*wanted, 1]))


def placed(
    episodes: Sequence[StoredEpisode], known: TrainingSet, folds: int
) -> dict[int, StoredEpisode]:
    """Number the episodes, and give each a fold. A known episode keeps both."""
    numbers = {episode.fingerprint: number for number, episode in known.episodes.items()}
    sizes = Counter((episode.demo.failed, episode.fold) for episode in known.episodes.values())
    new: dict[int, StoredEpisode] = {}
    for each in episodes:
        if (number := numbers.get(each.fingerprint)) is not None:
            # The old bundle has seen it, so only its held-out judgement is fair.
            twin = known.episodes[number]
            judgement = twin.judgement if twin.demo.failed == each.demo.failed else each.judgement
            new[number] = replace(each, fold=twin.fold, judgement=judgement)
        else:
            _, fold = min((sizes[each.demo.failed, fold], fold) for fold in range(folds))
            sizes[each.demo.failed, fold] += 1
            new[max([*known.episodes, *new]) + 1] = replace(each, fold=fold)
    return new


def within_budget(episodes: dict[int, StoredEpisode]) -> set[int]:
    """The episodes to learn and store: all that a person labelled, and some of the others.

    Successes and failures take turns. Of each, the bundle's mistakes come first, then the newest.
    """
    ranked = sorted(episodes, key=lambda n: (not episodes[n].mistakes, -n))
    labelled_by_model = [number for number in ranked if episodes[number].model_labelled]
    kinds = ([n for n in labelled_by_model if episodes[n].demo.failed == f] for f in (True, False))
    kept, images = set(episodes) - set(labelled_by_model), 0
    for number in (n for n in chain.from_iterable(zip_longest(*kinds)) if n is not None):
        frames, cameras = episodes[number].demo.views.shape[:2]
        images += cameras * (frames + REFINING.new_examples)
        kept |= {number} if images <= REFINING.model_labelled_images else set()
    return kept


def judge(
    name: str,
    demo: Demonstration,
    readings: Sequence[Reading],
    onset: float | None,
    false_alarms: Sequence[float],
) -> Judgement:
    """A robot at rest is sampled sparsely, so an alarm may come well after its mark as false."""
    alarms = [event.t for each in readings for event in each.events if event.kind in ALARMS]
    lead, lag = RECORDING.same_alarm, DATA.idle_frames * np.diff(demo.times).max(initial=0)
    marks = [next((t for t in alarms if -lead <= t - mark <= lag), mark) for mark in false_alarms]
    truth = "failure" if demo.failed else "success"
    return Judgement.of(basic_verdict(name, truth, readings, onset, marks))


def trace_of(
    demo: Demonstration, bundle: Bundle, network: Network, lost: Sequence[int] = ()
) -> Trace:
    """The evidence in an episode's sampled frames. `lost` numbers the cameras to do without."""
    trace: list[tuple[float, Evidence]] = []
    unseen = dict.fromkeys(lost, EVERYWHERE)
    for number, (t, views) in enumerate(zip(demo.times, demo.views.copy(), strict=True)):
        views[list(lost)] = 0
        state = demo.joints[number] if demo.joints else None
        seen = evidence_of(network(views), views, thumbnail(views), bundle, state, unseen)
        trace.append((t, replace(seen, views=None)))
    return trace
