"""Each group's figures and each pair's test, as `headway compare --json` prints them.

The review follows its filters without a server, so `review/page/summary.js` does the same.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean, median
from typing import Any

from headway.evaluation.comparison import statistics
from headway.evaluation.comparison.statistics import Audit, Estimate
from headway.evaluation.comparison.trial import Trial
from headway.evaluation.config import COMPARISON
from headway.evaluation.metrics import Share

UNNAMED = "(none)"
"""The group of the episodes that have no value in the column."""


def compare(trials: Sequence[Trial], names: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    """Compare the trials by the name of each one's group."""
    found = groups(trials, names)
    return {"groups": found, "pairs": _pairs(found)}


def groups(trials: Sequence[Trial], names: Sequence[str]) -> list[dict[str, Any]]:
    """Each group's summary, in natural order."""
    members: dict[str, list[Trial]] = {}
    for trial, name in zip(trials, names, strict=True):
        members.setdefault(name or UNNAMED, []).append(trial)
    return [{"name": name, **summarise(members[name])} for name in natural_order(members)]


def natural_order(names: Iterable[str]) -> list[str]:
    """The names with step9 before step10."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name))


def summarise(trials: Sequence[Trial]) -> dict[str, Any]:
    """One group's figures. Every trial counts, so that no policy gains by those it spoils."""
    outcomes = Counter(trial.outcome for trial in trials)
    audit = _audit(trials)
    corrected = audit.judged >= COMPARISON.fewest_audited
    if corrected:
        estimate = _corrected(trials, audit)
    else:
        estimate = statistics.exact_estimate(outcomes["success"], len(trials))
    progress = [trial.progress for trial in trials if trial.verdict != "unknown"]
    times = [trial.seconds for trial in trials if trial.outcome == "success"]
    faults = Counter((t.subgoal, t.cause) for t in trials if t.outcome == "failure")
    wrong = audit.missed + audit.invented
    return {
        "episodes": len(trials),
        "successes": outcomes["success"],
        "failures": outcomes["failure"],
        "unknown": outcomes["unknown"],
        "invalid_starts": sum(not trial.valid_start for trial in trials),
        "monitor_successes": sum(trial.verdict == "success" for trial in trials),
        "by_person": sum(trial.label is not None for trial in trials),
        "rate": estimate.rate,
        "interval": [estimate.low, estimate.high],
        "audit": {"judged": audit.judged, "wrong": wrong, "corrected": corrected},
        "audited_but_trained_on": sum(trial.audited and trial.trained_on for trial in trials),
        "mean_progress": round(fmean(progress), 4) if progress else None,
        "time_to_success": round(median(times), 3) if times else None,
        "failures_by": [
            {"subgoal": subgoal, "cause": cause, "count": count}
            for (subgoal, cause), count in faults.most_common()
        ],
    }


def _is_auditable(trial: Trial) -> bool:
    """`refine` learns the audit's own labels, and would then seem to make no mistakes."""
    return trial.verdict != "unknown" and not trial.trained_on


def _audit(trials: Sequence[Trial]) -> Audit:
    sample = [
        (trial.verdict == "success", trial.label == "success")
        for trial in trials
        if trial.audited and trial.label and _is_auditable(trial)
    ]
    return Audit(
        len(sample), missed=sample.count((False, True)), invented=sample.count((True, False))
    )


def _corrected(trials: Sequence[Trial], audit: Audit) -> Estimate:
    """Labels outside the audit only bound the rate: people pick the episodes that look wrong."""
    called = Share.true(
        (trial.verdict if _is_auditable(trial) else trial.outcome) == "success" for trial in trials
    )
    sure = sum(trial.label == "success" for trial in trials)
    possible = sure, sure + sum(not trial.label and trial.verdict != "unknown" for trial in trials)
    return statistics.corrected_estimate(called, audit, sum(map(_is_auditable, trials)), possible)


def _pairs(found: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    shares = {group["name"]: Share(group["successes"], group["episodes"]) for group in found}
    pairs = list(combinations(shares, 2))
    uncorrected = [statistics.fisher_p(shares[a], shares[b]) for a, b in pairs]
    results = []
    for (a, b), raw, p in zip(pairs, uncorrected, statistics.holm(uncorrected), strict=True):
        first, second, significant = shares[a], shares[b], p <= COMPARISON.alpha
        more = 0 if significant else statistics.more_trials(first, second, len(pairs))
        results.append(
            {
                "names": [a, b],
                "difference": first.hits / first.of - second.hits / second.of,
                "p": p,
                "p_uncorrected": raw,
                "significant": significant,
                "more_trials": more,
            }
        )
    return results
