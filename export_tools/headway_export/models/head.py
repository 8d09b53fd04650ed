"""The small network that reads progress, success and anomalies from the encoder's features."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval

from headway_export.config import HEADS

Weights = Mapping[str, Tensor]


class Head(nn.Module):
    """A small network on the encoder's features (batch x cameras x channels x rows x columns).

    It gives the logits of progress, success and goal state, and each patch's anomaly and masks.
    """

    mean: Tensor
    gain: Tensor

    def __init__(self, mean: Tensor, gain: Tensor, cameras: int, levels: int) -> None:
        """`mean` and `gain` standardise each channel of the features."""
        super().__init__()
        narrow, width = HEADS.channels
        self.register_buffer("mean", mean.view(-1, 1, 1))
        self.register_buffer("gain", gain.view(-1, 1, 1))
        # Each `Identity` keeps the place of a batch normalisation.
        self.patches = nn.Sequential(
            *(nn.Conv2d(len(mean), narrow, 1), nn.Identity(), nn.ReLU()),
            *(nn.Conv2d(narrow, width, 3, padding=1), nn.Identity(), nn.ReLU()),
        )
        self.scene = nn.Sequential(
            *(nn.Linear(2 * width * cameras, 2 * width), nn.Identity(), nn.ReLU()),
            nn.Dropout(HEADS.dropout),
        )
        self.stage = nn.Linear(2 * width, levels + 2)
        self.here = nn.Conv2d(width, width // 2, 1)
        self.now = nn.Linear(2 * width, width // 2)
        self.anomaly = nn.Conv2d(width // 2, 1, 1)
        self.masks = nn.Conv2d(width, 2, 1)

    def narrowing(self) -> tuple[Tensor, Tensor]:
        """The first layer's weight and bias, with the scaling of the features folded in."""
        weight = self.get_parameter("patches.0.weight") * self.gain
        return weight, self.get_parameter("patches.0.bias") - (weight * self.mean).sum((1, 2, 3))

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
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
        masks = self.masks(patches).unflatten(0, (batch, cameras)).transpose(1, 2)
        stage = logits[:, :-2], logits[:, -2], logits[:, -1]
        return *stage, anomaly - HEADS.anomaly_prior, masks - HEADS.mask_prior


@contextmanager
def batch_normalised(head: Head) -> Iterator[None]:
    """Train a new head with batch normalisation, which is then folded into its weights.

    Without it, the loss of the masks kills the units that read the stage.
    """
    narrow, width = HEADS.channels
    head.patches[1], head.patches[4] = nn.BatchNorm2d(narrow), nn.BatchNorm2d(width)
    head.scene[1] = nn.BatchNorm1d(2 * width)
    yield
    head.eval()
    layers: Any
    for layers, n in ((head.patches, 0), (head.patches, 3), (head.scene, 0)):
        fuse = fuse_linear_bn_eval if layers is head.scene else fuse_conv_bn_eval
        layers[n], layers[n + 1] = fuse(layers[n], layers[n + 1]), nn.Identity()


def new_head(sample: Tensor, levels: int) -> Head:
    """An untrained head that standardises features like those in `sample`."""
    mean, spread = sample.mean(dim=(0, 1, 3, 4)), sample.std(dim=(0, 1, 3, 4))
    return Head(mean, 1 / (spread + 0.1 * sample.std()), sample.shape[1], levels)


def scene_vectors(features: Tensor) -> Tensor:
    """For each camera, a unit vector that says what kind of scene it sees."""
    return nn.functional.normalize(features.mean(dim=(-2, -1)), dim=-1)
