"""Trains the heads and fills the memory bank, and does so again without any outlier episodes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rich.progress import Progress

from headway.runtime.backends.network import Network
from headway.runtime.backends.onnx_runtime import on_cpu
from headway.runtime.memory_bank import MemoryBank
from headway_export.config import CHECKS, HEADS, TrainingConfig
from headway_export.data.dataset import Dataset
from headway_export.export.onnx_graphs import attach_head, with_values
from headway_export.features.feature_cache import FeatureCache
from headway_export.heads.cross_validation import Fold, train_folds
from headway_export.heads.memory_bank import fill_memory_bank, held_out_bank
from headway_export.heads.outliers import UNMARKED_FAILURE, find_outliers
from headway_export.models.head import Weights

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    """The trained network and its memory bank: as shipped, and without any one episode."""

    encoder: bytes
    """The int8 graph from views to features."""
    heads: bytes
    """The graph from those features to the network's outputs."""
    folds: list[Fold]
    memory_bank: MemoryBank
    outliers: dict[str, str]
    """The names of the episodes that were left out, each with the reason."""

    @property
    def episodes(self) -> list[int]:
        return sorted(episode for fold in self.folds for episode in fold.episodes)

    def held_out(self, episode: int, size: int) -> Network:
        """What would judge this episode, had it and its look-alikes not been recorded."""
        own = [episode in fold.episodes for fold in self.folds]
        scenes = self.folds[own.index(True)].scenes
        heads = with_values(self.heads, shares=np.array([own], np.float32), scenes=scenes)
        bank = held_out_bank(self.memory_bank, episode, size)
        return on_cpu(attach_head(self.encoder, heads) + bank)


def train_model(
    data: Dataset,
    cache: FeatureCache,
    widths: Sequence[int],
    base_heads: Sequence[Weights],
    config: TrainingConfig,
    bar: Progress,
) -> Model:
    levels, encoder = (
        round(HEADS.progress_steps / data.bundle.profile.progress_scale) + 1,
        cache.int8_encoder,
    )

    def fit(episodes: Sequence[int], outliers: dict[str, str]) -> Model:
        heads, folds = train_folds(cache, episodes, levels, widths, base_heads, config, bar)
        network = on_cpu(attach_head(encoder, heads))
        bank = fill_memory_bank(
            dict(enumerate(data.demos)), episodes, network, config.memory_frames, bar
        )
        return Model(encoder, heads, folds, bank, outliers)

    model = fit(range(len(data.demos)), {})
    # Heads that have learned several failures as successes overlook one more.
    for _ in range(2):
        if sum(not data.demos[n].failed for n in model.episodes) < CHECKS.fewest_to_compare:
            break
        outliers = find_outliers(data, model.episodes, model.held_out, bar)
        reasons = {data.recordings[number].name: reason for number, reason in outliers.items()}
        for name, reason in reasons.items():
            log.warning("Leaving out episode %s: %s.", name, reason)
        if outliers:
            model = fit([n for n in model.episodes if n not in outliers], model.outliers | reasons)
        if UNMARKED_FAILURE not in reasons.values():
            break
    return model
