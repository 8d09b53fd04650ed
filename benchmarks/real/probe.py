"""A baseline that needs no training: nearest patches in a frozen ResNet-18's second stage."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from headway.core.arrays import Array
from headway.core.calibration import conformal_threshold, supported_rate
from headway.core.reading import Reading
from headway.recordings.episode import Episode
from headway_export.config import TrainingConfig
from headway_export.models.encoder import load_encoder

SIZE, AXES, SAMPLES, NEIGHBOURS, REACH = 96, 32, 20, 24, 2
RATE = 0.1
"""The probe's false-alarm rate: twice Headway's default."""


@torch.no_grad()
def probe(demos: Sequence[Episode], runs: Sequence[Episode]) -> list[list[Reading]]:
    """Each run's readings. It knows how long a run is, since it takes equally many samples."""
    encoder = load_encoder(TrainingConfig.encoder, blocks=None)

    def features(episode: Episode) -> tuple[Array, Tensor]:
        frames = [
            (frame.t, cv2.resize(frame.whole[0], (SIZE, SIZE), interpolation=cv2.INTER_AREA))
            for frame in episode.frames(episode.find_cameras([]))
        ]
        chosen = np.linspace(0, len(frames) - 1, SAMPLES).round().astype(int)
        times, views = (np.array(column)[chosen] for column in zip(*frames, strict=True))
        pixels = (torch.from_numpy(views) / 255 - encoder.mean) * encoder.gain
        return times, encoder.layers(pixels.permute(0, 3, 1, 2))[-1].flatten(2).mT

    known = torch.stack([features(demo)[1] for demo in demos])
    mean = known.mean(dim=(0, 1, 2))
    axes = torch.linalg.eigh((known - mean).flatten(0, 2).T.cov())[1][:, -AXES:]

    def embed(patches: Tensor) -> Tensor:
        return torch.nn.functional.normalize((patches - mean) @ axes, dim=-1)

    bank, numbers = embed(known), torch.arange(len(demos))
    peaks = [_scores(bank[n], bank[numbers != n].flatten(0, 1)).max() for n in numbers]
    limit = conformal_threshold(peaks, supported_rate(RATE, len(demos)))
    readings = []
    for times, patches in map(features, runs):
        scores = zip(times, _scores(embed(patches), bank.flatten(0, 1)), strict=True)
        readings.append([Reading(float(t), failing=bool(score > limit)) for t, score in scores])
    return readings


def _scores(frames: Tensor, bank: Tensor) -> Array:
    """Each frame's anomaly score: its two worst patches' mean, or the last frame's if lower."""
    side = torch.arange(SIZE // 8)
    places = torch.cartesian_prod(side, side)
    far = (places[:, None] - places).abs().amax(dim=-1) > REACH
    scores = [0.0]
    for patches in frames:
        nearest = bank[(bank.flatten(1) @ patches.flatten()).topk(NEIGHBOURS).indices]
        best = (nearest @ patches.T).amax(dim=0).masked_fill(far, -1).amax(dim=0)
        scores.append(float((1 - best).topk(2).values.mean()))
    return np.asarray(np.minimum(scores[:-1], scores[1:]))
