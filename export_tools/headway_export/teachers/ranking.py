"""From comparisons to a score for any frame. Every comparing teacher learns by this one loss."""

from collections.abc import Sequence
from functools import cache
from math import log

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from headway.core.arrays import Image
from headway_export.config import TrainingConfig
from headway_export.models.encoder import load_encoder

SIDE, GRID = 224, 3
STEPS = 200
DECAY = 0.01
"""The penalty on the weights, which far outnumber the comparisons."""
LEAST_LOG_SPREAD = log(0.5)
_encoder = cache(load_encoder)


def frame_features(images: Sequence[Image]) -> Tensor:
    """A row of features a frame: maxima over a coarse grid, which keep small objects."""
    views = [cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for image in images]
    with torch.no_grad():
        encoder = _encoder(TrainingConfig.encoder, 3, None)
        features = encoder(torch.from_numpy(np.array(views)))[:, -encoder.widths[-1] :]
    return nn.functional.adaptive_max_pool2d(features, GRID).flatten(1)


def bradley_terry(margins: Tensor, probabilities: Tensor) -> Tensor:
    """The loss under which one of two is preferred with the sigmoid of its lead in score."""
    return nn.functional.binary_cross_entropy_with_logits(margins, probabilities)


def fit_ranker(differences: Tensor, probabilities: Tensor) -> Tensor:
    """The weights of a linear score of a frame's features.

    `differences` has a row a comparison: the better one's features, less the worse one's.
    As in PEARL's robust reward learning, a score is a Gaussian, and the loss is taken on its mean
    and on draws. A comparison that fits no others then widens it, and moves the mean less.
    """
    spread = differences.square().mean(dim=0).sqrt()
    gain = 1 / (spread + 0.1 * spread.mean() + 1e-6) / differences.shape[1] ** 0.5
    inputs, noise = differences * gain, torch.Generator().manual_seed(0)
    sizes = inputs.abs() / differences.shape[1] ** 0.5
    mean, uncertainty = (torch.zeros(differences.shape[1], requires_grad=True) for _ in range(2))
    optimiser = torch.optim.Adam([mean, uncertainty], 0.03)
    for _ in range(STEPS):
        margins, log_spread = inputs @ mean, sizes @ uncertainty
        drawn = margins + log_spread.exp() * torch.randn(len(differences), generator=noise)
        loss = (
            bradley_terry(margins, probabilities)
            + 0.1 * bradley_terry(drawn, probabilities)
            + 0.1 * (LEAST_LOG_SPREAD - log_spread).relu().mean()
            + DECAY * (mean.square().sum() + uncertainty.square().sum()) / len(differences) ** 0.5
        )
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    return torch.mul(mean.detach(), gain)
