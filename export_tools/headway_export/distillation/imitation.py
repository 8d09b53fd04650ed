"""Trains the student to give the encoder's features, and the heads' answers with them.

The student sees no label, and on each episode imitates only the head that never saw it. So a fold's
head on the student still knows nothing of how that fold's episodes were labelled.
"""

import copy
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from headway_export.bank import Bank
from headway_export.distillation.muon import Muon
from headway_export.distillation.strangers import Strangers
from headway_export.distillation.student import Student
from headway_export.head import Head
from headway_export.networks import Fold

IMAGES, STRANGERS = 16, 2
RATE = 0.03
FEATURES, NOVELTY = 6.0, 7.5
"""The weights of those losses, beside 1 for the answers."""
ODD_SHARE = 0.25
WARINESS = 1.5
"""Real scenes seem less strange to the student than made-up ones, so it is taught to overstate."""


def imitate(
    student: Student,
    folds: Sequence[Fold],
    bank: Bank,
    strangers: Strangers,
    steps: int,
    advance: Callable[[], None],
    rate: float = RATE,
) -> Student:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    student.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    heads = [copy.deepcopy(fold.head).to(device).requires_grad_(False) for fold in folds]
    rows = [bank.rows_of(fold.episodes) for fold in folds]
    chances = [_chances(fold.head, bank, own) for fold, own in zip(folds, rows, strict=True)]
    each = max(IMAGES // bank.views.shape[1] // len(folds), 1)
    muon = Muon([weight for weight in student.parameters() if weight.dim() == 4])
    adam = torch.optim.Adam([weight for weight in student.parameters() if weight.dim() < 4])
    for step in range(steps):
        picks = (torch.multinomial(weights, each, replacement=True) for weights in chances)
        batch = torch.cat([own[picked] for own, picked in zip(rows, picks, strict=True)])
        strange = torch.randint(len(strangers.views), (STRANGERS,))
        views = torch.cat([bank.views[batch].flatten(0, 1), strangers.views[strange]])
        wanted = torch.cat([bank.features(batch).flatten(0, 1), strangers.features[strange]])
        given, wanted = student(views.to(device)), wanted.to(device)

        loss = FEATURES * ((given - wanted) / student.spread).square().mean()
        ours, theirs = (strangers.novelty(f[-STRANGERS:]) for f in (given, wanted))
        loss = loss + NOVELTY * functional.l1_loss(ours, WARINESS * theirs)
        ours, theirs = (
            f[:-STRANGERS].unflatten(0, (len(folds), each, -1)) for f in (given, wanted)
        )
        for head, own, right in zip(heads, ours, theirs, strict=True):
            loss = loss + _answer_loss(head(own), head(right)) / len(heads)

        student.zero_grad()
        torch.autograd.backward(loss)
        pace = rate * min((step + 1) / 20, 1, 1.4 * (1 - step / steps))
        adam.param_groups[0]["lr"] = pace / 3
        adam.step()
        muon.step(pace)
        advance()
    return student.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload,no-any-return]


@torch.no_grad()
def _chances(head: Head, bank: Bank, rows: Tensor) -> Tensor:
    """What the head finds odd is rare and small, and so the last thing that a student learns."""
    odds = torch.cat([head(bank.features(some))[3] for some in torch.split(rows, 64)])
    odd = odds.flatten(1).logsumexp(dim=1).sigmoid()
    return 1 + odd * (ODD_SHARE / (1 - ODD_SHARE) / odd.mean().clamp(min=0.02) - 1).clamp(min=0)


def _answer_loss(given: Sequence[Tensor], wanted: Sequence[Tensor]) -> Tensor:
    def flag(ours: Tensor, theirs: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(ours, theirs.sigmoid())

    patches, odd = given[3].flatten(1), wanted[3].flatten(1)
    anywhere = odd.logsumexp(dim=1)
    spot = functional.cross_entropy(patches, odd.softmax(dim=1), reduction="none")
    return (
        functional.cross_entropy(given[0], wanted[0].softmax(dim=1))
        + 2 * flag(given[1], wanted[1])
        + flag(given[2], wanted[2])
        + 2 * flag(patches.logsumexp(dim=1), anywhere)
        + (spot * anywhere.sigmoid()).mean()
    )
