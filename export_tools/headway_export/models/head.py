"""The small network that reads progress, success and anomalies from the encoder's features."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from headway_export.config import HEADS

Weights = Mapping[str, Tensor]


class Head(nn.Module):
    """A small network on the encoder's features (batch x cameras x channels x rows x columns).

    It gives the logits of progress, success, goal state and each patch's anomaly.
    """

    mean: Tensor
    gain: Tensor

    def __init__(self, mean: Tensor, gain: Tensor, cameras: int, levels: int) -> None:
        """`mean` and `gain` standardise each channel of the features."""
        super().__init__()
        narrow, width = HEADS.channels
        self.register_buffer("mean", mean.view(-1, 1, 1))
        self.register_buffer("gain", gain.view(-1, 1, 1))
        self.patches = nn.Sequential(
            nn.Conv2d(len(mean), narrow, 1),
            nn.ReLU(),
            nn.Dropout2d(HEADS.dropout),
            nn.Conv2d(narrow, width, 3, padding=1),
            nn.ReLU(),
        )
        self.scene = nn.Sequential(
            nn.Linear(2 * width * cameras, 2 * width), nn.ReLU(), nn.Dropout(HEADS.dropout)
        )
        self.stage = nn.Linear(2 * width, levels + 2)
        self.here = nn.Conv2d(width, width // 2, 1)
        self.now = nn.Linear(2 * width, width // 2)
        self.anomaly = nn.Conv2d(width // 2, 1, 1)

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
        # A patch is anomalous only in the light of the rest: the right thing at the wrong time.
        now = self.now(scene)[:, None].expand(-1, cameras, -1).flatten(0, 1)[..., None, None]
        anomaly = self.anomaly(torch.relu(self.here(patches) + now)).reshape(
            batch, cameras, rows, columns
        )
        return logits[:, :-2], logits[:, -2], logits[:, -1], anomaly - HEADS.anomaly_prior


def new_head(sample: Tensor, levels: int) -> Head:
    """An untrained head that standardises features like those in `sample`."""
    mean, spread = sample.mean(dim=(0, 1, 3, 4)), sample.std(dim=(0, 1, 3, 4))
    return Head(mean, 1 / (spread + 0.1 * sample.std()), sample.shape[1], levels)


def scene_vectors(features: Tensor) -> Tensor:
    """For each camera, a unit vector that says what kind of scene it sees."""
    return nn.functional.normalize(features.mean(dim=(-2, -1)), dim=-1)
