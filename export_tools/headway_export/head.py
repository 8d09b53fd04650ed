"""The small network that reads progress and success from the encoder's features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

LEVELS = 51
NARROW, WIDTH = 48, 64


class Head(nn.Module):
    """Features (batch x cameras x channels x rows x columns) to the logits of `Evidence`."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        _, cameras, channels, _, _ = sample.shape
        self.mean = sample.mean(dim=(0, 1, 3, 4)).view(-1, 1, 1)
        self.gain = 1 / (sample.std(dim=(0, 1, 3, 4)).view(-1, 1, 1) + 0.1 * sample.std())
        self.patches = nn.Sequential(
            nn.Conv2d(channels, NARROW, 1),
            nn.ReLU(),
            nn.Dropout2d(0.1),
            nn.Conv2d(NARROW, WIDTH, 3, padding=1),
            nn.ReLU(),
        )
        self.scene = nn.Sequential(
            nn.Linear(2 * WIDTH * cameras, 2 * WIDTH),
            nn.ReLU(),
            nn.Dropout(0.1),
            nn.Linear(2 * WIDTH, LEVELS + 2),
        )

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        patches = self.patches((features.flatten(0, 1) - self.mean) * self.gain)
        # The maximum finds a small object wherever it lies; the mean describes the whole scene.
        pooled = torch.cat([patches.amax(dim=(2, 3)), patches.mean(dim=(2, 3))], dim=1)
        logits = self.scene(pooled.reshape(features.shape[0], -1))
        return logits[:, :LEVELS], logits[:, LEVELS], logits[:, LEVELS + 1]


def describe(features: Tensor) -> Tensor:
    """For each camera, a unit vector that says what kind of scene it sees."""
    return nn.functional.normalize(features.mean(dim=(-2, -1)), dim=-1)


class Committee(nn.Module):
    """The exported head: the mean of some heads' answers, and the distance to known scenes."""

    def __init__(self, heads: Sequence[Head], scenes: Tensor) -> None:
        super().__init__()
        self.heads = nn.ModuleList(heads)
        self.scenes = scenes

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        progress, success, stands = zip(*(head(features[None]) for head in self.heads), strict=True)
        likeness = (self.scenes * describe(features)).sum(dim=-1).amax(dim=0)
        return (
            torch.stack(progress).mean(dim=0).softmax(dim=-1),
            torch.stack(success).sigmoid().mean(dim=0),
            torch.stack(stands).sigmoid().mean(dim=0),
            (1 - likeness).amax(dim=0, keepdim=True),
        )
