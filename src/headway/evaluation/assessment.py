"""Evaluates a bundle, and the clock baseline beside it, on episodes of known outcome."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from headway.evaluation.controls import make_controls
from headway.evaluation.metrics import Case, Verdict, clock, judge
from headway.evaluation.replay import Observed, follow, observe_all
from headway.evaluation.subgoal_errors import SubgoalErrors, episode_errors, subgoal_errors
from headway.recordings.episode import Episode
from headway.recordings.truth import marks_of, warn_of_no_outcome
from headway.runtime.backends.network import Network
from headway.runtime.bundle import Bundle

log = logging.getLogger(__name__)


@dataclass
class Assessment:
    """The verdicts of a bundle and of the clock, and how many episodes it was trained on."""

    verdicts: list[Verdict] = field(default_factory=list)
    clock: list[Verdict] = field(default_factory=list)
    trained_on: int = 0
    wrong: list[Episode] = field(default_factory=list)
    """The episodes in which the bundle made a mistake."""
    subgoals: list[SubgoalErrors] = field(default_factory=list)


def assess(
    episodes: Iterable[Episode], cameras: Sequence[str], bundle: Bundle, network: Network
) -> Assessment:
    result, read, errors = Assessment(), [], []
    late: list[Observed] = []
    for observed in observe_all(episodes, cameras, bundle, network):
        failed = observed.episode.outcome == "failure"
        controls = None if failed else make_controls(observed, bundle, network)
        read.append(episode := observed.episode)
        case = Case(episode.name, observed.trace, controls, episode.onset, episode.false_alarms)
        if case.onset is not None and case.onset > case.trace[-1][0]:
            late.append(observed)
        result.verdicts.append(judge(case, partial(follow, bundle.profile)))
        result.wrong += [observed.episode] if result.verdicts[-1].mistakes else []
        result.clock.append(judge(case, clock(bundle.profile.duration)))
        result.trained_on += observed.fingerprint in bundle.trained_on
        if marks := marks_of(episode):
            errors.append(episode_errors(follow(bundle.profile, observed.trace), marks))
    result.subgoals = subgoal_errors(bundle.profile, errors)
    if late:
        _warn_of_late_onsets(late)
    warn_of_no_outcome(read)
    if blind := sum(verdict.ever_blind for verdict in result.verdicts):
        log.warning(
            "The bundle goes blind in %d episode(s), which counts against it. "
            "`headway score` gives the cause.",
            blind,
        )
    if result.trained_on:
        log.warning(
            "The bundle was trained on %d of these, so the figures flatter it.", result.trained_on
        )
    return result


def _warn_of_late_onsets(late: Sequence[Observed]) -> None:
    episode, end = late[0].episode, late[0].trace[-1][0]
    place = f"{episode.row[0]}, line {episode.row[1]}: " if episode.row else ""
    log.warning(
        "%sthe onset, %g s, is past the end of %s, at %.2f s. Write the seconds from the episode's "
        "start. %d such failure(s) may count as missed.",
        *(place, episode.onset, episode.name, end, len(late)),
    )
