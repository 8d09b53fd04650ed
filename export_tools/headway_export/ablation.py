"""Trains a bundle with the teachers' labels and one without them, and keeps the better."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from statistics import fmean
from sys import maxsize
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rich.progress import Progress

from headway.evaluation.metrics import Share, basic_verdict
from headway.evaluation.replay import follow, match_cameras, observe_episode
from headway.recordings.episode import Episode, read_each
from headway.recordings.truth import true_outcome
from headway.runtime.backends.graphs import MODEL
from headway.runtime.backends.onnx_runtime import on_cpu
from headway.runtime.bundle import CARD, Bundle, read_bundle
from headway_export.card import markdown_table
from headway_export.config import LABELLING, TrainingConfig
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.pipeline import train
from headway_export.training_set import Judgement, read_training_set
from headway_export.validation import ValidationReport

log = logging.getLogger(__name__)

HEADER = ["Judged rightly, cross-validated", "With teachers", "Without"]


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


@dataclass(frozen=True)
class Ablation:
    """The scores of the bundle with the teachers' labels and of the one without, in that order."""

    known: tuple[Score, Score]
    """Against the outcomes that the data gives."""
    labelled: tuple[Score, Score]
    """Against all the outcomes that the first bundle was trained on."""

    @property
    def keeps_teachers(self) -> bool:
        return self._choice[0]

    @property
    def _choice(self) -> tuple[bool, str]:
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

    @property
    def summary(self) -> str:
        taught, reason = self._choice
        return (
            "The bundle without teachers takes every unmarked episode for a success. "
            f"Kept the bundle {'with' if taught else 'without'} the teachers' labels: {reason}."
        )

    @property
    def rows(self) -> list[list[str]]:
        return [
            [f"{source} {kind}", *(f"{hits} of {count}" for hits, count in shares)]
            for source, scores in (("Known", self.known), ("Known or labelled", self.labelled))
            for kind, *shares in zip(Score._fields, *scores, strict=True)
            if shares[0].of
        ]


def train_and_compare(
    episodes: Sequence[Episode],
    pseudo_labels: PseudoLabels,
    task: str,
    folder: Path,
    config: TrainingConfig,
    bar: Progress,
) -> tuple[Bundle, ValidationReport, Ablation | None]:
    """Write the better bundle to `folder`. `episodes` are as given, and have unique names."""
    if not pseudo_labels.decided and not pseudo_labels.curves:
        return *train(pseudo_labels, task, folder, config, bar), None
    with _candidate("Training with the teachers' labels", bar) as warnings:
        taught = train(pseudo_labels, task, folder, config, bar)
    given = PseudoLabels([e for e in episodes if e.outcome != "unknown"], pseudo_labels.audits)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        other = Path(scratch) / "untaught"
        with _candidate("Training without them, to compare", bar) as other_warnings:
            untaught = train(given, task, other, config, bar)
        ablation = compare(episodes, pseudo_labels, (folder, other), config.cameras)
        for record in warnings if ablation.keeps_teachers else other_warnings:
            log.handle(record)
        if not ablation.keeps_teachers:
            folder.rename(other.with_name("taught"))
            other.rename(folder)
            if disputed := pseudo_labels.decided.get("failure"):
                log.warning(
                    "The kept bundle takes for successes %d episode(s) that the teachers called "
                    "failures. If they are, mark them in episodes.csv and train again.",
                    len(disputed),
                )
    with (folder / CARD).open("a", encoding="utf-8") as card:
        table = markdown_table(HEADER, ablation.rows)
        card.write(f"\n## With and without the teachers\n\n{ablation.summary}\n\n{table}")
    return *(taught if ablation.keeps_teachers else untaught), ablation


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
    episodes: Sequence[Episode],
    pseudo_labels: PseudoLabels,
    folders: tuple[Path, Path],
    cameras: Sequence[str] = (),
) -> Ablation:
    """Score the bundles in `folders`: the one trained on `pseudo_labels`, and the one without."""
    known = [episode for episode in episodes if true_outcome(episode) in ("success", "failure")]
    taught, untaught = (_calls(folder, pseudo_labels.episodes, cameras) for folder in folders)
    return Ablation(
        *(
            (Score.of(each, taught), Score.of(each, untaught))
            for each in (known, pseudo_labels.episodes)
        )
    )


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
