"""Training examples after the int8 encoder, so that heads learn what the robot will see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor

from headway.runtime.network import INPUT, open_session
from headway_export.demonstration import Demonstration
from headway_export.examples import draw_examples
from headway_export.parallel import run_all


@dataclass(frozen=True)
class Bank:
    """Features are kept as the bytes that the encoder computes in, a row an example."""

    codes: Tensor
    scale: float
    progress: Tensor
    success: Tensor
    stands: Tensor
    real: Tensor
    episode: Tensor

    def features(self, rows: Tensor) -> Tensor:
        return self.codes[rows].permute(0, 1, 4, 2, 3).float().mul_(self.scale)


def fill_bank(
    demos: Sequence[Demonstration],
    each: int,
    encoder: bytes,
    scale: float,
    seed: int,
    bar: Progress,
) -> Bank:
    """Encode `each` examples of every demonstration."""
    session = open_session(encoder)
    cameras, channels, *grid = session.get_outputs()[0].shape
    codes = np.empty((len(demos), each, cameras, *grid, channels), np.uint8)
    labels = np.empty((len(demos), each, 5), np.float32)

    def fill(episode: int) -> None:
        examples = draw_examples(demos[episode], each, np.random.default_rng([seed, episode]))
        for row, (views, *label) in enumerate(examples):
            features = session.run(None, {INPUT: views})[0].transpose(0, 2, 3, 1)
            codes[episode, row] = np.rint(features / scale)
            labels[episode, row] = *label, episode

    run_all(fill, range(len(demos)), bar, "Encoding")
    progress, success, stands, real, episodes = torch.from_numpy(labels).flatten(0, 1).T
    rows = torch.from_numpy(codes).flatten(0, 1)
    return Bank(rows, scale, progress, success, stands, real.bool(), episodes.long())
