"""The small network that reads progress, success and oddity from the encoder's features."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

NARROW, WIDTH = 48, 64

Weights = Mapping[str, Tensor]


class Head(nn.Module):
    """Features (batch x cameras x channels x rows x columns) to the logits of `Evidence`."""

    RARITY = 6
    """The log-odds against any one patch being odd, before training."""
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

    def start_from(self, weights: Weights) -> None:
        """Heads of formats 2 and 3 read only the last channels, and ignore the rest at first."""
        own, weights = self.state_dict(), dict(weights)
        added = len(self.mean) - len(weights["mean"])
        for name in ("mean", "gain"):
            weights[name] = torch.cat([own[name][:added], weights[name]])
        first = "patches.0.weight"
        weights[first] = torch.cat([0 * own[first][:, :added], weights[first]], dim=1)
        self.load_state_dict(weights)

    def narrowing(self) -> tuple[Tensor, Tensor]:
        """The first layer's weight and bias, with the scaling of the features folded in."""
        weight = self.get_parameter("patches.0.weight") * self.gain
        return weight, self.get_parameter("patches.0.bias") - (weight * self.mean).sum((1, 2, 3))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        batch, cameras, _, rows, columns = features.shape
        patches = self.patches[1:](nn.functional.conv2d(features.flatten(0, 1), *self.narrowing()))
        # The maximum finds a small object wherever it lies; the mean describes the whole scene.
        peaks = nn.functional.max_pool2d(patches, (rows, columns)).flatten(1)
        scene = self.scene(torch.cat([peaks, patches.mean(dim=(2, 3))], dim=1).reshape(batch, -1))
        logits = self.stage(scene)
        # A patch is odd only in the light of the rest: the right thing at the wrong time.
        now = self.now(scene)[:, None].expand(-1, cameras, -1).flatten(0, 1)[..., None, None]
        odd = self.odd(torch.relu(self.here(patches) + now)).reshape(batch, cameras, rows, columns)
        return logits[:, :-2], logits[:, -2], logits[:, -1], odd - self.RARITY


def describe(features: Tensor) -> Tensor:
    """For each camera, a unit vector that says what kind of scene it sees."""
    return nn.functional.normalize(features.mean(dim=(-2, -1)), dim=-1)
