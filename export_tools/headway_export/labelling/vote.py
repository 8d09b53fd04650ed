"""Weighs the audited teachers' labels into one outcome and one curve for each episode."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from headway.core.arrays import Array
from headway.core.reading import Outcome
from headway.recordings.episode import Episode
from headway.recordings.truth import true_outcome
from headway_export.config import LABELLING
from headway_export.labelling.audit import Audit, in_order
from headway_export.labelling.pseudo_labels import PseudoLabels

log = logging.getLogger(__name__)

_CALLED = {"success": "Called a success", "failure": "Called a failure", "unknown": "In doubt"}


def voted_outcome(episode: Episode, audits: Sequence[Audit]) -> Outcome:
    """The vote on one episode. Each counts by its teacher's weight, and by its confidence."""
    votes, weights = [], []
    for each in audits:
        label = each.labels.get(episode)
        if label and each.success_weight and each.scale.ending(label.opinion) is not None:
            votes.append(each.scale.vote(label.opinion) * label.opinion.confidence)
            weights.append(each.success_weight)
    if not votes or abs(vote := np.average(votes, weights=weights)) < LABELLING.vote_margin:
        return "unknown"
    return "success" if vote > 0 else "failure"


def teachers_calls(episodes: Sequence[Episode], audits: Sequence[Audit]) -> dict[Episode, Outcome]:
    """The outcomes that are the teachers' to give. One that the data gives always stands."""
    if not any(each.success_weight for each in audits):
        return {}
    return {each: voted_outcome(each, audits) for each in episodes if true_outcome(each) is None}


def calls_in_words(calls: Mapping[Episode, Outcome]) -> list[str]:
    """Which episodes got which outcome, a line each, so that a person can check them."""
    return [
        f"{title} ({len(names)}): {', '.join(names)}"
        for outcome, title in _CALLED.items()
        if (names := [episode.name for episode, call in calls.items() if call == outcome])
    ]


def combine_labels(episodes: Sequence[Episode], audits: Sequence[Audit]) -> PseudoLabels:
    calls = teachers_calls(episodes, audits)
    if not calls and (unlabelled := sum(episode.outcome is None for episode in episodes)):
        log.warning(
            "No teacher can be trusted with outcomes, so the %d episode(s) without one are taken "
            "for successes. If some are failures, mark them in episodes.csv and train again.",
            unlabelled,
        )
    judged = {
        each: replace(each, outcome=calls[each], labelled_by="model") if each in calls else each
        for each in episodes
        if calls.get(each, each.outcome) != "unknown"
    }
    if unsure := len(episodes) - len(judged):
        log.warning("Leaving out %d episode(s) whose outcome is unknown or in doubt.", unsure)
    names, times = _subgoals(audits)
    return PseudoLabels(
        episodes=list(judged.values()),
        curves={new: curve for old, new in judged.items() if (curve := _curve(old, audits))},
        progress_weight=max(each.progress_weight for each in audits),
        subgoals=names,
        subgoal_times={new: times[old] for old, new in judged.items() if old in times},
    )


def _subgoals(audits: Sequence[Audit]) -> tuple[tuple[str, ...], dict[Episode, Array]]:
    """The names of the first teacher that has any, and those of its times that make sense."""
    if not (first := next((each for each in audits if each.subgoals), None)):
        return (), {}
    times = {}
    for episode, label in first.labels.items():
        marks = label.opinion.subgoals
        inner = list(marks.values())[:-1]
        if first.timed and tuple(marks) == first.subgoals and in_order(inner):
            times[episode] = np.array(inner)
    return first.subgoals, times


def _curve(episode: Episode, audits: Sequence[Audit]) -> tuple[Array, Array] | None:
    """Times, and the teachers' weighted mean progress at each, if any can be trusted with it."""
    sources = [
        (weight, label.t, each.scale.progress(label.opinion))
        for each in audits
        if (label := each.labels.get(episode))
        if label.opinion.progress and not label.opinion.abstention
        if (weight := each.progress_weight * label.opinion.confidence)
    ]
    if not sources:
        return None
    times = np.unique(np.concatenate([t for _, t, _ in sources]))
    curves = [np.interp(times, t, progress) for _, t, progress in sources]
    return times, np.average(curves, axis=0, weights=[weight for weight, _, _ in sources])
