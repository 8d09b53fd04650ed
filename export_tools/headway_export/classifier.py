"""A whole ResNet-18, which `headway bench` times as a peer."""

from torch import nn

from headway.arrays import Views
from headway_export.encoder import Block, Encoder
from headway_export.export import export_encoder


def resnet18(example: Views) -> bytes:
    """Its weights are random: they make no difference to its speed."""
    rest = Block(256, 512), Block(512, 512), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    model = nn.Sequential(Encoder([2, 2, 2]), *rest, nn.Linear(512, 2))
    return bytes(export_encoder(model, example).SerializeToString())
