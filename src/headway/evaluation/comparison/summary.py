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
from headway.evaluation.comparison.trial import Trial
from headway.evaluation.config import COMPARISON
from headway.evaluation.metrics import Share

UNNAMED = "(none)"
"""The group of the episodes that have no value in the column."""
_REPORTED = (
    *("episodes", "successes", "failures", "unknown", "invalid_starts", "monitor_successes"),
    *("by_person", "audited_but_trained_on"),
)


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
    counts = Counter(name for trial in trials for name in trial.counts)
    if corrected := counts["judged"] >= COMPARISON.fewest_audited:
        rate, *interval = statistics.corrected_estimate(counts)
    else:
        rate, *interval = statistics.exact_estimate(counts["successes"], len(trials))
    progress = [trial.progress for trial in trials if trial.verdict != "unknown"]
    times = [trial.seconds for trial in trials if trial.outcome == "success"]
    faults = Counter((t.subgoal, t.cause) for t in trials if t.outcome == "failure")
    wrong = counts["missed"] + counts["invented"]
    return {name: counts[name] for name in _REPORTED} | {
        "rate": rate,
        "interval": interval,
        "audit": {"judged": counts["judged"], "wrong": wrong, "corrected": corrected},
        "mean_progress": round(fmean(progress), 4) if progress else None,
        "time_to_success": round(median(times), 3) if times else None,
        "failures_by": [
            {"subgoal": subgoal, "cause": cause, "count": count}
            for (subgoal, cause), count in faults.most_common()
        ],
    }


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
