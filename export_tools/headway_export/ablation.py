"""Trains a bundle with the teachers' labels and one without them, and keeps the better."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from logging.handlers import BufferingHandler
from pathlib import Path
from statistics import fmean
from sys import maxsize
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rich.progress import Progress

from headway.core.reading import Outcome
from headway.evaluation.metrics import Share, basic_verdict
from headway.evaluation.replay import follow, match_cameras, observe_episode
from headway.recordings.episode import Episode, read_each
from headway.recordings.truth import true_outcome
from headway.runtime.backends.graphs import MODEL
from headway.runtime.backends.onnx_runtime import on_cpu
from headway.runtime.bundle import CARD, Bundle, read_bundle
from headway_export.card import as_text, markdown_table
from headway_export.config import LABELLING, TrainingConfig
from headway_export.labelling.audit import Audit, audit_table
from headway_export.labelling.labeller import with_unique_names
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.labelling.vote import calls_in_words, combine_labels, teachers_calls
from headway_export.pipeline import train
from headway_export.training_set import Judgement, read_training_set
from headway_export.validation import ValidationReport

log = logging.getLogger(__name__)


class Table(NamedTuple):
    """Figures and what they mean, for the card and the terminal."""

    header: list[str]
    rows: list[list[str]]
    note: str

    def section(self, title: str) -> str:
        return f"## {title}\n\n{markdown_table(self.header, self.rows)}\n{self.note}\n\n"


class Score(NamedTuple):
    """How many successes and how many failures a bundle judged rightly."""

    successes: Share
    failures: Share

    @classmethod
    def of(cls, episodes: Sequence[Episode], called: Mapping[str, bool]) -> "Score":
        """`called` says, by name, which episodes the bundle called a success."""
        pairs = [(e.outcome == "failure", called[e.name]) for e in episodes if e.name in called]
        return cls(
            Share.true(call for failed, call in pairs if not failed),
            Share.true(not call for failed, call in pairs if failed),
        )

    @property
    def accuracy(self) -> float:
        """Balanced accuracy, rounded so that equal ones compare as equal."""
        return round(fmean(share.hits / share.of for share in self if share.of), 9)


class Ablation(NamedTuple):
    """The scores of the bundle with the teachers' labels and of the one without, in that order."""

    known: Sequence[Score]
    """Against the outcomes that the data gives."""
    labelled: Sequence[Score]
    """Against all the outcomes that the first bundle was trained on."""

    def choose(self) -> tuple[bool, str]:
        """Whether to keep the teachers' labels, and why."""
        checked = min(share.of for share in self.known[0]) >= LABELLING.fewest_known
        if checked and self.known[0].accuracy != self.known[1].accuracy:
            better = self.known[0].accuracy > self.known[1].accuracy
            return better, "it does better on the known outcomes"
        taught, untaught = (score.accuracy for score in self.labelled)
        if taught < untaught:
            return False, "it does better even by the teachers' own labels"
        if not checked and taught < LABELLING.least_learned:
            return False, (
                "the other could not learn their labels, so many may be wrong. To compare on known "
                f"outcomes, mark {LABELLING.fewest_known} or more of each kind in episodes.csv"
            )
        if checked:
            return True, "it does as well on the known outcomes, and no worse on the rest"
        return True, "it learned them well, and does no worse by them than the other"

    def table(self) -> Table:
        rows = [
            [f"{source} {kind}", *(f"{hits} of {count}" for hits, count in shares)]
            for source, scores in (("Known", self.known), ("Known or labelled", self.labelled))
            for kind, *shares in zip(Score._fields, *scores, strict=True)
            if shares[0].of
        ]
        taught, reason = self.choose()
        note = (
            "The bundle without teachers takes every unmarked episode for a success. "
            f"Kept the bundle {'with' if taught else 'without'} the teachers' labels: {reason}."
        )
        return Table(["Judged rightly, cross-validated", "With teachers", "Without"], rows, note)


