"""A lab episode's ground truth, from predicates on the world's states."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np

from benchmarks.lab.take import LabFault
from benchmarks.lab.world import HEIGHTS, LabState
from headway.core.arrays import Array

PATIENCE = 3.0
"""The seconds after a miss within which a second try has the mug."""
_TIPPING, _FALLEN = np.radians(20), np.radians(60)
_ON_PLATE = 0.05
_LEAVING = 0.04
"""The metres that an empty hand has moved across the table once it is plainly not trying again."""


@dataclass(frozen=True)
class LabTruth:
    """What really happened in one episode."""

    placed: bool
    """Whether the mug stands on the plate at the end, which it may after a knock too."""
    fault: LabFault | None
    """The first fault that shows."""
    onset: float | None
    """The first moment at which a person who watches could tell."""
    misses: int
    """How often the hand closed on nothing before it first held the mug."""

    @property
    def succeeded(self) -> bool:
        return self.placed and self.fault is None


def lab_truth(states: Sequence[LabState]) -> LabTruth:
    reaching = list(takewhile(lambda state: not _lifted(state), states))
    misses = [now for before, now in pairwise(reaching) if now.empty_fist and not before.empty_fist]
    onsets: dict[LabFault, float | None] = {
        "wrong_object": _first(states, lambda state: state.holds("lookalike")),
        "knock": _knocked_over(states, "bottle"),
        "knock_own": _knocked_over(reaching, "mug"),
        "drop": _first(states[len(reaching) :], _dropped),
        "miss": _first(reaching, lambda state: _leaves_empty(state, misses)),
        "hover": _first(reaching, lambda state: _fumbles(state, misses)),
    }
    shown = [(t, fault) for fault, t in onsets.items() if t is not None]
    onset, fault = min(shown) if shown else (None, None)
    last = states[-1]
    placed = _over_plate(last) and last.tilts["mug"] < _TIPPING and not last.holds("mug")
    return LabTruth(placed, fault, onset, len(misses))


def _first(states: Iterable[LabState], holds: Callable[[LabState], bool]) -> float | None:
    return next((state.t for state in states if holds(state)), None)


def _knocked_over(states: Sequence[LabState], thing: str) -> float | None:
    """When a thing first tips, if it ends on its side."""
    if states[-1].tilts[thing] < _FALLEN:
        return None
    return _first(states, lambda state: state.tilts[thing] > _TIPPING)


def _lifted(state: LabState) -> bool:
    return state.holds("mug") and bool(state.places["mug"][2] > HEIGHTS["mug"] + 0.015)


def _dropped(state: LabState) -> bool:
    return state.reach("mug") > 0.055 and not _over_plate(state)


def _leaves_empty(state: LabState, misses: Sequence[LabState]) -> bool:
    past = [miss for miss in misses if miss.t <= state.t]
    return state.empty_fist and bool(past) and _across(state.hand, past[-1].hand) > _LEAVING


def _fumbles(state: LabState, misses: Sequence[LabState]) -> bool:
    """Whether the second try has missed too, or is overdue."""
    past = [miss for miss in misses if miss.t <= state.t]
    overdue = bool(past) and state.t - past[0].t > PATIENCE and not state.holds("mug")
    return len(past) > 1 or overdue


def _over_plate(state: LabState) -> bool:
    return _across(state.places["mug"], state.places["plate"]) < _ON_PLATE


def _across(one: Array, other: Array) -> float:
    return float(np.linalg.norm((one - other)[:2]))
