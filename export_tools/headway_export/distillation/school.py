"""Distils a student, and decides whether it or the large network ships."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import torch
from rich.progress import Progress
from torch import nn

from headway.core.profile import Profile
from headway_export.bank import Bank
from headway_export.distillation.exam import Exam, Marks, shortfalls
from headway_export.distillation.imitation import RATE, imitate
from headway_export.distillation.strangers import meet_strangers, strange_views
from headway_export.distillation.student import Student, small_trunk
from headway_export.export import export_encoder
from headway_export.networks import Networks
from headway_export.settings import Settings
from headway_export.validation import HeldOut

log = logging.getLogger(__name__)

FEWEST_EPISODES = 10
"""With fewer, a student sees too little of the task, and one episode would be its whole exam."""
STRANGERS = 100
"""In the exam."""

Replay = Callable[[Networks, Sequence[int]], list[HeldOut]]


@dataclass(frozen=True)
class Choice:
    networks: Networks
    is_student: bool
    reason: str
    marks: tuple[Marks, Marks] | None = None
    """The student's and the large network's, if there was an exam."""


@dataclass(frozen=True)
class School:
    """The first fold's episodes are kept from the student, for its exam."""

    large: Networks
    bank: Bank
    profile: Profile
    replay: Replay
    settings: Settings
    bar: Progress

    def choose(self, successes: int) -> Choice:
        wanted = self.settings.network
        if wanted == "large":
            return Choice(self.large, False, "The large network was asked for.")
        if wanted == "auto" and successes < FEWEST_EPISODES:
            reason = (
                f"The bundle has the large network, which is slower: a student takes "
                f"{FEWEST_EPISODES} successful episodes, not {successes}."
            )
            log.warning(reason)
            return Choice(self.large, False, reason)
        student = self.under_the_heads(self.teach(self.enrol(), self.settings.student_steps))
        marks = self.examine(student), self.examine(self.large)
        if not (losses := " and ".join(shortfalls(*marks))):
            return Choice(student, True, "The student does about as well as its teacher.", marks)
        if insisted := wanted == "student":
            reason = f"The student was asked for, though it loses in {losses}."
        else:
            reason = (
                f"The bundle has the large network, which is slower: the student loses in "
                f"{losses}. Record more episodes, or insist with --network student."
            )
        log.warning(reason)
        return Choice(student if insisted else self.large, insisted, reason, marks)

    def enrol(self, trunk: Callable[[], nn.Module] = small_trunk) -> Student:
        torch.manual_seed(self.settings.seed)
        return Student(trunk(), self.large.folds[0].head)

    def teach(self, student: Student, steps: int, rate: float = RATE) -> Student:
        folds = self.large.folds[1:]
        rows = self.bank.rows_of([episode for fold in folds for episode in fold.episodes])
        rng = np.random.default_rng([self.settings.seed, 1])
        strangers = meet_strangers(self.bank, rows, self.large, max(steps // 3, 1), rng)
        advance = partial(self.bar.advance, self.bar.add_task("Distilling", total=steps))
        return imitate(student, folds, self.bank, strangers, steps, advance, rate)

    def under_the_heads(self, student: Student) -> Networks:
        graph = export_encoder(student, self.bank.views[0].numpy())
        return replace(self.large, encoder=graph, exact=graph)

    def examine(self, networks: Networks) -> Marks:
        unseen = self.large.folds[0].episodes
        runs = self.replay(networks, unseen)
        return self._exam.sit(networks.held_out(unseen[0]), runs, self.profile)

    @cached_property
    def _exam(self) -> Exam:
        unseen, rng = self.large.folds[0].episodes, np.random.default_rng([self.settings.seed, 2])
        strange = strange_views(self.bank, self.bank.rows_of(unseen), STRANGERS, rng)
        return Exam.of(self.bank, unseen, strange)
