"""Proposes an episode's subgoal times, by aligning it with episodes that are marked."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from headway.core.time_warping import matched_levels
from headway.review.config import PROPOSALS
from headway.review.thumbnails import Thumbnails

_APART = 0.02


class Marked(NamedTuple):
    """An episode, with the time of each subgoal that is marked in it."""

    thumbnails: Thumbnails
    marks: Mapping[str, float]


def propose(episode: Marked, references: Iterable[Marked]) -> dict[str, float]:
    """For each subgoal that only the references mark, the median of the times that match theirs."""
    found: dict[str, list[float]] = {}
    for reference in references:
        if reference.thumbnails.cameras == episode.thumbnails.cameras > 0:
            for name, t in _plausible(dict(_carried_over(episode, reference)), episode, reference):
                found.setdefault(name, []).append(t)
    return {name: round(median(times), 2) for name, times in found.items()}


def _plausible(
    times: Mapping[str, float], episode: Marked, reference: Marked
) -> Iterator[tuple[str, float]]:
    """The times up to a step that has hardly any time, as in a run that never got so far."""
    known = {**episode.marks, **times}
    pairs = sorted((t, known[name], name) for name, t in reference.marks.items())
    for (began, own_began, _), (t, own, name) in pairwise([(0.0, 0.0, ""), *pairs]):
        if name in times:
            if own - own_began + PROPOSALS.slack < PROPOSALS.shortest * (t - began):
                return
            yield name, own


def _carried_over(episode: Marked, reference: Marked) -> Iterator[tuple[str, float]]:
    """The two are aligned between the marks that they share, so one that is moved draws others."""
    shared = [(t, episode.marks[n]) for n, t in reference.marks.items() if n in episode.marks]
    ends = reference.thumbnails.seconds, episode.thumbnails.seconds
    anchors, steps = [(0.0, 0.0), *sorted(shared), ends], PROPOSALS.steps
    missing = {name: t for name, t in reference.marks.items() if name not in episode.marks}
    for first, last in pairwise(anchors):
        # A mark at the very end is rounded, and so may lie just after it.
        names = [name for name, t in missing.items() if t <= last[0] or last is ends]
        if names:
            theirs, own = np.linspace(first, last, steps).T
            likeness = reference.thumbnails.features(theirs) @ episode.thumbnails.features(own).T
            matched = own[0] + matched_levels(1 - likeness, PROPOSALS.penalty) * (own[-1] - own[0])
            # No two subgoals are done at once, so none is proposed on a mark.
            matched = matched.clip(own[0] + _APART, own[-1] - _APART)
            yield from ((n, float(np.interp(missing.pop(n), theirs, matched))) for n in names)
