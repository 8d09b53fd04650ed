"""Writes a bundle's card: what the bundle is, how well it did, and where to doubt it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from headway.core.profile import Profile, Subgoal
from headway.evaluation.calibration.false_alarm_rate import card_section
from headway.evaluation.metrics import Verdict, summarise
from headway.evaluation.report import rows
from headway.evaluation.subgoal_errors import HEADER
from headway.runtime.bundle import CARD, Bundle
from headway_export.config import TrainingConfig
from headway_export.data.demonstration import Demonstration
from headway_export.graph_files import Fidelity
from headway_export.models.encoder import STAGES
from headway_export.validation import ValidationReport
from headway_export.verdict import verdict_on

PICTURE = "subgoals.png"
OUTPUT_TITLES = ("Progress", "Success", "Goal state", "Anomaly", "Novelty", "Patches", "Distances")


def write_card(
    folder: Path,
    bundle: Bundle,
    report: ValidationReport,
    demos: Sequence[Demonstration],
    subgoals_from: str,
    last_sections: str,
    config: TrainingConfig,
    teachers_section: str,
) -> None:
    profile = bundle.profile
    figures = rows(report.judged, report.clock)
    made = "adapted from another with" if config.base else "trained on"
    subgoals = [
        [s.name, f"{s.progress:.2f}", s.kind, _judged_by(s, profile)] for s in profile.subgoals
    ]
    text = f"""\
# {as_text(bundle.task)}

A Headway bundle, {made} {len(demos)} successful demonstrations that typically take \
{profile.duration:.1f} s. {_false_success(report.judged)}

{verdict_on(bundle.calibration, report)}

{report.result_check}

{card_section(bundle)}
{teachers_section}## Cross-validated figures

Each episode was judged by a head (the trained part of the network) and a memory bank (stored \
patches of the demonstrations) that were made without that episode. The bundle holds the mean of \
those heads. The alarms were fitted to these same episodes, so their count here does not test the \
false-alarm rate. Clock is a baseline that ignores the images and goes by elapsed time alone.

{markdown_table(["Figure", "Headway", "Clock"], figures)}
{_outliers(report.outliers)}{_atypical(report.atypical)}
## Subgoals

The subgoals are {subgoals_from}. Each row of the picture shows one demonstration as the network \
sees it.

![The start and each subgoal, in three demonstrations]({PICTURE})

{markdown_table(["Subgoal", "Done at progress", "Kind", "Judged by"], subgoals)}{_checks(report)}
{last_sections}"""
    (folder / CARD).write_text(text, "utf-8")
    _draw_subgoals(folder / PICTURE, profile.subgoals, demos)


def _judged_by(subgoal: Subgoal, profile: Profile) -> str:
    if subgoal == profile.subgoals[-1]:
        return "Success" + ", with the thing back where it began" * subgoal.is_seen
    how = {
        "progress": "Progress",
        "held": "Progress, and a failure undoes it",
        "carried": "Its state, which may rest on the hand, so a failure undoes it",
        "moment": "How that moment looks",
        "result": "Its result",
    }[subgoal.kind]
    remover = subgoal.removed_by
    if remover is None:
        return how
    return f"{how}. It stays done when '{profile.subgoals[remover].name}' ends that state"


def _checks(report: ValidationReport) -> str:
    if not report.subgoals:
        return ""
    return (
        "\nThis is how far each was from its marks, in the cross-validation:\n\n"
        + markdown_table(list(HEADER), [each.row for each in report.subgoals])
    )


def _false_success(verdicts: Sequence[Verdict]) -> str:
    false_successes, failures = summarise(verdicts).false_successes
    if not failures:
        return (
            "It has seen no failure, so its rate of false successes is unmeasured: "
            "run `headway eval` on episodes of both kinds before you rely on it."
        )
    return (
        f"It also learned from {failures} failure(s). "
        f"In cross-validation, {false_successes} of those were ever called a success."
    )


def network_section(
    bundle: Bundle, fidelity: dict[str, Fidelity], counterfactuals: int, config: TrainingConfig
) -> str:
    cameras = [
        [c.name, ", ".join(f"{edge:.2f}" for edge in c.crop), "yes" if c.spare else "no"]
        for c in bundle.cameras
    ]
    joints = as_text(", ".join(joint.name for joint in bundle.joints if joint.low)) or "none"
    errors = [
        [name, *(f"{error:.3f}" for error in each.errors), "yes" if each.usable else "no"]
        for name, each in fidelity.items()
    ]
    # A folder's path says more about the trainer's machine than about the encoder.
    encoder = Path(config.encoder).name if Path(config.encoder).is_dir() else config.encoder
    return f"""\
