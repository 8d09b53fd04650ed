"""The student: a small trunk that stands in for the encoder, under the same heads."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from headway_export.head import Head


def _layer(before: int, after: int, kernel: int, stride: int) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, kernel, stride, (kernel - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU())


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = _layer(width, width, 3, 1)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.layer(x)
        return x + change


def small_trunk(
    widths: Sequence[int] = (32, 48, 96), depths: Sequence[int] = (1, 2), stride: int = 4
) -> nn.Sequential:
    """Widths are multiples of 16, as ONNX Runtime pads to that anyway."""
    trunk = nn.Sequential(_layer(3, widths[0], 2 * stride, stride))
    for (before, width), depth in zip(pairwise(widths), depths, strict=True):
        trunk.extend([_layer(before, width, 3, 2), *(_Residual(width) for _ in range(depth))])
    return trunk


class Student(nn.Module):
    """uint8 views in; the encoder's features out, on the scale that `head` expects."""

    mean: Tensor
    spread: Tensor

    def __init__(self, trunk: nn.Module, head: Head) -> None:
        super().__init__()
        self.trunk = trunk.eval()
        self.register_buffer("mean", head.mean.clone())
        self.register_buffer("spread", 1 / head.gain)
        self.widen = nn.Conv2d(trunk(torch.zeros(1, 3, 32, 32)).shape[1], len(self.mean), 1)

    def forward(self, views: Tensor) -> Tensor:
        # TensorRT takes uint8 only as an input that is cast at once.
        pixels = (views.float() - 128).permute(0, 3, 1, 2)
        features: Tensor = self.widen(self.trunk(pixels)) * self.spread + self.mean
        return features
