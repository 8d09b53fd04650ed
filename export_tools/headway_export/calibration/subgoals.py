"""Fits each subgoal to what held-out detectors saw, and checks it against its marks."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from headway.core.calibration import Trace
from headway.core.config import SUBGOALS
from headway.core.estimation.subgoal_state import SubgoalState, apart
from headway.core.observation import HIDDEN, Evidence, Sighting
from headway.core.profile import Profile, Subgoal
from headway.core.reading import Place
from headway.evaluation.replay import follow
from headway.evaluation.subgoal_errors import Marks, SubgoalErrors, episode_errors, subgoal_errors
from headway.recordings.episode import Episode
from headway.recordings.truth import marks_of
from headway_export.config import DETECTORS
from headway_export.data.dataset import Dataset

log = logging.getLogger(__name__)


class Replay(NamedTuple):
    """A success as a detector that never saw it sees it."""

    trace: Trace
    times: Sequence[float]
    """When each subgoal is done, by the labels that training had."""
    marks: Marks
    """Those times by name, if someone or the teacher gave them for this very episode."""

    def sightings(self, number: int) -> list[tuple[float, Sighting]]:
        seen = ((t, each) for t, each in self.trace if isinstance(each, Evidence))
        return [(t, each.sightings.get(number, HIDDEN)) for t, each in seen]

    def places(self, number: int, begins: float, ends: float) -> list[Place]:
        return [s.place for t, s in self.sightings(number) if s.place and begins <= t <= ends]


def replays_of(
    traces: Mapping[int, Trace],
    subgoals: Sequence[Subgoal],
    data: Dataset,
    episodes: Sequence[Episode],
) -> list[Replay]:
    """`traces` are by the numbers of `data`, whose own subgoals may have been renamed since."""
    given = data.bundle.profile.subgoals
    names = {
        old.name: new.name for old in given for new in subgoals if old.progress == new.progress
    }
    replays = []
    for number in (each for each in traces if not data.demos[each].failed):
        times = [data.demos[number].time_of(each.progress) for each in subgoals]
        own = marks_of(episodes[data.recordings[number].index])
        marks = [(names[name], t) for name, t in own if name in names]
        teachers = [(s.name, t) for s, t in zip(subgoals, times, strict=True) if s.is_seen]
        replays.append(Replay(traces[number], times, marks if given else teachers))
    return replays


def fit_subgoals(
    profile: Profile, replays: Sequence[Replay]
) -> tuple[Profile, list[SubgoalErrors]]:
    """A subgoal whose detector fails its check is inferred from progress, if that does better."""
    *earlier, last = profile.subgoals
    subgoals = [_with_remover(each, n, replays) for n, each in enumerate(earlier)]
    subgoals.append(_with_radius(last, len(earlier), replays))

    def errors(subgoals: Sequence[Subgoal]) -> dict[str, SubgoalErrors]:
        tried = replace(profile, subgoals=tuple(subgoals))
        found = (episode_errors(follow(tried, r.trace), r.marks) for r in replays if r.marks)
        return {each.name: each for each in subgoal_errors(tried, found)}

    checks = errors(subgoals)
    for number, subgoal in enumerate(subgoals):
        if subgoal.is_seen and (check := checks.get(subgoal.name)) and not check.passes:
            inferred = Subgoal(
                subgoal.name, subgoal.progress, "progress" if subgoal.radius else "held"
            )
            others = [*subgoals[:number], inferred, *subgoals[number + 1 :]]
            if (instead := errors(others))[subgoal.name].on_time > check.on_time:
                subgoals, checks = others, instead
                _warn(check, "it is inferred from progress, which an empty hand makes too")
    for check in (each for each in checks.values() if not each.passes):
        _warn(check, f"its confidence stays at {SUBGOALS.inferred:g} or less")
    checked = (replace(s, confidence=_confidence(s, checks.get(s.name))) for s in subgoals)
    return replace(profile, subgoals=tuple(checked)), list(checks.values())


def _warn(check: SubgoalErrors, consequence: str) -> None:
    log.warning(
        "The subgoal '%s' is on time in only %d of %d held-out demonstrations, so %s. Check its "
        "marks in `headway review --serve`, point at its object there, or add demonstrations.",
        *(check.name, check.on_time, len(check.seconds), consequence),
    )


def _confidence(subgoal: Subgoal, check: SubgoalErrors | None) -> float | None:
    """Laplace's estimate that it is not called done too early. A late call is still true."""
    if check is None:
        return SUBGOALS.inferred if subgoal.is_seen else None
    calls = [each for each in check.seconds if each < np.inf]
    true = (sum(each >= -check.tolerance for each in calls) + 1) / (len(calls) + 2)
    return round(true if check.passes else min(true, SUBGOALS.inferred), 3)


def _with_remover(subgoal: Subgoal, number: int, replays: Sequence[Replay]) -> Subgoal:
    if subgoal.kind not in ("carried", "result"):
        return subgoal
    removers = sorted(_remover(subgoal, number, each) for each in replays)
    remover = removers[int(DETECTORS.removing * len(removers))]
    return replace(subgoal, removed_by=remover if remover < len(replays[0].times) else None)


def _remover(subgoal: Subgoal, number: int, replay: Replay) -> int:
    """The step in which the state is first lost, or one past the last.

    A loss at a step's very end counts for the next, as it excuses none during that step.
    """
    state, last = SubgoalState(subgoal), 0.0
    for t, sighting in replay.sightings(number):
        was = state.state
        if state.update(sighting, t, t - last) == "gone" and was and t > replay.times[number]:
            return min(
                int(np.searchsorted(replay.times, t + SUBGOALS.early / 2)), len(replay.times) - 1
            )
        last = t
    return len(replay.times)


def _with_radius(last: Subgoal, number: int, replays: Sequence[Replay]) -> Subgoal:
    """The last subgoal is seen only if the detector finds a thing back where it began."""
    offsets = []
    for each in replays:
        first = each.places(number, 0, DETECTORS.near)
        back = each.places(number, each.times[number], np.inf)
        offsets.append(_spread(back, first[len(first) // 2]) if first and back else np.inf)
    usual = sorted(offsets)[int((1 - DETECTORS.removing) * len(offsets))]
    if not last.is_seen or usual > DETECTORS.still:
        return Subgoal(last.name, last.progress)
    return replace(last, radius=round(max(2 * usual, DETECTORS.still / 2), 3))


def _spread(places: Sequence[Place], centre: Place) -> float:
    """The distance within which three quarters of the places lie."""
    return sorted(apart(each, centre) for each in places)[3 * len(places) // 4]
