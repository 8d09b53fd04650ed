"""Trains one head."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from headway_export.bank import Bank
from headway_export.head import Head

BATCH = 32
BAG = 6
BLUR = 1.75
"""A progress label's width in levels: equal shares of two episodes are only roughly one stage."""


def fit_head(head: Head, bank: Bank, rows: Tensor, steps: int, advance: Callable[[], None]) -> Head:
    failed = sorted(set(bank.episode[rows][bank.failed[rows]].tolist()))
    failures = [rows[bank.episode[rows] == n] for n in failed]
    optimiser = torch.optim.AdamW(head.train().parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.15)
    for step in range(steps):
        batch = rows[torch.randint(len(rows), (BATCH,))]
        if failures:
            failure = failures[step % len(failures)]
            batch[:BAG] = failure[torch.randint(len(failure), (BAG,))]
        progress, success, stands, odd = head(bank.features(batch))
        anywhere = odd.flatten(1).logsumexp(dim=1)
        # Finished frames are few, so each weighs more.
        loss = (
            _progress_loss(progress, bank.progress[batch])
            + _flag_loss(success, bank.success[batch], weight=3)
            + _flag_loss(stands, bank.stands[batch], weight=3) / 2
            + _flag_loss(anywhere, bank.odd[batch])
            + _spot_loss(odd, bank.spot[batch]) / 2
        )
        if failures:  # Some frame of a failure is odd, though we are not told which.
            loss = loss + functional.softplus(-anywhere[:BAG].max())
        optimiser.zero_grad()
        torch.autograd.backward(loss / BATCH)
        optimiser.step()
        schedule.step()
        advance()
    return head.eval()


def _progress_loss(logits: Tensor, labels: Tensor) -> Tensor:
    known, levels = ~labels.isnan(), logits.shape[1]
    distance = (torch.arange(levels) - (levels - 1) * labels[known, None]) / BLUR
    targets = (-(distance**2) / 2).clamp(min=-30).softmax(dim=1)
    return functional.cross_entropy(logits[known], targets, reduction="sum")


def _flag_loss(logits: Tensor, labels: Tensor, weight: float = 1) -> Tensor:
    known = ~labels.isnan()
    return functional.binary_cross_entropy_with_logits(
        logits[known], labels[known], pos_weight=torch.tensor(weight), reduction="sum"
    )


def _spot_loss(logits: Tensor, spots: Tensor) -> Tensor:
    known, side = ~spots[:, 0].isnan(), logits.shape[-1]
    column, row = (spots[known, 1:] * side).long().clamp(0, side - 1).T
    cell = (spots[known, 0].long() * side + row) * side + column
    return functional.cross_entropy(logits[known].flatten(1), cell, reduction="sum")
