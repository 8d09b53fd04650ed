"""Combines the audited teachers' labels into the pseudo-labels that training learns from."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from headway.core.arrays import Array
from headway.core.reading import Outcome
from headway.recordings.episode import Episode
from headway.recordings.truth import true_outcome
from headway_export.config import LABELLING
from headway_export.labelling.audit import Audit, audit, in_order
from headway_export.labelling.labels import Label

log = logging.getLogger(__name__)


TeacherLabels = tuple[str, Mapping[Episode, Label]]
"""A teacher's name, and its labels."""
_CALLED: dict[Outcome, str] = {
    "success": "Called a success",
    "failure": "Called a failure",
    "unknown": "In doubt",
}


@dataclass(frozen=True)
class PseudoLabels:
    """The episodes to train on, with any outcomes, progress and subgoals that teachers gave."""

    episodes: Sequence[Episode] = ()
    """The episodes to train on, with their outcomes. The mappings below are keyed by these."""
    audits: Sequence[Audit] = ()
    decided: Mapping[Outcome, Sequence[str]] = field(default_factory=dict)
    """For each outcome, the names of the episodes that the teachers gave it to."""
    curves: Mapping[Episode, tuple[Array, Array]] = field(default_factory=dict)
    """For each episode, some times and the teachers' progress at each."""
    subgoals: tuple[str, ...] = ()
    subgoal_times: Mapping[Episode, Array] = field(default_factory=dict)
    """For each episode, the times of all subgoals but the last."""

    @property
    def progress_weight(self) -> float:
        return max((each.progress_weight for each in self.audits), default=0.0)

    @property
    def summary(self) -> str:
        """In words, how many outcomes are the teachers'."""
        if not self.decided:
            return "No outcome is a teacher's."
        good, bad, unsure = (len(self.decided.get(outcome, ())) for outcome in _CALLED)
        return (
            f"{good} success(es) and {bad} failure(s) are model-labelled, and {unsure} episode(s) "
            "were left out as unsure. The figures and the false-alarm rate take those labels for "
            "true: check the bundle with `headway eval` on outcomes that you know."
        )


def audit_teachers(
    teacher_labels: Sequence[TeacherLabels],
) -> list[tuple[Audit, Mapping[Episode, Label]]]:
    audited = [
        (audit(name, list(labels.values()), list(map(true_outcome, labels))), labels)
        for name, labels in teacher_labels
    ]
    for each, _ in audited:
        if each.dropped:
            log.warning("Dropping the teacher %s: %s.", each.teacher, each.problem)
    return audited


def combine_labels(
    episodes: Sequence[Episode], teacher_labels: Sequence[TeacherLabels]
) -> PseudoLabels:
    """Audit each teacher, and weigh their labels. An outcome that the data gives always stands."""
    audited = audit_teachers(teacher_labels)
    trusted = any(each.success_weight for each, _ in audited)
    if not trusted and (unlabelled := sum(episode.outcome is None for episode in episodes)):
        log.warning(
            "No teacher can be trusted with outcomes, so the %d episode(s) without one are taken "
            "for successes. If some are failures, mark them in episodes.csv and train again.",
            unlabelled,
        )
    subgoal_audit, subgoal_labels = next(
        ((a, labels) for a, labels in audited if a.subgoals), (None, {})
    )
    kept, decided, curves, times = [], dict[Outcome, list[str]](), {}, {}
    for episode in episodes:
        labelled = [(each, labels[episode]) for each, labels in audited if episode in labels]
        judged = episode
        if trusted and true_outcome(episode) is None:
            decided.setdefault(outcome := voted_outcome(labelled), []).append(episode.name)
            judged = replace(episode, outcome=outcome, labelled_by="model")
        if judged.outcome == "unknown":
            continue
        kept.append(judged)
        if curve := _curve(labelled):
            curves[judged] = curve
        if subgoal_audit and subgoal_audit.timed and episode in subgoal_labels:
            marks = subgoal_labels[episode].opinion.subgoals
            if tuple(marks) == subgoal_audit.subgoals and in_order(
                inner := list(marks.values())[:-1]
            ):
                times[judged] = np.array(inner)
    if unsure := len(episodes) - len(kept):
        log.warning("Leaving out %d episode(s) whose outcome is unknown or in doubt.", unsure)
    names = subgoal_audit.subgoals if subgoal_audit else ()
    return PseudoLabels(kept, [each for each, _ in audited], decided, curves, names, times)


def calls_in_words(decided: Mapping[Outcome, Sequence[str]]) -> list[str]:
    """Which episodes got which outcome, a line each, so that a person can check them."""
    return [
        f"{title} ({len(names)}): {', '.join(names)}"
        for outcome, title in _CALLED.items()
        if (names := decided.get(outcome))
    ]


def voted_outcome(labelled: Sequence[tuple[Audit, Label]]) -> Outcome:
    """The teachers' weighted vote on one episode."""
    voters = [
        (each.success_weight, each.scale.vote(label.opinion) * label.opinion.confidence)
        for each, label in labelled
        if each.success_weight and each.scale.ending(label.opinion) is not None
    ]
    vote = np.average([v for _, v in voters], weights=[w for w, _ in voters]) if voters else 0
    return (
        "success"
        if vote >= LABELLING.vote_margin
        else "failure"
        if vote <= -LABELLING.vote_margin
        else "unknown"
    )


def _curve(labelled: Sequence[tuple[Audit, Label]]) -> tuple[Array, Array] | None:
    """Times, and the teachers' weighted mean progress at each, if any can be trusted with it."""
    sources = [
        (weight, label.t, each.scale.progress(label.opinion))
        for each, label in labelled
        if label.opinion.progress and not label.opinion.abstention
        if (weight := each.progress_weight * label.opinion.confidence)
    ]
    if not sources:
        return None
    times = np.unique(np.concatenate([t for _, t, _ in sources]))
    curves = [np.interp(times, t, progress) for _, t, progress in sources]
    return times, np.average(curves, axis=0, weights=[weight for weight, _, _ in sources])
