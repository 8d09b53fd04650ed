"""An encoder under the folds' heads, as graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import onnx
import torch
from torch import Tensor

from headway.runtime.backends.onnx_runtime import on_cpu
from headway.runtime.network import Network
from headway_export.export import attach_head, with_values
from headway_export.head import Head


@dataclass(frozen=True)
class Fold:
    episodes: list[int]
    head: Head
    scenes: Tensor
    """With `head`: made from all episodes but these."""


@dataclass(frozen=True)
class Networks:
    encoder: onnx.ModelProto
    """As a CPU runs it."""
    exact: onnx.ModelProto
    """The same in float."""
    committee: onnx.ModelProto
    folds: Sequence[Fold]

    @property
    def episodes(self) -> list[int]:
        return sorted(episode for fold in self.folds for episode in fold.episodes)

    @cached_property
    def shipped(self) -> bytes:
        return attach_head(self.encoder, self.committee)

    def held_out(self, episode: int) -> Network:
        """The shipped network, with a say only for the head that never saw this episode."""
        own = [episode in fold.episodes for fold in self.folds]
        scenes = self.folds[own.index(True)].scenes
        alone = with_values(self.committee, shares=torch.tensor([own]).float(), scenes=scenes)
        return on_cpu(attach_head(self.encoder, alone))
