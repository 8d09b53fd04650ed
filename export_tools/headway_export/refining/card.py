"""Writes a refined bundle's card."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from headway.evaluation.calibration.false_alarm_rate import card_section
from headway.files.text import read_text
from headway.runtime.bundle import CARD, Bundle
from headway_export import objects_card
from headway_export.card import PICTURE, as_text, markdown_table
from headway_export.hindsight.report import labels_in_words, labels_table
from headway_export.hindsight.teacher import RunLabel
from headway_export.refining.comparison import HEADER, NOTE, Comparison


def write_refined_card(
    folder: Path, old: Path, bundle: Bundle, comparison: Comparison, labels: Sequence[RunLabel]
) -> None:
    """The sections on the subgoals, objects and network are those of the `old` bundle's card."""
    worse = f" The new bundle is worse: {comparison.worse}." if comparison.worse else ""
    kept = read_text(old / CARD).replace("\r\n", "\n") if (old / CARD).is_file() else ""
    text = f"""\
# {as_text(bundle.task)}

A Headway bundle, refined from another. {labels_in_words(labels)}

{card_section(bundle)}
## Cross-validated figures

{NOTE}{worse}

{markdown_table(HEADER, comparison.rows)}
## Runs

{markdown_table(*labels_table(labels))}
{"".join(kept.partition("## Subgoals")[1:])}"""
    (folder / CARD).write_text(text, "utf-8")
    for name in (PICTURE, objects_card.PICTURE):
        if (old / name).is_file():
            shutil.copyfile(old / name, folder / name)
