"""Trains a fold's subgoal detector."""

from collections.abc import Callable

import numpy as np
import torch

from headway.core.arrays import Array
from headway_export.config import DETECTORS
from headway_export.features.feature_cache import FeatureCache
from headway_export.features.subgoal_labels import TARGETS, UNLABELLED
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
    """Each label of each subgoal is drawn equally often, since a moment has few frames."""
    labels = cache.states
    detector = SubgoalDetector(head.mean, head.gain, labels.shape[1])
    pools = [rows[each == label] for each in labels[rows].T for label in range(UNLABELLED)]
    pools = [pool for pool in pools if len(pool)]

    def loss(_: int) -> torch.Tensor:
        drawn = rng.integers(len(pools), size=DETECTORS.schedule.batch)
        batch = np.array([rng.choice(pools[number]) for number in drawn])
        targets = torch.from_numpy(TARGETS[labels[batch]]).transpose(1, 2)
        return flag_loss(detector(cache.features(batch)), targets)

    minimise(detector, loss, steps, DETECTORS.schedule, advance)
    return detector
