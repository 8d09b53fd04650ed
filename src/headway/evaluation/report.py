"""The figures as a table for the terminal and the card, and as JSON."""

from collections.abc import Sequence
from math import inf
from typing import Any

from headway.evaluation.config import EVALUATION
from headway.evaluation.metrics import Figures, Share, Verdict, summarise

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
    "early_alarms": f"Failures alarmed over {EVALUATION.early_alarm:g} s before the onset",
    "half_is_no_success": "Cut at half: no success",
    "stopped_holds": f"Stopped at half: gains under {EVALUATION.progress_margin}",
    "stopped_stalls": "Stopped at half: stalls",
    "rewound_falls": f"Rewound from half: loses over {EVALUATION.progress_margin}",
}
WRONG_HEADER = ("Got wrong", "Label", "Headway", "Mistakes")


def rows(*columns: Sequence[Verdict]) -> list[list[str]]:
    """A row for each figure that was measured: its label, then a cell for each column."""
    summaries = [vars(summarise(verdicts)) for verdicts in columns]
    table = [
        [label, *(_cell(figures[key]) for figures in summaries)] for key, label in LABELS.items()
    ]
    return [row for row in table if any(row[1:])]


def completed_in_words(verdicts: Sequence[Verdict], subgoals: Sequence[str]) -> str:
    """What the failures were left with, which no mark checks."""
    ends = [each.completed for each in verdicts if each.truth == "failure"]
    counts = ", ".join(f"{name} in {sum(name in end for end in ends)}" for name in subgoals)
    return f"Completed at the end of the {len(ends)} failure(s): {counts}." if ends else ""


def wrong_rows(verdicts: Sequence[Verdict]) -> list[list[str]]:
    """A row under `WRONG_HEADER` for each episode with a mistake."""
    return [
        [each.episode, each.truth, each.outcome, ", ".join(each.mistakes).replace("_", " ")]
        for each in verdicts
        if each.mistakes
    ]


def wrong_json(verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
    return [
        {"episode": v.episode, "truth": v.truth, "outcome": v.outcome, "mistakes": v.mistakes}
        for v in verdicts
        if v.mistakes
    ]


def as_json(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """The figures and the verdicts, as `headway eval --json` prints them."""
    return {**_fields_json(summarise(verdicts)), "verdicts": list(map(_fields_json, verdicts))}


def _fields_json(result: Figures | Verdict) -> dict[str, Any]:
    return {key: _json_value(value) for key, value in vars(result).items()}


def _json_value(value: object) -> Any:
    """JSON has no infinity, so the delay of a miss is null."""
    if isinstance(value, Share):
        return {"count": value.hits, "of": value.of}
    return None if value == inf else value


def _cell(value: Share | float | None) -> str:
    if isinstance(value, Share):
        return f"{value.hits} of {value.of}" if value.of else ""
    if value == inf:
        return "missed"
    return "" if value is None else f"{value:.3f}"
