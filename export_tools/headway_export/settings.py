"""Every choice that training takes. This module needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    cameras: tuple[str, ...] = ()
    false_alarm_rate: float = 0.05
    encoder: str = "timm/resnet18.a1_in1k"
    seed: int = 0
    frozen_after: float | None = None
    """None leaves it to the demonstrations."""
    size: int = 160
    """The side of the network's input, in pixels."""
    folds: int = 5
    frames: int = 4000
    """The most camera images held in memory."""
    examples: int = 12000
    """The most distorted and pieced-together images made from them."""
    passes: int = 4
    """How often each head sees each example."""
    fewest_steps: int = 400