def train_and_compare(
    episodes: Sequence[Episode],
    audits: Sequence[Audit],
    task: str,
    folder: Path,
    config: TrainingConfig,
    bar: Progress,
) -> tuple[Bundle, ValidationReport, list[Table]]:
    """Write the better bundle to `folder`. `episodes` are as the data gives them."""
    episodes = with_unique_names(episodes)  # As in the audits. Bundles know episodes by name.
    calls = teachers_calls(episodes, audits)
    audited, section = _audited(audits, calls)
    labels = replace(combine_labels(episodes, audits), card_section=section)
    if not calls and not labels.curves:
        return *train(labels, task, folder, config, bar), [audited]
    with _candidate("Training with the teachers' labels", bar) as warnings:
        kept = train(labels, task, folder, config, bar)
    unused, section = _audited(audits, {})
    given = PseudoLabels([e for e in episodes if e.outcome != "unknown"], card_section=section)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        other = Path(scratch) / "untaught"
        with _candidate("Training without them, to compare", bar) as other_warnings:
            untaught = train(given, task, other, config, bar)
        ablation = compare(episodes, labels.episodes, (folder, other), config.cameras)
        if not ablation.choose()[0]:
            folder.rename(other.with_name("taught"))
            other.rename(folder)
            kept, warnings, audited = untaught, other_warnings, unused
            if disputed := list(calls.values()).count("failure"):
                log.warning(
                    "The kept bundle takes for successes %d episode(s) that the teachers called "
                    "failures. If they are, mark them in episodes.csv and train again.",
                    disputed,
                )
    for record in warnings:
        log.handle(record)
    with (folder / CARD).open("a", encoding="utf-8") as card:
        card.write("\n" + ablation.table().section("With and without the teachers"))
    return *kept, [audited, ablation.table()]


def _audited(audits: Sequence[Audit], calls: Mapping[Episode, Outcome]) -> tuple[Table, str]:
    """The audits of a bundle that learned these `calls`, and its card's section on them."""
    good, bad, unsure = (Counter[str](calls.values())[n] for n in ("success", "failure", "unknown"))
    note = (
        f"{good} success(es) and {bad} failure(s) are model-labelled, and {unsure} episode(s) "
        "were left out as unsure. The figures and the false-alarm rate take those labels for "
        "true: check the bundle with `headway eval` on outcomes that you know."
    )
    table = Table(*audit_table(audits), note if calls else "No outcome is a teacher's.")
    names = "".join(f"{as_text(line)}\n\n" for line in calls_in_words(calls))
    return table, table.section("Teachers") + names


@contextmanager
def _candidate(title: str, bar: Progress) -> Iterator[list[logging.LogRecord]]:
    """Announce a training, and hold back its warnings: they mislead if its bundle is not kept."""
    logger, held = logging.getLogger("headway_export"), BufferingHandler(maxsize)
    handlers, propagate = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [held], False
    job, failed = bar.add_task(title, total=1), True
    try:
        yield held.buffer
        bar.advance(job)
        failed = False
    finally:
        logger.handlers, logger.propagate = handlers, propagate
        for record in held.buffer if failed else ():  # They may explain the error.
            log.handle(record)


def compare(
    given: Sequence[Episode],
    labelled: Sequence[Episode],
    folders: tuple[Path, Path],
    cameras: Sequence[str] = (),
) -> Ablation:
    """Score the bundles in `folders`: the one trained on `labelled`, and the one on `given`."""
    known = [episode for episode in given if true_outcome(episode) in ("success", "failure")]
    calls = [_calls(folder, labelled, cameras) for folder in folders]
    return Ablation([Score.of(known, c) for c in calls], [Score.of(labelled, c) for c in calls])


def _calls(folder: Path, episodes: Sequence[Episode], cameras: Sequence[str]) -> dict[str, bool]:
    """Whether the bundle calls each episode a success, by heads that were not trained on it."""
    bundle = read_bundle(folder)
    called = {e.name: e.judgement.called for e in read_training_set(bundle).episodes.values()}
    network = on_cpu((folder / MODEL).read_bytes())

    def replay(episode: Episode) -> tuple[str, bool]:
        names = match_cameras(episode, bundle.camera_names, cameras)
        readings = follow(bundle.profile, observe_episode(episode, names, bundle, network).trace)
        verdict = basic_verdict(episode.name, episode.outcome or "success", readings)
        return episode.name, Judgement.of(verdict).called

    # Training left these out as outliers, so the whole bundle may judge them.
    return called | dict(read_each((e for e in episodes if e.name not in called), replay))
