"""Ranks episodes by how much a person's label of each would teach the monitor."""

from collections import Counter
from collections.abc import Sequence
from math import exp
from typing import NamedTuple

from headway.evaluation.record import Record
from headway.review.config import REVIEW


class Doubt(NamedTuple):
    """The strongest reason to think that the monitor has an episode wrong."""

    value: float
    """From 0 for a plain case to 1."""
    reason: str
    kind: str
    """The outcome and the first alarm's cause, which episodes of one lesson share."""


def doubt_of(record: Record) -> Doubt:
    """Uncertainty sampling: how near the readings came to another outcome or another alarm."""
    alarms, probability = record.alarms, record.frames["success_probability"]
    kind = f"{record.outcome} {alarms[0]['cause'] if alarms else ''}"
    if record.outcome == "unknown":
        return Doubt(0.0, "the monitor could not judge it", kind)
    if record.outcome == "success":
        reasons = {
            "success despite alarm": 0.9 * bool(alarms),
            "doubtful success": min(2 * (1 - probability[-1]), 1.0),
        }
    else:
        reasons = {
            "unnoticed failure": 0.8 * (not alarms),
            "nearly a success": min(2 * probability[-1], 1.0),
            "looked done for a time": 0.8 * max(probability),
            "got almost to the end": 0.5 * record.frames["progress"][-1] ** 4,
        }
    if peak := max((max(shares) for shares in record.signals.values()), default=0.0):
        nearness = exp(-abs(peak - 1) / REVIEW.near_limit)
        reasons["signal near its limit"] = 0.7 * nearness
    reason = max(reasons, key=reasons.__getitem__)
    return Doubt(round(reasons[reason], 4), reason, kind)


def by_doubt(doubts: Sequence[Doubt]) -> list[int]:
    """The indices with the most doubtful first, and each repeat of a kind moved back."""
    seen: Counter[str] = Counter()
    worth = {}
    for index in sorted(range(len(doubts)), key=lambda index: -doubts[index].value):
        value, _, kind = doubts[index]
        worth[index] = value / (1 + REVIEW.repeat_discount * seen[kind])
        seen[kind] += 1
    return sorted(worth, key=lambda index: -worth[index])
