"""The pretrained encoder: the first stages of a ResNet, built from the weights' own names.

All that knows the architecture is here. Its default name and its depth are in `config.py`.
"""

import hashlib
import re
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from headway.core.arrays import Views
from headway.errors import HeadwayError
from headway.files.bounded import check_safetensors
from headway.files.config import LIMITS
from headway_export.export.onnx_graphs import export_encoder

WEIGHTS = "model.safetensors"
STAGES = 2
"""The stages of the ResNet that are kept. A third finds fewer failures."""
BLOCKS = 1
"""The residual blocks that are kept of each. The rest cost as much again, and find no more."""
EXPOSURE = 0.45
"""Every view is scaled to this mean brightness, so that a dimmer room is the same scene."""
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class Block(nn.Module):
    """A ResNet's basic residual block."""

    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        stride = width // before
        self.conv1 = nn.Conv2d(before, width, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = nn.Conv2d(width, width, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(width)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(before, width, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(width))

    def forward(self, x: Tensor) -> Tensor:
        residual = self.bn2(self.conv2(torch.relu(self.bn1(self.conv1(x)))))
        return torch.relu(self.downsample(x) + residual)


class Encoder(nn.Module):
    """The frozen network that turns uint8 views into a grid of features.

    Any module that does so can replace it, given `widths` and `fingerprint`.

    The stem's and the first stage's features stand beside the last stage's, since the later
    layers have learned to ignore the colour and brightness that tell an object's state.
    """

    def __init__(self, depths: list[int]) -> None:
        super().__init__()
        self.mean = torch.tensor(IMAGENET_MEAN)
        self.gain = 1 / torch.tensor(IMAGENET_STD)
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.stages = nn.ModuleList()
        for number, depth in enumerate(depths):
            width = 64 << number
            rest = (Block(width, width) for _ in range(depth - 1))
            self.stages.append(nn.Sequential(Block(max(width // 2, 64), width), *rest))
        self.widths = 64, 64, width
        """The channels of each layer in the output."""

    def forward(self, views: Tensor) -> Tensor:
        # A whole row at a time: ONNX Runtime broadcasts over three colours 50 times as slowly.
        mean, gain = (part.repeat(views.shape[2]) for part in (self.mean, self.gain))
        rows = views.float().flatten(2) / 255
        brightness = rows.mean(dim=2, keepdim=True).mean(dim=1, keepdim=True)
        rows = rows * (EXPOSURE / brightness.clamp(min=0.05))
        layers = self.layers(((rows - mean) * gain).view(views.shape).permute(0, 3, 1, 2))
        stride = 2 ** (len(self.stages) - 1)
        uneven = bool(layers[0].shape[-1] % stride)  # Rounding up is several times as slow.
        early = (nn.functional.avg_pool2d(x, stride, ceil_mode=uneven) for x in layers[:2])
        return torch.cat([*early, layers[-1]], dim=1)

    @property
    def fingerprint(self) -> str:
        """A digest that tells whether stored heads were trained on these weights."""
        return hashlib.sha256(self.conv1.weight.detach().numpy().tobytes()).hexdigest()[:16]

    def layers(self, pixels: Tensor) -> list[Tensor]:
        """The stem's output, and each stage's."""
        layers = [torch.max_pool2d(torch.relu(self.bn1(self.conv1(pixels))), 3, 2, 1)]
        for stage in self.stages:
            layers.append(stage(layers[-1]))
        return layers


def load_encoder(name: str, stages: int = STAGES, blocks: int | None = BLOCKS) -> Encoder:
    """Load a ResNet-18 or -34 with timm's weight names, from the Hugging Face Hub or a folder.

    Of each of its first `stages`, it keeps the first `blocks`, or all with None.
    """
    try:
        check_safetensors(path := Path(_locate(name)), LIMITS.bundle_file_bytes)
        weights = load_file(path)
        depths = [
            blocks
            or len({key.split(".")[1] for key in weights if key.startswith(f"layer{stage}.")})
            for stage in range(1, stages + 1)
        ]
        encoder = Encoder(depths)
        named = {
            re.sub(r"^layer(\d)", lambda found: f"stages.{int(found[1]) - 1}", key): weight
            for key, weight in weights.items()
        }
        encoder.load_state_dict({key: named[key] for key in encoder.state_dict()})
    except (OSError, KeyError, RuntimeError, SafetensorError) as error:
        raise HeadwayError(
            f"The encoder {name} is damaged, or is not a ResNet-18 or ResNet-34 in timm's layout. "
            "Give another with --encoder."
        ) from error
    return encoder.eval()


def _locate(name: str) -> str:
    if Path(name).is_dir():
        return str(Path(name) / WEIGHTS)
    if name.startswith((".", "/", "~")):
        raise HeadwayError(
            f"The encoder {name} is not a folder. Give the one that holds {WEIGHTS}."
        )
    try:
        return hf_hub_download(name, WEIGHTS)
    except Exception as error:  # The hub's client passes on its HTTP library's errors.
        raise HeadwayError(
            f"Cannot download the encoder {name} from huggingface.co. Check the name and the "
            f"network, or give --encoder a folder that holds its {WEIGHTS}."
        ) from error


class _Classifier(Encoder):
    """A whole ResNet-18 with two classes, which `headway bench` times as a peer."""

    def __init__(self) -> None:
        super().__init__([2, 2, 2, 2])
        self.classes = nn.Linear(512, 2)

    def forward(self, views: Tensor) -> Tensor:
        features = self.layers(views.float().permute(0, 3, 1, 2))[-1]
        logits: Tensor = self.classes(features.mean(dim=(2, 3)))
        return logits


def resnet18_classifier(example: Views) -> bytes:
    """The classifier's ONNX graph. Its weights are random, which does not change its speed."""
    return bytes(export_encoder(_Classifier(), example).SerializeToString())
