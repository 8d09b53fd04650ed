"""Figures in words, for a terminal and for a card."""

from collections.abc import Sequence
from dataclasses import asdict
from math import inf
from typing import Any

from headway.evaluation.metrics import EARLY, MARGIN, Figures, Share, Verdict, summarise

LABELS = {
    "order": "Order (Spearman of progress and time)",
    "successes_called": "Successes called",
    "failures_called": "Failures called",
    "balanced_accuracy": "Success balanced accuracy",
    "false_successes": "Failures ever called a success",
    "calibration_error": "Calibration error of success",
    "false_alarms": "Successes with any alarm",
    "failures_found": "Failures found by a stall or failure alarm",
    "alarm_time": "Alarm time over length (a miss is 1)",
    "median_delay": "Median delay from the onset (s)",
    "early_alarms": f"Failures alarmed over {EARLY:g} s before the onset",
    "half_is_no_success": "Cut at half: no success",
    "stopped_holds": f"Stopped at half: gains under {MARGIN}",
    "stopped_stalls": "Stopped at half: stalls",
    "rewound_falls": f"Rewound from half: loses over {MARGIN}",
}


def rows(*columns: Sequence[Verdict]) -> list[list[str]]:
    """A label and a cell a column, for each figure that was measured."""
    summaries = [summarise(verdicts) for verdicts in columns]
    table = [
        [label, *(_cell(getattr(figures, name)) for figures in summaries)]
        for name, label in LABELS.items()
    ]
    return [row for row in table if any(row[1:])]


def as_json(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return {**_fields(summarise(verdicts)), "verdicts": [_fields(each) for each in verdicts]}


def _fields(record: Figures | Verdict) -> dict[str, Any]:
    """JSON has no infinity, so the delay of a miss is null."""

    def plain(value: Any) -> Any:
        if isinstance(value, Share):
            return {"count": value.hits, "of": value.of}
        return None if value == inf else value

    return {name: plain(value) for name, value in asdict(record).items()}


def _cell(value: Share | float | None) -> str:
    if isinstance(value, Share):
        return f"{value.hits} of {value.of}" if value.of else ""
    if value == inf:
        return "missed"
    return "" if value is None else f"{value:.3f}"
