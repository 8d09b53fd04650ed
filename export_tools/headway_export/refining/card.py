"""Writes a refined bundle's card."""

import shutil
from pathlib import Path

from headway.evaluation.calibration.false_alarm_rate import card_section
from headway.files.text import read_text
from headway.runtime.bundle import CARD, Bundle
from headway_export import objects_card
from headway_export.card import PICTURE, as_text, markdown_table
from headway_export.refining.comparison import HEADER, NOTE, Comparison


def write_refined_card(
    folder: Path, old: Path, bundle: Bundle, comparison: Comparison, successes: int, failures: int
) -> None:
    """The sections on the subgoals, objects and network are those of the `old` bundle's card."""
    kept = read_text(old / CARD).replace("\r\n", "\n") if (old / CARD).is_file() else ""
    text = f"""\
# {as_text(bundle.task)}

A Headway bundle, refined from another with {comparison.corrected} corrected episode(s). In all, \
it has learned from {successes} success(es) and {failures} failure(s).

{card_section(bundle)}
## Cross-validated figures

{NOTE} {comparison.warning}

{markdown_table(HEADER, comparison.rows)}
{"".join(kept.partition("## Subgoals")[1:])}"""
    (folder / CARD).write_text(text, "utf-8")
    for name in (PICTURE, objects_card.PICTURE):
        if (old / name).is_file():
            shutil.copyfile(old / name, folder / name)
