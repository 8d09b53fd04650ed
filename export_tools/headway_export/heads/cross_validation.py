"""Trains a head for each fold of the episodes, and joins them into one graph."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, nn

from headway.core.arrays import Array
from headway_export.config import HEADS, Schedule, TrainingConfig
from headway_export.export.onnx_graphs import export_head
from headway_export.features.feature_cache import Examples, FeatureCache
from headway_export.heads.optimiser import flag_loss, minimise
from headway_export.heads.subgoal_detectors import train_detector
from headway_export.models.ensemble import HeadEnsemble, fit_embedding
from headway_export.models.head import Head, Weights, batch_normalised, new_head, scene_vectors


@dataclass(frozen=True)
class Fold:
    """One head of the cross-validation."""

    episodes: list[int]
    """The episodes that it was trained without."""
    weights: Mapping[str, Array]
    scenes: Array
    """The scene vectors of its training frames, against which novelty is measured."""


def train_folds(
    cache: FeatureCache,
    episodes: Sequence[int],
    levels: int,
    widths: Sequence[int],
    base_heads: Sequence[Weights],
    config: TrainingConfig,
    bar: Progress,
) -> tuple[bytes, list[Fold]]:
    """The ensemble's graph, and its folds. The heads start from any `base_heads`."""
    torch.manual_seed(config.seed)
    rng, failed = np.random.default_rng(config.seed), set(cache.episode[cache.failed].tolist())
    shuffled = sorted(rng.permutation(episodes).tolist(), key=failed.__contains__)
    count = min(config.folds, len(set(episodes) - failed))
    used = cache.rows_of(episodes)
    schedule = HEADS.adapting if base_heads else HEADS.schedule
    steps = max(config.passes * len(used) // schedule.batch, config.fewest_steps)
    networks = count * (2 if cache.states.size else 1)
    advance = partial(bar.advance, bar.add_task("Training", total=networks * steps))

    def some(rows: Array, count: int) -> Tensor:
        return cache.features(np.resize(rng.permutation(rows), count))

    heads, folds = [], []
    for number in range(count):
        left_out = shuffled[number::count]
        rows = cache.rows_of([episode for episode in episodes if episode not in left_out])
        head = new_head(some(rows, 512), levels)
        if base_heads:
            head.load_state_dict(base_heads[number % len(base_heads)], strict=False)
        with nullcontext() if base_heads else batch_normalised(head):
            heads.append(train_head(head, cache, rows, steps, schedule, rng, advance))
        weights = {name: tensor.numpy() for name, tensor in head.state_dict().items()}
        folds.append(Fold(left_out, weights, scene_vectors(some(rows, HEADS.known_scenes)).numpy()))
    embedding = fit_embedding(some(used[cache.real[used] & ~cache.failed[used]], 256), widths)
    scenes = scene_vectors(some(used, HEADS.known_scenes))
    detectors = [
        train_detector(
            head, cache, np.setdiff1d(used, cache.rows_of(f.episodes)), steps, rng, advance
        )
        for head, f in zip(heads, folds, strict=True)
        if cache.states.size
    ]
    ensemble = HeadEnsemble(heads, scenes, embedding, detectors)
    return export_head(ensemble, cache.features(used[:1])[0], ensemble.outputs), folds


def train_head(
    head: Head,
    cache: Examples,
    rows: Array,
    steps: int,
    schedule: Schedule,
    rng: np.random.Generator,
    advance: Callable[[], None],
) -> Head:
    # Some frame of a failure is anomalous, though without an onset we do not know which.
    suspect = rows[cache.failed[rows] & (cache.anomaly[rows] != 0)]
    failures = [suspect[cache.episode[suspect] == n] for n in np.unique(cache.episode[suspect])]
    labels = cache.progress, cache.success, cache.goal_state, cache.anomaly, cache.spot

    def batch_loss(step: int) -> Tensor:
        batch = rng.choice(rows, schedule.batch)
        if failures:
            batch[: schedule.failure_bag] = rng.choice(
                failures[step % len(failures)], schedule.failure_bag
            )
        progress, success, goal_state, anomaly, masks = head(cache.features(batch))
        stage, done, in_goal_state, anomalous, spot = (
            torch.from_numpy(each[batch]) for each in labels
        )
        anywhere = anomaly.flatten(1).logsumexp(dim=1)
        loss = (
            _progress_loss(progress, stage)
            + flag_loss(success, done, HEADS.finished_weight)
            + flag_loss(goal_state, in_goal_state, HEADS.finished_weight) / 2
            + flag_loss(anywhere, anomalous)
            + _spot_loss(anomaly, spot) / 2
            + flag_loss(masks, torch.from_numpy(cache.masks[batch]).float()) * HEADS.mask_weight
        )
        if failures:
            loss = loss + nn.functional.softplus(-anywhere[: schedule.failure_bag].max())
        return loss

    minimise(head, batch_loss, steps, schedule, advance)
    return head


def _progress_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy against a bell curve around each known label."""
    known, levels = ~labels.isnan(), logits.shape[1]
    distance = (torch.arange(levels) - (levels - 1) * labels[known, None]) / HEADS.label_blur
    targets = (-(distance**2) / 2).clamp(min=-30).softmax(dim=1)
    return nn.functional.cross_entropy(logits[known], targets, reduction="sum")


def _spot_loss(logits: Tensor, spots: Tensor) -> Tensor:
    """Cross-entropy over the patches, for the examples whose anomaly has a known place."""
    known, side = ~spots[:, 0].isnan(), logits.shape[-1]
    column, row = (spots[known, 1:] * side).long().clamp(0, side - 1).T
    cell = (spots[known, 0].long() * side + row) * side + column
    return nn.functional.cross_entropy(logits[known].flatten(1), cell, reduction="sum")
