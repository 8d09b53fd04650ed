"""The training loop and the loss that the heads and the subgoal detectors share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from headway_export.config import HEADS, Schedule


def minimise(
    module: nn.Module,
    loss: Callable[[int], Tensor],
    steps: int,
    schedule: Schedule,
    advance: Callable[[], None],
) -> None:
    """`loss` gives the sum over a batch, for the step of that number."""
    optimiser = torch.optim.AdamW(
        module.train().parameters(), weight_decay=HEADS.weight_decay, fused=True
    )
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, schedule.learning_rate, steps, pct_start=0.15
    )
    for step in range(steps):
        optimiser.zero_grad()
        torch.autograd.backward(loss(step) / schedule.batch)
        optimiser.step()
        rates.step()
        advance()
    module.eval()


def flag_loss(logits: Tensor, labels: Tensor, weight: float = 1) -> Tensor:
    known = ~labels.isnan()
    return nn.functional.binary_cross_entropy_with_logits(
        logits[known], labels[known], pos_weight=torch.tensor(weight), reduction="sum"
    )
