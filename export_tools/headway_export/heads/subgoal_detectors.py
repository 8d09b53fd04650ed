"""Trains a fold's subgoal detector."""

from collections.abc import Callable

import numpy as np
import torch

from headway.core.arrays import Array
from headway_export.config import DETECTORS
from headway_export.features.feature_cache import FeatureCache
from headway_export.features.subgoal_labels import EARLIER, TARGETS
from headway_export.heads.optimiser import flag_loss, minimise
from headway_export.models.detector import SubgoalDetector
from headway_export.models.head import Head


def train_detector(
    head: Head,
    cache: FeatureCache,
    rows: Array,
    steps: int,
    rng: np.random.Generator,
    advance: Callable[[], None],
) -> SubgoalDetector:
    """Each known label of each subgoal is drawn equally often, since a moment has few frames."""
    labels = cache.states
    detector = SubgoalDetector(head.mean, head.gain, labels.shape[1])
    pools = [rows[each == label] for each in labels[rows].T for label in range(EARLIER)]
    pools = [pool for pool in pools if len(pool)]

    def loss(_: int) -> torch.Tensor:
        numbers = rng.integers(len(pools), size=DETECTORS.schedule.batch)
        batch = np.array([rng.choice(pools[number]) for number in numbers])
        logits, drawn = detector(cache.features(batch)), labels[batch]
        targets = torch.from_numpy(TARGETS[:, drawn]).transpose(0, 1)
        known = torch.from_numpy(drawn < EARLIER)[:, None]
        sure, likely = (flag_loss(logits, targets.where(k, torch.nan)) for k in (known, ~known))
        return sure + DETECTORS.likely_weight * likely

    minimise(detector, loss, steps, DETECTORS.schedule, advance)
    return detector
