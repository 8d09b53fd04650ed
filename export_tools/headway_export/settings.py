"""Every choice that training takes. This module needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    cameras: tuple[str, ...] = ()
    spare_cameras: tuple[str, ...] = ()
    joints: bool = True
    """Whether to use the joints' positions, where every demonstration has them."""
    subgoals: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    """Names in order, each with its example images or none."""
    origin: Path | None = None
    """The bundle to adapt."""
    false_alarm_rate: float = 0.05
    encoder: str = "timm/resnet18.a1_in1k"
    network: str = "auto"
    """student, large, or auto: the student, unless it loses too much."""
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
    student_steps: int = 2000

    @property
    def fewest_episodes(self) -> int:
        return 3 if self.origin else 5
