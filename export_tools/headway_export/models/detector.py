"""The small network that finds signs of each subgoal's state in the encoder's features."""

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from headway_export.config import DETECTORS


class SubgoalDetector(nn.Module):
    """Gives each patch's log-odds that it shows a subgoal's state there, and that it shows it gone.

    A patch sees only its neighbours. The whole scene would give the stage away by the arm's pose.
    """

    mean: Tensor
    gain: Tensor

    def __init__(self, mean: Tensor, gain: Tensor, subgoals: int) -> None:
        """`mean` and `gain` standardise each channel of the features."""
        super().__init__()
        width = DETECTORS.channels
        self.register_buffer("mean", mean)
        self.register_buffer("gain", gain)
        self.narrow, self.narrow_norm = nn.Conv2d(len(mean), width, 1), nn.BatchNorm2d(width)
        self.mix, self.mix_norm = nn.Conv2d(width, width, 3, padding=1), nn.BatchNorm2d(width)
        self.signs = nn.Conv2d(width, 2 * subgoals, 1)
        self.get_parameter("signs.bias").data -= DETECTORS.prior

    def forward(self, features: Tensor) -> Tensor:
        """The log-odds of a sign in any patch of any camera, as batch x 2 x subgoals."""
        narrow = nn.functional.conv2d(features.flatten(0, 1), *self._narrowing())
        patches = self.mix_norm(self.mix(self.narrow_norm(narrow).relu())).relu()
        signs = self.signs(patches).unflatten(0, features.shape[:2]).unflatten(2, (2, -1))
        return torch.logsumexp(signs, dim=(1, 4, 5))

    def layers(self) -> list[nn.Conv2d]:
        """The three convolutions, with the standardisation and the normalisations folded in."""
        narrow = nn.Conv2d(self.narrow.in_channels, self.narrow.out_channels, 1).eval()
        narrow.load_state_dict(dict(zip(("weight", "bias"), self._narrowing(), strict=True)))
        pairs = (narrow, self.narrow_norm), (self.mix, self.mix_norm)
        return [*(fuse_conv_bn_eval(*pair) for pair in pairs), self.signs]

    def _narrowing(self) -> tuple[Tensor, Tensor]:
        weight = self.narrow.weight * self.gain
        return weight, self.get_parameter("narrow.bias") - (weight * self.mean).sum((1, 2, 3))
