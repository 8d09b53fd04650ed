"""The pretrained encoder: a ResNet up to its third stage, built from the weights' own names."""

from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from headway.errors import HeadwayError

WEIGHTS = "model.safetensors"
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)


class Block(nn.Module):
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
    """uint8 views in; 256 features for every 16 x 16 pixels out."""

    def __init__(self, depths: list[int]) -> None:
        super().__init__()
        self.mean = 255 * torch.tensor(_IMAGENET_MEAN)
        self.gain = 1 / (255 * torch.tensor(_IMAGENET_STD))
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(Block(before, width), *(Block(width, width) for _ in range(depth - 1)))
            for before, width, depth in zip((64, 64, 128), (64, 128, 256), depths, strict=True)
        )

    def forward(self, views: Tensor) -> Tensor:
        # A whole row at a time: ONNX Runtime broadcasts over three colours 50 times as slowly.
        mean, gain = (part.repeat(views.shape[2]) for part in (self.mean, self.gain))
        x = ((views.float().flatten(2) - mean) * gain).view(views.shape).permute(0, 3, 1, 2)
        x = torch.max_pool2d(torch.relu(self.bn1(self.conv1(x))), 3, 2, 1)
        features: Tensor = self.layer3(self.layer2(self.layer1(x)))
        return features


def load_encoder(name: str) -> Encoder:
    """Load a ResNet-18 or -34 with timm's weight names, from the Hugging Face Hub or a folder."""
    try:
        weights = load_file(_locate(name))
        depths = [
            len({key.split(".")[1] for key in weights if key.startswith(f"layer{stage}.")})
            for stage in (1, 2, 3)
        ]
        encoder = Encoder(depths)
        encoder.load_state_dict({key: weights[key] for key in encoder.state_dict()})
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
