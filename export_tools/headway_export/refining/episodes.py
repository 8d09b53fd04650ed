"""Labelled runs as episodes: which are learned from, and how a bundle does on each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest

import numpy as np

from headway.core.arrays import levels
from headway.core.observation import Evidence
from headway.core.profile import Profile
from headway.core.reading import Reading
from headway.core.status import ALARMS
from headway.core.time_warping import matched_levels
from headway.evaluation.metrics import basic_verdict
from headway.recordings.config import RECORDING
from headway.recordings.truth import is_monitors_word, marks_of
from headway_export.config import DATA, REFINING
from headway_export.data.demonstration import Demonstration, labelled
from headway_export.hindsight.runs import Run
from headway_export.hindsight.teacher import RunLabel
from headway_export.training_set import Judgement, StoredEpisode, TrainingSet


@dataclass(frozen=True)
class Split:
    """The stored and the new episodes by their numbers, each with the old bundle's judgement."""

    episodes: Mapping[int, StoredEpisode]
    labels: Mapping[int, RunLabel]
    """Those of the new ones."""
    learned: set[int]
    """The others are only replayed."""

    @classmethod
    def of(
        cls, labels: Sequence[RunLabel], known: TrainingSet, folds: int, profile: Profile
    ) -> "Split":
        replayed = [each for each in labels if not each.abstention or each.failed > 0.5]
        new = placed([as_episode(each, profile) for each in replayed], known, folds)
        own, every = dict(zip(new, replayed, strict=True)), {**known.episodes, **new}
        learned = within_budget(
            {n: each for n, each in every.items() if not (n in own and own[n].abstention)}
        )
        return cls({n: each for n, each in every.items() if n in learned or n in new}, own, learned)

    @cached_property
    def fresh(self) -> dict[int, StoredEpisode]:
        """The new ones that are learned."""
        return {number: self.episodes[number] for number in self.labels if number in self.learned}

    @cached_property
    def successes(self) -> list[int]:
        return sorted(number for number, each in self.episodes.items() if not each.demo.failed)

    @property
    def unlabelled(self) -> list[int]:
        """The likely failures that the teacher could not label."""
        return [number for number, label in self.labels.items() if label.abstention]

    def judged(self, *, promised: bool) -> list[int]:
        """Those that a figure may rest on. Unless a rate was `promised`, no stored one is."""

        def counts(label: RunLabel | None) -> bool:
            return (
                promised
                if label is None
                else not (label.abstention or is_monitors_word(label.episode))
            )

        return [number for number in sorted(self.episodes) if counts(self.labels.get(number))]

    def judged_anew(self, number: int, readings: Sequence[Reading]) -> StoredEpisode:
        own, label = self.episodes[number], self.labels.get(number)
        false_alarms = label.episode.false_alarms if label else ()
        return replace(own, judgement=judge(own.name, own.demo, readings, own.onset, false_alarms))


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
    matched = matched_levels(1 - fits, DATA.warping_penalty)
    matched[[0, -1]] = 0, 1
    progress = np.interp(demo.progress, steps, matched + 1e-6 * (steps - 1) * (steps > 0))
    marks = dict(marks_of(run.episode))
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
