"""The card: what a bundle is, how well it did, and where to doubt it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from headway.core.profile import Subgoal
from headway.evaluation.metrics import Verdict, summarise
from headway.evaluation.promise import card_section
from headway.evaluation.report import rows
from headway.runtime.bundle import CARD, Bundle
from headway.runtime.probes import Gaps
from headway_export.demonstration import Demonstration
from headway_export.distillation.exam import TITLES
from headway_export.distillation.school import Choice
from headway_export.fidelity import Fidelity
from headway_export.settings import Settings
from headway_export.teaching.counsel import Counsel
from headway_export.teaching.findings import audit_table, outcomes_in_words

PICTURE = "subgoals.png"


@dataclass(frozen=True)
class Findings:
    verdicts: list[Verdict]
    clock: list[Verdict]
    choice: Choice
    fidelity: dict[str, Fidelity]
    subgoals_from: str
    left_out: dict[str, str]
    """Why each episode that was left out is odd."""

    @property
    def doubtful(self) -> list[Verdict]:
        """Demonstrations that were kept, though the others did not prepare the network for them."""
        good = (v for v in self.verdicts if v.truth == "success")
        return [v for v in good if v.outcome != "success" or v.order < 0.8 or v.ever_blind]


def write_card(
    folder: Path,
    bundle: Bundle,
    findings: Findings,
    demos: Sequence[Demonstration],
    settings: Settings,
    counsel: Counsel,
) -> None:
    profile = bundle.profile
    gaps = [
        [name, *(f"{gap:.3f}" for gap in each.gaps), "yes" if each.usable else "no"]
        for name, each in findings.fidelity.items()
    ]
    figures = rows(findings.verdicts, findings.clock)
    cameras = [
        [c.name, ", ".join(f"{edge:.2f}" for edge in c.crop), "yes" if c.spare else "no"]
        for c in bundle.cameras
    ]
    joints = _plain(", ".join(joint.name for joint in bundle.joints if joint.low)) or "none"
    made = "adapted from another with" if settings.origin else "trained on"
    subgoals = [[subgoal.name, f"{subgoal.progress:.2f}"] for subgoal in profile.subgoals]
    # A folder's path says more about the trainer's machine than about the encoder.
    encoder = Path(settings.encoder).name if Path(settings.encoder).is_dir() else settings.encoder
    text = f"""\
# {_plain(bundle.task)}

A Headway bundle, {made} {len(demos)} successful demonstrations that typically take \
{profile.duration:.1f} s. {_false_success(findings.verdicts)}

{card_section(bundle)}
{_teachers(counsel)}## Cross-validated figures

Each episode was followed by a head that never trained on it. The bundle holds \
the mean of those heads. The alarms were fitted to these same episodes, so their count here \
is no test of the rate. The clock is a baseline that sees nothing.

{_table(["Figure", "Headway", "Clock"], figures)}
{_left_out(findings.left_out)}{_doubts(findings.doubtful)}
## Subgoals

The subgoals are {findings.subgoals_from}. Each row shows one demonstration as the network sees it.

![The start and each subgoal, in three demonstrations]({PICTURE})

{_table(["Subgoal", "Done at progress"], subgoals)}
## Network

{_table(["Camera", "Crop (left, top, right, bottom)", "May be lost"], cameras)}
Joints watched: {joints}.

The large network is {_plain(encoder)} to its third stage, in int8, at {bundle.size} px; the seed \
is {settings.seed}. {_choice(findings.choice)}
Each graph's mean gap from the float network on the stored frames, as a CPU runs it:

{_table(["Graph", *map(str.capitalize, Gaps._fields), "Close enough"], gaps)}"""
    (folder / CARD).write_text(text, "utf-8")
    _draw_subgoals(folder / PICTURE, profile.subgoals, demos)


def _false_success(verdicts: Sequence[Verdict]) -> str:
    fooled, failures = summarise(verdicts).false_successes
    if not failures:
        return (
            "It has seen no failure, so its rate of false successes is unmeasured: "
            "run `headway eval` on episodes of both kinds before you rely on it."
        )
    return (
        f"It also learned from {failures} failure(s). "
        f"In cross-validation, {fooled} of those were ever called a success."
    )


def _choice(choice: Choice) -> str:
    text = f"{'The bundle has its student. ' if choice.is_student else ''}{choice.reason}\n"
    if choice.marks is None:
        return text
    cells = [
        [title, f"{ours:.3f}", f"{theirs:.3f}"]
        for title, ours, theirs in zip(TITLES, *choice.marks, strict=True)
        if not np.isnan(ours)
    ]
    unseen = len(choice.networks.folds[0].episodes)
    return (
        f"{text}\n{_table([f'On {unseen} episode(s) that neither saw', 'Student', 'Large'], cells)}"
    )


def _teachers(counsel: Counsel) -> str:
    if not counsel.audits:
        return ""
    table = _table(*audit_table(counsel.audits))
    return f"## Teachers\n\n{table}\n{outcomes_in_words(counsel)}\n\n"


def _left_out(reasons: dict[str, str]) -> str:
    if not reasons:
        return ""
    return (
        "These episodes look mislabelled or odd. They were left out of training, of the figures "
        "and of the false-alarm rate.\n\n"
        + _table(["Episode", "Why"], [list(pair) for pair in reasons.items()])
        + "\n"
    )


def _doubts(odd: Sequence[Verdict]) -> str:
    if not odd:
        return ""
    cells = [[v.episode, v.outcome, f"{v.order:.2f}", "yes" if v.ever_blind else "no"] for v in odd]
    return (
        "These demonstrations were kept, but are unlike the rest. Watch them: leaving a bad one "
        "out tightens the alarms.\n\n" + _table(["Episode", "Called", "Order", "Ever blind"], cells)
    )


def _table(header: list[str], cells: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *cells]
    return "".join(f"| {' | '.join(map(_plain, line))} |\n" for line in lines)


def _plain(text: str) -> str:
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
