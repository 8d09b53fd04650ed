"""Intervals and tests for success rates. SciPy's calls are slow, and their counts recur."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np
from scipy import stats

from headway.evaluation.config import COMPARISON
from headway.evaluation.metrics import Share


class Estimate(NamedTuple):
    """A rate with its confidence interval."""

    rate: float
    low: float
    high: float


@lru_cache(maxsize=4096)
def exact_estimate(hits: float, of: int) -> Estimate:
    """Clopper and Pearson's interval, which never covers less than it says."""
    tail = COMPARISON.alpha / 2
    low = stats.beta.ppf(tail, hits, of - hits + 1) if hits > 0 else 0.0
    high = stats.beta.isf(tail, hits + 1, of - hits) if hits < of else 1.0
    return Estimate(hits / of, float(low), float(high))


def corrected_estimate(counts: Mapping[str, int]) -> Estimate:
    """The monitor's rate, plus its misses and less its false successes in the audit.

    It takes the sums of `Trial.counts`. The interval joins the uncertainty of so few trials with
    that of so small an audit, by recovering each variance from its own interval (MOVER).
    """
    episodes, auditable, judged = counts["episodes"], counts["auditable"], counts["judged"]
    missed, invented = _wilson(counts["missed"], judged), _wilson(counts["invented"], judged)
    guess = counts["called"] + auditable * (missed.rate - invented.rate)
    trials = exact_estimate(min(max(guess, counts["least"]), counts["most"]), episodes)
    # An audit of every episode leaves no doubt about the monitor's errors.
    weight = auditable / episodes * sqrt(1 - judged / auditable)
    below = weight * hypot(missed.rate - missed.low, invented.high - invented.rate)
    above = weight * hypot(missed.high - missed.rate, invented.rate - invented.low)
    least, most = (exact_estimate(counts[bound], episodes) for bound in ("least", "most"))
    return Estimate(
        trials.rate,
        max(trials.rate - hypot(trials.rate - trials.low, below), least.low),
        min(trials.rate + hypot(trials.high - trials.rate, above), most.high),
    )


@lru_cache(maxsize=4096)
def fisher_p(first: Share, second: Share) -> float:
    """The two-sided p-value of Fisher's exact test."""
    return float(stats.fisher_exact([[s.hits, s.of - s.hits] for s in (first, second)])[1])


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which bounds the chance of any false difference among all the tests."""
    order = np.argsort(p_values)
    scaled = np.sort(p_values) * np.arange(len(order), 0, -1)
    return [float(p) for p in np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)]]


def more_trials(first: Share, second: Share, pairs: int) -> int | None:
    """The further trials of each group that settle a pair, if its true rates are those seen.

    It is the normal approximation to Fisher's test, with a continuity correction, at Bonferroni's
    level. The trials so far are known, so only the new ones vary. None if no number would do.
    """
    more = np.arange(1, COMPARISON.most_trials + 1)
    rates = np.array([[each.hits / each.of] for each in (first, second)])
    sizes = np.array([[first.of], [second.of]]) + more
    pooled, inverse = (rates * sizes).sum(axis=0) / sizes.sum(axis=0), (1 / sizes).sum(axis=0)
    level = stats.norm.isf(COMPARISON.alpha / pairs / 2)
    critical = level * np.sqrt(pooled * (1 - pooled) * inverse) + inverse / 2
    spread = np.sqrt((more * rates * (1 - rates) / sizes**2).sum(axis=0))
    enough = np.ptp(rates) - stats.norm.ppf(COMPARISON.power) * spread >= critical
    return int(more[enough][0]) if enough.any() else None


@lru_cache(maxsize=4096)
def _wilson(hits: int, of: int) -> Estimate:
    interval = stats.binomtest(hits, of).proportion_ci(1 - COMPARISON.alpha, "wilson")
    return Estimate(hits / of, float(interval.low), float(interval.high))
