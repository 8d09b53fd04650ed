"""Outcomes from the flags and rewards that a data set stores with its frames."""

from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from headway.recordings.episode import Episode

FLAGS, REWARDS = ("success", "is_success"), ("reward", "rewards")


class Flagged(NamedTuple):
    """An episode without its outcome, and its distinct success flags and rewards."""

    episode: Episode
    flags: Sequence[float]
    rewards: Sequence[float]


def numbers_in(values: Iterable[Any]) -> Sequence[float]:
    """The distinct numbers among values that may be lists, missing, NaN or no numbers at all."""
    found: set[float] = set()
    for value in values:
        with suppress(TypeError, ValueError):
            plain = isinstance(value, int | float)
            found.update([value] if plain else np.unique(np.asarray(value, float)).tolist())
    return array("d", (value for value in found if not isnan(value)))


def with_outcomes(listed: Sequence[Flagged], others: Iterable[float] = ()) -> list[Episode]:
    """The episodes with the outcomes that their success flags give, or else their rewards.

    Rewards are a verdict only if all of a set's are 0 or 1, and some episode has a 1. `others`
    are those of the rest of the set.
    """
    values = {*others, *(reward for each in listed for reward in each.rewards)}
    verdict = 1 in values and values <= {0, 1}
    return [
        replace(episode, outcome="success" if max(marks) > 0 else "failure")
        if (marks := flags or (rewards if verdict else ()))
        else episode
        for episode, flags, rewards in listed
    ]
