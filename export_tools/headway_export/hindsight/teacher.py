"""Labels finished runs by the known ones, by one another, and by others' opinions of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from headway.core.profile import Profile
from headway.core.reading import Outcome, Reading
from headway.recordings.episode import Episode
from headway.recordings.formats.log import Log
from headway.recordings.truth import is_confirmed
from headway_export.config import HINDSIGHT
from headway_export.data.episode_stats import EpisodeStats
from headway_export.hindsight.course import (
    ObjectState,
    Onset,
    find_object,
    find_onset,
)
from headway_export.hindsight.endings import Ending
from headway_export.hindsight.outcomes import failure_odds, students_odds
from headway_export.hindsight.runs import Run

CUT_SHORT, IN_DOUBT, NO_SUCCESS = "cut short", "in doubt", "no run plainly succeeds"


class Known(NamedTuple):
    """An episode that a bundle has learned from."""

    ending: Ending
    failed: bool
    model_labelled: bool


@dataclass(frozen=True)
class RunLabel:
    """The teacher's word on one run, or a person's where there is one."""

    run: Run
    outcome: Outcome
    failed: float
    """The probability that it ends in a failure."""
    abstention: str = ""
    """Why the outcome is unknown."""
    onset: Onset | None = None
    object: ObjectState | None = None

    @property
    def model_labelled(self) -> bool:
        return not is_confirmed(self.run.episode)

    @property
    def confidence(self) -> float:
        return max(self.failed, 1 - self.failed)

    @property
    def episode(self) -> Episode:
        """The run's episode with this label."""
        episode = self.run.episode
        if self.model_labelled:
            episode = replace(episode, outcome=self.outcome, labelled_by="model")
        return replace(episode, onset=self.onset.t) if self.onset else episode


def label_runs(
    runs: Sequence[Run],
    known: Sequence[Known],
    profile: Profile,
    votes: Mapping[Episode, Outcome] | None = None,
) -> list[RunLabel]:
    """`profile` is that of the bundle that read the runs. `votes` are other teachers' outcomes."""
    given = [r.episode.outcome == "failure" if is_confirmed(r.episode) else np.nan for r in runs]
    signs = [{"success": -1, "failure": 1}.get((votes or {}).get(r.episode, ""), 0) for r in runs]
    opinions = [_bundles_odds(run) for run in runs] + HINDSIGHT.vote * np.array(signs)
    odds = failure_odds(
        [*(run.ending for run in runs), *(each.ending for each in known)],
        np.array([*given, *(np.nan if each.model_labelled else each.failed for each in known)]),
        np.append(opinions, [HINDSIGHT.vote * (2 * each.failed - 1) for each in known]),
    )
    labels = list(map(_label, runs, odds.failed.tolist(), odds.sure, [profile] * len(runs)))
    # Another policy or day may end all its runs in another way, and be right.
    if not any(each.outcome == "success" for each in labels):
        labels = [_unknown(e, NO_SUCCESS) if e.outcome == "failure" else e for e in labels]
    good = [each.run.shares for each in labels if each.outcome == "success"]
    usual = float(np.quantile(np.concatenate(good or [np.zeros(1)]), HINDSIGHT.usual_share))
    return [_with_course(e, profile, usual) if e.outcome == "failure" else e for e in labels]


def share_failed(labels: Sequence[RunLabel]) -> float:
    """The estimated share of failures among the runs that went on to their ends."""
    return float(np.mean([e.failed for e in labels if e.abstention != CUT_SHORT] or [np.nan]))


def most_in_doubt(labels: Sequence[RunLabel]) -> list[RunLabel]:
    """The runs whose labels would help most: the teacher is unsure, or overrules the bundle."""

    def doubt(label: RunLabel) -> float:
        overruled = (_bundles_odds(label.run) > 0) != (label.outcome == "failure")
        return 1 - label.confidence + (1.0 if label.abstention else overruled / 2)

    unlabelled = sorted((each for each in labels if each.model_labelled), key=doubt, reverse=True)
    return unlabelled[: HINDSIGHT.asked]


def was_cut_short(stats: EpisodeStats, profile: Profile, readings: Sequence[Reading] = ()) -> bool:
    """Whether it was helped, or stopped before it had the time to finish.

    After a logged alarm, that time counts from the alarm, which may have been a false one.
    """
    episode, log, since, progress = stats.episode, stats.episode.source, 0.0, 0.0
    if isinstance(log, Log):
        alarms = [t for t in log.alarm_times if episode.start <= t < episode.end]
        helped = (t for t, _ in (*log.recoveries, *(log.pauses if alarms else ())))
        if any(min(alarms, default=episode.start) <= t < episode.end for t in helped):
            return True
        if log.interrupted and episode.end == np.inf:
            return True
        if alarms:
            since = log.clock(alarms[0]) - log.clock(episode.start)
            earlier = (each for each in readings if each.t <= since)
            progress = max((each.progress or 0.0 for each in earlier), default=0.0)
    needed = HINDSIGHT.quickest * (1 - progress) * profile.duration
    return stats.length - since < max(needed, HINDSIGHT.reaction)


def _bundles_odds(run: Run) -> float:
    readings = run.readings[-HINDSIGHT.last_frames :]
    return students_odds(max(each.success_probability for each in readings))


def _label(run: Run, failed: float, sure: bool, profile: Profile) -> RunLabel:
    if is_confirmed(run.episode):
        assert run.episode.outcome is not None
        return RunLabel(run, run.episode.outcome, float(run.episode.outcome == "failure"))
    label = RunLabel(run, "failure" if failed > 0.5 else "success", failed)
    if (failed > 0.5 or _was_helped(run.episode)) and was_cut_short(
        run.stats, profile, run.readings
    ):
        return _unknown(label, CUT_SHORT)
    return label if sure else _unknown(label, IN_DOUBT)


def _was_helped(episode: Episode) -> bool:
    return isinstance(log := episode.source, Log) and bool(log.recoveries or log.pauses)


def _unknown(label: RunLabel, why: str) -> RunLabel:
    return replace(label, outcome="unknown", abstention=why) if label.model_labelled else label


def _with_course(label: RunLabel, profile: Profile, usual: float) -> RunLabel:
    episode, trace = label.run.episode, label.run.trace
    if episode.onset is None:
        onset = find_onset(label.run.shares, np.array(label.run.samples.times), usual)
    else:
        onset = Onset(episode.onset, 1.0)
    # The signals are known to be wrong about a run with a false alarm.
    doubted = episode.onset is None and bool(episode.false_alarms)
    state = find_object(profile, trace)
    return replace(
        label,
        onset=None if doubted or onset.confidence < HINDSIGHT.least_confidence else onset,
        object=state if state and state.confidence >= HINDSIGHT.least_confidence else None,
    )
