"""The teacher's labels, for the terminal and the card."""

from collections import Counter
from collections.abc import Sequence
from math import isnan

from headway_export.hindsight.teacher import RunLabel, share_failed


def labels_in_words(labels: Sequence[RunLabel]) -> str:
    own = [each for each in labels if each.model_labelled]
    given = f"{len(labels) - len(own)} run(s) came with a label."
    if not own:
        return given
    counts, share = Counter(each.outcome for each in own), share_failed(own)
    reasons = Counter(each.abstention for each in own if each.abstention)
    why = ", ".join(f"{reason}: {count}" for reason, count in reasons.most_common())
    parts = (
        f"{counts['success']} success(es) and {counts['failure']} failure(s) are model-labelled.",
        f"{counts['unknown']} run(s) have no known outcome ({why})." if why else "",
        "" if isnan(share) else f"About {share:.0%} of those that ran to their ends have failed.",
        given if len(own) < len(labels) else "",
    )
    return " ".join(filter(None, parts))


def labels_table(labels: Sequence[RunLabel]) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each run. Confidences are in brackets."""

    def row(label: RunLabel) -> list[str]:
        basis = f"model-labelled, {label.confidence:.0%}" if label.model_labelled else "given"
        return [
            label.run.episode.name,
            f"{label.outcome} ({label.abstention or basis})",
            f"{label.onset.t:.1f} s ({label.onset.confidence:.0%})" if label.onset else "",
            f"{label.object.where} ({label.object.confidence:.0%})" if label.object else "",
        ]

    return ["Run", "Outcome", "Onset", "The object ends"], list(map(row, labels))
