"""The small network that reads progress, success and oddity from the encoder's features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

NARROW, WIDTH = 48, 64


class Head(nn.Module):
    """Features (batch x cameras x channels x rows x columns) to the logits of `Evidence`."""

    mean: Tensor
    gain: Tensor

    def __init__(self, sample: Tensor, levels: int) -> None:
        super().__init__()
        _, cameras, channels, _, _ = sample.shape
        spread = sample.std(dim=(0, 1, 3, 4)).view(-1, 1, 1)
        self.register_buffer("mean", sample.mean(dim=(0, 1, 3, 4)).view(-1, 1, 1))
        self.register_buffer("gain", 1 / (spread + 0.1 * sample.std()))
        self.patches = nn.Sequential(
            nn.Conv2d(channels, NARROW, 1),
            nn.ReLU(),
            nn.Dropout2d(0.1),
            nn.Conv2d(NARROW, WIDTH, 3, padding=1),
            nn.ReLU(),
        )
        self.scene = nn.Sequential(
            nn.Linear(2 * WIDTH * cameras, 2 * WIDTH), nn.ReLU(), nn.Dropout(0.1)
        )
        self.stage = nn.Linear(2 * WIDTH, levels + 2)
        self.here = nn.Conv2d(WIDTH, WIDTH // 2, 1)
        self.now = nn.Linear(2 * WIDTH, WIDTH // 2)
        self.odd = nn.Conv2d(WIDTH // 2, 1, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        batch, cameras, _, rows, columns = features.shape
        patches = self.patches((features.flatten(0, 1) - self.mean) * self.gain)
        # The maximum finds a small object wherever it lies; the mean describes the whole scene.
        peaks = nn.functional.max_pool2d(patches, (rows, columns)).flatten(1)
        scene = self.scene(torch.cat([peaks, patches.mean(dim=(2, 3))], dim=1).reshape(batch, -1))
        logits = self.stage(scene)
        # A patch is odd only in the light of the rest: the right thing at the wrong time.
        now = self.now(scene)[:, None].expand(-1, cameras, -1).flatten(0, 1)[..., None, None]
        odd = self.odd(torch.relu(self.here(patches) + now)).reshape(batch, cameras, rows, columns)
        return logits[:, :-2], logits[:, -2], logits[:, -1], odd - 6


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
        answers = zip(*(head(features[None]) for head in self.heads), strict=True)
        progress, success, stands, odd = map(torch.stack, answers)
        likeness = (self.scenes * describe(features)).sum(dim=-1).amax(dim=0)
        return (
            progress.mean(dim=0).softmax(dim=-1),
            success.sigmoid().mean(dim=0),
            stands.sigmoid().mean(dim=0),
            (1 - likeness).amax(dim=0, keepdim=True),
            odd.mean(dim=0),
        )
