"""The designs that the default student is compared with."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from headway_export.distillation.student import small_trunk
from headway_export.encoder import Encoder


def half_input() -> nn.Module:
    return nn.Sequential(nn.AvgPool2d(2), small_trunk(stride=2))


def pruned(encoder: Encoder) -> nn.Module:
    """The pretrained trunk, with the quarter of each layer's channels that it scales up most."""
    whole = copy.deepcopy(encoder)
    stages = whole.layer1, whole.layer2, whole.layer3
    # A stage's blocks add to the same channels, so they must all keep the same ones.
    shared = [_strongest(*(block.get_submodule("bn2") for block in stage)) for stage in stages]
    _keep(whole.conv1, whole.bn1, torch.arange(3), before := shared[0])
    for stage, after in zip(stages, shared, strict=True):
        for block in stage:
            parts = dict(block.named_modules())
            inner = _strongest(parts["bn1"])
            _keep(parts["conv1"], parts["bn1"], before, inner)
            _keep(parts["conv2"], parts["bn2"], inner, after)
            if "downsample.0" in parts:
                _keep(parts["downsample.0"], parts["downsample.1"], before, after)
            before = after
    return nn.Sequential(whole.conv1, whole.bn1, nn.ReLU(), nn.MaxPool2d(3, 2, 1), *stages)


def _strongest(*norms: nn.Module) -> Tensor:
    scales = torch.stack([norm.get_parameter("weight").abs() for norm in norms]).sum(dim=0)
    return scales.topk(len(scales) // 4).indices


def _keep(convolution: nn.Module, norm: nn.Module, inputs: Tensor, outputs: Tensor) -> None:
    for tensor in (*convolution.parameters(), *norm.parameters(), *norm.buffers()):
        if tensor.dim():
            kept = tensor.data[outputs]
            tensor.data = kept[:, inputs] if tensor.dim() == 4 else kept


class _Rounded(nn.Module):
    """Rounds on the way forward, and lets gradients through."""

    def __init__(self, levels: int, over: tuple[int, ...]) -> None:
        super().__init__()
        self._levels, self._over = levels, over

    def forward(self, x: Tensor) -> Tensor:
        step = x.detach().abs().amax(self._over, keepdim=True).clamp(min=1e-8) / self._levels
        return x + ((x / step).round() * step - x).detach()


@contextmanager
def quantisation_aware(model: nn.Module) -> Iterator[None]:
    """While it lasts, weights have 7 bits and activations 8, as on a CPU."""
    convolutions = [each for each in model.modules() if isinstance(each, nn.Conv2d)]
    activations = _Rounded(255, (0, 1, 2, 3))
    hooks = [c.register_forward_pre_hook(lambda _, x: activations(x[0])) for c in convolutions]
    for each in convolutions:
        parametrize.register_parametrization(each, "weight", _Rounded(63, (1, 2, 3)))
    yield
    for each, hook in zip(convolutions, hooks, strict=True):
        parametrize.remove_parametrizations(each, "weight")
        hook.remove()
