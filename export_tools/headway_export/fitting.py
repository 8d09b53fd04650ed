"""Trains one head."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from headway_export.bank import Bank
from headway_export.head import LEVELS, Head

BATCH = 32
BLUR = 0.035
"""The width of a progress label: equal shares of two episodes are only roughly the same stage."""


def fit_head(bank: Bank, rows: Tensor, steps: int, advance: Callable[[], None]) -> Head:
    head = Head(bank.features(rows[torch.randperm(len(rows))[:512]]))
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.15)
    for _ in range(steps):
        batch = rows[torch.randint(len(rows), (BATCH,))]
        progress, success, stands = head(bank.features(batch))
        loss = _progress_loss(progress, bank.progress[batch])
        loss = loss + _success_loss(success, bank.success[batch])
        loss = loss + _success_loss(stands, bank.stands[batch]) / 2
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        advance()
    return head.eval()


def _progress_loss(logits: Tensor, labels: Tensor) -> Tensor:
    known = ~labels.isnan()
    distance = (torch.linspace(0, 1, LEVELS) - labels[known, None]) / BLUR
    targets = (-(distance**2) / 2).softmax(dim=1)
    return functional.cross_entropy(logits[known], targets, reduction="sum") / BATCH


def _success_loss(logits: Tensor, labels: Tensor) -> Tensor:
    known = ~labels.isnan()
    # Finished frames are few, so each weighs more.
    total = functional.binary_cross_entropy_with_logits(
        logits[known], labels[known], pos_weight=torch.tensor(3.0), reduction="sum"
    )
    return total / BATCH
