"""The Muon optimiser (Jordan et al., 2024). torch's own takes no convolutions, and needs bf16."""

from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.9
DECAY = 0.02
_QUINTIC = 3.4445, -4.775, 2.0315


class Muon:
    """Steps as far in a layer's rare directions as in its common ones, which saves many steps."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        self._pairs = [(weight, torch.zeros_like(weight)) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in self._pairs:
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 1 - MOMENTUM)
            direction = _orthogonal(weight.grad.lerp(momentum, MOMENTUM).flatten(1))
            weight.mul_(1 - rate * DECAY).sub_(direction.reshape(weight.shape), alpha=rate)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Roughly, by Newton and Schulz's iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    first, third, fifth = _QUINTIC
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = first * matrix + (third * gram + fifth * gram @ gram) @ matrix
    return matrix
