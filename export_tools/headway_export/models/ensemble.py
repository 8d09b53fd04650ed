"""The folds' heads and the patch embedding, as one module to export."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn

from headway.runtime.backends.network import HEAD_OUTPUTS
from headway_export.config import HEADS
from headway_export.models.detector import SubgoalDetector
from headway_export.models.head import Head, scene_vectors


class HeadEnsemble(nn.Module):
    """All that follows the encoder in a bundle's graph.

    It gives the heads' mean, weighted by `shares`; novelty, which is the distance to the nearest
    of `scenes`; the patches for the memory bank; and the mean of any `detectors`.
    The heads lie side by side in grouped convolutions, since each operation has a fixed cost.
    """

    shares: Tensor
    scenes: Tensor

    def __init__(
        self,
        heads: Sequence[Head],
        scenes: Tensor,
        embedding: nn.Module,
        detectors: Sequence[SubgoalDetector] = (),
    ) -> None:
        super().__init__()
        self.embedding = embedding
        self._count = len(heads)
        self.register_buffer("shares", torch.full((1, len(heads)), 1 / len(heads)))
        self.register_buffer("scenes", scenes)
        self.narrow = _side_by_side([head.narrowing() for head in heads], groups=1)
        self.patches, self.scene, self.stage, self.here, self.now, self.anomaly, self.masks = (
            _side_by_side([_layer(head, name) for head in heads], groups=len(heads))
            for name in ("patches.3", "scene.0", "stage", "here", "now", "anomaly", "masks")
        )
        self.detectors = nn.ModuleList(
            _side_by_side([(each.weight, each.get_parameter("bias")) for each in layers], groups)
            for layers, groups in zip(
                zip(*(each.layers() for each in detectors), strict=True),
                (1, len(heads), len(heads)),
                strict=False,
            )
        )
        self.outputs = [name for name in HEAD_OUTPUTS if detectors or name != "subgoals"]

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        cameras, _, rows, columns = features.shape
        patches = self.patches(self.narrow(features).relu()).relu()
        pools = (
            nn.functional.max_pool2d(patches, (rows, columns)),
            patches.mean((2, 3), keepdim=True),
        )
        pooled = torch.cat([pool.reshape(cameras, self._count, -1) for pool in pools], dim=2)
        scene = self.scene(pooled.transpose(0, 1).reshape(1, -1, 1, 1)).relu()
        logits = self.stage(scene).reshape(self._count, -1)
        anomalies = (
            self.anomaly((self.here(patches) + self.now(scene)).relu()) - HEADS.anomaly_prior
        )
        flags = self.shares @ logits[:, -2:].sigmoid()
        likeness = (self.scenes * scene_vectors(features)).sum(dim=-1).amax(dim=0)
        anomaly = self.shares @ anomalies.transpose(0, 1).flatten(1)
        masks = self.shares @ self.masks(patches).transpose(0, 1).reshape(self._count, -1)
        outputs = {  # By their names in the graph, which old bundles share.
            "progress": (self.shares @ logits[:, :-2]).softmax(dim=-1),
            "success": flags[:, 0],
            "stands": flags[:, 1],
            "novelty": (1 - likeness).amax(dim=0, keepdim=True),
            "oddity": anomaly.reshape(1, cameras, rows, columns),
            "patches": self.embedding(features)[None],
            "masks": (masks - HEADS.mask_prior).sigmoid().reshape(1, 2, cameras, rows, columns),
        }
        if self.detectors:
            outputs["subgoals"] = self._subgoals(features).reshape(1, 2, -1, cameras, rows, columns)
        return tuple(outputs[name] for name in self.outputs)

    def _subgoals(self, features: Tensor) -> Tensor:
        """Detectors go by different patches, so how sure they are and where are averaged apart."""
        narrow, mix, signs = self.detectors
        maps = signs(mix(narrow(features).relu()).relu()).transpose(0, 1).flatten(1)
        sure, where = (
            self.shares @ each.reshape(self._count, -1)
            for each in (maps.logsumexp(dim=1), maps.softmax(dim=1))
        )
        return torch.add(sure.T, (where.reshape(-1, maps.shape[1]) + 1e-12).log())


def _layer(head: Head, name: str) -> tuple[Tensor, Tensor]:
    return head.get_parameter(f"{name}.weight"), head.get_parameter(f"{name}.bias")


def _side_by_side(layers: Sequence[tuple[Tensor, Tensor]], groups: int) -> nn.Conv2d:
    weight, bias = (torch.cat(parts).detach() for parts in zip(*layers, strict=True))
    weight = weight if weight.dim() == 4 else weight[..., None, None]
    after, before, kernel, _ = weight.shape
    joined = nn.Conv2d(before * groups, after, kernel, padding=kernel // 2, groups=groups)
    joined.load_state_dict({"weight": weight, "bias": bias})
    return joined


class PatchEmbedding(nn.Module):
    """A projection of each patch's features to a short unit vector, for the memory bank."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.project = nn.Conv2d(weight.shape[1], len(weight), 1)
        self.project.load_state_dict({"weight": weight, "bias": bias})

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.normalize(self.project(features).permute(0, 2, 3, 1), dim=-1)


def fit_embedding(features: Tensor, widths: Sequence[int]) -> PatchEmbedding:
    """Project on the principal axes of `features`. Each layer, by `widths`, counts the same."""
    patches = features.movedim(-3, -1).flatten(0, -2)
    mean, variance = patches.mean(dim=0), patches.var(dim=0) + 1e-9
    layers = pairwise(accumulate(widths, initial=0))
    gain = torch.cat([variance[a:b].sum().rsqrt().expand(b - a) for a, b in layers])
    scaled = (patches - mean) * gain
    spreads, axes = torch.linalg.eigh(scaled.T @ scaled / len(scaled))
    axes = axes[:, -HEADS.embedding_axes :] / spreads[-HEADS.embedding_axes :].clamp(min=1e-9) ** (
        HEADS.whitening / 2
    )
    axes = gain[:, None] * axes / (scaled @ axes).square().sum(dim=1).mean().sqrt()
    weight = torch.cat([axes.T, torch.zeros(1, len(mean))])[..., None, None]
    return PatchEmbedding(weight, torch.cat([-mean @ axes, torch.tensor([HEADS.embedding_offset])]))