## Network

{markdown_table(["Camera", "Crop (left, top, right, bottom)", "May be lost"], cameras)}
Joints watched: {joints}.

The student has the first residual block of {STAGES} stages of {as_text(encoder)}, in int8, at \
{bundle.size} px. The seed is {config.seed}. Apart from any outlines, {counterfactuals} \
demonstration(s) showed a lasting change that could be undone to make synthetic failures.

The bundle has the network in three precisions, a file each. The table gives each file's mean \
difference from full precision on the bundle's test frames, as a CPU runs it. The columns are the \
network's outputs. Goal state is whether the objects are as the task leaves them. Anomaly is \
whether something is out of place. Novelty is how unfamiliar the whole scene is. Patches are what \
is compared with the memory bank, and distances are the result. A GPU does not run a file that is \
not close enough.

{markdown_table(["File", *OUTPUT_TITLES, "Close enough"], errors)}"""


def _outliers(reasons: dict[str, str]) -> str:
    if not reasons:
        return ""
    return (
        "These episodes look mislabelled, or unlike the rest. They were left out of training, "
        "of the figures and of the false-alarm rate.\n\n"
        + markdown_table(["Episode", "Why"], [list(pair) for pair in reasons.items()])
        + "\n"
    )


def _atypical(verdicts: Sequence[Verdict]) -> str:
    if not verdicts:
        return ""
    cells = [
        [v.episode, v.outcome, f"{v.order:.2f}", "yes" if v.ever_blind else "no"] for v in verdicts
    ]
    return (
        "These demonstrations were kept, but are unlike the rest. Watch them: leaving a bad one "
        "out makes the alarms more sensitive. Order is how steadily progress rose with time, "
        "where 1 is best. Blind means that the monitor could not see the task.\n\n"
        + markdown_table(["Episode", "Judged as", "Order", "Ever blind"], cells)
    )


def markdown_table(header: list[str], cells: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *cells]
    return "".join(f"| {' | '.join(map(as_text, line))} |\n" for line in lines)


def as_text(text: str) -> str:
    """Users' text, safe from being read as Markdown or HTML."""
    return "".join(f"&#{ord(c)};" if c in "\\`*[]<>|&~$#" else c for c in " ".join(text.split()))


def _draw_subgoals(path: Path, subgoals: Sequence[Subgoal], demos: Sequence[Demonstration]) -> None:
    stages = [Subgoal("start", 0.0), *subgoals]
    shown = [demos[0], demos[len(demos) // 2], demos[-1]]
    cameras = demos[0].views.shape[1]
    figure = Figure(
        figsize=(1.7 * len(stages), 1.7 * len(shown) * cameras + 0.3), layout="constrained"
    )
    for row, demo in zip(figure.subplots(len(shown), len(stages)), shown, strict=True):
        for axes, stage in zip(row, stages, strict=True):
            axes.imshow(np.vstack(demo.views[np.abs(demo.progress - stage.progress).argmin()]))
            axes.set_axis_off()
            if demo is shown[0]:
                axes.set_title(stage.name[:24], fontsize=9, parse_math=False)
    figure.savefig(path, dpi=90)
