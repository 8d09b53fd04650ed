"""Shrinks each patch's features to a short unit vector, for the memory bank."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn

AXES = 31
WHITENING = 0.3
"""How far the axes are evened out, from 0 to 1, so that a small object's colour counts too."""
OFFSET = 1.5
"""A constant last component. With it, a faint patch and a strong one of one kind are not alike."""


class PatchEmbedding(nn.Module):
    """The main axes of `features`. Each of the encoder's layers, by `widths`, has an equal say."""

    def __init__(self, features: Tensor, widths: Sequence[int]) -> None:
        super().__init__()
        patches = features.movedim(-3, -1).flatten(0, -2)
        mean, variance = patches.mean(dim=0), patches.var(dim=0) + 1e-9
        layers = pairwise(accumulate(widths, initial=0))
        gain = torch.cat([variance[a:b].sum().rsqrt().expand(b - a) for a, b in layers])
        scaled = (patches - mean) * gain
        spreads, axes = torch.linalg.eigh(scaled.T @ scaled / len(scaled))
        axes = axes[:, -AXES:] / spreads[-AXES:].clamp(min=1e-9) ** (WHITENING / 2)
        axes = gain[:, None] * axes / (scaled @ axes).square().sum(dim=1).mean().sqrt()
        self.project = nn.Conv2d(len(mean), AXES + 1, 1)
        weight = torch.cat([axes.T, torch.zeros(1, len(mean))])[..., None, None]
        bias = torch.cat([-mean @ axes, torch.tensor([OFFSET])])
        self.project.load_state_dict({"weight": weight, "bias": bias})

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.normalize(self.project(features).permute(0, 2, 3, 1), dim=-1)
